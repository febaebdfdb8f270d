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


def _measured(truth, ease):
    return {"label": truth, "prediction": truth + ease}


def _pixels(truth, ease):
    size = np.rint(300 * np.exp(truth / 4))
    found = np.rint(size / (1 + np.exp(-1 - ease / 2)))
    return {"tp": found, "fn": size - found, "fp": np.rint(40 / (1 + np.exp(ease)))}


def _choice(ease, *texts):
    return np.array(texts, object)[np.digitize(ease, np.linspace(-1, 1, len(texts) - 1))]


def _words(truth, ease):
    return {"label": "x y z", "prediction": _choice(ease, "q", "x q", "x y", "x y z")}


def _boxes(truth, ease):
    one, other, stray = "[0,0,9,9]", "[20,0,29,9]", "[50,50,59,59]"
    guesses = [f"[{stray}]", f"[{one},{stray}]", f"[{one}]", f"[{one},{other}]"]
    return {"label": f"[{one},{other}]", "prediction": _choice(ease, *guesses)}


def _poses(truth, ease):
    guesses = ["[1,1,6,6,0,0]", "[0,0,6,6,0,0]", "[0,0,5,5,0,0]", "[0,0,5,5,9,9]"]
    return {"label": "[0,0,5,5,9,9]", "prediction": _choice(ease, *guesses), "scale": 1}


def _repeated(truth, ease):
    """`intervals.py` adds a second run that always says yes."""
    return {"prediction": ease > -0.8, "run": 1}


_COLUMN = {"column": "prediction", "better": "higher"}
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
POPULATIONS |= {
    "auroc": ({"kind": "auroc"}, _two_classes),
    "auprc": ({"kind": "auprc"}, _two_classes),
    "recall at 10% FPR": ({"kind": "recall_at_fpr", "fpr": 0.1}, _two_classes),
    "brier": ({"kind": "brier"}, _two_classes),
    "brier_skill": ({"kind": "brier_skill"}, _two_classes),
    "nll": ({"kind": "nll"}, _two_classes),
    "ece": ({"kind": "ece"}, _two_classes),
    "skill": ({"kind": "skill"}, _three_classes),
    "mae": ({"kind": "mae"}, _measured),
    "rmse": ({"kind": "rmse"}, _measured),
    "median": ({"kind": "quantile", "q": 0.5} | _COLUMN, _measured),
    "95th percentile": ({"kind": "quantile", "q": 0.95} | _COLUMN, _measured),
    "slope": ({"kind": "slope", "over": "label"} | _COLUMN, _measured),
    "ratio": (
        {"kind": "ratio", "numerator": "fn", "denominator": "tp", "better": "lower"},
        _pixels,
    ),
    "iou": ({"kind": "iou"}, _pixels),
    "token_f1": ({"kind": "token_f1"}, _words),
    "detection_fbeta": ({"kind": "detection_fbeta"}, _boxes),
    "pck": ({"kind": "pck"}, _poses),
    "agreement": ({"kind": "agreement"}, _repeated),
}
