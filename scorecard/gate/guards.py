"""The noise guards. One that cannot be computed for a metric counts as met."""

from typing import Any

from scorecard.common.errors import count
from scorecard.stats.changes import Change
from scorecard.stats.distributions import normal_point
from scorecard.stats.family import Family, reach

Limits = dict[str, Any]
USUAL_RATE = 0.05
_STEADY_UNITS = 30


def unmet(change: Change, limits: Limits, family: Family) -> str | None:
    if change.lost is not None and change.lost < limits.get("min_lost", 0):
        return f"{change.lost:,.4g} lost is under min_lost {limits['min_lost']:,}"
    if change.z is not None and change.z < limits.get("min_z", 0):
        return f"z {change.z:.4g} is under min_z {limits['min_z']:g}"
    adjusted = family.adjusted(change) if "significance" in limits else None
    if adjusted is not None and adjusted > limits["significance"]:
        return f"the adjusted p of {adjusted:.3g} is over significance {limits['significance']:g}"
    return None


def out_of_reach(change: Change, limits: Limits, family: Family) -> str | None:
    """Why a cell is too small to meet its guards, even if it lost everything."""
    size = change.support or change.shared
    if change.lost is not None and size < limits.get("min_lost", 0):
        return f"{count(round(size), 'item')} cannot meet min_lost {limits['min_lost']:,}"
    if "significance" in limits and change.units < (
        needed := family.fewest_units(limits["significance"])
    ):
        return (
            f"{count(change.units, 'independent unit')}, but significance {limits['significance']:g} "
            f"over {count(family.size, 'check')} needs {needed}"
        )
    return None


def worst_plausible(change: Change, worse: int) -> float | None:
    """The bad end of the change's interval."""
    if change.low is not None and change.high is not None:
        return max(worse * change.low, worse * change.high)
    # A score that changed alike on many units has no interval, and leaves no doubt.
    steady = change.variance == 0 and change.units >= _STEADY_UNITS
    return worse * change.delta if steady and change.delta is not None else None


def detectable(
    change: Change, limits: Limits, family: Family, limit: float
) -> tuple[float | None, int | None]:
    """The smallest drop that the cell can tell from noise, and the items that its limit needs."""
    critical = [limits["min_z"]] if "min_z" in limits else []
    critical += [family.critical(limits["significance"])] if "significance" in limits else []
    drop, items = reach(change, max(critical, default=normal_point(USUAL_RATE)), limit)
    if drop and change.support and change.lost is not None and "min_lost" in limits:
        drop = max(drop, limits["min_lost"] / change.support)
        if items is not None:
            items = max(
                items, round(change.shared * (limits["min_lost"] / change.support / limit - 1))
            )
    return drop, items
