"""The baseline's items that the run failed to score, and whether they are the hard ones."""

from typing import NamedTuple

import numpy as np

from scorecard.common.arrays import Array, Mask, position_within, starts, sum_by
from scorecard.common.cells import Cell
from scorecard.items.model import Items, totals
from scorecard.items.plan import Metric
from scorecard.stats.evaluation import evaluated
from scorecard.stats.sample import sample_by
from scorecard.tallies.bucketing import one_each, tally
from scorecard.tallies.grouping import group
from scorecard.tallies.population import Population

_HARD_SHARE = 0.2


class Errors(NamedTuple):
    """An item that failed in only some of its repeats counts by their share."""

    failed: float
    of: float
    # The same among the hard items, where the baseline shows which those are.
    hard_failed: float = 0
    hard: float = 0


def by_cell(old: Items, metric: Metric, unscored: Array) -> dict[Cell, Errors]:
    """`unscored` has a value for each of the baseline's items."""
    scored, hard = old.outcomes[metric.key].scored(len(old)) > 0, _hard(old, metric)
    columns = [totals(old, each) for each in (unscored, scored, unscored * hard, hard)]
    return {cell: Errors(*(column[cell] for column in columns)) for cell in columns[0]}


@np.errstate(all="ignore")
def _hard(old: Items, metric: Metric) -> Mask:
    """The items that pull their cell's figure down, and are in its worst fifth or tie with that.

    In a cell of passes and fails, these are the fails.
    """
    grouping = group(Population(old), clustered=False).by_cell
    outcome = sample_by(metric.formula, grouping, old.outcomes[metric.key]).outcome
    singly = one_each(grouping.group, grouping.groups)
    evaluation = evaluated(metric.formula, singly, tally(outcome, singly.of_member, len(singly)))
    value = evaluation.value[old.cell]
    pull = metric.worse * (value - evaluation.left_out())
    scored = evaluation.occupied()
    pulling = np.flatnonzero(scored & (pull > 1e-12 * abs(value)))

    # Single precision makes ties of pulls that differ only by rounding.
    cell, pulls = old.cell[pulling], pull[pulling].astype(np.float32)
    order = np.lexsort((-pulls, cell))
    tie_starts = starts(cell[order], pulls[order])
    harder = position_within(cell[order])[tie_starts][tie_starts.cumsum() - 1]
    hard = np.zeros(len(old), np.bool_)
    hard[pulling[order]] = harder < _HARD_SHARE * sum_by(old.cell, scored)[cell[order]]
    return hard
