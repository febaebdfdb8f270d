"""A metric's formula over a tally, and the resamples that follow from changing one bucket."""

from dataclasses import dataclass

import numpy as np

from scorecard.common.arrays import Floats, Indices, Mask, split_groups, sum_by
from scorecard.items.outcome import Outcome
from scorecard.metrics.forms import Formula, Totals
from scorecard.tallies.bucketing import Bucketing


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A formula's value per group, and what changing one bucket does to that."""

    formula: Formula
    bucketing: Bucketing
    tallied: Outcome
    totals: Totals
    value: Floats
    inexact: list[str]  # the numbers whose sums may be rounded
    # A part is one class within one group.
    part: Indices  # per entry
    part_sums: Totals  # per entry: the sums of its part
    part_scores: Totals  # per part

    def shifted(self, change: Totals) -> Floats:
        """Per bucket: its group's value if `change` is added to that bucket's entries alone."""
        sums = {name: total + change[name] for name, total in self.part_sums.items()}
        for name in self.inexact:  # taking away all there is must leave nothing, even in floats
            sums[name] *= np.abs(sums[name]) > 1e-12 * np.abs(self.part_sums[name])
        if self.tallied.classes is None:
            return _value(self.formula, _per_class(self.formula, sums))
        totals = {}
        for name, score in _per_class(self.formula, sums).items():
            gain = score - self.part_scores[name][self.part]
            of_bucket = sum_by(self.tallied.owner, gain, len(self.bucketing))
            totals[name] = self.totals[name][self.bucketing.group] + of_bucket
        return _value(self.formula, totals)

    def left_out(self) -> Floats:
        """The jackknife's resamples: per bucket, its group's value without it."""
        return self.shifted({name: -values for name, values in self.tallied.numbers.items()})

    def occupied(self) -> Mask:
        return self.tallied.scored(len(self.bucketing)) > 0


def evaluated(formula: Formula, bucketing: Bucketing, tallied: Outcome) -> Evaluation:
    group, part = np.arange(bucketing.groups), bucketing.group[tallied.owner]
    if tallied.classes is not None:
        group, part = split_groups(part, tallied.classes, bucketing.groups)
    sums = {name: sum_by(part, values, len(group)) for name, values in tallied.numbers.items()}
    scores = _per_class(formula, sums)
    totals = {name: sum_by(group, values, bucketing.groups) for name, values in scores.items()}
    return Evaluation(
        formula=formula,
        bucketing=bucketing,
        tallied=tallied,
        totals=totals,
        value=_value(formula, totals),
        inexact=[k for k, v in tallied.numbers.items() if not (np.rint(2 * v) == 2 * v).all()],
        part=part,
        part_sums={name: total.take(part) for name, total in sums.items()},
        part_scores=scores,
    )


@np.errstate(all="ignore")
def _per_class(formula: Formula, sums: Totals) -> Totals:
    return sums if formula.per_class is None else formula.per_class(sums) | {"n": sums["n"]}


@np.errstate(all="ignore")
def _value(formula: Formula, totals: Totals) -> Floats:
    value = formula.value(totals)
    return np.where(np.isfinite(value) & (totals["n"] > 0), value, np.nan)
