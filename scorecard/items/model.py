"""A run's rows and items, as parallel arrays. They hold digests and numbers, and no text."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import compress
from typing import Any, Self

import numpy as np

from scorecard.common import digests
from scorecard.common.arrays import Array, Digests, Indices, Mask, joined, renumbered, sum_by
from scorecard.common.cells import Cell
from scorecard.items.outcome import Outcome, end_to_end


@dataclass(frozen=True, eq=False, kw_only=True)
class InCells:
    """Things that each lie in one cell, and own the entries of each metric's outcome."""

    cells: list[Cell]  # each holds at least one
    cell: Indices
    # An item in several domains is in each of their cells. This marks all but one of those
    # copies, so that the pooled figure counts it once.
    copy: Mask
    outcomes: dict[str, Outcome]  # by metric key

    def __len__(self) -> int:
        return len(self.cell)

    def cell_digests(self) -> Digests:
        return digests.of_names(cell.name for cell in self.cells)

    def bounds(self) -> Indices:
        """For things that are sorted by cell: where each cell starts, and the last one ends."""
        return self.cell.searchsorted(np.arange(len(self.cells) + 1))

    def within(self, cells: Collection[Cell]) -> Mask:
        return np.array([cell in cells for cell in self.cells], np.bool_)[self.cell]

    def only(self, cells: Collection[Cell]) -> Self:
        """The part that lies in these cells."""
        return self if all(cell in cells for cell in self.cells) else self.part(self.within(cells))

    def part(self, kept: Mask) -> Self:
        rows, new_index = np.flatnonzero(kept), renumbered(kept)
        changes: dict[str, Any] = {
            each.name: column.take(rows)
            for each in fields(self)
            if isinstance(column := getattr(self, each.name), np.ndarray)
        }
        filled = np.bincount(changes["cell"], minlength=len(self.cells)) > 0
        changes["cells"] = list(compress(self.cells, filled))
        changes["cell"] = renumbered(filled)[changes["cell"]]
        changes["outcomes"] = {key: each.moved(new_index) for key, each in self.outcomes.items()}
        return replace(self, **changes)


def totals(things: InCells, amounts: Array) -> dict[Cell, float]:
    """By cell, and by pooled figure, in which an item counts once."""
    found, cells = dict[Cell, float](), len(things.cells)
    own, once = (
        sum_by(things.cell, each, cells).tolist() for each in (amounts, amounts * ~things.copy)
    )
    for cell, in_cell, in_pool in zip(things.cells, own, once, strict=True):
        found[cell] = in_cell
        found[cell.pooled_figure] = found.get(cell.pooled_figure, 0) + in_pool
    return found


def merged_cells(parts: Sequence[InCells]) -> tuple[list[Cell], Indices]:
    """For the parts end to end: all their cells in order, and the cell of each thing."""
    cells = sorted({cell for part in parts for cell in part.cells})
    number = {cell: index for index, cell in enumerate(cells)}
    cell = [np.array([number[c] for c in part.cells], np.intp)[part.cell] for part in parts]
    return cells, np.concatenate(cell)


@dataclass(frozen=True, eq=False, kw_only=True)
class Identified(InCells):
    """What rows and items share. A label or unit is None where the run has no such column."""

    id: Digests
    label: Digests | None
    unit: Digests | None

    @property
    def units(self) -> Digests:
        return self.id if self.unit is None else self.unit

    def who(self, has_ids: bool = True) -> dict[str, Digests]:
        """By metric key: a digest of each one's id, label and unit, or 0 where it is unscored.

        A sum of these changes if a scored item comes, goes or is relabelled, whatever their order.
        """
        who = digests.mix(self.id if has_ids else np.zeros(len(self), np.uint64))
        for part in (self.label, self.unit):
            if part is not None:
                who = digests.mix(who ^ part)
        found = {}
        for key, outcome in self.outcomes.items():
            own = who if outcome.label is None else digests.mix(who ^ outcome.labels(len(self)))
            all_scored = np.count_nonzero(outcome.numbers["n"]) == len(self)
            if outcome.repeat is not None or not all_scored:
                own = own * (outcome.scored(len(self)) > 0)
            found[key] = own
        return found


@dataclass(frozen=True, eq=False, kw_only=True)
class MeasuredRows(Identified):
    """Rows with their metrics' numbers, in the order of the input. Each repeat is a row."""

    repeat: Digests | None  # which repeat of its item each row is
    address: Indices  # where it is in the input; see `measuring.place_of`

    @staticmethod
    def concatenate(parts: Sequence[MeasuredRows]) -> MeasuredRows:
        cells, cell = merged_cells(parts)
        return MeasuredRows(
            cells=cells,
            cell=cell,
            copy=np.concatenate([part.copy for part in parts]),
            outcomes=end_to_end([(len(part), part.outcomes) for part in parts]),
            id=np.concatenate([part.id for part in parts]),
            label=joined([part.label for part in parts]),
            unit=joined([part.unit for part in parts]),
            repeat=joined([part.repeat for part in parts]),
            address=np.concatenate([part.address for part in parts]),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Items(Identified):
    """Each item once, sorted by cell and then by id."""

    repeats: Array | None = None  # how many rows each has, unless all have one
    # By cell: how many repeats were attempted there. A ledger does not keep this.
    attempts: Mapping[Cell, int] = field(default_factory=dict)

    def rows_each(self) -> Array:
        return np.ones(len(self), np.int32) if self.repeats is None else self.repeats


NO_ITEMS = Items(
    cells=[],
    cell=np.zeros(0, np.intp),
    copy=np.zeros(0, np.bool_),
    outcomes={},
    id=np.zeros(0, np.uint64),
    label=None,
    unit=None,
)
