"""Metrics of a confusion matrix."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np

from scorecard.common.arrays import Array, Floats
from scorecard.common.digests import BLANK
from scorecard.common.errors import InputError
from scorecard.metrics import confusion, thresholds
from scorecard.metrics.forms import STRAY, Formula, Terms, Totals, mean, share, sums
from scorecard.metrics.kinds import CLASSES, NUMBERS, ONE_CLASS, Value
from scorecard.metrics.matching import Pairs
from scorecard.metrics.registry import Positive, metric, variant
from scorecard.metrics.rows import Rows, classes_of

# A score's numerator and denominator, from tp, fp and fn.
Fraction = Callable[[Totals], tuple[Floats, Floats]]
_NO_POSITIVE = {0: "no item is predicted positive", math.inf: "no label is positive"}


def f_fraction(beta: float) -> Fraction:
    """Precision at a beta of 0, and recall at infinity."""
    miss = 1 - 1 / (1 + beta * beta)
    return lambda t: (t["tp"], t["tp"] + miss * t["fn"] + (1 - miss) * t["fp"])


@metric("higher", takes=CLASSES)
def fbeta(
    rows: Rows,
    *,
    beta: Positive,
    average: Literal["binary", "micro", "macro", "weighted"] = "binary",
    positive: str | None = None,
    classes: list[str] | None = None,
    equivalent: Pairs | None = None,
    threshold: float | None = None,
) -> Terms:
    """The harmonic mean of precision and recall, with recall `beta` times as important."""
    fraction = f_fraction(beta)
    undefined = _NO_POSITIVE.get(beta, "no label or prediction is positive")
    if equivalent if average == "binary" else positive and threshold is None:
        raise InputError(
            "In a metric, positive goes with average: binary (the default) or a threshold, and equivalent "
            "goes with any other average. Change one of them."
        )
    if threshold is None and confusion.has_counts(rows):
        if average == "weighted":
            raise InputError(
                "A weighted average needs labels and predictions, and not counts. Use average: macro."
            )
        return _of_counts(rows, fraction, average == "macro", undefined)
    if average == "binary" and rows.meaning != Value.SEQUENCE:
        actual, predicted = confusion.binary(rows, positive, classes, threshold)
        if beta == 0:
            return share(actual, among=predicted, undefined=undefined, moving_support=True)
        if beta == math.inf:
            return share(predicted, among=actual, undefined=undefined)
        hits = actual * predicted
        return Terms(
            _micro(fraction, undefined), {"tp": hits, "fp": predicted - hits, "fn": actual - hits}
        )

    named = [positive or "1"] if average == "binary" else classes or []
    counted = np.unique(classes_of(named if threshold is None else ()))
    if threshold is not None:
        named, found = (
            [],
            confusion.of_single_classes(*thresholds.as_classes(rows, threshold, positive)),
        )
    else:
        found = confusion.matched(rows, equivalent)
    # Every false alarm counts here, whatever its class.
    if threshold is not None or (average == "micro" and not named):
        rows.notice_rescored(found.extra_row[found.extra == BLANK])
    else:
        also_known = [
            *named,
            *(classes or ()),
            *(name for pair in equivalent or () for name in pair),
        ]
        found = confusion.charged(rows, found, also_known, counted)
    row, of_class, counts = confusion.entries(rows, found)
    if named:
        counts = {name: values & np.isin(of_class, counted) for name, values in counts.items()}

    def formula(of: Fraction, strict: bool = False) -> Formula:
        if average == "macro":
            return macro(
                of, len(counted), is_precision=beta == 0 and threshold is None, strict=strict
            )
        if average == "weighted":
            return _by_support(of, is_precision=beta == 0 and threshold is None)
        return _micro(of, undefined, one_to_a_row=rows.meaning != Value.SEQUENCE)

    def with_strays(t: Totals) -> tuple[Floats, Floats]:
        return fraction(t | {"fp": t["fp"] + t[STRAY]})

    chosen = formula(fraction)
    if found.is_stray is not None and beta == 0:  # or else two answers in a thousand could score 1
        chosen = formula(with_strays)
        rows.notice_rescored(found.extra_row[found.is_stray])
    elif found.is_stray is not None and beta != math.inf:
        chosen = replace(chosen, strict=formula(with_strays, strict=True))
    return Terms(chosen, counts, row, of_class if average in ("macro", "weighted") else None)


variant("precision", "Of what is predicted to be in a class, the share that is.", fbeta, beta=0)
variant("recall", "Of what is in a class, the share that is found.", fbeta, beta=math.inf)
variant("f1", "The harmonic mean of precision and recall.", fbeta, beta=1)
variant("macro_f1", "The mean of each class's F1.", fbeta, beta=1, average="macro")
variant(
    "balanced_accuracy", "The mean of each class's recall.", fbeta, beta=math.inf, average="macro"
)


@metric("lower", takes=ONE_CLASS)
def fpr(
    rows: Rows,
    *,
    positive: str | None = None,
    classes: list[str] | None = None,
    threshold: float | None = None,
) -> Terms:
    """The share of negative items that are predicted positive."""
    actual, predicted = confusion.binary(rows, positive, classes, threshold)
    return share(predicted, among=1 - actual, undefined="no label is negative")


@metric("lower", takes=ONE_CLASS)
def fnr(
    rows: Rows,
    *,
    positive: str | None = None,
    classes: list[str] | None = None,
    threshold: float | None = None,
) -> Terms:
    """The share of positive items that are missed."""
    actual, predicted = confusion.binary(rows, positive, classes, threshold)
    return share(1 - predicted, among=actual, undefined="no label is positive")


@metric("higher", takes=NUMBERS)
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
    caption = (lambda figure: "the mean over foreground and background") if both_classes else None
    return sums(value, counts, bounds=(0, 1), undefined=undefined, caption=caption)


def _micro(fraction: Fraction, undefined: str, one_to_a_row: bool = True) -> Formula:
    def support(t: Totals) -> Floats:
        answers = t["tp"] + t["fp"] + t["fn"]
        return np.minimum(answers, t["n"]) if one_to_a_row else answers

    return Formula(
        lambda t: np.divide(*fraction(t)), support=support, bounds=(0, 1), undefined=undefined
    )


def _by_support(fraction: Fraction, is_precision: bool) -> Formula:
    """The mean over the classes, each weighted by its number of labels."""

    def per_class(t: Totals) -> Totals:
        above, below = fraction(t)
        labels = t["tp"] + t["fn"]
        scores = {"score": labels * above / np.where(below > 0, below, 1), "labels": labels}
        if is_precision:
            scores |= {"predicted": below, "counted": below * np.sign(labels)}
        return scores

    return Formula(
        lambda t: t["score"] / t["labels"] * _share_counted(t),
        per_class=per_class,
        support=lambda t: t["n"],
        bounds=(0, 1),
        undefined="no label has a class",
    )


def macro(
    fraction: Fraction, declared: int, is_precision: bool = False, strict: bool = False
) -> Formula:
    """The mean over the declared classes, or else over those of the group's labels.

    Predictions have no say in which those are, so two runs are averaged over the same ones.
    """

    def per_class(t: Totals) -> Totals:
        above, below = fraction(t)
        labelled = np.sign(t["tp"] + t["fn"])
        scores = {"score": above / np.where(below > 0, below, 1), "classes": labelled}
        if is_precision and not declared:
            scores |= {"predicted": below, "counted": below * labelled}
        elif strict and not declared:  # a non-answer to an empty label has no class to count in
            scores |= {
                "predicted": t["tp"] + t["fn"] + t[STRAY],
                "counted": t["tp"] + t["fn"] + t[STRAY] * labelled,
            }
        return scores

    def classes(t: Totals) -> Floats:
        return np.maximum(t["classes"], declared)

    which = "declared classes" if declared else "classes of the labels"
    return Formula(
        lambda t: t["score"] / classes(t) * _share_counted(t),
        per_class=per_class,
        support=lambda t: t["n"],
        bounds=(0, 1),
        undefined="no label has a class",
        details=lambda t: {"classes": classes(t)},
        caption=lambda figure: f"the mean over {figure['classes']:,} {which}",
    )


def _share_counted(t: Totals) -> Floats | float:
    """Of the predictions. Without it, a class that only other cells have would be a free answer."""
    if "counted" not in t:
        return 1.0
    return np.where(t["predicted"] > 0, t["counted"] / t["predicted"].clip(1e-300), 1)
