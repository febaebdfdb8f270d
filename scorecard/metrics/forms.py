"""The forms that a metric returns: numbers for each row, and the formula over their sums."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from scorecard.common.arrays import Array, Digests, Floats, Indices

Totals = dict[str, Floats]
STRAY = "stray"  # the name of the number that counts non-answers, where a formula has `strict`
WEIGHT = "item weight"  # the name of the number that holds the weights, where items have them


@dataclass
class Fit:
    """The value of a metric that is no function of sums, on one group of items."""

    value: float
    # Per entry: how much the value follows it. Its variance over n is the value's variance.
    influence: Floats
    support: float | None = None  # as in `Formula`
    lean: float = 0.0  # from -1 to 1: the share of the interval to move from below to above
    details: dict[str, Any] = field(default_factory=dict)


class UndefinedError(Exception):
    """A group has no value. The message says why."""


@dataclass(frozen=True)
class Formula:
    """Functions from totals to figures. Each total is an array, so they work on many at once.

    The totals are the sums of the metric's numbers, and `n`, the count of scored items.
    """

    value: Callable[[Totals], Floats]
    # Applied to each class's totals. What it returns is summed over classes and given to `value`.
    per_class: Callable[[Totals], Totals] | None = None
    # For a share from 0 to 1 that is made of counts: how many items it is a share of.
    support: Callable[[Totals], Floats] | None = None
    bounds: tuple[float, float] = (-np.inf, np.inf)
    undefined: str = "it divides by zero"
    details: Callable[[Totals], Totals] | None = None
    # The predictions decide which items it is a share of, so none is simply lost or gained.
    moving_support: bool = False
    # How far noise alone may have raised the value.
    overstatement: Callable[[Totals], Floats] | None = None
    fewest_units: int = 2  # for an interval
    # For ranks and the like: from one group's entries, with their `weight` and `item`.
    fit: Callable[[Totals], Fit] | None = None
    pools_runs: bool = True  # whether its test can go by one fit to both runs together
    variances: tuple[
        str, ...
    ] = ()  # the numbers that add up to a variance, and so take squared weights
    is_weighted_mean: bool = False
    quantile: float | None = None  # for a quantile of the numbers `x`: which one
    ranks: str | None = None  # the name of the numbers of which only the order matters
    counts_repeats: bool = False  # whether it is a figure of an item's repeats together
    attempts: int | None = None  # how many repeats give a run such a figure of its own
    needs_equal_repeats: bool = False  # whether it means something else with another number of them
    # Where the usual figure is kinder to a non-answer than to a wrong one: the figure that is not.
    # The gate goes by whichever of the two changed more for the worse.
    strict: Formula | None = None
    # Details from one group's rows of `Terms.aside`.
    beside: Callable[[Array], dict[str, float]] | None = None
    # For figures that were computed elsewhere: their items, and their interval's ends.
    stated: Callable[[Totals], tuple[Floats, Floats, Floats]] | None = None
    # A few words to show with the figure, from its value, low, high and details. May add details.
    caption: Callable[[dict[str, Any]], str] | None = None

    @property
    def is_mean(self) -> bool:
        return self.value is _mean


@dataclass
class Terms:
    """Entries of numbers. With `row` absent, entry i is row i's; NaN leaves a row unscored."""

    formula: Formula
    numbers: dict[str, Array]
    row: Indices | None = None
    classes: Digests | None = None
    aside: Array | None = None  # per entry, for `Formula.beside`; never stored


def sums(value: Callable[[Totals], Floats], numbers: dict[str, Array], **options: Any) -> Terms:
    """Any function of the sums of the numbers."""
    return Terms(Formula(value, **options), numbers)


def fitted(
    fit: Callable[[Totals], Fit],
    numbers: dict[str, Array],
    row: Indices | None = None,
    **options: Any,
) -> Terms:
    """A function of all of a group's numbers. Its influence values then join the path of a mean."""
    return Terms(Formula(_mean, fit=fit, **options), numbers, row)


def mean(values: Array, bounds: tuple[float, float] = (-np.inf, np.inf)) -> Terms:
    return Terms(Formula(_mean, bounds=bounds), {"total": values})


def share(hits: Array, among: Array | None = None, **options: Any) -> Terms:
    """The share of pass/fail `hits`, among all rows or among the marked ones."""
    if among is None:
        formula = Formula(_mean, support=lambda t: t["n"], bounds=(0, 1), **options)
        return Terms(formula, {"total": hits})
    formula = Formula(
        lambda t: t["total"] / t["of"], support=lambda t: t["of"], bounds=(0, 1), **options
    )
    return Terms(formula, {"total": hits * among, "of": among})


def effective_size(group: Totals, among: Array | bool = True) -> float:
    """Kish's, of a fit's entries: the number of equally weighted items that would be as precise."""
    weight = group["weight"] * among
    if WEIGHT not in group or not weight.any():
        return float(weight.sum())
    return float(weight.sum() ** 2 / (weight * group[WEIGHT]).sum())


def _mean(totals: Totals) -> Floats:
    return totals["total"] / totals["n"]
