"""The paired permutation test, for many groups in one matrix product.

If the two runs are alike, swapping a unit's baseline and candidate changes nothing. Each bucket has
an effect on the worsening as observed, and an effect under each other arrangement; a resample draws
one arrangement per bucket and adds the effects up.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from scorecard.common import digests
from scorecard.common.arrays import Array, Floats, Indices, Mask, compact, spans
from scorecard.stats import outliers
from scorecard.stats.distributions import normal_point, normal_tail
from scorecard.tallies.bucketing import SLOTS, Bucketing

RESAMPLES = 2000
TIE = 1e-5  # scores this close are equal, but for the rounding of a float32
_GROUPS_AT_ONCE = 256
_NORMALS = 1 << 17
# No tail of a sum of random signs is more than this times the normal's (Bentkus and
# Dzindzalieva, 2015).
_TAIL_FACTOR = 3.18


class Test(NamedTuple):
    """Of one change. Scores are on the normal scale, so that those of all checks compare."""

    p: float
    bound: float  # on p, owing nothing to the luck of the resamples
    score: float
    null: Array  # the score in each resample, if the runs were alike


class _Sums(NamedTuple):
    """Per group, of its buckets' effects."""

    observed: Floats
    to_worst: Floats  # how much more the worst arrangement adds up to
    norm: Floats  # the standard deviation of a resample's sum
    tie: Floats  # sums this close are equal, but for rounding


def permute(bucketing: Bucketing, effects: Floats, seed: int, salt: int) -> list[Test]:
    """`effects` is arrangements × buckets, the observed one first, and sums to 0 in each bucket.

    With two arrangements, each is the other's swap. `salt` tells this metric's checks from others'.
    Returns a test for each group.
    """
    swapped = len(effects) == 2
    sizes = np.sqrt((effects**2).mean(axis=0))
    sums = _sums(bucketing, effects, sizes)

    at_worst = effects >= effects.max(axis=0) - sums.tie[bucketing.group]
    chance_of_worst = np.exp(bucketing.per_group(np.log(at_worst.mean(axis=0))))
    # The normal scale understates how rare the worst arrangement is, when there are few buckets.
    worst_score = np.maximum.reduce(
        [
            (sums.observed + sums.to_worst) / sums.norm,
            np.sqrt(bucketing.per_group(sizes > 0)) * swapped,
            np.array([normal_point(chance) for chance in chance_of_worst]),
        ]
    )

    exceeding = np.full(bucketing.groups, RESAMPLES)
    null = np.zeros((bucketing.groups, RESAMPLES), np.float32)
    # Capping needs effects that are as likely to be gains as losses.
    dominated = outliers.dominated(bucketing, sizes) & swapped
    for groups, moved in _resample(bucketing, effects, sizes > 0, seed):
        exceeding[groups] = np.count_nonzero(moved >= -sums.tie[groups, None], axis=1)
        is_worst = moved >= (sums.to_worst - sums.tie)[groups, None]
        moved += sums.observed[groups, None]
        moved /= sums.norm[groups, None]
        # The normal distribution is close to that of a capped score.
        own = dominated[groups]
        moved[own] = np.minimum(_normals(seed, salt + groups[own]), worst_score[groups[own], None])
        np.copyto(moved, worst_score[groups, None], where=is_worst)
        null[groups] = moved

    kept = outliers.capping(bucketing, effects[0]) if swapped else np.ones(len(sizes))
    capped = bucketing.per_group(effects[0] * kept) / _norm(bucketing, sizes * kept)
    extreme = sums.to_worst <= sums.tie
    score = np.maximum(capped, sums.observed / sums.norm)
    score = np.where(extreme, worst_score, np.minimum(score, worst_score)) * (sums.tie > 0)
    tail = np.where(swapped, [_TAIL_FACTOR * normal_tail(each) for each in score], 1)
    bound = np.where(extreme, chance_of_worst, np.maximum(tail, chance_of_worst))
    p = np.where(extreme, bound, np.minimum((1 + exceeding) / (1 + RESAMPLES), bound))
    return list(map(Test, p.tolist(), bound.tolist(), score.tolist(), null, strict=True))


def clearest(tests: Sequence[Test]) -> Test:
    """One test from several of the same change, on the same resamples: it goes by the highest score."""
    if len(tests) == 1:
        return tests[0]
    score, null = max(test.score for test in tests), np.max([test.null for test in tests], axis=0)
    bound = min(len(tests) * min(test.bound for test in tests), 1)
    exceeding = np.count_nonzero(null >= np.float32(score - TIE))
    p = max(min((1 + exceeding) / (1 + RESAMPLES), bound), min(test.p for test in tests))
    return Test(p, bound, score, null)


def normal_test(score: float, seed: int, salt: int) -> Test:
    """For a change with no pairs to swap."""
    (null,) = _normals(seed, np.array([salt]))
    return Test(normal_tail(score), normal_tail(score), score, null)


def _sums(bucketing: Bucketing, effects: Floats, sizes: Floats) -> _Sums:
    # Ties are judged by the smallest effect, so that a huge one cannot make the others count as 0.
    smallest = np.full(bucketing.groups, np.inf)
    np.minimum.at(smallest, bucketing.group[sizes > 0], sizes[sizes > 0])
    return _Sums(
        observed=bucketing.per_group(effects[0]),
        to_worst=bucketing.per_group(effects.max(axis=0) - effects[0]),
        norm=_norm(bucketing, sizes),
        tie=np.where(np.isinf(smallest), 0, smallest * 1e-7),
    )


def _norm(bucketing: Bucketing, sizes: Floats) -> Floats:
    norm = np.sqrt(bucketing.per_group(sizes**2))
    return np.where(norm > 0, norm, 1)


def _resample(
    bucketing: Bucketing, effects: Floats, active: Mask, seed: int
) -> Iterator[tuple[Indices, Floats]]:
    """Some groups at a time, with groups × resamples: each resample's sum, less the observed one.

    Only the `active` buckets take part, and a group with none is left out.
    """
    buckets = np.flatnonzero(active)
    groups, first, counts = np.unique(
        bucketing.group[buckets], return_index=True, return_counts=True
    )
    # Small groups whose slots lie close together need only a narrow strip of the product.
    is_wide = np.bincount(bucketing.group)[groups] > SLOTS // 4
    order = np.lexsort((bucketing.slot[buckets[first]], is_wide))
    for start in range(0, len(groups), _GROUPS_AT_ONCE):
        block = order[start : start + _GROUPS_AT_ONCE]
        row, at = spans(first[block], counts[block])
        own = buckets[at]
        slots, column = compact(bucketing.slot[own], SLOTS)
        steps = np.zeros((len(effects) - 1, len(block), len(slots)))
        steps[:, row, column] = effects[1:, own] - effects[0, own]
        yield groups[block], _summed(steps, slots, seed)


def _summed(steps: Floats, slots: Indices, seed: int) -> Floats:
    """`steps` is other arrangements × groups × slots. Returns groups × resamples."""
    if len(steps) == 1:  # each draw also gives its mirror image, in which every swap is undone
        drawn = steps[0] @ (_draws(seed)[slots] & 1).astype(np.float64)
        return np.hstack([drawn, steps[0].sum(axis=1, keepdims=True) - drawn])
    dealt = _deals(seed, len(steps) + 1)[slots]
    sums = np.zeros((steps.shape[1], RESAMPLES))
    for arrangement, step in enumerate(steps, 1):
        sums += step @ (dealt == arrangement).astype(np.float64)
    return sums


@lru_cache(4)
def _deals(seed: int, arrangements: int) -> Array:
    """Slots × resamples: the arrangement that each slot takes."""
    words = digests.random_words(seed + 2, SLOTS * RESAMPLES // 4).astype("<u8", copy=False)
    return (words.view("<u2") % arrangements).astype(np.uint8).reshape(SLOTS, -1)


@lru_cache(1)
def _draws(seed: int) -> Array:
    """Slots × draws: a random byte, whose lowest bit says whether the slot is swapped."""
    words = digests.random_words(seed, SLOTS * RESAMPLES // 16).astype("<u8", copy=False)
    return words.view(np.uint8).reshape(SLOTS, -1)


def _normals(seed: int, checks: Indices) -> Array:
    """Checks × resamples: standard normal scores. Each check reads its own stretch of one table."""
    if not len(checks):
        return np.zeros((0, RESAMPLES), np.float32)
    stretches = np.lib.stride_tricks.sliding_window_view(_normal_table(seed), RESAMPLES)
    return stretches[digests.mix(checks) % len(stretches)]


@lru_cache(1)
def _normal_table(seed: int) -> Array:
    """By Box and Muller's method."""
    one, other = ((digests.random_words(seed + 1, _NORMALS) >> 11) + 0.5).reshape(2, -1) / 2**53
    radius, angle = np.sqrt(-2 * np.log(one)), 2 * np.pi * other
    return np.concatenate([radius * np.cos(angle), radius * np.sin(angle)]).astype(np.float32)
