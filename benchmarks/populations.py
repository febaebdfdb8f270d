"""For each metric: its settings, and its columns from two standard normals, `truth` and `ease`."""

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri, softmax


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
    """`with_repeats` adds a second run that always says yes."""
    return {"prediction": ease > -0.8, "run": 1}


def _weighted(name):
    """The heaviest hundredth of the items weigh over three times the median."""
    settings, columns = POPULATIONS[name]
    return settings | {"weight": "w"}, lambda t, e: columns(t, e) | {"w": np.exp(t / 2)}


def _chances(truth, ease):
    label = np.digitize(truth, [0, 0.8])
    logits = np.sin(np.outer(50 * truth, [1, 2, 3])) + np.eye(3)[label] * (1 + ease[:, None])
    return {"label": label} | {f"p{n}": each for n, each in enumerate(softmax(logits, axis=1).T)}


def _ranked(truth, ease):
    lists = ['["x","y","z"]', '["x","y","b"]', '["x","a","y"]', '["b","x","a"]', '["a","b","x"]']
    return {"label": '{"a":2,"b":1}', "prediction": _choice(ease, *lists)}


def _heard(truth, ease):
    """Longer utterances have more errors."""
    length = np.rint(8 * np.exp(truth / 2)).clip(1, 40).astype(int)
    wrong = np.rint(length / (1 + np.exp(2 + ease))).astype(int)
    said = [" ".join("x" * bad + "a" * (n - bad)) for n, bad in zip(length, wrong, strict=True)]
    return {"label": [" ".join("a" * n) for n in length], "prediction": said}


def _detected(truth, ease):
    """Each image has a box of one of three classes, a guess at it and a stray one."""
    name, shift = np.digitize(truth, [0, 0.8]), (8 / (1 + np.exp(ease))).round(2)
    scores = expit(ease + np.sin(90 * truth)).round(4), expit(2 * np.sin(50 * truth) - 1).round(4)
    box = '{{"xywh":[{},0,20,20],"class":{},"score":{}}}'.format
    said = zip(shift, name, *scores, strict=True)
    return {
        "label": [f"[{box(0, each, 1)}]" for each in name],
        "prediction": [f"[{box(x, n, one)},{box(50, n, other)}]" for x, n, one, other in said],
    }


def _sentences(truth, ease):
    words = np.array(["a b c d e f", "a b c d x f", "a y c d e f", "z y c d x w"], object)
    return {"label": words[0], "prediction": words[np.digitize(-ease, [-0.5, 0.3, 1])]}


def _masks(truth, ease):
    rows = np.array([str([0] * (12 - n) + [1] * (4 + n) + [2] * 2) for n in range(-4, 9)], object)
    true = np.digitize(truth, [-1, 0, 1]) + 4
    return {"label": rows[true], "prediction": rows[true - np.digitize(-ease, [-0.5, 0.3, 1])]}


def _attempt(truth, ease):
    """`with_repeats` makes `again` a second attempt."""
    return {"correct": ease > 0, "run": 1, "again": np.sin(50 * truth) > -ease}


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
_VECTOR = {"probabilities": ["p0", "p1", "p2"]}
POPULATIONS |= {
    "mcc": ({"kind": "mcc"}, _three_classes),
    "mcc at a threshold": ({"kind": "mcc", "threshold": 0.6}, _two_classes),
    "balanced_accuracy": ({"kind": "balanced_accuracy"}, _three_classes),
    "f1, by support": ({"kind": "f1", "average": "weighted"}, _three_classes),
    "auroc, three classes": ({"kind": "auroc", "average": "macro"} | _VECTOR, _chances),
    "nll, three classes": ({"kind": "nll"} | _VECTOR, _chances),
    "top_k_accuracy": ({"kind": "top_k_accuracy", "k": 2} | _VECTOR, _chances),
    "r2": ({"kind": "r2"}, lambda t, e: _measured(t, e / 2)),
    "mape": ({"kind": "mape"}, lambda t, e: _measured(10 * np.exp(t / 3), e)),
    "wer": ({"kind": "wer"}, _heard),
    "cer": ({"kind": "cer"}, _heard),
    "ndcg": ({"kind": "ndcg", "k": 3}, _ranked),
    "mrr": ({"kind": "mrr"}, _ranked),
    "recall_at_k": ({"kind": "recall_at_k", "k": 2}, _ranked),
    "map": ({"kind": "map"}, _detected),
    "miou": ({"kind": "miou"}, _masks),
    "pass_at_k": ({"kind": "pass_at_k", "k": 2}, _attempt),
    "pass_all_k": ({"kind": "pass_all_k", "k": 2}, _attempt),
    "bleu": ({"kind": "bleu"}, _sentences),
    "chrf": ({"kind": "chrf"}, _sentences),
}
POPULATIONS |= {
    f"weighted {name}": _weighted(name)
    for name in ("rate of 0.9", "mean, normal", "macro_f1", "auroc", "median", "r2")
}


def with_repeats(run):
    """A second attempt at each item, for the metrics that need one."""
    second = {"correct": run["again"]} if "again" in run else {"prediction": True}
    return pd.concat([run, run.assign(run=2, **second)])
