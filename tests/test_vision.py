"""`map` and `miou`, against pycocotools and scikit-learn."""

import copy
import json

import coco
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pycocotools import mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from runs import answers, close, value
from sklearn.metrics import jaccard_score

pytestmark = pytest.mark.filterwarnings("ignore:__array__:DeprecationWarning")
DATA = "data: {labels: truth.json, private: false, columns: {domain: light}}\n"
METRICS = "metrics: {map: {per_class: [thing 0]}, map50: {kind: map, iou: 0.5}, few: {kind: map, max_detections: 1}}\n"


def reference(truth, results, place=None):
    ground = COCO()
    ground.dataset = copy.deepcopy(truth)
    ground.createIndex()
    run = COCOeval(ground, ground.loadRes(copy.deepcopy(results)), "bbox")
    run.params.imgIds = [each["id"] for each in truth["images"] if place in (None, each["light"])]
    run.evaluate()
    run.accumulate()
    precision = run.eval["precision"][:, :, :, 0]
    parts = precision[..., 2], precision[:, :, 0, 2], precision[0, :, :, 2], precision[..., 0]
    return [each[each > -1].mean() for each in parts]


def start(project, seed=0, metrics=METRICS, **options):
    rng = np.random.default_rng(seed)
    truth = coco.truth(rng, **options)
    project.write("truth.json", json.dumps(truth))
    project.config(DATA + metrics)
    return rng, truth


def figures(row):
    return [row["metrics"][name]["value"] for name in ("map", "map/thing 0", "map50", "few")]


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    seed=st.integers(0, 999),
    digits=st.sampled_from([1, 2, 9]),
    boxes=st.sampled_from([2, 25]),
    named=st.booleans(),
)
def test_map_equals_pycocotools(project, seed, digits, boxes, named):
    ids = [f"picture-{n}" for n in range(40)] if named else None
    rng, truth = start(project, seed, boxes=boxes, ids=ids)
    results = coco.results(rng, truth, digits=digits)
    done = project.score(json.dumps(results, indent=seed % 2 or None), name="new.json")
    assert figures(done.json["pooled"][0]) == close(reference(truth, results))
    assert figures(done.cell("night")) == close(reference(truth, results, "night"))


def test_a_detector_is_gated_against_a_ledger_and_explained(project):
    rng, truth = start(
        project,
        images=200,
        metrics="metrics: [map, detection_fbeta]\nthresholds: [{significance: 0.05}]",
    )
    results = coco.results(rng, truth)
    project.rebase(json.dumps(results))
    assert (project.ledger / "items").exists()
    quieter = [each | {"score": each["score"] / 2} for each in results]
    assert project.check(json.dumps(quieter)).metric("day", "map")["delta"] == 0

    night = {each["id"] for each in truth["images"] if each["light"] == "night"}
    blind = [each for each in quieter if each["image_id"] not in night or each["image_id"] % 2]
    done = project.check(json.dumps(blind))
    assert done.json["blocking"] == ["night/default"] and done.metric("night", "map")["p"] < 0.001
    (explained,) = project.run("explain", "new.csv", "--format", "json").json["cells"]
    assert int(explained["items"][0]["id"]) % 2 == 0 and explained["items"][0]["prediction"] == "[]"

    truth["annotations"][0]["bbox"][0] += 1
    project.write("truth.json", json.dumps(truth))
    assert "1 relabelled" in project.check(json.dumps(results), format="text").text


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"score": None}, 'record 3: "score"'),
        ({"score": float("nan")}, 'record 3: "score"'),
        ({"bbox": [1, 2, 3]}, 'record 3: "bbox"'),
        ({"image_id": "x"}, 'record 3: "image_id"'),
        ({"bbox": [9, 9, -1, 4]}, "is not past its x1"),
    ],
)
def test_faulty_results_are_refused(project, fault, words):
    rng, truth = start(project)
    results = coco.results(rng, truth)
    results[2] |= fault
    assert project.score(json.dumps(results)).refused(words)
    assert project.score(json.dumps(results)[:-40]).refused("not valid JSON")


def test_large_results_and_other_layouts_give_the_same_figure(project):
    rng, truth = start(project, images=400)
    results = coco.results(rng, truth, strays=90)
    nested = [each | {"parts": [{"a": "}, {"}, {"a": 1}]} for each in results]
    mixed = json.dumps(results).replace("}, {", "},{", 500)
    layouts = (json.dumps(results), json.dumps(results, indent=1), json.dumps(nested), mixed)
    assert len(layouts[0]) > 3_000_000
    plain, *others = (figures(project.score(each).json["pooled"][0]) for each in layouts)
    assert others == [plain] * 3
    assert project.score(layouts[0][:-1]).refused("not valid JSON")


def test_a_crowd_flag_may_be_text(project):
    rng, truth = start(project)
    results = json.dumps(coco.results(rng, truth))
    expected = figures(project.score(results).json["pooled"][0])
    project.write("truth.json", json.dumps(truth).replace('"iscrowd": 0', '"iscrowd": "0"'))
    assert figures(project.score(results).json["pooled"][0]) == expected


def test_results_alone_say_what_they_need(project):
    rng, truth = start(project)
    project.config("metrics: [map]")
    assert project.score(json.dumps(coco.results(rng, truth))).refused("data: {labels:")


def test_boxes_in_a_table(project):
    true = json.dumps(
        [{"box": [0, 0, 10, 10], "class": "cat"}, {"xywh": [20, 0, 10, 10], "class": "cat"}]
    )
    found = [
        {"box": [50, 50, 60, 60], "class": "cat", "score": 0.9},
        {"box": [0, 0, 10, 10], "class": "cat", "score": 0.8},
    ]
    assert value(answers([true], [json.dumps(found)]), kind="map") == close(0.5 * 51 / 101)


@pytest.mark.parametrize("seed", range(3))
def test_miou_of_arrays_equals_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    true = rng.choice([0, 1, 2, 7, 255], (12, 4, 5))
    said = np.where(rng.random(true.shape) < 0.3, rng.choice([0, 1, 2, 7], true.shape), true % 255)
    rows, kept = (
        answers(map(json.dumps, true.tolist()), map(json.dumps, said.tolist())),
        true != 255,
    )
    assert value(rows, kind="miou", ignore=255) == close(
        jaccard_score(true[kept], said[kept], average="macro")
    )
    expected = jaccard_score(true[kept], said[kept], labels=[1, 7], average="macro")
    assert value(rows, kind="miou", ignore=255, classes=[1, 7]) == close(expected)


def test_miou_of_cocos_segments(project):
    rng, truth = start(project, metrics="metrics: [miou]", images=8)

    def polygon(box):
        x, y, w, h = box
        return [[x, y, x + w, y + h / 3, x + w / 2, y + h]]

    def encoded(box):
        return mask.merge(mask.frPyObjects(polygon(box), 100, 100))

    results = coco.results(rng, truth)
    for each in truth["annotations"]:
        each["segmentation"] = polygon(each["bbox"])
    project.write("truth.json", json.dumps(truth))
    shapes = [encoded(each["bbox"]) for each in results]
    written = [
        {"image_id": each["image_id"], "category_id": each["category_id"]}
        | {"segmentation": shape | {"counts": shape["counts"].decode()}}
        for each, shape in zip(results, shapes, strict=True)
    ]

    def pixels(found, category):
        canvas = {each["id"]: np.zeros((100, 100), bool) for each in truth["images"]}
        for each in (each for each in found if each["category_id"] == category):
            canvas[each["image_id"]] |= mask.decode(encoded(each["bbox"])) > 0
        return np.ravel(list(canvas.values()))

    present = {each["category_id"] for each in truth["annotations"]}
    expected = np.mean(
        [jaccard_score(pixels(truth["annotations"], c), pixels(results, c)) for c in present]
    )
    assert project.score(json.dumps(written)).json["pooled"][0]["metrics"]["miou"][
        "value"
    ] == close(expected)
