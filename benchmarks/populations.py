"""For each metric: its settings, and its columns from two standard normals, `truth` and `ease`."""

import numpy as np
from scipy.special import ndtri


def _rate(share):
    return {"kind": "accuracy"}, lambda truth, ease: {"correct": ease > ndtri(1 - share)}


def _mean(shape):
    return {"kind": "mean", "column": "x", "better": "higher"}, lambda truth, ease: {
        "x": shape(ease)
    }


def _three_classes(truth, ease):
    label = np.digitize(truth, [0, 0.8])
    return {"label": label, "prediction": np.where(ease > -0.8, label, (label + 1) % 3)}


def _two_classes(truth, ease):
    label = truth > 0.25
    score = 1 / (1 + np.exp(-np.where(label, 1, -1) * (1 + ease)))
    return {"label": label, "prediction": score > 0.5, "score": score}


POPULATIONS = {
    "rate of 0.5": _rate(0.5),
    "rate of 0.9": _rate(0.9),
    "rate of 0.99": _rate(0.99),
    "rate of 0.999": _rate(0.999),
    "mean, normal": _mean(lambda ease: ease),
    "mean, grades 1 to 5": _mean(lambda ease: np.rint(3.3 + ease).clip(1, 5)),
    "mean, skewed": _mean(np.exp),
    "precision": ({"kind": "precision"}, _two_classes),
    "f1": ({"kind": "f1"}, _two_classes),
    "macro_f1": ({"kind": "macro_f1"}, _three_classes),
}
