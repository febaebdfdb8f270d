"""The few distribution functions that the gate needs. Importing SciPy's would double a check."""

import math
from functools import cache

import numpy as np

from scorecard.common.arrays import Floats

Z = 1.959963984540054  # the normal's 97.5% point
_FEW_DEGREES = np.array([np.nan, 12.706204736, 4.302652730, 3.182446305, 2.776445105])


def normal_tail(z: float) -> float:
    return 0.5 * math.erfc(z / math.sqrt(2))


def normal_point(tail: float) -> float:
    """The z with this much probability above it."""
    from statistics import NormalDist

    return -NormalDist().inv_cdf(min(max(tail, 1e-300), 1 - 1e-16))


def t_point(degrees: Floats) -> Floats:
    """Student's 97.5% point: tabled to four degrees of freedom, then Fisher's series."""
    terms = (
        (Z**3 + Z) / 4,
        (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96,
        (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384,
        (79 * Z**9 + 776 * Z**7 + 1482 * Z**5 - 1920 * Z**3 - 945 * Z) / 92160,
    )
    series = Z + sum(term / np.maximum(degrees, 1) ** power for power, term in enumerate(terms, 1))
    return np.where(degrees < 5, _FEW_DEGREES.take(degrees.astype(np.intp), mode="clip"), series)


def t_as_normal(t: float, degrees: float) -> float:
    """The normal score with the same tail, by Wallace's approximation."""
    size = math.sqrt(degrees * math.log1p(t * t / degrees)) * (8 * degrees + 1) / (8 * degrees + 3)
    return math.copysign(size, t)


def mcnemar(lost: int, gained: int) -> float:
    """The exact chance of losing at least `lost` of the changed items on a fair coin."""
    if lost == 0:
        return 1.0
    if lost <= gained:
        return 1 - mcnemar(gained + 1, lost - 1)
    changed = lost + gained
    if changed <= 60:
        return sum(math.comb(changed, k) for k in range(gained + 1)) / 2**changed
    first = math.lgamma(changed + 1) - math.lgamma(lost + 1) - math.lgamma(gained + 1)
    # Terms more than ten standard deviations further out add nothing.
    k = np.arange(lost, min(changed, lost + 5 * math.isqrt(changed) + 20))
    later = np.cumprod((changed - k) / (k + 1)).sum()
    return math.exp(first - changed * math.log(2)) * (1 + float(later))


def normal_tails(z: Floats) -> Floats:
    """`normal_tail` of an array of positive scores, to four digits."""
    points, logs = _tail_table()
    return np.exp(np.interp(z, points, logs))


@cache
def _tail_table() -> tuple[Floats, Floats]:
    points = np.linspace(0, 37, 1500)
    return points, np.log([normal_tail(z) for z in points])
