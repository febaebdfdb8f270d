"""The noise guards. One that cannot be computed for a figure excuses nothing."""

from typing import NamedTuple

from scorecard.config.limits import Limits
from scorecard.gate.verdicts import (
    CannotLoseEnough,
    FewLost,
    HighP,
    LowZ,
    OutOfReach,
    TooFewUnits,
    UnmetGuard,
)
from scorecard.stats.changes import Change
from scorecard.stats.family import Family, reach

USUAL_RATE = 0.05
_USUAL_Z = 1.6448536269514722  # the normal has USUAL_RATE above it
_STEADY_UNITS = 30


class Detectable(NamedTuple):
    drop: float  # the smallest that would be caught four times in five
    more_items: int | None  # to add, for that to be the limit


def unmet(change: Change, limits: Limits, family: Family) -> UnmetGuard | None:
    if limits.min_lost is not None and change.lost is not None and change.lost < limits.min_lost:
        return FewLost(change.lost, limits.min_lost)
    if limits.min_z is not None and change.capped_z is not None and change.capped_z < limits.min_z:
        return LowZ(change.capped_z, limits.min_z)
    if limits.significance is not None and change.test is not None:
        adjusted = family.adjusted(change.test)
        if adjusted > limits.significance:
            return HighP(adjusted, limits.significance)
    return None


def out_of_reach(change: Change, limits: Limits, family: Family) -> OutOfReach | None:
    """Why a cell is too small to meet its guards, even if it lost everything."""
    size = round(change.support or change.shared)
    if limits.min_lost is not None and change.lost is not None and size < limits.min_lost:
        return CannotLoseEnough(size, limits.min_lost)
    if limits.significance is not None:
        needed = family.fewest_units(limits.significance)
        if change.units < needed:
            return TooFewUnits(change.units, needed, limits.significance, family.size)
    return None


def worst_plausible(change: Change, worse: int) -> float | None:
    """The bad end of the change's interval."""
    if change.low is not None and change.high is not None:
        return max(worse * change.low, worse * change.high)
    # A score that changed alike on many units has no interval, and leaves no doubt.
    steady = change.variance == 0 and change.units >= _STEADY_UNITS
    return worse * change.delta if steady else None


def detectable(change: Change, limits: Limits, family: Family, limit: float) -> Detectable | None:
    """What the cell can tell from noise."""
    critical = [] if limits.min_z is None else [limits.min_z]
    if limits.significance is not None:
        critical.append(family.critical(limits.significance))
    drop, items = reach(change, max(critical) if critical else _USUAL_Z, limit)
    if drop is None:
        return None
    if change.support and change.lost is not None and limits.min_lost is not None:
        fewest = limits.min_lost / change.support
        drop = max(drop, fewest)
        if items is not None:
            items = max(items, round(change.shared * (fewest / limit - 1)))
    return Detectable(drop, items)
