"""Sums per bucket. After this step, the work no longer depends on the number of items.

A bucket is one unit, or, in a group with more than about 1,000 units, all the units whose digests
end alike. Buckets are independent of each other, so resampling them resamples whole units.
"""

from dataclasses import dataclass

import numpy as np

from scorecard.common.arrays import (
    Digests,
    Floats,
    Indices,
    compact,
    factorise,
    position_within,
    starts,
    sum_by,
)
from scorecard.items.outcome import Outcome

SLOTS = 1024
_CROWDED = 640  # 1,000 units fill about this many slots


@dataclass(frozen=True, eq=False)
class Bucketing:
    """Which bucket each member goes into. Buckets are sorted by group."""

    groups: int
    of_member: Indices
    # Per bucket:
    group: Indices
    key: Digests  # its unit's digest, or the ending that its units share
    slot: Indices  # where it draws its random signs; distinct within a group

    def __len__(self) -> int:
        return len(self.group)

    def per_group(self, values: np.ndarray) -> Floats:
        return sum_by(self.group, values, self.groups)


def bucketed(group: Indices, unit: Digests, groups: int) -> Bucketing:
    address = group * SLOTS
    address += (unit & (SLOTS - 1)).view(np.intp)
    used, of_member = compact(address, groups * SLOTS)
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
        used, of_member = compact(address, groups * SLOTS)
        key = (used % SLOTS).astype(np.uint64)
        key[of_member[rows]] = unit[rows]
    return Bucketing(groups, of_member, used // SLOTS, key, used % SLOTS)


def tally(outcome: Outcome, of_member: Indices, buckets: int) -> Outcome:
    """An outcome whose owners are buckets, with one entry per bucket and class."""
    outcome = outcome.averaged()
    address = of_member.take(outcome.owner)
    if outcome.classes is None:
        numbers = {name: sum_by(address, v, buckets) for name, v in outcome.numbers.items()}
        return Outcome(np.arange(buckets), numbers)
    classes, code = factorise(outcome.classes)
    width = max(len(classes), 1)
    address *= width
    address += code
    if buckets * width <= len(address):  # few classes: a slot for each costs less than packing
        used, entry = np.arange(buckets * width), address
    else:
        used, entry = compact(address, buckets * width)
    numbers = {name: sum_by(entry, v, len(used)) for name, v in outcome.numbers.items()}
    return Outcome(used // width, numbers, classes[used % width])


def align(one: Outcome, other: Outcome, buckets: int) -> tuple[Outcome, Outcome]:
    """Two tallies with the same entries, each filled out with zeros."""

    def widened(own: Outcome, rest: Outcome) -> Outcome:
        zeros = {name: np.zeros(len(rest.owner)) for name in rest.numbers}
        padding = Outcome(rest.owner, zeros, rest.classes)
        return tally(Outcome.concatenate([own, padding]), np.arange(buckets), buckets)

    if one.classes is None or other.classes is None:
        return one, other
    if np.array_equal(one.owner, other.owner) and np.array_equal(one.classes, other.classes):
        return one, other
    return widened(one, other), widened(other, one)


def one_each(group: Indices, groups: int) -> Bucketing:
    """Each member as a bucket of its own."""
    each = np.arange(len(group))
    return Bucketing(groups, each, group, each.astype(np.uint64), each)
