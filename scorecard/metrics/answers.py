"""Metrics of whole answers: right, better than guessing, or the same each time."""

from typing import Annotated

import numpy as np

from scorecard.common.arrays import Digests, Floats, Mask, factorise, sum_by
from scorecard.common.digests import BLANK
from scorecard.metrics.forms import Fit, Terms, Totals, UndefinedError, fitted, share, sums
from scorecard.metrics.matching import Pairs, accepted
from scorecard.metrics.registry import Column, Within, metric
from scorecard.metrics.rows import Rows


@metric("higher")
def accuracy(rows: Rows, *, equivalent: Pairs | None = None) -> Terms:
    """The share of right answers."""
    return share(right_answers(rows, equivalent))


@metric("higher")
def skill(
    rows: Rows,
    *,
    floor: Annotated[float, Within(minimum=0, exclusiveMaximum=1)] | None = None,
    shortcuts: list[Column] | None = None,
) -> Terms:
    """Accuracy as a percentage of the way from a floor to perfect."""
    right = right_answers(rows)
    if floor is not None:
        return sums(lambda t: 100 * (t["right"] / t["n"] - floor) / (1 - floor), {"right": right})
    label = rows.classes("label")
    numbers = {f"by {column}": rows.classes(column) == label for column in shortcuts or ()}

    def fit(group: Totals) -> Fit:
        weight, (_, code) = group["weight"], factorise(group["label"])
        # Uniform guessing is left out: it never beats always giving the commonest answer.
        majority = code == np.bincount(code, weight).argmax()
        strategies = {"by the majority answer": majority} | {name: group[name] for name in numbers}
        scores = {name: np.average(hits, weights=weight) for name, hits in strategies.items()}
        best = max(scores, key=scores.__getitem__)
        room, accuracy = 1 - scores[best], np.average(group["right"], weights=weight)
        if room < 1e-12:
            raise UndefinedError(f"every item is answered {best}")
        influence = 100 * (group["right"] - strategies[best] * (1 - accuracy) / room) / room
        details = {"floor": scores[best], "strategy": best.removeprefix("by ")}
        return Fit(100 * (accuracy - scores[best]) / room, influence, details=details)

    return fitted(
        fit,
        numbers | {"right": right, "label": np.where(label == BLANK, np.nan, _as_numbers(label))},
        bounds=(-np.inf, 100),
        caption=lambda figure: f"the floor is {figure['floor']:.3f}, by {figure['strategy']}",
    )


@metric("higher")
def agreement(rows: Rows) -> Terms:
    """The share of items that are answered alike in every run. It is not accuracy."""

    def fit(group: Totals) -> Fit:
        items, item = factorise(group["item"])
        if np.bincount(item).min() < 2:
            raise UndefinedError("it needs two runs or more of every item; name data.columns.run")
        one = np.empty(len(items))
        one[item] = group["answer"]
        unlike = (group["answer"] != one[item]) | (group["answer"] == 0)
        alike = sum_by(item, unlike, len(items)) == 0
        return Fit(alike.mean(), alike[item] * 1.0, support=len(items))

    return fitted(
        fit, {"answer": _as_numbers(rows.classes("prediction"))}, bounds=(0, 1), counts_repeats=True
    )


def right_answers(rows: Rows, equivalent: Pairs | None = None) -> Floats:
    if rows.has("correct") and not equivalent:
        return rows.flags("correct")
    label, prediction = rows.classes("label"), rows.classes("prediction")
    right = label == prediction
    return where_labelled(
        label, right | accepted(label, prediction, equivalent) if equivalent else right
    )


def where_labelled(label: Digests, hits: Mask) -> Floats:
    return np.where(label == BLANK, np.nan, hits)


def _as_numbers(classes: Digests) -> Floats:
    """The 53 bits of a digest that a float holds."""
    return (classes >> 11).astype(np.float64)
