"""A run that crashed is no rerun. In a baseline it would pass for noise, and excuse any loss."""

import math
from statistics import median

from scorecard.common.directions import Better
from scorecard.common.errors import InputError
from scorecard.scoring.scored import Scored
from scorecard.stats.noise import Noise

_FAR = 0.25
_HIGH = 0.7  # a cell's share; below it, seeds of one recipe have been seen to land anywhere
_ERRORS = 5


def refuse_odd_runs(scored: Scored) -> None:
    """Of runs that are to be a baseline. Raises InputError."""
    names = list(dict.fromkeys(scored.run.plan.table.runs))
    for (cell, metric), figure in scored.grid.figures() if names else ():
        if cell.combined:
            continue
        noise, repeats = figure.estimate.noise, figure.estimate.repeats
        if cell.pooled and figure.unscored and repeats and repeats.number < len(names):
            raise InputError(
                f"Only {repeats.number} of these {len(names)} runs have a value for {metric}. Find the "
                "others with `scorecard score RUN`, and run them again or leave them out."
            )
        if figure.definition and scored.metrics[figure.definition].formula.quantile is not None:
            continue  # a few slow items can move it any distance
        better = scored.grid.better(figure)
        if noise is None or (odd := _odd_one(noise, better, cell.pooled)) is None:
            continue
        name = names[odd] if len(noise.values) == len(names) else "One run"
        others = ", ".join(f"{each:.3g}" for at, each in enumerate(noise.values[:8]) if at != odd)
        raise InputError(
            f"{name} has {metric} {noise.values[odd]:.3g} in {cell.name}, and the other runs {others}. That "
            "looks like a failure, which a baseline would take for noise. Run it again, or leave it out."
        )


def is_collapse(reference: float, value: float, noise: Noise, better: Better | None) -> bool:
    """Whether a figure is far worse than another: more than its items' noise could make it."""
    drop = value - reference if better == "lower" else reference - value
    if noise.support:  # No coin toss varies more than half an item.
        return drop > max(_FAR, _ERRORS / 2 / math.sqrt(noise.support))
    if min(reference, value) < 0 or drop <= _ERRORS * math.sqrt(noise.of_items or 0):
        return False
    return drop > reference * (1 if better == "lower" else _FAR)


def _odd_one(noise: Noise, better: Better | None, pooled: bool) -> int | None:
    """A single cell may swing with the seed, so it takes more to call a run odd there."""
    worst = (max if better == "lower" else min)(noise.values)
    at = noise.values.index(worst)
    others = [*noise.values[:at], *noise.values[at + 1 :]]
    usual, spread = median(others), max(others) - min(others)
    if not is_collapse(usual, worst, noise, better):
        return None
    gap = abs(usual - worst)
    if pooled:
        has_a_yardstick = len(others) > 1 or noise.of_items is not None or noise.support
        return at if has_a_yardstick and gap > 5 * spread else None
    good = 1 - usual if better == "lower" and noise.support else usual
    is_telling = gap > good / 2 and (good >= _HIGH or not noise.support)
    return at if len(others) > 1 and gap > 10 * spread and is_telling else None
