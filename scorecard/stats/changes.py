"""A metric's change between two runs, with its interval and its test."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scorecard.common.arrays import Array, Floats, Indices, Mask, sum_by
from scorecard.items.outcome import Outcome
from scorecard.stats import effects, intervals, outliers, repeats, thresholds
from scorecard.stats.distributions import Z, mcnemar, t_point
from scorecard.stats.estimates import Estimate
from scorecard.stats.permutation import Test, normal_test, permute
from scorecard.stats.sample import Sample, Samples, by_group, plain_number
from scorecard.tallies.bucketing import Bucketing


class Scale(NamedTuple):
    """What kind of number the baseline's figure is. The candidate plays no part in this."""

    share_of: float | None  # for a share: how many items it is of
    bounds: tuple[float, float]
    never_negative: bool


class Change(NamedTuple):
    """On the items that both runs share. `z`, `p` and `lost` measure worsening."""

    baseline: float
    delta: float
    scale: Scale
    shared: int
    units: int
    support: float | None = None  # for a share: how many items it is of now
    low: float | None = None
    high: float | None = None
    variance: float | None = None
    z: float | None = None  # infinite for a change with no variance
    capped_z: float | None = None  # at least `z`; see `outliers`
    p: float | None = None
    test: Test | None = None  # what the significance guard goes by
    lost: float | None = None
    gained: float | None = None
    strict: bool = False  # whether it is of the formula's strict figure
    # Where neither way is better: the test of a move the other way, which also takes its share.
    mirror: Test | None = None


class _Flips(NamedTuple):
    items: Indices
    worsening: Floats  # from -1 to 1


def compare(
    before: Samples, after: Samples, worse: int, seed: int, salt: int
) -> tuple[list[Change | None], list[Change | None]]:
    """Per group, by cell and pooled. None where the figure is undefined in either sample.

    Both samples hold the same items. `worse` is the sign of a change for the worse, and `salt`
    a number that stands for the metric.
    """
    flips = _flips(before.by_cell, after.by_cell, worse)
    by_cell, pooled = effects.deals(before, after, seed)
    changes = (
        _compare(before.by_cell, after.by_cell, flips, by_cell, worse, seed, salt),
        _compare(before.pooled, after.pooled, flips, pooled, worse, seed, ~salt),
    )
    if name := after.by_cell.formula.quantile_of:
        crossed = compare(*thresholds.crossings(before, after, name), worse, seed, salt)
        for own, others, sample in zip(changes, crossed, after, strict=True):
            for group in np.flatnonzero(
                sample.grouping.small & ~sample.grouping.has_buckets
            ).tolist():
                own[group] = _tested_by(own[group], others[group])
    return changes


def _tested_by(change: Change | None, other: Change | None) -> Change | None:
    if change is None or other is None or change.test is None:
        return change
    return change._replace(z=other.z, capped_z=other.capped_z, p=other.p, test=other.test)


@np.errstate(all="ignore")
def _compare(
    before: Sample,
    after: Sample,
    flips: _Flips,
    deals: list[effects.Deal],
    worse: int,
    seed: int,
    salt: int,
) -> list[Change | None]:
    grouping, bucketing = after.grouping, after.grouping.bucketing
    delta, magnitude = _difference(before, after)
    resampled = after.resamples - before.resamples
    spread = intervals.spread(bucketing, resampled, after.occupied, magnitude)
    swapped = ~repeats.unequal(before.outcome, after.outcome, grouping)
    losses = worse * effects.arrangements(before, after, deals, swapped)
    losses[:, _only_rounding(bucketing, losses, delta, magnitude)] = 0
    tests = permute(bucketing, losses, swapped, seed, salt)

    # What the baseline is decides what is counted, so a worse candidate cannot change the rules.
    support = np.where(before.is_share, after.support, np.nan)
    counted = before.pass_fail & before.is_share & ~grouping.has_buckets
    counted &= not after.formula.moving_support
    lost, gained = (
        np.where(counted, sum_by(grouping.group[flips.items], amounts.clip(0), len(delta)), np.nan)
        for amounts in (flips.worsening, -flips.worsening)
    )
    units = np.where(counted, np.fmin(spread.units, np.ceil(before.support - 1e-9)), spread.units)

    p = np.array([test.p for test in tests])
    exact = counted & before.exact & after.exact
    small = exact & grouping.small
    for group in np.flatnonzero(exact).tolist():
        p[group] = exact_p = mcnemar(int(lost[group]), int(gained[group]))
        if small[group]:
            tests[group] = tests[group]._replace(p=exact_p, bound=exact_p)
    of_items = ((lost + gained) / support - delta**2).clip(0) / support
    of_items *= spread.units / (spread.units - 1)
    spread = spread._replace(variance=np.where(small, of_items, spread.variance))

    low, high = _interval(after, delta, spread, support, before.is_share & after.is_share)
    z = np.where(delta == 0, 0, worse * delta / spread.error)
    capped_z = np.where(small, z, np.fmax(z, _capped_z(bucketing, losses[0], spread.units)))
    capped_z[np.isnan(z)] = np.nan
    measures = np.where(after.too_small(spread), np.nan, (low, high, z, capped_z, p))

    changes: list[Change | None] = []
    figures = by_group(before.value, delta, spread.variance, *measures)
    counts = by_group(np.rint(after.totals["n"]), units, support, lost, gained)
    for figure, count, scale, test in zip(
        figures, counts, _scales(before, after), tests, strict=True
    ):
        baseline, difference, variance, lowest, highest, own_z, capped, own_p = figure
        if difference is None:
            changes.append(None)
            continue
        changes.append(
            Change(
                baseline=baseline,
                delta=difference,
                scale=scale,
                shared=int(count[0]),
                units=int(count[1]),
                support=count[2],
                low=lowest,
                high=highest,
                variance=variance,
                z=own_z,
                capped_z=capped,
                p=own_p,
                test=None if own_p is None else test,
                lost=plain_number(count[3]),
                gained=plain_number(count[4]),
            )
        )
    return changes


def compare_unpaired(
    before: Estimate, after: Estimate, scale: Scale, worse: int, seed: int, salt: int
) -> Change | None:
    """From two runs' figures alone, as if they had been scored on different items."""
    if before.value is None or after.value is None:
        return None
    delta = after.value - before.value
    if abs(delta) <= 1e-12 * max(abs(before.value), abs(after.value)):
        delta = 0.0
    support = scale.share_of
    change = Change(before.value, delta, scale, after.scored, after.units, support)
    if before.error is None or after.error is None or after.units < 2:
        return change

    drop, variance = worse * delta, before.error**2 + after.error**2
    z = 0.0
    if drop:
        z = drop / math.sqrt(variance) if variance else math.copysign(math.inf, drop)
    change = change._replace(variance=variance, z=z, capped_z=z)
    padded = variance + ((Z / support) ** 2 if support else 0)
    if not padded:
        return change
    reach = float(t_point(np.array(after.units - 1.0))) * math.sqrt(padded)
    test = normal_test(drop / reach * Z, seed, salt)
    return change._replace(low=delta - reach, high=delta + reach, p=test.p, test=test)


def as_seen(by_sign: Sequence[Change | None]) -> Change | None:
    """Of a change tested one way; or as a fall and as a rise, of which the move that was seen counts."""
    if len(by_sign) == 1:
        return by_sign[0]
    of_a_fall, of_a_rise = by_sign
    if of_a_fall is None or of_a_rise is None:
        return None
    seen, other = (of_a_rise, of_a_fall) if of_a_rise.delta > 0 else (of_a_fall, of_a_rise)
    return seen._replace(mirror=other.test)


def scale_of(sample: Sample) -> list[Scale]:
    """Per group."""
    return _scales(sample, sample)


def _scales(before: Sample, after: Sample) -> list[Scale]:
    formula, groups = before.formula, before.grouping.groups
    never_negative = np.full(groups, formula.bounds[0] >= 0)
    if formula.is_mean and not formula.fit and before.outcome.classes is None:
        negative = before.evaluation.tallied.numbers["total"] < 0
        never_negative |= before.grouping.bucketing.per_group(negative) == 0
    # A ledger does not keep the support of a folded rank metric, which follows from the labels.
    support = np.where(np.isnan(before.support) & before.is_share, after.support, before.support)
    return [
        Scale(share_of or None, formula.bounds, positive)
        for (share_of,), positive in zip(by_group(support), never_negative.tolist(), strict=True)
    ]


def _difference(before: Sample, after: Sample) -> tuple[Floats, Floats]:
    """Per group: the change, and the magnitude beside which a tiny one is only rounding."""
    bucketing = after.grouping.bucketing
    # A mean near zero is a sum of larger numbers, and carries their rounding. They are the
    # baseline's, so that a huge value in the candidate cannot pass a change off as rounding.
    wobble = np.nan_to_num(before.resamples - before.value[bucketing.group]) ** 2
    terms = np.sqrt(bucketing.per_group(wobble) * after.totals["n"])
    magnitude = np.maximum(np.maximum(abs(before.value), abs(after.value)), terms)
    delta = after.value - before.value
    return np.where(abs(delta) <= 1e-12 * magnitude, 0, delta), magnitude


def _only_rounding(bucketing: Bucketing, losses: Floats, delta: Floats, magnitude: Floats) -> Mask:
    """Per bucket: in a group that did not change, whether its effects are all but 0."""
    tiny = abs(losses).max(axis=0) <= 1e-13 * magnitude[bucketing.group]
    return tiny & (delta == 0)[bucketing.group]


def _interval(
    after: Sample, delta: Floats, spread: intervals.Spread, support: Floats, is_share: Mask
) -> tuple[Floats, Floats]:
    # One item moves a count by a whole step, but a ranking only a little.
    step = 1 / (after.totals["n"] if after.formula.fit else support)
    padded = intervals.padded(spread, step, np.minimum(after.floor(spread), support))
    ends = intervals.student(delta, np.where(is_share, padded, spread.variance), spread.units)
    low, high = np.where(is_share, np.clip(ends, -1, 1), ends)
    return low, high


def _capped_z(bucketing: Bucketing, losses: Floats, units: Floats) -> Floats:
    """Per group: z with its largest losses capped. NaN where that would not raise it."""
    kept = outliers.capping(bucketing, losses)
    total, squares = (bucketing.per_group((losses * kept) ** power) for power in (1, 2))
    z = total / np.sqrt((squares - total**2 / units).clip(0))
    return np.where(bucketing.per_group(kept < 1) > 0, z, np.nan)


def _flips(before: Sample, after: Sample, worse: int) -> _Flips:
    """The items whose outcome changed. With repeats, one counts by the share of its repeats."""
    items = len(after.grouping.group) if before.pass_fail.any() else 0

    def hits(outcome: Outcome) -> Array:
        total = outcome.numbers["total"]
        if outcome.repeat is not None or total.dtype != np.bool_:
            return sum_by(outcome.owner, outcome.averaged().numbers["total"], items)
        found = np.zeros(items, np.int8)
        found[outcome.owner] = total
        return found

    difference = hits(after.outcome) - hits(before.outcome) if items else np.zeros(0)
    changed = np.flatnonzero(difference)
    return _Flips(changed, worse * difference[changed].astype(np.float64).clip(-1, 1))
