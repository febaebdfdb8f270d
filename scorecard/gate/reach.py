"""What a cell can tell from noise."""

import math
from typing import NamedTuple

from scorecard.config.limits import Limits
from scorecard.stats import family as families
from scorecard.stats.changes import Change
from scorecard.stats.distributions import normal_point, normal_tail
from scorecard.stats.family import POWER, USUAL_RATE, Family


class Detectable(NamedTuple):
    drop: float  # the smallest that would be caught four times in five
    is_blind: bool  # whether noise sets that, and not the limit
    more_items: int | None  # to add, for the limit to set it
    # With reruns:
    noise: float | None = None  # the drop that they make too rarely to be excused
    # Of the baseline and the candidate, to settle this drop.
    more_runs: tuple[int, int] | None = None


def detectable(
    change: Change, limits: Limits, family: Family, limit: float, worse: int
) -> Detectable | None:
    critical = [] if limits.min_z is None else [limits.min_z]
    if limits.significance is not None:
        critical.append(family.critical(limits.significance))
    if limits.prove:
        critical.append(normal_point(USUAL_RATE))
    drop, items = families.reach(change, max(critical), limit) if critical else (None, None)

    noise = more_runs = None
    if (runs := change.reruns) and not (runs.spread.steady or change.of_samples):
        chance = normal_tail(family.critical(limits.significance or USUAL_RATE))
        noise, seen = runs.reach(chance, worse), worse * change.delta
        more_runs = runs.more_runs(seen, noise) if seen > 0 else None
        if limits.significance is not None and (runs.spread.moves or not change.support):
            drop = noise + runs.reach(normal_tail(POWER), worse)
            items = None if runs.spread.moves else items  # no number of items would quieten it
    if drop is None and change.variance is None:
        return None
    drop = drop or 0.0
    if change.support and change.lost is not None and limits.min_lost is not None:
        fewest = limits.min_lost / change.support
        drop = max(drop, fewest)
        if limit:
            items = max(items or 0, round(change.shared * (fewest / limit - 1)))

    at_rest, per_drop = families.variance_of_a_drop(change)
    past_limit = max(limit + POWER * math.sqrt(at_rest + limit * per_drop), per_drop)
    return Detectable(
        min(max(drop, past_limit), _room(change, worse)), drop > limit, items, noise, more_runs
    )


def _room(change: Change, worse: int) -> float:
    """How much worse the figure can get."""
    lowest, highest = (0, 1) if change.scale.share_of else change.scale.bounds
    if change.scale.never_negative:
        lowest = max(lowest, 0)
    return max(highest - change.baseline if worse > 0 else change.baseline - lowest, 0)
