"""A metric's change between two runs, with its interval and its test."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scorecard.common.arrays import Array, Floats, Indices, Mask, sum_by
from scorecard.items import tags
from scorecard.items.outcome import Outcome
from scorecard.stats import effects, intervals, outliers, pooling, testing
from scorecard.stats.distributions import mcnemar
from scorecard.stats.permutation import Test
from scorecard.stats.reruns import Reruns
from scorecard.stats.sample import Sample, Samples, by_group, plain_number
from scorecard.tallies.bucketing import Bucketing


class Scale(NamedTuple):
    """What kind of number the baseline's figure is. The candidate plays no part in this."""

    share_of: float | None  # for a share: how many items it is of
    bounds: tuple[float, float]
    never_negative: bool
    is_quantile: bool = False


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
    deals: int = 2  # the arrangements of a unit that the test draws from
    reruns: Reruns | None = None  # if the baseline's noise is known
    of_samples: bool = False  # whether it is between two samples, and so on all their items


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
    views = [effects.of(*view, seed) for view in pooling.views(before, after)]
    by_cell, pooled = zip(*views, strict=True)
    return (
        _compare(before.by_cell, after.by_cell, flips, by_cell, worse, seed, salt),
        _compare(before.pooled, after.pooled, flips, pooled, worse, seed, ~salt),
    )


@np.errstate(all="ignore")
def _compare(
    before: Sample,
    after: Sample,
    flips: _Flips,
    views: Sequence[effects.Effects],
    worse: int,
    seed: int,
    salt: int,
) -> list[Change | None]:
    grouping, bucketing = after.grouping, after.grouping.bucketing
    delta, magnitude = _difference(before, after)
    resampled = after.resamples - before.resamples
    spread = intervals.spread(bucketing, resampled, after.occupied, magnitude)
    views = [
        _as_losses(each, worse, _only_rounding(bucketing, each, delta, magnitude)) for each in views
    ]
    tests, dealt = testing.tests(bucketing, views, seed, salt), views[0].dealt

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
    capped_z = np.where(small, z, np.fmax(z, _capped_z(bucketing, views[0].observed, spread.units)))
    capped_z[np.isnan(z)] = np.nan
    low, high, z, capped_z = np.where(after.too_small(spread), np.nan, (low, high, z, capped_z))
    if after.formula.quantile is not None:  # whose own variance rests on the few items around it
        of_ranks = np.fmax.reduce([_z(bucketing, each.observed, spread.units) for each in views])
        z = capped_z = np.where(pooling.is_pooled(after), of_ranks, z)
    if after.formula.overstatement and tags.are_tagged(after.raw.repeat):
        p[:] = np.nan  # The runs' errors can cancel in their sums, which the test goes by.
    measures = low, high, z, capped_z, np.where(spread.units < 2, np.nan, p)

    changes: list[Change | None] = []
    figures = by_group(before.value, delta, spread.variance, *measures)
    counts = by_group(np.rint(after.totals["n"]), units, support, lost, gained)
    deals = np.where(views[0].is_dealt, 2 if dealt is None else len(dealt), 2).tolist()
    for figure, count, scale, test, ways in zip(
        figures, counts, _scales(before, after), tests, deals, strict=True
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
                deals=ways,
            )
        )
    return changes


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
    is_mean = formula.is_weighted_mean or (formula.is_mean and not formula.fit)
    if is_mean and before.outcome.classes is None:
        negative = before.evaluation.tallied.numbers["total"] < 0
        never_negative |= before.grouping.bucketing.per_group(negative) == 0
    # A ledger does not keep the support of a folded rank metric, which follows from the labels.
    support = np.where(np.isnan(before.support) & before.is_share, after.support, before.support)
    return [
        Scale(share_of or None, formula.bounds, positive, formula.quantile is not None)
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


def _only_rounding(
    bucketing: Bucketing, own: effects.Effects, delta: Floats, magnitude: Floats
) -> Mask:
    """Per bucket: in a group that did not change, whether its effects are all but 0."""
    largest = abs(own.observed) if own.dealt is None else abs(own.dealt).max(axis=0)
    return (largest <= 1e-13 * magnitude[bucketing.group]) & (delta == 0)[bucketing.group]


def _as_losses(own: effects.Effects, worse: int, ignored: Mask) -> effects.Effects:
    dealt = None if own.dealt is None else np.where(ignored, 0, worse * own.dealt)
    return own._replace(observed=np.where(ignored, 0, worse * own.observed), dealt=dealt)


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
    return np.where(bucketing.per_group(kept < 1) > 0, _z(bucketing, losses * kept, units), np.nan)


def _z(bucketing: Bucketing, losses: Floats, units: Floats) -> Floats:
    total, squares = (bucketing.per_group(losses**power) for power in (1, 2))
    z = np.where(total == 0, 0, total / np.sqrt((squares - total**2 / units).clip(0)))
    return np.where(units < 2, np.nan, z)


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
