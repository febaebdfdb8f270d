"""Repeated runs of the same items."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from scorecard.common import digests
from scorecard.common.arrays import position_within, split_groups, stable_order, starts, sum_by
from scorecard.items.model import Outcome
from scorecard.metrics.forms import Totals
from scorecard.stats.evaluation import Evaluation
from scorecard.stats.sample import Sample
from scorecard.tallies.bucketing import Buckets, tally

_ARRANGEMENTS = 16


def describe(sample: Sample) -> Totals:
    """Per group: its runs, the standard deviation of their values, and its flaky items."""
    outcome, grouping = sample.outcome, sample.grouping
    if outcome.run is None:
        return {}
    group, part = split_groups(grouping.group[outcome.item], outcome.run, grouping.groups)
    each = np.arange(len(group))
    alone = Buckets(len(each), each, each, each.astype(np.uint64), each)
    tallied = tally(replace(outcome, item=part, run=None), each, len(each))
    values = Evaluation(sample.formula, alone, tallied).value
    group, values = group[~np.isnan(values)], values[~np.isnan(values)]
    runs = np.bincount(group, minlength=grouping.groups) * 1.0
    deviation = values - (sum_by(group, values, grouping.groups) / runs)[group]
    found = {
        "runs": runs,
        "run_spread": np.sqrt(sum_by(group, deviation**2, grouping.groups) / (runs - 1)),
    }
    if outcome.pass_fail:
        hits = sum_by(outcome.item, outcome.numbers["total"], len(grouping.group))
        flaky = (hits > 0) & (hits < outcome.scored(len(hits)))
        found["flaky"] = sum_by(grouping.group, flaky, grouping.groups)
    return found


def reshuffled(before: Outcome, after: Outcome, seed: int) -> Iterator[tuple[Outcome, ...]]:
    """If the sides have unequal repeats: random ways to deal each item's runs out between them.

    Swapping the sides' means is then no valid test, because one run is noisier than the mean of
    five. The real deal and these are exchangeable, so drawing among them is exact.
    """
    if before.run is None and after.run is None:
        return
    kept = before.scored(0)
    if np.array_equal(kept, after.scored(0)):
        return
    sides = [
        side.in_item_order()
        if side.run is not None
        else replace(side, run=np.zeros(len(side.item), np.uint64)).in_item_order()
        for side in (before, after)
    ]
    both = Outcome.concatenate(sides)
    first = np.concatenate([starts(side.item, side.run) for side in sides if side.run is not None])
    owner, run_of_entry = both.item[first], first.cumsum() - 1
    both = Outcome(both.item, both.numbers, both.classes)
    in_order = np.sort(owner)
    goes_before = position_within(in_order) < kept[in_order]
    weights = [1 / side.scored(0)[both.item] for side in (before, after)]
    for deal in range(1, _ARRANGEMENTS):
        shuffle = digests.random_words(seed * _ARRANGEMENTS + deal, len(owner)) >> 44
        to_before = np.empty(len(owner), np.bool_)
        to_before[stable_order(owner << 20 | shuffle.view(np.intp))] = goes_before
        old, new = weights[0] * to_before[run_of_entry], weights[1] * ~to_before[run_of_entry]
        yield tuple(
            replace(both, numbers={k: v * w for k, v in both.numbers.items()}) for w in (old, new)
        )
