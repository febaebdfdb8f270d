"""How far a whole cell moves between runs, beyond what its single items explain.

A training seed moves all of a cell's items at once, which a test of items takes for a real change. A
few runs say little of one cell, so a metric's cells are fitted together:

1. A run's figure varies by its items' noise, which is measured, plus a variance of the cell's own.
2. Those variances are scaled inverse chi-square around a typical one. The typical one, and how alike
   the cells are, are unknown too, and are summed over on a grid.
3. Unless the runs speak clearly against all this, each cell gets its posterior over its variance.
"""

import math
from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from scorecard.common.arrays import Floats
from scorecard.stats.distributions import normal_tails
from scorecard.stats.noise import Noise

_ALIKENESS = (1, 2, 4)  # the prior's degrees of freedom
_STEP, _MOST_SIZES = 0.5, 120  # of the grid of variances, on the log scale
_PRIOR_WIDTH = 9  # that the prior of the typical variance is spread over, on that scale
# Cells are taken to move unless the odds against it are over 4.5 to 1. To miss it costs more.
_LEAST_LOG_ODDS = -1.5
# Now and then a run lands far from the others. So often, its variance is so many times the usual.
_STRAY_RUNS, _STRAY_VARIANCE = 0.05, 6
_CLEARLY_TOGETHER = 2.0  # as a z
_SURELY_STEADY = 7  # flaky units that a cell would have if it were like the others


class Axis(Enum):
    """A scale on which noise is about the same at any level of the figure."""

    PLAIN = auto()
    ARCSINE = auto()  # of a share
    LOG = auto()  # of a cost


class Spread(NamedTuple):
    """One figure's noise, on its axis. Variances are those of a single run."""

    axis: Axis
    padding: float  # that keeps a share off 0 and 1
    values: tuple[float, ...]  # of its own runs, in the figure's units
    of_items: float
    paired: bool  # whether there is a test of items
    moves: bool  # as a whole
    variances: Floats  # that it may have as a whole
    chances: Floats  # of each
    steady: bool  # whether its reruns never differ, and that is no accident

    def placed(self, value: float) -> float:
        return float(_placed(self.axis, self.padding, np.array(value)))

    def tail(self, drop: float, z: float | None, weight: float) -> float:
        """The chance of a drop this clear, on the axis. `z` is what a test of items makes of it.

        `weight` is 1 / the baseline's runs + 1 / the candidate's.
        """
        if drop <= 0 or (z is not None and z <= 0):
            return 1.0
        of_items = self.of_items * weight
        if (
            z is not None
        ):  # A graded item's z may rest on a small shift, and its drop on an outlier.
            of_items = max((drop / z) ** 2, 0 if self.axis == Axis.ARCSINE else of_items)
        return float(
            self.chances @ normal_tails(drop / np.sqrt(of_items + self.variances * weight))
        )

    def reach(self, value: float, worse: int, chance: float, weight: float) -> float:
        """In the figure's own units: the drop from `value` that noise exceeds with this chance."""
        errors = np.sqrt((self.of_items + self.variances) * weight)
        drops = np.geomspace(errors.min() / 10, errors.max() * 10, 60)
        tails = normal_tails(drops[:, None] / errors) @ self.chances
        drop = math.exp(np.interp(-math.log(chance), -np.log(tails + 1e-300), np.log(drops)))
        if self.axis == Axis.PLAIN:
            return drop
        reached = self.placed(value) + worse * drop
        if self.axis == Axis.LOG:
            return abs(math.exp(min(reached, 700)) - value)
        share = (
            math.sin(min(max(reached, 0), math.pi / 2)) ** 2 * (1 + 2 * self.padding) - self.padding
        )
        return abs(min(max(share, 0), 1) - value)


def spreads[K](noises: Mapping[K, Noise], is_cost: bool, paired: bool) -> dict[K, Spread]:
    """For the cells of one metric. Runs that are not `paired` have no test of items to fall back on."""
    cells = list(noises.values())
    axis = _axis(cells, is_cost)
    padding = [0.375 / each.support if each.support else 0.0 for each in cells]
    between, of_items = np.array(
        [_variances(*each, axis) for each in zip(cells, padding, strict=True)]
    ).T
    flaky, units = np.array([(each.flaky, each.units) for each in cells]).T
    varies = between > 0 if cells[0].of_items is None else flaky > 0

    # No difference in a few runs does not show that there will never be one.
    unseen = np.array([_least(*each, axis) for each in zip(cells, padding, strict=True)])
    unseen = np.maximum(unseen, 1e-8 * max(between.max(), of_items.max(), 1e-200))
    between, of_items = between + unseen, of_items + unseen
    degrees = np.array([len(each.values) - 1 for each in cells], np.float64)
    variances, chances, log_odds = _posterior(between, of_items, degrees, axis)

    moves = bool(varies.any()) and (
        log_odds > _LEAST_LOG_ODDS or not paired or _shift_together(cells, axis)
    )
    steady = ~varies & (units * flaky.sum() / max(units.sum(), 1) >= _SURELY_STEADY)
    if moves:  # two runs of a cell that moves as a whole may well tie
        steady &= degrees > 1
    steady |= not varies.any()
    if moves:
        variances = np.concatenate([variances, variances * _STRAY_VARIANCE])
        chances = np.hstack([chances * (1 - _STRAY_RUNS), chances * _STRAY_RUNS])
    else:
        variances, chances = np.zeros(1), np.ones((len(cells), 1))
    return {
        key: Spread(
            axis=axis,
            padding=padding[at],
            values=cells[at].values,
            of_items=of_items[at],
            paired=paired,
            moves=moves,
            variances=variances,
            chances=chances[at],
            steady=bool(steady[at]),
        )
        for at, key in enumerate(noises)
    }


def _shift_together(cells: list[Noise], axis: Axis) -> bool:
    """A slower machine adds a little to every item. Beside a few time-outs, the figure hardly shows it."""
    degrees = np.array([len(each.values) - 1 for each in cells])
    mean, spread = (
        np.average([each.together for each in cells], weights=degrees),
        2 / 9 / degrees.sum(),
    )
    z = (np.cbrt(mean) - 1 + spread) / math.sqrt(spread)  # Wilson and Hilferty's, of a chi-square
    return axis != Axis.ARCSINE and bool(z > _CLEARLY_TOGETHER)


def _axis(cells: list[Noise], is_cost: bool) -> Axis:
    lowest = min(min(each.values) for each in cells)
    if all(each.support for each in cells):
        return Axis.ARCSINE
    return Axis.LOG if is_cost and lowest > 0 else Axis.PLAIN


def _placed(axis: Axis, padding: float, values: Floats) -> Floats:
    if axis == Axis.ARCSINE:
        return np.arcsin(np.sqrt((values.clip(0, 1) + padding) / (1 + 2 * padding)))
    return np.log(np.maximum(values, 1e-300)) if axis == Axis.LOG else values


def _slope(noise: Noise, padding: float, axis: Axis) -> float:
    """The square of the axis's slope at the figure."""
    mean = float(np.mean(noise.values))
    if axis == Axis.ARCSINE:
        mean = min(max(mean, 0), 1)
        return 1 / (4 * (mean + padding) * (1 - mean + padding))
    return 1 / mean**2 if axis == Axis.LOG else 1.0


def _variances(noise: Noise, padding: float, axis: Axis) -> tuple[float, float]:
    """Of the runs' figures, and the part of that which items explain."""
    placed = _placed(axis, padding, np.array(noise.values))
    between = float(placed.var(ddof=1)) if np.ptp(placed) > 1e-12 * abs(placed).max() else 0.0
    return between, (noise.of_items or 0) * _slope(noise, padding, axis)


def _least(noise: Noise, padding: float, axis: Axis) -> float:
    """The variance from one item of a share that differs in one run."""
    return (
        _slope(noise, padding, axis) / noise.support**2 / len(noise.values) if noise.support else 0
    )


def _posterior(
    between: Floats, of_items: Floats, degrees: Floats, axis: Axis
) -> tuple[Floats, Floats, float]:
    """A grid of variances, each cell's chances of them, and the log odds that cells move at all."""
    lowest = math.log(of_items.min() / 1000)
    highest = math.log(0.45 if axis == Axis.ARCSINE else 1000 * max(between.max(), of_items.max()))
    step = max(_STEP, (highest - lowest) / _MOST_SIZES)
    variances = np.exp(np.arange(highest, min(lowest, highest - 1), -step))

    def log_likelihood(total: Floats) -> Floats:
        return -degrees[:, None] / 2 * (np.log(total) + between[:, None] / total)

    # Cells × variances, and each cell's best is 1.
    fit = log_likelihood(of_items[:, None] + variances) - log_likelihood(of_items[:, None])
    best = fit.max(axis=1, keepdims=True)
    fit = np.exp(fit - best)
    # Priors × variances: one prior for each typical variance and each degree of alikeness.
    ratio = variances[:, None] / variances
    priors = np.vstack([np.exp(each / 2 * (np.log(ratio) - ratio)) for each in _ALIKENESS])
    priors /= priors.sum(axis=1, keepdims=True)
    # A typical variance far below the items' own is the same as none, and is not counted twice.
    weights = (
        step / _PRIOR_WIDTH / len(_ALIKENESS) / (1 + (np.median(of_items) / 2 / variances) ** 2)
    )

    support = fit @ priors.T + 1e-300
    log_weights = np.log(support).sum(axis=0) + np.log(np.tile(weights, len(_ALIKENESS)))
    posterior = np.exp(log_weights - log_weights.max())
    log_odds = float(best.sum() + log_weights.max() + math.log(posterior.sum()))
    chances = fit * ((posterior / support) @ priors)
    return variances, chances / chances.sum(axis=1, keepdims=True), log_odds
