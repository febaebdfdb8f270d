"""Repeats of the same items."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scorecard.common import digests
from scorecard.common.arrays import (
    Digests,
    Mask,
    position_within,
    split_groups,
    stable_order,
    starts,
    sum_by,
)
from scorecard.items.outcome import Outcome
from scorecard.stats.evaluation import evaluated
from scorecard.stats.sample import Sample, by_group
from scorecard.tallies.bucketing import one_each, tally
from scorecard.tallies.grouping import Grouping

_ARRANGEMENTS = 16


class Repeats(NamedTuple):
    number: int
    spread: float | None  # the standard deviation of their values
    flaky: int | None  # in a pass/fail cell: the items that pass only sometimes
    uneven: bool  # whether some items were scored more often than others


def describe(sample: Sample) -> list[Repeats | None]:
    """Per group. None in a run with no repeats."""
    outcome, grouping = sample.outcome, sample.grouping
    if outcome.repeat is None:
        return [None] * grouping.groups
    group, part = split_groups(grouping.group[outcome.owner], outcome.repeat, grouping.groups)
    each = np.arange(len(group))
    tallied = tally(replace(outcome, owner=part, repeat=None), each, len(each))
    values = evaluated(sample.formula, one_each(each, len(each)), tallied).value
    group, values = group[~np.isnan(values)], values[~np.isnan(values)]
    number = sum_by(group, None, grouping.groups)
    deviation = values - (sum_by(group, values, grouping.groups) / number)[group]
    spread = np.sqrt(sum_by(group, deviation**2, grouping.groups) / (number - 1))
    flaky = np.full(grouping.groups, np.nan)
    if sample.pass_fail.any():
        hits = sum_by(outcome.owner, outcome.numbers["total"], len(grouping.group))
        sometimes = (hits > 0) & (hits < outcome.scored(len(hits)))
        flaky[sample.pass_fail] = sum_by(grouping.group, sometimes, len(flaky))[sample.pass_fail]
    times, of_entry, most = outcome.repeats(), grouping.group[outcome.owner], np.zeros(len(flaky))
    np.maximum.at(most, of_entry, times)
    uneven = grouping.any_of(outcome, times < most[of_entry])
    return [
        Repeats(int(repeats), deviates, None if items is None else int(items), bool(is_uneven))
        for repeats, deviates, items, is_uneven in by_group(
            number, spread, flaky, uneven.astype(float)
        )
    ]


def unequal(before: Outcome, after: Outcome, grouping: Grouping) -> Mask:
    """Per group: whether some item was scored more often on one side."""
    if before.repeat is None and after.repeat is None:
        return np.zeros(grouping.groups, np.bool_)
    items = len(grouping.group)
    return sum_by(grouping.group, before.scored(items) != after.scored(items), grouping.groups) > 0


def reshuffled(
    before: Outcome, after: Outcome, ids: Digests, seed: int
) -> Iterator[tuple[Outcome, ...]]:
    """For sides with unequal repeats: random ways to deal each item's repeats out between them.

    Swapping the sides' means is then no valid test, because one repeat is noisier than the mean of
    five. The real deal and these are exchangeable, so drawing among them is exact. An item's
    deals follow from its id, so that no other item bears on them.
    """
    kept = before.scored()
    sides = [
        replace(side, repeat=np.zeros(len(side.owner), np.uint64)) if side.repeat is None else side
        for side in (before, after)
    ]
    sides = [side.in_order() for side in sides]
    both = Outcome.concatenate(sides)
    first = np.concatenate(
        [starts(side.owner, side.repeat) for side in sides if side.repeat is not None]
    )
    owner, repeat_of_entry = both.owner[first], first.cumsum() - 1
    both = Outcome(both.owner, both.numbers, both.classes)
    order, place = stable_order(owner), np.empty(len(owner), np.intp)
    place[order] = position_within(owner[order])
    goes_before = place[order] < kept[owner[order]]
    draws = digests.mix(ids[owner] + place.view(np.uint64))
    weights = [1 / side.scored()[both.owner] for side in (before, after)]
    for deal in digests.random_words(seed, _ARRANGEMENTS - 1):
        shuffle = digests.mix(draws ^ deal) >> 44
        to_before = np.empty(len(owner), np.bool_)
        to_before[stable_order(owner << 20 | shuffle.view(np.intp))] = goes_before
        old, new = weights[0] * to_before[repeat_of_entry], weights[1] * ~to_before[repeat_of_entry]
        yield tuple(
            replace(both, numbers={k: v * w for k, v in both.numbers.items()}) for w in (old, new)
        )
