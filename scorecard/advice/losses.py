"""By how much each item got worse, in the metric that matters most in its cell."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from scorecard.common.arrays import Floats, Indices, to_arrow
from scorecard.common.cells import Cell
from scorecard.gate.decision import Decision
from scorecard.items.model import Items
from scorecard.items.plan import Metric
from scorecard.pairing.shared import Pairing
from scorecard.reading import values
from scorecard.runs.run import Run
from scorecard.stats import effects
from scorecard.stats.changes import Change


class Subject(NamedTuple):
    """The metric that is explained in a cell."""

    name: str
    metric: Metric
    change: Change
    limit: float | None
    worse: int  # the sign of a change for the worse


class Losses(NamedTuple):
    run: Run
    items: Items  # that the baseline has too, in the cells that are not folded
    origin: Indices  # per item: its row among those that the run kept
    subjects: dict[Cell, Subject]
    loss: Floats  # per item; NaN if it was not compared

    def worsened_in(self, cell: Cell) -> Indices:
        """The worst first, and then in the order of the input."""
        number = self.items.cells.index(cell)
        own = np.arange(*self.items.cell.searchsorted([number, number + 1]))
        lost = own[self.loss[own] > 0]
        return lost[np.lexsort((self.origin[lost], -self.loss[lost].round(9)))]

    def column(self, key: str, items: Indices) -> pa.Array:
        """As it was read."""
        parts = [batch[key] for batch in self.run.kept]
        if len({part.type for part in parts}) > 1:
            parts = list(map(values.text, parts))
        return pa.concat_arrays(parts).take(to_arrow(self.origin[items]))


def item_losses(run: Run, pairing: Pairing, decision: Decision) -> Losses:
    items = pairing.population.items
    subjects = {cell: found for cell in items.cells if (found := _subject(run, decision, cell))}
    loss = np.full(len(items), np.nan)
    for metric in {each.metric.key: each.metric for each in subjects.values()}.values():
        samples = pairing.metrics[metric.key].by_cell
        assert samples is not None
        signs = [
            subjects[cell].worse
            if cell in subjects and subjects[cell].metric.key == metric.key
            else 0
            for cell in items.cells
        ]
        sign = np.array(signs)[items.cell]
        np.copyto(loss, sign * effects.by_item(*samples)[: len(items)], where=sign != 0)
    assert items.origin is not None
    return Losses(run, items, items.origin, subjects, loss)


def _subject(run: Run, decision: Decision, cell: Cell) -> Subject | None:
    """Of the metrics with a change, the one with the worst verdict."""
    ranked = []
    for name, metric in run.plan.metrics_in(cell).items():
        judgement = decision.judgements.get((cell, name))
        if judgement and (change := judgement.case.by_items) and not metric.formula.stated:
            # Lost items are clearest where each is simply right or wrong.
            rank = judgement.finding.rank[:2], change.lost is None
            ranked.append(
                (rank, Subject(name, metric, change, judgement.limit, judgement.case.worse))
            )
    return min(ranked, key=lambda pair: pair[0])[1] if ranked else None
