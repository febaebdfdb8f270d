"""A run's items, as parallel arrays. They hold digests and numbers, and no text."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from scorecard.common import digests
from scorecard.common.arrays import (
    Array,
    Digests,
    Floats,
    Indices,
    Mask,
    stable_order,
    sum_by,
    text_array,
)
from scorecard.common.cells import Cell
from scorecard.common.threads import in_threads


@dataclass
class Outcome:
    """One metric's numbers. An item has one entry, or several, or (if unscored) none.

    `numbers["n"]` is 1 on the first entry of each scored run, so that it sums to a count.
    """

    item: Indices
    numbers: dict[str, Array]
    classes: Digests | None = None
    run: Digests | None = None
    # The metric's own label, if it does not read the items' common one. Once folded: `Items.who`.
    truth: Digests | None = None
    aside: Array | None = None

    EXTRAS = ("classes", "run", "truth", "aside")

    def take(self, entries: Indices | Mask) -> "Outcome":
        numbers = {name: values[entries] for name, values in self.numbers.items()}
        extras = (_take(getattr(self, name), entries) for name in self.EXTRAS)
        return Outcome(self.item[entries], numbers, *extras)

    def moved(self, new_index: Indices) -> "Outcome":
        """With items renumbered. Those that go to -1 are dropped."""
        moved = replace(self, item=new_index.take(self.item))
        return moved if moved.item.min(initial=0) >= 0 else moved.take(moved.item >= 0)

    def in_item_order(self) -> "Outcome":
        """The entries of an item's run stay in the order that they had."""
        if self.run is not None:
            return self.take(np.lexsort((self.run, self.item)))
        return self.take(stable_order(self.item))

    @property
    def pass_fail(self) -> bool:
        """Whether it is a plain share: each item is a hit or not. Folding turns those into counts."""
        names = self.numbers.keys() - {"of", "n"}
        return names == {"total"} and all(v.dtype.kind in "bi" for v in self.numbers.values())

    def scored(self, items: int) -> Floats:
        """Per item: how many of its runs were scored."""
        return sum_by(self.item, self.numbers["n"], items)

    def truths(self, items: int) -> Digests:
        labels = np.zeros(items, np.uint64)
        labels[self.item] = 0 if self.truth is None else self.truth
        return labels

    def runs(self) -> Floats:
        """Per entry: its item's scored runs."""
        return np.ones(len(self.item)) if self.run is None else self.scored(0)[self.item]

    def averaged(self) -> "Outcome":
        """With each item's runs weighted to count as one item."""
        if self.run is None:
            return self
        runs = self.runs()
        return replace(self, numbers={k: v / runs for k, v in self.numbers.items()}, run=None)

    @staticmethod
    def concatenate(parts: Sequence["Outcome"]) -> "Outcome":
        numbers = {k: np.concatenate([p.numbers[k] for p in parts]) for k in parts[0].numbers}
        item, *others = (_join(parts, name) for name in ("item", *Outcome.EXTRAS))
        return Outcome(item, numbers, *others)


@dataclass
class Items:
    """Once arranged, sorted by cell and then by id, with one row per item."""

    cells: list[Cell]
    cell: Indices
    id: Digests
    label: Digests | None = None
    unit: Digests | None = None
    # With repeats: how many runs each item has; or, until arranged, which run each row is.
    runs: Array | None = None
    # An item in several domains has a row in each. This marks all but one, for the pooled figure.
    copy: Mask | None = None
    origin: Indices | None = None  # its row in the input, where that is wanted
    size: Array | None = None  # once folded, a row is a bucket, and stands for this many items
    outcomes: dict[str, Outcome] = field(default_factory=dict)

    COLUMNS = ("id", "label", "unit", "runs", "copy", "origin", "size")

    def __len__(self) -> int:
        return len(self.cell)

    @property
    def units(self) -> Digests:
        return self.id if self.unit is None else self.unit

    def cell_digests(self) -> Digests:
        return digests.of_texts(text_array([cell.name for cell in self.cells]))

    def who(self, has_ids: bool = True) -> dict[str, Digests]:
        """By metric, per row: a digest of id and label where it is scored, and else 0.

        A sum of these changes if a scored item comes, goes or is relabelled, whatever their order.
        """
        if self.size is not None:
            return {key: outcome.truths(len(self)) for key, outcome in self.outcomes.items()}
        who = digests.mix(self.id if has_ids else np.zeros(len(self), np.uint64))
        for part in (self.label, self.unit):
            if part is not None:
                who = digests.mix(who ^ part)
        found = {}
        for key, outcome in self.outcomes.items():
            own = who if outcome.truth is None else digests.mix(who ^ outcome.truths(len(self)))
            everyone = outcome.run is None and np.count_nonzero(outcome.numbers["n"]) == len(self)
            found[key] = own if everyone else own * (outcome.scored(len(self)) > 0)
        return found

    def bounds(self) -> Indices:
        """Where each cell starts, and the last one ends."""
        return self.cell.searchsorted(np.arange(len(self.cells) + 1))

    def rearranged(self, kept: Indices, new_index: Indices) -> "Items":
        """Keeps the rows `kept`. `new_index` says where each old row's entries go."""
        names = [name for name in ("cell", *self.COLUMNS) if getattr(self, name) is not None]
        columns = dict(
            zip(names, in_threads(lambda n: getattr(self, n).take(kept), names), strict=True)
        )
        moved = in_threads(lambda outcome: outcome.moved(new_index), self.outcomes.values())
        return Items(self.cells, outcomes=dict(zip(self.outcomes, moved, strict=True)), **columns)

    @staticmethod
    def concatenate(parts: Sequence["Items"]) -> "Items":
        cells = sorted({cell for part in parts for cell in part.cells})
        number = {cell: index for index, cell in enumerate(cells)}
        cell = [np.array([number[c] for c in part.cells], np.intp)[part.cell] for part in parts]
        entries: dict[str, list[Outcome]] = {}
        start = 0
        for part in parts:
            for key, outcome in part.outcomes.items():
                entries.setdefault(key, []).append(replace(outcome, item=outcome.item + start))
            start += len(part)
        outcomes = {key: Outcome.concatenate(pieces) for key, pieces in entries.items()}
        if any(part.copy is not None for part in parts):
            parts = [
                p if p.copy is not None else replace(p, copy=np.zeros(len(p), np.bool_))
                for p in parts
            ]
        columns = {name: _join(parts, name) for name in Items.COLUMNS}
        return Items(cells, np.concatenate(cell), outcomes=outcomes, **columns)


def _take(values: Array | None, rows: Indices | Mask) -> Array | None:
    return None if values is None else values[rows]


def _join(parts: Sequence[object], name: str) -> Any:
    arrays = [getattr(part, name) for part in parts]
    return None if any(array is None for array in arrays) else np.concatenate(arrays)
