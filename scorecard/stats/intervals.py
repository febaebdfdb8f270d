"""95% intervals from the jackknife: each group's value with one bucket at a time left out."""

from typing import NamedTuple

import numpy as np

from scorecard.common.arrays import Floats, Mask
from scorecard.stats.distributions import Z, t_point
from scorecard.tallies.bucketing import Bucketing

# One-sided 95% lower bounds on a Poisson mean after 0 to 3 events. Wilson's bound is too tight
# there (Brown, Cai and DasGupta, 2001).
_FEW_EVENTS = (0.0, 0.051293, 0.355362, 0.817691)


class Spread(NamedTuple):
    """Per group."""

    variance: Floats  # NaN where it cannot be told
    units: Floats
    undefined: Floats  # resamples in which the value is undefined
    carriers: Floats  # about how many buckets the variance comes from

    @property
    def error(self) -> Floats:
        """The standard error with the variance over n, as z has it."""
        return np.sqrt(self.variance * (self.units - 1) / self.units)


def spread(buckets: Bucketing, resamples: Floats, occupied: Mask, scale: Floats) -> Spread:
    """`scale` is each group's magnitude, below which a difference is only rounding."""
    usable = occupied & ~np.isnan(resamples)
    units = buckets.per_group(occupied)
    undefined = units - buckets.per_group(usable)
    centre = buckets.per_group(np.where(usable, resamples, 0)) / (units - undefined)
    deviation = np.where(usable, resamples - centre[buckets.group], 0)
    squares = np.where(np.abs(deviation) > 1e-13 * scale[buckets.group], deviation**2, 0)
    total = buckets.per_group(squares)
    variance = np.where((units > 1) & (undefined == 0), total * (units - 1) / units, np.nan)
    carriers = np.where(variance > 0, total**2 / buckets.per_group(squares**2), 0)
    return Spread(variance, units, undefined, carriers)


def student(value: Floats, variance: Floats, units: Floats) -> tuple[Floats, Floats]:
    """Absent where nothing varies: no sample is large enough to show that nothing ever will."""
    reach = t_point(units - 1) * np.sqrt(np.where(variance > 0, variance, np.nan))
    return value - reach, value + reach


def wilson(share: Floats, size: Floats) -> tuple[Floats, Floats]:
    def lower(share: Floats) -> Floats:
        centre = share + Z**2 / (2 * size)
        reach = Z * np.sqrt(share * (1 - share) / size + Z**2 / (4 * size**2))
        bound = (centre - reach) / (1 + Z**2 / size)
        events = share * size
        exact = np.interp(events, range(len(_FEW_EVENTS)), _FEW_EVENTS) / size
        return np.where(events < 3 + 1e-9, np.minimum(bound, exact), bound).clip(0, share)

    share = share.clip(0, 1)
    return lower(share), 1 - lower(1 - share)


def effective_size(share: Floats, found: Spread, support: Floats, floor: Floats) -> Floats:
    """The number of independent pass/fail items that would be as precise.

    Near a perfect score few buckets show any variance, and it is likely to be understated. So the
    measured variance is blended with that of `floor` items, which counts as one more bucket.
    """
    measured = np.where(found.carriers > 0, found.variance / (share * (1 - share)), 0)
    carriers = np.minimum(found.carriers, support)
    blended = (carriers * measured + 1 / np.minimum(floor, support)) / (carriers + 1)
    return (Z / t_point(found.units - 1)) ** 2 / blended


def padded(found: Spread, step: Floats, floor: Floats) -> Floats:
    """The variance of a change in a share. No change in a sample is not proof of none.

    `step` is what one item can do to the share. A whole unit could do 1 / `floor`, a worry that
    fades as more units are seen to vary.
    """
    by_unit = 1 / (floor**2 * (1 + found.carriers))
    return np.nan_to_num(found.variance) + Z**2 * np.maximum(step**2, by_unit)
