"""Trains a digit classifier and scores it under several conditions.

    python examples/digits/evaluate.py [baseline|candidate] [OUTPUT.csv]

The images are the handwritten digits that scikit-learn bundles (E. Alpaydin and C. Kaynak, UCI
Machine Learning Repository, CC BY 4.0). The candidate trains on noisy and shifted copies too, and
wipes weak ink as noise. That lifts it overall, and costs it on faint images.
"""

import csv
import os
import sys
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

SEED = int(os.environ.get("PROOF_SEED", "42"))
TEST_IMAGES = 400


def perturb(images, condition, rng):
    """`images` is n × 8 × 8, with ink from 0 to 1."""
    if condition == "noisy":
        return (images + rng.normal(0, 0.3, images.shape)).clip(0, 1)
    if condition == "shifted":
        return np.stack([np.roll(image, rng.choice([-1, 1]), axis=1) for image in images])
    if condition == "faint":
        return images * 0.4
    return images


def train(name, images, digits, rng):
    if name == "baseline":
        return LogisticRegression(max_iter=1000).fit(images.reshape(-1, 64), digits)
    copies = [perturb(images, condition, rng) for condition in ("clean", "noisy", "shifted")]
    denoise = FunctionTransformer(lambda pixels: np.where(pixels < 0.35, 0, pixels))
    model = make_pipeline(denoise, SVC(gamma=0.2))
    return model.fit(np.concatenate(copies).reshape(-1, 64), np.tile(digits, 3))


def evaluate(name):
    data = load_digits()
    images, digits = data.images / 16, data.target
    order = np.random.default_rng(SEED).permutation(len(digits))
    test, training = order[:TEST_IMAGES], order[TEST_IMAGES:]
    model = train(name, images[training], digits[training], np.random.default_rng(SEED + 1))

    rng = np.random.default_rng(SEED + 2)
    for condition in ("clean", "noisy", "shifted", "faint"):
        answers = model.predict(perturb(images[test], condition, rng).reshape(-1, 64))
        for image, answer in zip(test, answers, strict=True):
            yield image, condition, "digit", digits[image], answer, int(condition != "clean")


def main(name="baseline", output="out/predictions.csv"):
    if name not in ("baseline", "candidate"):
        sys.exit(__doc__)
    Path(output).parent.mkdir(parents=True, exist_ok=True)
    with Path(output).open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", "domain", "capability", "label", "prediction", "synthetic"])
        writer.writerows(evaluate(name))


if __name__ == "__main__":
    main(*sys.argv[1:3])
