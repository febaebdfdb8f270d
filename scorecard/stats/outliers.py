"""Keeps one very large loss from hiding many small ones.

A score is a sum of losses over its noise. One huge loss raises the noise as much as the sum, and so
drags the score towards 1: a worse run would look less clearly worse. So a run is scored as the most
clearly worse run that it is at least as bad as. That is the same run with its losses capped.
"""

import numpy as np

from scorecard.common.arrays import Floats, sum_by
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


@np.errstate(all="ignore")
def evening(bucketing: Bucketing, sizes: Floats) -> Floats:
    """Per bucket: the share of its effect to keep, so that no single one outweighs its group.

    Resamples of these effects reach as far as the capped score of an unchanged model does.
    """
    norm = np.sqrt(bucketing.per_group(sizes**2))
    dominated = bucketing.per_group(sizes > norm[bucketing.group] / 2) > 0
    chosen = np.flatnonzero(dominated[bucketing.group] & (sizes > 0))
    group, size = bucketing.group[chosen], sizes[chosen]
    smallest = np.full(bucketing.groups, np.inf)
    np.minimum.at(smallest, group, size)
    capped = size
    for _ in range(_MOST_STEPS):
        cap = np.maximum(np.sqrt(sum_by(group, capped**2, len(norm))) / 3, smallest)[group]
        if not (capped > cap * 1.01).any():
            break
        capped = np.minimum(capped, cap)
    kept = np.ones(len(sizes))
    kept[chosen] = capped / size
    return kept
