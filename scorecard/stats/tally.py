"""Sums per bucket. After this step, the work no longer depends on the number of items.

A bucket is one unit, or, in a group with more than about 1,000 units, all the units whose digests
end alike. Buckets are independent of each other, so resampling them resamples whole units.
"""

from dataclasses import dataclass

import numpy as np

from scorecard.arrays import (
    Digests,
    Floats,
    Indices,
    compact,
    factorise,
    position_within,
    starts,
    sum_by,
)
from scorecard.items.model import Outcome
from scorecard.metrics.forms import Formula, Totals

SLOTS = 1024
_CROWDED = 640  # 1,000 units fill about this many slots


@dataclass
class Buckets:
    groups: int
    of_item: Indices
    # Per bucket:
    group: Indices
    key: Digests  # its unit's digest, or the ending that its units share
    slot: Indices  # where it draws its random signs; distinct within a group

    def __len__(self) -> int:
        return len(self.group)

    def per_group(self, values: np.ndarray) -> Floats:
        return sum_by(self.group, values, self.groups)


def make_buckets(group: Indices, unit: Digests, groups: int) -> Buckets:
    address = group * SLOTS
    address += (unit & (SLOTS - 1)).view(np.intp)
    used, of_item = compact(address, groups * SLOTS)
    key = (used % SLOTS).astype(np.uint64)
    small = np.bincount(used // SLOTS, minlength=groups) <= _CROWDED
    if small.any():
        rows = np.flatnonzero(small[group])
        rows = rows[unit[rows].argsort()]
        rows = rows[group[rows].astype(np.uint16).argsort(kind="stable")]
        first = starts(group[rows], unit[rows])
        rank = position_within(group[rows[first]])[first.cumsum() - 1]
        # Groups that share their units start at the same slot, and so share their signs.
        origin = np.zeros(groups, np.intp)
        leading = rows[starts(group[rows])]
        origin[group[leading]] = unit[leading] % SLOTS
        address[rows] = group[rows] * SLOTS + (origin[group[rows]] + rank) % SLOTS
        used, of_item = compact(address, groups * SLOTS)
        key = (used % SLOTS).astype(np.uint64)
        key[of_item[rows]] = unit[rows]
    return Buckets(groups, of_item, used // SLOTS, key, used % SLOTS)


def tally(outcome: Outcome, of_item: Indices, buckets: int) -> Outcome:
    """An outcome whose items are buckets, with one entry per bucket and class."""
    outcome = outcome.averaged()
    address = of_item[outcome.item]
    if outcome.classes is None:
        numbers = {name: sum_by(address, v, buckets) for name, v in outcome.numbers.items()}
        return Outcome(np.arange(buckets), numbers)
    classes, code = factorise(outcome.classes)
    width = max(len(classes), 1)
    used, entry = compact(address * width + code, buckets * width)
    numbers = {name: sum_by(entry, v, len(used)) for name, v in outcome.numbers.items()}
    return Outcome(used // width, numbers, classes[used % width])


def align(one: Outcome, other: Outcome, buckets: int) -> tuple[Outcome, Outcome]:
    """Two tallies with the same entries, each filled out with zeros."""

    def widened(own: Outcome, rest: Outcome) -> Outcome:
        zeros = {name: np.zeros(len(rest.item)) for name in rest.numbers}
        padding = Outcome(rest.item, zeros, rest.classes)
        return tally(Outcome.concatenate([own, padding]), np.arange(buckets), buckets)

    if one.classes is None or other.classes is None:
        return one, other
    if np.array_equal(one.item, other.item) and np.array_equal(one.classes, other.classes):
        return one, other
    return widened(one, other), widened(other, one)


class Evaluation:
    """A formula over a tally: its value per group, and what changing one bucket does to that."""

    def __init__(self, formula: Formula, buckets: Buckets, tallied: Outcome) -> None:
        self.formula, self.buckets, self.tallied = formula, buckets, tallied
        self._part = buckets.group[tallied.item]  # per entry: its class within its group
        group = np.arange(buckets.groups)
        if tallied.classes is not None:
            classes, code = factorise(tallied.classes)
            width = max(len(classes), 1)
            used, self._part = compact(self._part * width + code, buckets.groups * width)
            group = used // width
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
