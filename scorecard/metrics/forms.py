"""The forms that a metric returns: numbers for each row, and the formula over their sums."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from scorecard.arrays import Array, Digests, Floats, Indices

Totals = dict[str, Floats]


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


def sums(value: Callable[[Totals], Floats], **numbers: Array) -> Terms:
    """Any function of the sums of the numbers."""
    return Terms(Formula(value), numbers)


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


def _mean(totals: Totals) -> Floats:
    return totals["total"] / totals["n"]
