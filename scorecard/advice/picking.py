"""Picks a metric's items that moved one way, that score worst, or that were left out."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from scorecard.advice.losses import Losses, has_changed, item_scores
from scorecard.common.arrays import Floats, Indices
from scorecard.common.cells import Cell
from scorecard.items.model import Items
from scorecard.items.plan import Metric
from scorecard.pairing.partners import Cause
from scorecard.runs.run import Run

Signs = Mapping[Cell, int]  # for each cell: the sign of the moves that are looked for


class Picked(NamedTuple):
    """Some of `items`, the worst first, with their own scores. A score is NaN where there is none."""

    items: Items
    at: Indices
    old: Floats
    new: Floats


class Picker(NamedTuple):
    """For one figure. An item that is in several of its cells is picked from one."""

    run: Run
    losses: Losses
    metric: Metric

    def moved(self, signs: Signs) -> Picked:
        pairing, metric = self.losses.pairing, self.metric
        items, paired = pairing.population.items, pairing.metrics.get(metric.key)
        at = _within(items, signs)
        if paired is None or paired.by_cell is None:
            return Picked(items, at[:0], np.zeros(0), np.zeros(0))
        before, after = (side.raw for side in paired.by_cell)
        move = self.losses.change(metric)[at]
        # Such a figure also gives a part in its change to the items around those that changed.
        if metric.formula.quantile is not None:
            move = item_scores(metric, after, at) - item_scores(metric, before, at)
        elif metric.formula.fit:
            move = move * has_changed(before, after, len(items))[at]
        at = self._largest_first(items, at, move * _of_each(signs, items, at))
        return Picked(items, at, item_scores(metric, before, at), item_scores(metric, after, at))

    def furthest(self, signs: Signs) -> Picked:
        """Those beyond the mean score. Where all score alike, that is all of them."""
        items = self.run.population.items
        at, outcome = _within(items, signs), items.outcomes.get(self.metric.key)
        far = item_scores(self.metric, outcome, at) * _of_each(signs, items, at)
        if np.isnan(far).all():
            return Picked(items, at[:0], np.zeros(0), np.zeros(0))
        beyond = far - np.nanmean(far) if np.nanmax(far) > np.nanmin(far) else far * 0 + 1
        at = self._largest_first(items, at, beyond)
        return Picked(items, at, _none(at), item_scores(self.metric, outcome, at))

    def left_out(self, cells: Collection[Cell], cause: Cause) -> Picked:
        pairing, metric = self.losses.pairing, self.metric
        items, paired = pairing.old_items, pairing.metrics.get(metric.key)
        at, amounts = _within(items, cells), paired.left_out.get(cause) if paired else None
        at = at[:0] if amounts is None else at[amounts[at] > 1e-9]
        if cause == Cause.UNSCORED and not len(at):
            return self._unscored(cells)
        return Picked(items, at, item_scores(metric, items.outcomes.get(metric.key), at), _none(at))

    def _unscored(self, cells: Collection[Cell]) -> Picked:
        """For errors on items that the baseline lacks. Nothing tells those from rows outside a `where`."""
        items, metric = self.run.population.items, self.metric
        at = _within(
            items, cells if metric.key in items.outcomes and "where" not in metric.settings else ()
        )
        if len(at):
            at = at[(items.outcomes[metric.key].scored(len(items)) < items.rows_each())[at]]
        return Picked(items, at, _none(at), _none(at))

    def _largest_first(self, items: Items, at: Indices, size: Floats) -> Indices:
        """Those with a size above 0. Equal ones stay in the order of the input."""
        at, size = at[size > 0], size[size > 0]
        place = self.run.kept.first_rows(items, at) if self.run.kept.pieces else at
        # Single precision makes ties of sizes that differ only by rounding.
        return at[np.lexsort((place, -size.astype(np.float32)))]


def _within(items: Items, cells: Collection[Cell]) -> Indices:
    bounds = items.bounds()
    own = [np.arange(*bounds[n : n + 2]) for n, cell in enumerate(items.cells) if cell in cells]
    at = np.concatenate([np.zeros(0, np.intp), *own])
    if len(own) > 1 and items.copy.any():
        return at[np.sort(np.unique(items.id[at], return_index=True)[1])]
    return at


def _of_each(signs: Signs, items: Items, at: Indices) -> Indices:
    return np.array([signs.get(cell, 0) for cell in items.cells], np.intp)[items.cell[at]]


def _none(at: Indices) -> Floats:
    return np.full(len(at), np.nan)
