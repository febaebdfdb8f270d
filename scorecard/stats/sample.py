"""One metric's outcome, tallied over a grouping of the items."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from scorecard.common.arrays import Array, Floats, Indices, Mask, starts
from scorecard.items.model import Items, Outcome
from scorecard.metrics.forms import Fit, Formula, Totals, UndefinedError
from scorecard.stats import intervals
from scorecard.stats.evaluation import Evaluation
from scorecard.tallies.bucketing import Buckets, tally

# A large run's entry keeps a fitted metric as sums of influence values, which differ when pooled.
POOLED_TOTAL = "pooled total"


class Grouping:
    """Items sorted into groups (cells, or capabilities) and the groups' buckets."""

    def __init__(
        self,
        items: Items,
        group: Indices,
        buckets: Buckets,
        pooled: bool = False,
        finer: "Grouping | None" = None,
    ) -> None:
        """With `finer`, the members of the buckets are that grouping's buckets, and not items."""
        self.group, self.groups, self.buckets = group, buckets.groups, buckets
        self.pooled, self.finer, self.clustered = pooled, finer, items.unit is not None

    def tally(self, outcome: Outcome) -> Outcome:
        return self.add_up(outcome if self.finer is None else self.finer.tally(outcome))

    def add_up(self, members: Outcome) -> Outcome:
        """From an outcome over the buckets' own members."""
        return tally(members, self.buckets.of_item, len(self.buckets))


class Sample:
    """One run's outcome for one metric, tallied."""

    def __init__(
        self, formula: Formula, grouping: Grouping, outcome: Outcome, finer: "Sample | None" = None
    ) -> None:
        self.formula, self.grouping, self.raw = formula, grouping, outcome
        self.fits: list[Fit | str] = []  # per group: its fit, or why it has none
        if POOLED_TOTAL in outcome.numbers:
            total = outcome.numbers[POOLED_TOTAL if grouping.pooled else "total"]
            outcome = replace(outcome, numbers={"total": total, "n": outcome.numbers["n"]})
        elif formula.fit:
            outcome, self.fits = _linearised(formula.fit, grouping, outcome)
        self.outcome, buckets = outcome, grouping.buckets
        self.finer: Sample | None = finer if grouping.finer and not formula.fit else None
        self.deals: list[list[Outcome]] = []  # tallies of the runs dealt out anew, once compared
        tallied = (
            grouping.add_up(self.finer.evaluation.tallied)
            if self.finer
            else grouping.tally(outcome)
        )
        self.evaluation: Evaluation = Evaluation(formula, buckets, tallied)
        self.value, self.totals = self.evaluation.value, self.evaluation.totals
        self.resamples, self.occupied = self.evaluation.left_out(), self.evaluation.occupied()
        if self.fits:
            self.value = self.fitted("value")
            # A lone positive has no influence to show, yet without it there is no value.
            lone = self.occupied & (self.fitted("support") < 1.5)[buckets.group]
            self.resamples[np.flatnonzero(lone)[starts(buckets.group[lone])]] = np.nan
        # Independent pass/fail items have exact methods.
        self.exact = outcome.pass_fail and outcome.run is None and not grouping.clustered

    def fitted(self, name: str) -> Floats:
        return np.array([getattr(fit, name, None) for fit in self.fits], np.float64)

    @property
    def support(self) -> Floats | None:
        if self.formula.fit:
            return None if self.formula.bounds != (0, 1) else self.fitted("support")
        if self.formula.support:
            return self.formula.support(self.totals)
        return self.totals["n"] if self.outcome.pass_fail and self.formula.is_mean else None

    def floor(self, found: intervals.Spread) -> Floats:
        """The fewest independent observations that the group can amount to."""
        return found.units if self.grouping.clustered else self.totals["n"]

    def too_small(self, found: intervals.Spread) -> Mask:
        return (found.units < 2) | (self.floor(found) < self.formula.fewest_units - 1e-9)


def entries_by_group(grouping: Grouping, outcome: Outcome) -> list[Indices]:
    group = grouping.group[outcome.item].astype(np.uint16)
    ends = np.bincount(group, minlength=grouping.groups).cumsum()
    return np.split(group.argsort(kind="stable"), ends[:-1])


@np.errstate(all="ignore")
def _linearised(
    fit: Callable[[Totals], Fit], grouping: Grouping, outcome: Outcome
) -> tuple[Outcome, list[Fit | str]]:
    """Numbers whose mean is each group's value, and varies from sample to sample as it does."""
    columns: dict[str, Array] = outcome.numbers | {
        "item": outcome.item,
        "weight": 1 / outcome.runs(),
    }
    total, fits = np.full(len(outcome.item), np.nan), list[Fit | str]()
    for entries in entries_by_group(grouping, outcome):
        group = {name: values[entries] for name, values in columns.items()}
        try:
            if not len(entries):
                raise UndefinedError("no item is scored")
            found = fit(group)
        except UndefinedError as reason:
            fits.append(str(reason))
            continue
        centre = (found.influence * group["weight"]).sum() / group["weight"].sum()
        total[entries] = found.influence + (found.value - centre)
        fits.append(replace(found, influence=total[:0]))
    return Outcome(outcome.item, {"total": total, "n": outcome.numbers["n"]}, run=outcome.run), fits


def by_group(*columns: Floats) -> list[list[Any]]:
    """One list per group, with None for NaN."""
    table = np.stack(columns, axis=1) + 0.0
    return np.where(np.isnan(table), None, table).tolist()  # type: ignore[call-overload]


def plain_number(number: float | None) -> float | None:
    if number is None or not np.isfinite(number):
        return None
    return round(number) if abs(number - round(number)) < 1e-9 else float(number)
