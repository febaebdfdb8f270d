"""Metrics of predicted classes."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from scorecard.arrays import Digests, Floats, Mask
from scorecard.digests import BLANK
from scorecard.metrics.forms import Formula, Terms, Totals, share
from scorecard.metrics.registry import metric
from scorecard.metrics.rows import Rows, class_of

Average = Literal["binary", "micro", "macro"]
# A score's numerator and denominator, from tp, fp and fn.
Fraction = Callable[[Totals], tuple[Floats, Floats]]


@metric("higher")
def accuracy(rows: Rows) -> Terms:
    """The share of right answers."""
    if rows.has("correct"):
        return share(rows.flags("correct"))
    label, prediction = rows.classes("label"), rows.classes("prediction")
    return share(_where_labelled(label, label == prediction))


@metric("higher")
def precision(rows: Rows, *, average: Average = "binary", positive: str | None = None) -> Terms:
    """Of the items predicted to be in a class, the share that are."""
    if average != "binary":
        return _over_classes(rows, average, lambda t: (t["tp"], t["tp"] + t["fp"]))
    actual, predicted = _binary(rows, positive)
    undefined = "no item is predicted positive"
    return share(actual, among=predicted, undefined=undefined, moving_support=True)


@metric("higher")
def recall(rows: Rows, *, average: Average = "binary", positive: str | None = None) -> Terms:
    """Of the items in a class, the share that are found."""
    if average != "binary":
        return _over_classes(rows, average, lambda t: (t["tp"], t["tp"] + t["fn"]))
    actual, predicted = _binary(rows, positive)
    return share(predicted, among=actual, undefined="no label is positive")


@metric("higher")
def f1(rows: Rows, *, average: Average = "binary", positive: str | None = None) -> Terms:
    """The harmonic mean of precision and recall."""

    def fraction(t: Totals) -> tuple[Floats, Floats]:
        return 2 * t["tp"], 2 * t["tp"] + t["fp"] + t["fn"]

    if average != "binary":
        return _over_classes(rows, average, fraction)
    actual, predicted = _binary(rows, positive)
    counts = {"tp": actual * predicted, "fp": (1 - actual) * predicted}
    return Terms(_pooled_over_classes(fraction), counts | {"fn": actual * (1 - predicted)})


@metric("higher")
def macro_f1(rows: Rows) -> Terms:
    """The unweighted mean of each class's F1."""
    return f1(rows, average="macro")


@metric("lower")
def fpr(rows: Rows, *, positive: str | None = None) -> Terms:
    """The share of negative items that are predicted positive."""
    actual, predicted = _binary(rows, positive)
    return share(predicted, among=1 - actual, undefined="no label is negative")


@metric("lower")
def fnr(rows: Rows, *, positive: str | None = None) -> Terms:
    """The share of positive items that are missed."""
    actual, predicted = _binary(rows, positive)
    return share(1 - predicted, among=actual, undefined="no label is positive")


def positive_labels(rows: Rows, positive: str | None) -> Floats:
    """1 where the label is the positive class, 0 where it is another, NaN where blank."""
    label = rows.classes("label")
    if positive is not None:
        return _where_labelled(label, label == class_of(positive))
    yes, no = _yes_and_no(label)
    rows.refuse(
        "label",
        ~yes & ~no & (label != BLANK),
        "is not 0 or 1. Name the positive class in the metric, as in {positive: spam}",
    )
    return _where_labelled(label, yes)


def _binary(rows: Rows, positive: str | None) -> tuple[Floats, Floats]:
    actual, prediction = positive_labels(rows, positive), rows.classes("prediction")
    if positive is None:
        yes, no = _yes_and_no(prediction)
        answered = yes | no
    else:
        yes, answered = prediction == class_of(positive), prediction != BLANK
    # No answer is a wrong answer. Otherwise a model that crashed would have no false positives.
    return actual, np.where(answered, yes, 1 - actual)


def _yes_and_no(classes: Digests) -> tuple[Mask, Mask]:
    yes = (classes == class_of(1)) | (classes == class_of("yes"))
    return yes, (classes == class_of(0)) | (classes == class_of("no"))


def _where_labelled(label: Digests, hits: Mask) -> Floats:
    return np.where(label == BLANK, np.nan, hits)


def _over_classes(rows: Rows, average: Average, fraction: Fraction) -> Terms:
    label, prediction = rows.classes("label"), rows.classes("prediction")
    scored = np.flatnonzero(label != BLANK)
    right = (label == prediction)[scored]
    mistaken = scored[~right & (prediction[scored] != BLANK)]
    none = np.zeros(len(mistaken), np.bool_)
    # One entry under each row's label, and one more under each wrongly predicted class.
    counts = {"tp": np.append(right, none), "fn": np.append(~right, none)}
    counts["fp"] = ~(counts["tp"] | counts["fn"])
    formula = _macro(fraction) if average == "macro" else _pooled_over_classes(fraction)
    classes = np.append(label[scored], prediction[mistaken]) if average == "macro" else None
    return Terms(formula, counts, np.append(scored, mistaken), classes)


def _pooled_over_classes(fraction: Fraction) -> Formula:
    return Formula(
        lambda t: np.divide(*fraction(t)),
        support=lambda t: np.minimum(t["tp"] + t["fp"] + t["fn"], t["n"]),
        bounds=(0, 1),
        undefined="no label or prediction is positive",
    )


def _macro(fraction: Fraction) -> Formula:
    def per_class(t: Totals) -> Totals:
        above, below = fraction(t)
        present = np.sign(t["tp"] + t["fp"] + t["fn"])
        return {"score": above / np.where(below > 0, below, 1), "classes": present}

    return Formula(
        lambda t: t["score"] / t["classes"],
        per_class=per_class,
        support=lambda t: t["n"],
        bounds=(0, 1),
        details=lambda t: {"classes": t["classes"]},
    )
