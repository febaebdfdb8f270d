"""Keeps one very large loss from hiding many small ones.

A score is a sum of losses over its noise. One huge loss raises the noise as much as the sum, and so
drags the score towards 1: a worse run would look less clearly worse. So a run is scored as the most
clearly worse run that it is at least as bad as. That is the same run with its losses capped.
"""

import numpy as np

from scorecard.common.arrays import Floats, Mask, sum_by
from scorecard.tallies.bucketing import Bucketing

_MOST_STEPS = 50


@np.errstate(all="ignore")
def capping(bucketing: Bucketing, losses: Floats) -> Floats:
    """Per bucket: the share of its loss to keep, so that its group's score is highest.

    The best cap is the sum of squares over the sum, both of the losses that lie under it.
    """
    kept, cap = np.ones(len(losses)), np.full(bucketing.groups, np.inf)
    under = np.flatnonzero(losses)
    for _ in range(_MOST_STEPS):
        group, loss = bucketing.group[under], losses[under]
        total, squares = (sum_by(group, each, len(cap)) for each in (loss, loss**2))
        cap = np.where(total > 0, squares / total, cap)
        over = loss > cap[group] * (1 + 1e-9)
        if not over.any():
            break
        unsettled = sum_by(group, over, len(cap)) > 0
        under = under[~over & unsettled[group]]
    limit = cap[bucketing.group]
    return np.divide(limit, losses, out=kept, where=losses > limit * (1 + 1e-9))


def dominated(bucketing: Bucketing, sizes: Floats) -> Mask:
    """Per group: whether a few large effects outweigh the others, so that capping matters.

    Resampled sums then reach less far than the capped score of an unchanged model does.
    """
    smallest, largest = np.full(bucketing.groups, np.inf), np.zeros(bucketing.groups)
    np.minimum.at(smallest, bucketing.group[sizes > 0], sizes[sizes > 0])
    np.maximum.at(largest, bucketing.group, sizes)
    return (largest > 1.01 * smallest) & (largest > np.sqrt(bucketing.per_group(sizes**2)) / 3)
