"""A category that no item of the baseline fell in had a share of 0 there, and is no new figure."""

from dataclasses import replace

import numpy as np

from scorecard.common.cells import Cell
from scorecard.items.outcome import Outcome
from scorecard.pairing.baseline import Baseline
from scorecard.scoring.grid import Figure, Grid
from scorecard.scoring.scored import Scored


def with_empty_ones(baseline: Baseline, scored: Scored) -> Baseline:
    scores, old, population = scored.run.plan.table.scores, baseline.grid, baseline.population
    if population is None or not any(score.category_of for score in scores.values()):
        return baseline
    cells, definitions = dict(old.cells), dict(old.definitions)
    outcomes = dict(population.items.outcomes)
    for (cell, name), figure in scored.grid.figures():
        start, key = scores[name].category_of if name in scores else None, figure.definition
        if not start or not key or name in old.scores(cell).figures:
            continue
        if (other := _another(old, cell, start)) and other.definition in outcomes:
            nothing = other.estimate._replace(value=0.0, low=None, high=None, error=0.0)
            empty = other._replace(estimate=nothing, definition=key)
            cells[cell] = cells[cell]._replace(figures={**cells[cell].figures, name: empty})
            definitions[key] = scored.grid.definitions[key]
            if key not in population.items.outcomes:
                outcomes[key] = _zeros(outcomes[other.definition])
    return baseline._replace(
        grid=old._replace(cells=cells, definitions=definitions),
        population=replace(population, items=replace(population.items, outcomes=outcomes)),
    )


def _another(grid: Grid, cell: Cell, start: str) -> Figure | None:
    """The share of another category of the same score."""
    for name, figure in grid.scores(cell).figures.items():
        is_a_mean = figure.definition and grid.definitions[figure.definition]["kind"] == "mean"
        if name.startswith(start) and is_a_mean:
            return figure
    return None


def _zeros(outcome: Outcome) -> Outcome:
    return replace(
        outcome, numbers=outcome.numbers | {"total": np.zeros(len(outcome.owner), np.bool_)}
    )
