"""The paired permutation test, for all groups in one matrix product.

If the two runs are alike, swapping a unit's baseline and candidate changes nothing. Each bucket has
an effect on the worsening as observed, and an effect under each other arrangement; a resample draws
one arrangement per bucket and adds the effects up.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from scorecard.common import digests
from scorecard.common.arrays import Array, Floats
from scorecard.stats.distributions import normal_point, normal_tail
from scorecard.tallies.bucketing import SLOTS, Buckets

RESAMPLES = 2000
# Effects are rounded to whole numbers whose sums a float32 holds exactly. So ties are ties, and
# every machine counts the same resamples. The test stays exact: rounding treats both signs alike.
_LARGEST_EFFECT = 4096
_GROUPS_AT_ONCE = 1024
# No tail of a sum of random signs is more than this times the normal's (Bentkus and
# Dzindzalieva, 2015).
_TAIL_FACTOR = 3.18


@dataclass
class Test:
    """Per group. Scores are on the normal scale, so that groups can be compared."""

    p: Floats
    bound: Floats  # on p, owing nothing to the luck of the resamples
    score: Floats
    null: Array  # groups × resamples


def permute(buckets: Buckets, effects: Floats, seed: int) -> Test:
    """`effects` is arrangements × buckets, the observed one first. There are 2, 4, 8... of them."""
    effects = effects - effects.mean(axis=0)
    largest = np.zeros(buckets.groups)
    np.maximum.at(largest, buckets.group, np.abs(effects).max(axis=0))
    effects = np.rint(effects * (_LARGEST_EFFECT / np.where(largest, largest, 1))[buckets.group])

    observed, worst = buckets.per_group(effects[0]), buckets.per_group(effects.max(axis=0))
    norm = np.sqrt(buckets.per_group((effects**2).mean(axis=0))).clip(1)
    chance_of_worst = np.exp(
        buckets.per_group(np.log((effects == effects.max(axis=0)).mean(axis=0)))
    )
    # The normal scale understates how rare the worst arrangement is, when there are few buckets.
    worst_score = np.maximum(worst / norm, [normal_point(chance) for chance in chance_of_worst])

    null = _resample(buckets, effects, seed)
    null += observed[:, None].astype(np.float32)
    exceeding = np.count_nonzero(null >= observed[:, None].astype(np.float32), axis=1)
    at_worst = null >= worst[:, None].astype(np.float32)
    null /= norm[:, None].astype(np.float32)
    np.copyto(null, worst_score[:, None].astype(np.float32), where=at_worst)
    extreme = observed >= worst
    score = np.where(extreme, worst_score, observed.astype(np.float32) / norm.astype(np.float32))

    tails = [_TAIL_FACTOR * normal_tail(z) if len(effects) == 2 else 1 for z in observed / norm]
    bound = np.where(extreme, chance_of_worst, tails)
    p = np.where(extreme, bound, np.minimum((1 + exceeding) / (1 + RESAMPLES), bound))
    return Test(p, bound, score.astype(np.float32), null)


def normal_null(seed: int) -> Array:
    """Resampled scores for a test that has no pairs to swap: standard normal, by Box and Muller."""
    one, other = ((digests.random_words(seed, 2 * RESAMPLES) >> 11) + 0.5).reshape(2, -1) / 2**53
    return (np.sqrt(-2 * np.log(one)) * np.cos(2 * np.pi * other)).astype(np.float32)


def _resample(buckets: Buckets, effects: Floats, seed: int) -> Array:
    """Groups × resamples: each resample's total, less the observed one."""
    null = np.zeros((buckets.groups, RESAMPLES), np.float32)
    for arrangement in range(1, len(effects)):
        drawn = _draws(seed, len(effects), arrangement)
        change = effects[arrangement] - effects[0]
        for start in range(0, buckets.groups, _GROUPS_AT_ONCE):
            block = null[start : start + _GROUPS_AT_ONCE]
            own = slice(*buckets.group.searchsorted([start, start + len(block)]))
            by_slot = np.zeros((len(block), SLOTS), np.float32)
            by_slot[buckets.group[own] - start, buckets.slot[own]] = change[own]
            block += by_slot @ drawn
    return null


@lru_cache(1)
def _draws(seed: int, arrangements: int, which: int) -> Array:
    """Slots × resamples: 1 where the resample gives the slot this arrangement."""
    words = digests.random_words(seed, SLOTS * RESAMPLES // 8).astype("<u8", copy=False)
    choice = words.view(np.uint8).reshape(SLOTS, RESAMPLES) & (arrangements - 1)
    return (choice == which).astype(np.float32)
