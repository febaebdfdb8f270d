"""Repeats of the same items."""

from typing import NamedTuple

import numpy as np

from scorecard.common.arrays import (
    sum_by,
)
from scorecard.stats.sample import Sample, by_group, of_each_repeat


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
    group, values = of_each_repeat(sample.formula, grouping, outcome)
    group, values = group[~np.isnan(values)], values[~np.isnan(values)]
    number = sum_by(group, None, grouping.groups)
    deviation = values - (sum_by(group, values, grouping.groups) / number)[group]
    spread = np.sqrt(sum_by(group, deviation**2, grouping.groups) / (number - 1))
    if sample.formula.counts_repeats:  # one repeat alone has no such figure
        spread[:] = np.nan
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
