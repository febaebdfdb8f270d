"""Seeded COCO files: ground truth, and a detector's results for it."""

import numpy as np


def truth(rng, images=40, classes=5, boxes=4, places=("day", "night"), ids=None):
    ids = ids or rng.permutation(10 * images)[:images].tolist()
    owner = rng.integers(images, size=images * boxes)
    sides = np.hstack(
        [rng.uniform(0, 60, (len(owner), 2)), rng.uniform(5, 40, (len(owner), 2))]
    ).round(1)
    category = 1 + 2 * (classes * rng.random(len(owner)) ** 2).astype(int)
    is_crowd = rng.random(len(owner)) < 0.05
    return {
        "info": {},
        "images": [
            {"id": each, "light": places[at % len(places)], "height": 100, "width": 100}
            for at, each in enumerate(ids)
        ],
        "categories": [{"id": 1 + 2 * n, "name": f"thing {n}"} for n in range(classes + 1)],
        "annotations": [
            {
                "id": at + 1,
                "image_id": ids[owner[at]],
                "category_id": int(category[at]),
                "bbox": box,
            }
            | {"area": box[2] * box[3], "iscrowd": int(is_crowd[at])}
            for at, box in enumerate(sides.tolist())
        ],
    }


def results(rng, document, jitter=2.0, strays=3, digits=2):
    """Each true box is found up to twice, beside some stray ones for each image."""
    categories = [each["id"] for each in document["categories"]]
    true = [each for each in document["annotations"] for _ in range(rng.integers(3))]
    sides = np.array([each["bbox"] for each in true]) + rng.normal(0, jitter, (len(true), 4))
    images = [each["id"] for each in document["images"]] * strays
    sides = np.vstack([sides, rng.uniform(1, 50, (len(images), 4))]).clip(0.5).round(2).tolist()
    scores = (
        np.append(rng.beta(4, 2, len(true)), rng.beta(1.5, 4, len(images))).round(digits).tolist()
    )
    places = [(each["image_id"], each["category_id"]) for each in true]
    places += zip(images, rng.choice(categories, len(images)).tolist(), strict=True)
    return [
        {
            "image_id": places[at][0],
            "category_id": places[at][1],
            "bbox": sides[at],
            "score": scores[at],
        }
        for at in rng.permutation(len(places))
    ]
