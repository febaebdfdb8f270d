"""A metric's change between two runs, with its interval and its test."""

import math
from dataclasses import dataclass, replace

import numpy as np

from scorecard.common.arrays import Array, Floats, Indices, sum_by
from scorecard.items.model import Outcome
from scorecard.metrics.forms import Formula
from scorecard.stats import intervals, repeats
from scorecard.stats.distributions import Z, mcnemar, normal_tail, t_point
from scorecard.stats.estimates import Estimate
from scorecard.stats.evaluation import Evaluation
from scorecard.stats.permutation import normal_null, permute
from scorecard.stats.sample import Grouping, Sample, by_group, plain_number
from scorecard.tallies.bucketing import Buckets, align, tally

Flips = tuple[Indices, Floats]  # the items whose hits changed, and by how much


@dataclass
class Change:
    """On the items that both runs share. `z`, `p` and `lost` measure worsening."""

    baseline: float | None
    delta: float | None
    low: float | None = None
    high: float | None = None
    z: float | None = None  # infinite for a change with no variance
    p: float | None = None
    p_bound: float | None = None
    variance: float | None = None
    score: float | None = None  # on the scale of `null`
    support: float | None = None  # for a share: how many items it is of
    shared: int = 0
    units: int = 0
    lost: float | None = None
    gained: float | None = None
    null: Array | None = None  # the score in each resample, if the runs were alike


@np.errstate(all="ignore")
def compare(
    before: Sample, after: Sample, flips: Flips | None, worse: int, seed: int
) -> list[Change]:
    """Both samples hold the same items. `worse` is the sign of a change for the worse."""
    buckets, absent = after.grouping.buckets, np.full(after.grouping.groups, np.nan)
    support = None if before.support is None else after.support
    delta, scale = after.value - before.value, np.maximum(abs(before.value), abs(after.value))
    # A mean near zero is a sum of larger numbers, and carries their rounding.
    wobble = np.nan_to_num(after.resamples - after.value[buckets.group]) ** 2
    scale = np.maximum(scale, np.sqrt(buckets.per_group(wobble) * after.totals["n"]))
    delta = np.where(abs(delta) <= 1e-12 * scale, 0, delta)
    found = intervals.spread(buckets, after.resamples - before.resamples, after.occupied, scale)
    effects = _effects(before, after, seed)
    test = permute(
        buckets, np.where(abs(effects) > 1e-13 * scale[buckets.group], worse * effects, 0), seed
    )
    p, bound, units, lost, gained = test.p, test.bound, found.units, absent, absent

    if support is not None and flips is not None and not after.formula.moving_support:
        group, worsening = after.grouping.group[flips[0]], worse * flips[1]
        lost, gained = (
            sum_by(group, (sign * worsening).clip(0), buckets.groups) for sign in (1, -1)
        )
        units = np.minimum(units, np.ceil(support - 1e-9))
        if before.exact and after.exact:
            variance = ((lost + gained) / support - delta**2).clip(0) / support
            found = replace(found, variance=variance * found.units / (found.units - 1))
            p = bound = np.array(
                [mcnemar(int(a), int(b)) for a, b in zip(lost, gained, strict=True)]
            )

    if support is None:
        low, high = intervals.student(delta, found.variance, found.units)
    else:
        # One item moves a count by a whole step, but a ranking only a little.
        step = 1 / (after.totals["n"] if after.formula.fit else support)
        variance = intervals.padded(found, step, np.minimum(after.floor(found), support))
        low, high = np.clip(intervals.student(delta, variance, found.units), -1, 1)
    z = np.where(delta == 0, 0, worse * delta / found.error)
    low, high, z, p = np.where(after.too_small(found) | np.isnan(delta), np.nan, (low, high, z, p))

    figures = by_group(before.value, delta, low, high, z, p, bound, found.variance, test.score)
    counts = by_group(
        absent if support is None else support, after.totals["n"], units, lost, gained
    )
    changes = [Change(*a, *map(plain_number, b)) for a, b in zip(figures, counts, strict=True)]
    for change, null in zip(changes, test.null, strict=True):
        change.null = null
    return changes


def compare_unpaired(
    before: Estimate, after: Estimate, worse: int, support: float | None, seed: int
) -> Change:
    """From two runs' figures alone, as if they had been scored on different items."""
    assert before.value is not None and after.value is not None
    delta = after.value - before.value
    if abs(delta) <= 1e-12 * max(abs(before.value), abs(after.value)):
        delta = 0.0
    change = Change(before.value, delta, support=support, shared=after.scored, units=after.units)
    if before.error is None or after.error is None or after.units < 2:
        return change
    drop, change.variance = worse * delta, before.error**2 + after.error**2
    change.z = drop / math.sqrt(change.variance) if change.variance else drop and drop * math.inf
    if variance := change.variance + ((Z / support) ** 2 if support else 0):
        reach = float(t_point(np.array(after.units - 1.0))) * math.sqrt(variance)
        change.low, change.high = delta - reach, delta + reach
        change.score, change.null = drop / reach * Z, normal_null(seed)
        change.p = change.p_bound = normal_tail(change.score)
    return change


def find_flips(before: Outcome, after: Outcome, items: int) -> Flips | None:
    """For pass/fail outcomes. With repeats, an item counts by the share of its runs."""
    if not (before.pass_fail and after.pass_fail):
        return None

    def hits(outcome: Outcome) -> Array:
        if outcome.run is not None:
            return sum_by(outcome.item, outcome.averaged().numbers["total"], items)
        found = np.zeros(items, np.int8)
        found[outcome.item] = outcome.numbers["total"]
        return found

    difference = hits(after) - hits(before)
    changed = np.flatnonzero(difference)
    return changed, difference[changed].astype(np.float64)


def loss_by_item(formula: Formula, grouping: Grouping, before: Outcome, after: Outcome) -> Floats:
    """Each item's part in the change, scaled so that its group's mean is the change. NaN if unscored."""
    size = len(grouping.group)
    scored, each = after.scored(size) > 0, np.arange(size)
    if formula.fit:
        before, after = (Sample(formula, grouping, side).outcome for side in (before, after))
    old, new = tally(before, each, size), tally(after, each, size)
    if formula.is_mean:
        return np.where(scored, new.numbers["total"] - old.numbers["total"], np.nan)
    effect = _effect(
        formula,
        Buckets(grouping.groups, each, grouping.group, each.view(np.uint64), each),
        old,
        new,
    )
    return np.where(
        scored, effect * sum_by(grouping.group, scored, grouping.groups)[grouping.group], np.nan
    )


def _effects(before: Sample, after: Sample, seed: int) -> Floats:
    """Each bucket's part in the change: as it is, then under other arrangements of its runs."""
    formula, buckets = after.formula, after.grouping.buckets
    observed = _effect(formula, buckets, before.evaluation.tallied, after.evaluation.tallied)
    # The pooled level adds up the cells' deals, where it can.
    if before.finer is not None:
        before.deals = [list(map(after.grouping.add_up, deal)) for deal in before.finer.deals]
    else:
        deals = repeats.reshuffled(before.outcome, after.outcome, seed)
        before.deals = [list(map(after.grouping.tally, deal)) for deal in deals]
    others = [_effect(formula, buckets, *deal) for deal in before.deals]
    return np.stack([observed, *(others or [-observed])])


def _effect(formula: Formula, buckets: Buckets, old: Outcome, new: Outcome) -> Floats:
    """Each bucket's part in the change between two tallies.

    It is measured halfway between them, a point that no swap moves. So a swap flips that bucket's
    sign and nothing else, and the permutation test is exact even for a metric that is not a mean.
    """
    old, new = align(old, new, len(buckets))
    half = {name: (new.numbers[name] - values) / 2 for name, values in old.numbers.items()}
    middle = replace(old, numbers={name: v + half[name] for name, v in old.numbers.items()})
    halfway = Evaluation(formula, buckets, middle)
    found = halfway.shifted(half) - halfway.shifted({name: -v for name, v in half.items()})
    return np.where(abs(found) > 1e-13 * abs(halfway.value)[buckets.group], found, 0)
