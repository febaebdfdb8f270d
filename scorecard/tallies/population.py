"""All that a run evaluated: the items of its small cells, and the buckets of its folded ones."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scorecard.common.arrays import Array, Digests, Indices, renumbered
from scorecard.common.cells import Cell
from scorecard.items.model import InCells, Items, merged_cells
from scorecard.items.outcome import Outcome, end_to_end
from scorecard.tallies.folding import NO_BUCKETS, Buckets, fold, merge


class Influence(NamedTuple):
    """What a ledger keeps of a metric such as AUROC where it cannot keep every item's numbers.

    Each outcome holds the members' influence values, whose mean over a group is its figure.
    """

    by_cell: Outcome
    pooled: Outcome
    cells: frozenset[Cell]  # those of which nothing else is kept

    def moved(self, new_index: Indices) -> Influence:
        return Influence(self.by_cell.moved(new_index), self.pooled.moved(new_index), self.cells)


@dataclass(frozen=True, eq=False, kw_only=True)
class Members(InCells):
    """A population's items and then its buckets, numbered as one."""

    id: Digests
    units: Digests
    size: Array | None  # each one's number of items, if any is a bucket


@dataclass(frozen=True, eq=False)
class Population:
    """No cell has both items and buckets."""

    items: Items
    buckets: Buckets = NO_BUCKETS
    influence: dict[str, Influence] = field(default_factory=dict)  # by metric key

    @cached_property
    def members(self) -> Members:
        items, buckets = self.items, self.buckets
        if not len(buckets):
            return Members(
                cells=items.cells,
                cell=items.cell,
                copy=items.copy,
                outcomes=items.outcomes,
                id=items.id,
                units=items.units,
                size=None,
            )
        cells, cell = merged_cells([items, buckets])
        of_items = {key: each.with_graded() for key, each in items.outcomes.items()}
        return Members(
            cells=cells,
            cell=cell,
            copy=np.concatenate([items.copy, buckets.copy]),
            outcomes=end_to_end([(len(items), of_items), (len(buckets), buckets.outcomes)]),
            id=np.concatenate([items.id, buckets.id]),
            units=np.concatenate([items.units, buckets.key]),
            size=np.concatenate([np.ones(len(items), np.int64), buckets.size]),
        )

    def folded(self, cells: Collection[Cell], whole: Collection[str]) -> Population:
        """With these cells as buckets too. Their items must have no repeats."""
        if not any(cell in cells for cell in self.items.cells):
            return self
        chosen = self.items.within(cells)
        items = self.items.only(set(self.items.cells).difference(cells))
        fresh, bucket_of_item = fold(self.items.only(cells), whole)
        buckets, (of_fresh, of_earlier) = merge([fresh, self.buckets], whole)
        new_index = np.concatenate([renumbered(~chosen), len(items) + of_earlier])
        new_index[np.flatnonzero(chosen)] = len(items) + of_fresh[bucket_of_item]
        influence = {key: each.moved(new_index) for key, each in self.influence.items()}
        return Population(items, buckets, influence)
