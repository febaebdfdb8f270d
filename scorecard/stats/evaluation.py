"""A metric's formula over a tally, and the resamples that follow from changing one bucket."""

import numpy as np

from scorecard.common.arrays import Floats, split_groups, sum_by
from scorecard.items.model import Outcome
from scorecard.metrics.forms import Formula, Totals
from scorecard.tallies.bucketing import Buckets


class Evaluation:
    """A formula over a tally: its value per group, and what changing one bucket does to that."""

    def __init__(self, formula: Formula, buckets: Buckets, tallied: Outcome) -> None:
        self.formula, self.buckets, self.tallied = formula, buckets, tallied
        self._part = buckets.group[tallied.item]  # per entry: its class within its group
        group = np.arange(buckets.groups)
        if tallied.classes is not None:
            group, self._part = split_groups(self._part, tallied.classes, buckets.groups)
        self._sums = {k: sum_by(self._part, v, len(group)) for k, v in tallied.numbers.items()}
        self._scores = self._per_class(self._sums)
        self._at_entry = {name: total.take(self._part) for name, total in self._sums.items()}
        self._inexact = [
            k for k, v in tallied.numbers.items() if not (np.rint(2 * v) == 2 * v).all()
        ]
        self.totals = {k: sum_by(group, v, buckets.groups) for k, v in self._scores.items()}
        self.value = self._value(self.totals)

    def shifted(self, change: Totals) -> Floats:
        """Per bucket: its group's value if `change` is added to that bucket's entries alone."""
        sums = {name: total + change[name] for name, total in self._at_entry.items()}
        for name in self._inexact:  # taking away all there is must leave nothing, even in floats
            sums[name] *= np.abs(sums[name]) > 1e-12 * np.abs(self._at_entry[name])
        if self.tallied.classes is None:
            return self._value(self._per_class(sums))
        totals = {}
        for name, score in self._per_class(sums).items():
            gain = sum_by(
                self.tallied.item, score - self._scores[name][self._part], len(self.buckets)
            )
            totals[name] = self.totals[name][self.buckets.group] + gain
        return self._value(totals)

    def left_out(self) -> Floats:
        """The jackknife's resamples: per bucket, its group's value without it."""
        return self.shifted({name: -values for name, values in self.tallied.numbers.items()})

    def occupied(self) -> np.ndarray:
        return self.tallied.scored(len(self.buckets)) > 0

    def _per_class(self, sums: Totals) -> Totals:
        with np.errstate(all="ignore"):
            per_class = self.formula.per_class
            return sums if per_class is None else per_class(sums) | {"n": sums["n"]}

    def _value(self, totals: Totals) -> Floats:
        with np.errstate(all="ignore"):
            value = self.formula.value(totals)
        return np.where(np.isfinite(value) & (totals["n"] > 0), value, np.nan)
