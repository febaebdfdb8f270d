"""A grid with no reruns of its own borrows the noise of a neighbour in the ledger."""

from scorecard.scoring.grid import Figure, FigureKey, Grid
from scorecard.scoring.odd_runs import is_collapse
from scorecard.stats.noise import Noise

_MOST_GROWTH = 1.5  # of a cell's items, either way; the noise of a far smaller one is far larger
_FEWEST_LATER_RUNS = 3


def from_earlier(grid: Grid, lender: Grid) -> Grid:
    """Where the size of the noise no longer fits a figure, it is still known to have some."""
    if lender.significance is None:
        return grid
    own, lent = dict(grid.figures()), {}
    for key, theirs in lender.figures():
        if key not in own or own[key].definition != theirs.definition:
            continue
        figure, noise = own[key], theirs.estimate.noise
        is_alike = lender.protocol(theirs) == grid.protocol(figure)
        if noise and is_alike and _fits(figure, noise):
            lent[key] = figure.with_noise(noise._replace(borrowed=True))
        elif figure.estimate.noise is None and (theirs.varies or (noise and noise.varies)):
            lent[key] = figure._replace(varies=True)
    return grid.with_figures(lent)._replace(significance=lender.significance)


def from_later(grid: Grid, lender: Grid) -> Grid:
    """The runs that are being judged may excuse a loss only if the best of them is no collapse."""
    unfit: dict[FigureKey, None] = {}
    for key, figure in lender.figures():
        noise, before = figure.estimate.noise, grid.scores(key[0]).figures.get(key[1])
        if noise and before and before.estimate.value is not None:
            better = lender.better(figure)
            best = (min if better == "lower" else max)(noise.values)
            is_far = is_collapse(before.estimate.value, best, noise, better)
            if is_far or (len(noise.values) < _FEWEST_LATER_RUNS and not noise.borrowed):
                unfit[key] = None
    return from_earlier(grid, lender.with_noises(unfit))


def _fits(figure: Figure, noise: Noise) -> bool:
    growth = figure.estimate.scored / noise.items
    return noise.outranks(figure.estimate.noise) and 1 / _MOST_GROWTH <= growth <= _MOST_GROWTH
