"""A change between runs whose items cannot be paired."""

import math

import numpy as np

from scorecard.stats.changes import Change, Scale
from scorecard.stats.distributions import Z, t_as_normal, t_point
from scorecard.stats.estimates import Estimate
from scorecard.stats.permutation import normal_test


def compare_unpaired(
    before: Estimate, after: Estimate, scale: Scale, worse: int, seed: int, salt: int
) -> Change | None:
    """From two runs' figures alone, as if they had been scored on different items.

    `scale` is that of the later run, since a ledger does not keep the earlier one's.
    """
    if before.value is None or after.value is None:
        return None
    delta = after.value - before.value
    if abs(delta) <= 1e-12 * max(abs(before.value), abs(after.value)):
        delta = 0.0
    # Two samples are as noisy as two that each had the harmonic mean of their sizes.
    evened = 2 * before.scored / (before.scored + after.scored)
    support = scale.share_of and scale.share_of * evened
    scale = scale._replace(share_of=support)
    change = Change(before.value, delta, scale, after.scored, after.units, support)
    if before.error is None or after.error is None or min(before.units, after.units) < 2:
        return change

    drop, variance = worse * delta, before.error**2 + after.error**2
    # If the runs are alike, so are their items' variances. A small sample often understates its own.
    if_alike = (before.error**2 * before.scored**2 + after.error**2 * after.scored**2) / (
        before.scored * after.scored
    )
    if support:
        if_alike += delta**2 * evened * (2 - evened) / (2 * support)
    z = 0.0
    if drop:
        z = drop / math.sqrt(variance) if variance else math.copysign(math.inf, drop)
    change = change._replace(variance=variance, z=z, capped_z=z)
    padded = variance + ((Z / support) ** 2 if support else 0)
    if not padded:
        return change
    degrees = _degrees(before, after)
    reach = float(t_point(np.array(degrees))) * math.sqrt(padded)
    test = normal_test(t_as_normal(drop / math.sqrt(max(padded, if_alike)), degrees), seed, salt)
    low, high = delta - reach, delta + reach
    if support:
        low, high = max(low, -1), min(high, 1)
    return change._replace(low=low, high=high, p=test.p, test=test)


def _degrees(before: Estimate, after: Estimate) -> float:
    """Welch's degrees of freedom."""
    parts = [((each.error or 0) ** 2, each.units - 1) for each in (before, after)]
    total = sum(variance for variance, _ in parts)
    if not total:
        return min(degrees for _, degrees in parts)
    return max(1 / sum((variance / total) ** 2 / degrees for variance, degrees in parts), 1)
