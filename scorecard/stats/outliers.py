"""Keeps one very large loss from hiding many small ones.

A score is a sum of losses over its noise. One huge loss raises the noise as much as the sum, and so
drags the score towards 1: a worse run would look less clearly worse. So a run is scored as the most
clearly worse run that it is at least as bad as. That is the same run with its losses capped.
"""

import numpy as np

from scorecard.common.arrays import Floats, Mask, sum_by
from scorecard.tallies.bucketing import Bucketing

_MOST_STEPS = 50
_ROUNDING = 1e-9


@np.errstate(all="ignore")
def capping(bucketing: Bucketing, losses: Floats) -> Floats:
    """Per bucket: the share of its loss to keep, so that its group's score is highest.

    The best cap is the sum of squares over the sum, both of the losses that lie under it.
    """
    kept, cap = np.ones(len(losses)), np.full(bucketing.groups, np.inf)
    under = np.flatnonzero(losses)
    for _ in range(_MOST_STEPS):
        group, loss = bucketing.group[under], losses[under]
        largest = np.zeros(len(cap))
        np.maximum.at(largest, group, loss)
        total, squares = (sum_by(group, each, len(cap)) for each in (loss, loss**2))
        cap = np.where(total > 0, squares / total, cap)
        # Whether the cap is under the largest loss, asked so that a huge one rounds nothing away.
        is_largest = loss >= largest[group] * (1 - _ROUNDING)
        room = np.where(is_largest, 0, loss * (largest[group] - loss))
        unsettled = ((sum_by(group, room, len(cap)) > 0) & (total > 0))[group]
        under = under[unsettled & ~is_largest & (loss <= cap[group])]
        if not len(under):
            break
    limit = cap[bucketing.group]
    return np.divide(limit, losses, out=kept, where=losses > limit * (1 + _ROUNDING))


def dominated(bucketing: Bucketing, sizes: Floats) -> Mask:
    """Per group: whether a few large effects outweigh the others, so that capping matters.

    Resampled sums then reach less far than the capped score of an unchanged model does.
    """
    smallest, largest = np.full(bucketing.groups, np.inf), np.zeros(bucketing.groups)
    np.minimum.at(smallest, bucketing.group[sizes > 0], sizes[sizes > 0])
    np.maximum.at(largest, bucketing.group, sizes)
    return (largest > 1.01 * smallest) & (largest > np.sqrt(bucketing.per_group(sizes**2)) / 3)
