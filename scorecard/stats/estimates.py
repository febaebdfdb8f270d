"""A metric's value in each group, and its change between two runs."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from scorecard.arrays import Array, Floats, Indices, sum_by
from scorecard.items.model import Items, Outcome
from scorecard.metrics.forms import Formula
from scorecard.stats import intervals
from scorecard.stats.distributions import Z, mcnemar, normal_tail
from scorecard.stats.permutation import permute
from scorecard.stats.tally import Buckets, Evaluation, align, make_buckets, tally


@dataclass
class Estimate:
    value: float | None = None
    low: float | None = None
    high: float | None = None
    error: float | None = None  # the standard error
    scored: int = 0
    units: int = 0  # buckets, strictly: it stops growing near 1,000
    undefined_resamples: int = 0
    note: str | None = None  # why the value or its interval is absent
    details: dict[str, Any] = field(default_factory=dict)


@dataclass
class Change:
    """On the items that both runs share. `z`, `p` and `lost` measure worsening."""

    baseline: float | None
    delta: float | None
    low: float | None
    high: float | None
    z: float | None  # infinite for a change with no variance
    p: float | None
    shared: int
    units: int
    lost: float | None = None
    gained: float | None = None


class Grouping:
    """Items sorted into groups (cells, or capabilities) and the groups' buckets."""

    def __init__(self, items: Items, group: Indices, groups: int, unit: Array) -> None:
        self.group, self.groups = group, groups
        self.clustered = items.unit is not None
        self.buckets: Buckets = make_buckets(group, unit, groups)

    def total(self, per_item: Array) -> Floats:
        return sum_by(self.group, per_item, self.groups)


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


@np.errstate(all="ignore")
def estimate(sample: Sample) -> list[Estimate]:
    formula, value, support = sample.formula, sample.value, sample.support
    found = intervals.spread(sample.grouping.buckets, sample.resamples, sample.occupied, abs(value))
    error = np.sqrt(found.variance)
    if support is None:
        low, high = np.clip(intervals.student(value, found.variance, found.units), *formula.bounds)
    else:
        size = support
        if not sample.exact:
            size = intervals.effective_size(value, found, support, sample.floor(found))
        low, high = np.where(found.units > 1, intervals.wilson(value, size), np.nan)
        error = np.where(sample.exact, np.sqrt(value * (1 - value) / support), error)
    details = formula.details(sample.totals) if formula.details else {}
    columns = (value, low, high, error, np.rint(sample.totals["n"]), found.units, found.undefined)
    estimates = []
    for group, (value_, low_, high_, error_, n, units, undefined) in enumerate(_rows(*columns)):
        one = Estimate(value_, low_, high_, error_, int(n), int(units))
        if value_ is None:
            one.note = formula.undefined if n else "no item is scored"
        else:
            one.undefined_resamples = int(undefined) if units > 1 else 0
            one.details = {name: _plain(values[group]) for name, values in details.items()}
            one.note = None if low_ is not None else _why_no_interval(units, undefined)
        estimates.append(one)
    return estimates


@np.errstate(all="ignore")
def compare(before: Sample, after: Sample, worse: int, seed: int) -> list[Change]:
    """Both samples hold the same items. `worse` is the sign of a change for the worse."""
    buckets, support = after.grouping.buckets, after.support
    delta, scale = after.value - before.value, np.maximum(abs(before.value), abs(after.value))
    delta = np.where(abs(delta) <= 1e-12 * scale, 0, delta)
    found = intervals.spread(buckets, after.resamples - before.resamples, after.occupied, scale)
    lost, gained = _flips(before, after, worse)
    exact = lost is not None and before.exact and after.exact
    if lost is not None and gained is not None and support is not None and exact:
        variance = ((lost + gained) / support - delta**2).clip(0) / support
        found = replace(found, variance=variance * found.units / (found.units - 1))

    if support is None or before.support is None:
        low, high = intervals.student(delta, found.variance, found.units)
    else:
        variance = intervals.padded(found, support, after.floor(found))
        low, high = np.clip(intervals.student(delta, variance, found.units), -1, 1)
    z = np.where(delta == 0, 0, worse * delta / found.error)
    test = permute(buckets, worse * _swap_effects(before, after), seed)
    p = test.p
    if lost is not None and gained is not None and exact:
        p = np.array([mcnemar(int(a), int(b)) for a, b in zip(lost, gained, strict=True)])
    z, p = np.where((found.units > 1) & ~np.isnan(delta), (z, p), np.nan)

    absent = np.full(buckets.groups, np.nan)
    flips = (absent, absent) if lost is None or gained is None else (lost, gained)
    figures = _rows(before.value, delta, low, high, z, p)
    counts = _rows(after.totals["n"], found.units, *flips)
    return [Change(*one, *map(_plain, other)) for one, other in zip(figures, counts, strict=True)]


def compare_unpaired(before: Estimate, after: Estimate, worse: int, is_share: bool) -> Change:
    """From two runs' figures alone, as if they had been scored on different items."""
    assert before.value is not None and after.value is not None
    delta = after.value - before.value
    if abs(delta) <= 1e-12 * max(abs(before.value), abs(after.value)):
        delta = 0.0
    change = Change(before.value, delta, None, None, None, None, after.scored, after.units)
    if before.error is None or after.error is None or after.units < 2:
        return change
    variance = before.error**2 + after.error**2
    change.z = (
        worse * delta / variance**0.5 if variance else worse * delta and worse * delta * np.inf
    )
    variance += (Z / after.scored) ** 2 * is_share
    if variance:
        reach = intervals.student(np.zeros(1), np.array([variance]), np.array([after.units]))[1][0]
        change.low, change.high = delta - float(reach), delta + float(reach)
        change.p = normal_tail(worse * delta / reach * Z)
    return change


def _flips(before: Sample, after: Sample, worse: int) -> tuple[Floats | None, Floats | None]:
    """Items lost and gained, if both runs judge the same items pass or fail."""
    pass_fail = before.outcome.pass_fail and after.outcome.pass_fail
    if not pass_fail or after.support is None or after.formula.moving_support:
        return None, None
    size = len(after.grouping.group)

    def per_item(sample: Sample, name: str) -> Floats:
        outcome = sample.outcome.averaged()
        return sum_by(outcome.item, outcome.numbers[name], size)

    worsening = worse * (per_item(after, "total") - per_item(before, "total"))
    changed = np.flatnonzero(worsening)
    group, worsening = after.grouping.group[changed], worsening[changed]
    groups = after.grouping.groups
    return sum_by(group, worsening.clip(0), groups), sum_by(group, (-worsening).clip(0), groups)


def _swap_effects(before: Sample, after: Sample) -> Floats:
    """Each bucket's part in the change, as it is and if its two runs were swapped.

    It is measured halfway between the runs, a point that no swap moves. So a swap flips that
    bucket's sign and nothing else, and the test is exact even for a metric that is not a mean.
    """
    buckets = after.grouping.buckets
    old, new = align(before.evaluation.tallied, after.evaluation.tallied, len(buckets))
    half = {name: (new.numbers[name] - values) / 2 for name, values in old.numbers.items()}
    middle = replace(old, numbers={name: v + half[name] for name, v in old.numbers.items()})
    halfway = Evaluation(after.formula, buckets, middle)
    effect = halfway.shifted(half) - halfway.shifted({name: -v for name, v in half.items()})
    effect = np.where(abs(effect) > 1e-13 * abs(halfway.value)[buckets.group], effect, 0)
    return np.stack([effect, -effect])


def _why_no_interval(units: float, undefined: float) -> str:
    if units < 2:
        return "no interval from a single unit"
    if undefined:
        return f"no interval: the value is undefined in {undefined:.0f} of {units:.0f} resamples"
    return "no interval: nothing varies"


def _rows(*columns: Floats) -> list[list[Any]]:
    """One list per group, with None for NaN."""
    table = np.stack(columns, axis=1) + 0.0
    return np.where(np.isnan(table), None, table).tolist()  # type: ignore[call-overload]


def _plain(number: float | None) -> float | None:
    if number is None or not np.isfinite(number):
        return None
    return round(number) if abs(number - round(number)) < 1e-9 else float(number)
