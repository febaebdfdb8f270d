"""Brings what the baseline's reruns showed to bear on each change."""

import math
from collections.abc import Collection

from scorecard.scoring.grid import Figure, FigureKey, Grid
from scorecard.stats import whole_cells
from scorecard.stats.changes import Change
from scorecard.stats.estimates import Estimate
from scorecard.stats.noise import Noise
from scorecard.stats.reruns import Reruns
from scorecard.stats.whole_cells import Spread


def spreads(grid: Grid, paired: Collection[str]) -> dict[FigureKey, Spread]:
    """A metric's cells are fitted together, and so are its pooled figures. `paired` holds keys of metrics."""
    alike: dict[tuple[str, bool, bool], dict[FigureKey, Noise]] = {}
    for key, figure in grid.figures():
        if (noise := figure.estimate.noise) and figure.definition:
            kind = figure.definition, key[0].pooled, noise.of_items is not None
            alike.setdefault(kind, {})[key] = noise
    found: dict[FigureKey, Spread] = {}
    for (metric, _, has_items), noises in alike.items():
        is_cost = grid.definitions[metric]["better"] == "lower"
        found |= whole_cells.spreads(noises, is_cost, has_items and metric in paired)
    return found


def reruns_of(spread: Spread, change: Change, before: Figure, after: Figure, worse: int) -> Reruns:
    (old, old_offset), (new, new_offset) = _own_runs(before.estimate), _own_runs(after.estimate)
    if before.estimate.noise and before.estimate.noise.outranks(after.estimate.noise):
        new, new_offset = 1, 0.0
    value = change.baseline + old_offset
    if (
        change.of_samples
    ):  # whose own test covers the noise of drawing them, which reruns do not show
        spread = spread._replace(paired=True)
    return Reruns(spread, value, change.baseline + change.delta + new_offset, worse, old, new)


def allowing_for(runs: Reruns, change: Change, seed: int, salt: int) -> Change:
    """Where cells do not move as a whole, the exact test of items stands."""
    if runs.spread.steady or (change.test and not runs.spread.moves):
        return change._replace(reruns=runs)
    test = runs.tested(change.test if runs.spread.paired else None, seed, salt)
    mirror = change.mirror and runs._replace(worse=-runs.worse).tested(None, seed, salt + 1)
    low, high = change.low, change.high
    if low is not None and high is not None:
        low = change.delta - math.hypot(change.delta - low, runs.reach(0.025, -1))
        high = change.delta + math.hypot(high - change.delta, runs.reach(0.025, 1))
        if change.scale.share_of:
            low, high = max(low, -1), min(high, 1)
    return change._replace(reruns=runs, test=test, p=test.p, mirror=mirror, low=low, high=high)


def _own_runs(estimate: Estimate) -> tuple[int, float]:
    """Their number, and how far their figures' mean is from the figure of all together, as for ECE."""
    if estimate.noise is None or estimate.noise.borrowed or estimate.value is None:
        return 1, 0.0
    values = estimate.noise.values
    return len(values), math.fsum(values) / len(values) - estimate.value
