"""One metric's outcome, tallied over a grouping of the items."""

from typing import Any

import numpy as np

from scorecard.arrays import Array, Floats, Indices
from scorecard.items.model import Items, Outcome
from scorecard.metrics.forms import Formula
from scorecard.stats import intervals
from scorecard.stats.tally import Buckets, Evaluation, make_buckets, tally


class Grouping:
    """Items sorted into groups (cells, or capabilities) and the groups' buckets."""

    def __init__(self, items: Items, group: Indices, groups: int, unit: Array) -> None:
        self.group, self.groups = group, groups
        self.clustered = items.unit is not None
        self.buckets: Buckets = make_buckets(group, unit, groups)


class Sample:
    """One run's outcome for one metric, tallied."""

    def __init__(self, formula: Formula, grouping: Grouping, outcome: Outcome) -> None:
        self.formula, self.grouping, self.outcome = formula, grouping, outcome
        buckets = grouping.buckets
        self.evaluation = Evaluation(
            formula, buckets, tally(outcome, buckets.of_item, len(buckets))
        )
        self.value, self.totals = self.evaluation.value, self.evaluation.totals
        self.resamples, self.occupied = self.evaluation.left_out(), self.evaluation.occupied()
        # Independent pass/fail items have exact methods.
        self.exact = outcome.pass_fail and outcome.run is None and not grouping.clustered

    @property
    def support(self) -> Floats | None:
        if self.formula.support:
            return self.formula.support(self.totals)
        return self.totals["n"] if self.outcome.pass_fail and self.formula.is_mean else None

    def floor(self, found: intervals.Spread) -> Floats:
        """The fewest independent observations that the group can amount to."""
        return found.units if self.grouping.clustered else self.totals["n"]


def by_group(*columns: Floats) -> list[list[Any]]:
    """One list per group, with None for NaN."""
    table = np.stack(columns, axis=1) + 0.0
    return np.where(np.isnan(table), None, table).tolist()  # type: ignore[call-overload]


def plain_number(number: float | None) -> float | None:
    if number is None or not np.isfinite(number):
        return None
    return round(number) if abs(number - round(number)) < 1e-9 else float(number)
