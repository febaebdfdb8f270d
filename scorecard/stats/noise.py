"""What the reruns of one model show of a figure's noise. A ledger keeps it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scorecard.common.arrays import Floats, Indices, position_within, split_groups, sum_by
from scorecard.items import tags
from scorecard.items.outcome import Outcome
from scorecard.metrics import forms
from scorecard.stats import dealing
from scorecard.stats.effects import effect
from scorecard.stats.evaluation import evaluated
from scorecard.stats.sample import Sample, sample_by

FEWEST_UNITS = 5
_MOST_RUNS = 100


class Noise(NamedTuple):
    values: tuple[float, ...]  # the figure in each run
    # The variance that single items give a run's figure. None with no ids, or too few units, to tell by.
    of_items: float | None
    flaky: int  # units that differ between runs
    units: int
    items: int
    support: float | None  # for a share: how many items it is of
    # How much its units rise and fall together, however little. It is about 1 if they do not.
    together: float = 1.0
    of_runs: bool = True  # false if the values are of repeats within one run
    borrowed: bool = False  # whether the runs are of another version of the model

    @property
    def varies(self) -> bool:
        return self.flaky > 0 if self.of_items is not None else len(set(self.values)) > 1

    def outranks(self, other: Noise | None) -> bool:
        """Repeats within one run do not show what differs between runs."""
        return other is None or (self.of_runs and not other.of_runs)


class _ByRun(NamedTuple):
    runs: Indices  # per group
    values: Floats  # runs × groups
    effects: Floats  # runs × buckets: each one's part in its run's distance from the mean of all


@np.errstate(all="ignore")
def measure(sample: Sample, has_ids: bool) -> list[Noise | None]:
    """Per group. None where there are no two runs that each scored most of its items."""
    formula, grouping, bucketing = sample.formula, sample.grouping, sample.grouping.bucketing
    if sample.outcome.repeat is None or (formula.counts_repeats and not sample.by_run):
        return [None] * grouping.groups
    runs, values, effects = _by_run(sample)
    squares = (effects**2).sum(axis=0)
    of_items = bucketing.per_group(squares) / (runs - 1)
    flaky, units = bucketing.per_group(squares > 0), bucketing.per_group(sample.occupied)
    if formula.quantile is not None:  # whose test also goes by the items far from it
        raw = sample.raw
        numbers = replace(raw, numbers={"total": raw.numbers["x"], "n": raw.numbers["n"]})
        effects = _by_run(sample_by(forms.mean(np.zeros(0)).formula, grouping, numbers)).effects
    items = formula.stated(sample.totals)[0] if formula.stated else sample.totals["n"]
    together = _together(effects, sample)

    found: list[Noise | None] = []
    for at, support in enumerate(sample.support.tolist()):
        has_items = has_ids and not formula.stated and units[at] >= FEWEST_UNITS
        noise = Noise(
            values=tuple(values[: runs[at], at].tolist()),
            of_items=float(of_items[at]) if has_items else None,
            flaky=int(flaky[at]),
            units=int(units[at]),
            items=round(items[at]),
            support=support if support > 0 else None,
            together=float(together[at]),
            of_runs=tags.are_tagged(sample.outcome.repeat),
        )
        found.append(noise if runs[at] > 1 and np.isfinite(noise.values).all() else None)
    return found


def _by_run(sample: Sample) -> _ByRun:
    formula, grouping, bucketing = sample.formula, sample.grouping, sample.grouping.bucketing
    outcome = (
        dealing.by_run(sample.outcome) if tags.are_tagged(sample.outcome.repeat) else sample.outcome
    )
    assert outcome.repeat is not None
    group, part = split_groups(grouping.group[outcome.owner], outcome.repeat, grouping.groups)
    is_run = sum_by(part, outcome.numbers["n"], len(group)) > sample.totals["n"][group] / 2
    number = np.full(len(group), -1)
    number[is_run] = position_within(group[is_run])
    runs = np.minimum(sum_by(group, is_run, grouping.groups), _MOST_RUNS).astype(np.intp)

    means, run_of_entry = outcome.averaged(), number[part]
    of_all = grouping.tally(means)
    values, effects = (
        np.zeros((runs.max(), grouping.groups)),
        np.zeros((runs.max(), len(bucketing))),
    )
    for run in range(runs.max()):
        own = replace(outcome, repeat=None).take(run_of_entry == run)
        # An item that the run lacks counts with its mean, so that its absence is not taken for noise.
        lacking = own.scored(len(grouping.group))[means.owner] == 0
        tallied = grouping.tally(Outcome.concatenate([own, means.take(lacking)]))
        values[run] = evaluated(formula, bucketing, tallied).value
        effects[run] = effect(formula, bucketing, of_all, tallied, share=0)
    return _ByRun(runs, values, effects)


def _together(effects: Floats, sample: Sample) -> Floats:
    """Per group. Each unit counts alike, so that a few wild ones do not hide a shift of all the rest."""
    per_group, sizes = sample.grouping.bucketing.per_group, np.sqrt((effects**2).sum(axis=0))
    sums = [per_group(np.where(sizes > 0, run / sizes, 0)) for run in effects]
    varying = per_group(sizes > 0)
    return np.where(varying > 0, np.square(sums).sum(axis=0) / varying, 1)
