"""Metrics of a confusion matrix."""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np

from scorecard.common.arrays import Array, Floats
from scorecard.common.errors import InputError
from scorecard.metrics import confusion
from scorecard.metrics.forms import Formula, Terms, Totals, mean, share, sums
from scorecard.metrics.matching import Pairs
from scorecard.metrics.registry import Positive, metric, variant
from scorecard.metrics.rows import Rows, class_of

# A score's numerator and denominator, from tp, fp and fn.
Fraction = Callable[[Totals], tuple[Floats, Floats]]
_NO_POSITIVE = {0: "no item is predicted positive", math.inf: "no label is positive"}


def f_fraction(beta: float) -> Fraction:
    """Precision at a beta of 0, and recall at infinity."""
    miss = 1 - 1 / (1 + beta * beta)
    return lambda t: (t["tp"], t["tp"] + miss * t["fn"] + (1 - miss) * t["fp"])


@metric("higher")
def fbeta(
    rows: Rows,
    *,
    beta: Positive,
    average: Literal["binary", "micro", "macro"] = "binary",
    positive: str | None = None,
    classes: list[str] | None = None,
    equivalent: Pairs | None = None,
) -> Terms:
    """The harmonic mean of precision and recall, with recall `beta` times as important."""
    fraction = f_fraction(beta)
    undefined = _NO_POSITIVE.get(beta, "no label or prediction is positive")
    if (classes or equivalent) if average == "binary" else positive:
        raise InputError(
            "In a metric, positive goes with average: binary (the default), and classes and "
            "equivalent go with average: micro or macro. Change one of them."
        )
    if confusion.has_counts(rows):
        return _of_counts(rows, fraction, average == "macro", undefined)
    pooled = Formula(
        lambda t: np.divide(*fraction(t)),
        support=lambda t: np.minimum(t["tp"] + t["fp"] + t["fn"], t["n"]),
        bounds=(0, 1),
        undefined=undefined,
    )
    if average == "binary":
        actual, predicted = confusion.binary(rows, positive)
        if beta == 0:
            return share(actual, among=predicted, undefined=undefined, moving_support=True)
        if beta == math.inf:
            return share(predicted, among=actual, undefined=undefined)
        hits = actual * predicted
        return Terms(pooled, {"tp": hits, "fp": predicted - hits, "fn": actual - hits})

    row, of_class, counts = confusion.by_class(rows, equivalent)
    declared = list({class_of(name) for name in classes or ()})
    if declared:
        counts = {name: values & np.isin(of_class, declared) for name, values in counts.items()}
    if average == "micro":
        return Terms(pooled, counts, row)
    return Terms(_macro(fraction, len(declared)), counts, row, of_class)


variant("precision", "Of what is predicted to be in a class, the share that is.", fbeta, beta=0)
variant("recall", "Of what is in a class, the share that is found.", fbeta, beta=math.inf)
variant("f1", "The harmonic mean of precision and recall.", fbeta, beta=1)
variant("macro_f1", "The mean of each class's F1.", fbeta, beta=1, average="macro", positive=None)


@metric("lower")
def fpr(rows: Rows, *, positive: str | None = None) -> Terms:
    """The share of negative items that are predicted positive."""
    actual, predicted = confusion.binary(rows, positive)
    return share(predicted, among=1 - actual, undefined="no label is negative")


@metric("lower")
def fnr(rows: Rows, *, positive: str | None = None) -> Terms:
    """The share of positive items that are missed."""
    actual, predicted = confusion.binary(rows, positive)
    return share(1 - predicted, among=actual, undefined="no label is positive")


@metric("higher")
def iou(rows: Rows, *, average: Literal["pooled", "item", "class"] = "pooled") -> Terms:
    """Intersection over union, from counts of pixels."""

    def fraction(t: Totals) -> tuple[Floats, Floats]:
        return t["tp"], t["tp"] + t["fp"] + t["fn"]

    if average != "item":
        return _of_counts(rows, fraction, average == "class", "nothing is there or predicted")
    overlap, union = fraction(confusion.counts(rows, "tp", "fp", "fn"))
    # Where nothing is there and nothing is predicted, the answer is right.
    return mean(np.divide(overlap, union, np.ones(len(rows)), where=union != 0), bounds=(0, 1))


def _of_counts(rows: Rows, fraction: Fraction, both_classes: bool, undefined: str) -> Terms:
    def value(t: Totals) -> Floats:
        positive = np.divide(*fraction(t))
        if not both_classes:
            return positive
        return (positive + np.divide(*fraction({"tp": t["tn"], "fp": t["fn"], "fn": t["fp"]}))) / 2

    counts: dict[str, Array] = confusion.counts(rows, "tp", "fp", "fn", *["tn"] * both_classes)
    return sums(value, counts, bounds=(0, 1), undefined=undefined)


def _macro(fraction: Fraction, declared: int) -> Formula:
    def per_class(t: Totals) -> Totals:
        above, below = fraction(t)
        present = np.sign(t["tp"] + t["fp"] + t["fn"])
        return {"score": above / np.where(below > 0, below, 1), "classes": present}

    def classes(t: Totals) -> Floats:
        return np.maximum(t["classes"], declared)

    return Formula(
        lambda t: t["score"] / classes(t),
        per_class=per_class,
        support=lambda t: t["n"],
        bounds=(0, 1),
        undefined="no class is there or predicted",
        details=lambda t: {"classes": classes(t)},
        caption=lambda figure: (
            f"the mean over {figure['classes']:,}{' declared' * bool(declared)} classes"
        ),
    )
