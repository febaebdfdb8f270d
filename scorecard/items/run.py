"""Reads a whole run, and arranges its items so that two runs can be paired."""

import os
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from scorecard import digests
from scorecard.arrays import Indices, position_within, starts
from scorecard.config.settings import Config
from scorecard.errors import InputError
from scorecard.items.batch import Remarks, itemise, refuse_too_many
from scorecard.items.labels import with_labels
from scorecard.items.model import Items
from scorecard.items.plan import Plan
from scorecard.reading.files import open_table
from scorecard.reading.source import HeaderGrewError, Source
from scorecard.reading.table import Batch, Table

A = TypeVar("A")
B = TypeVar("B")
_THREADS = min(os.cpu_count() or 1, 8)


@dataclass
class Run:
    plan: Plan
    items: Items
    remarks: Remarks

    @property
    def has_ids(self) -> bool:
        return "id" in self.plan.roles


def read_run(predictions: Any, config: Config, private: bool) -> Run:
    if predictions is None:
        if "predictions" not in config.data:
            raise InputError(
                "No predictions are given. Name a file, folder or glob as the argument, or in "
                f"{config.name} as data: {{predictions: PATH}}."
            )
        predictions = config.path(config.data["predictions"])
    files = open_table(predictions, config.known_columns())
    while True:
        table = with_labels(files, config) if "labels" in config.data else files
        for source in table.sources:
            source.private = private
        try:
            return _read(table, config)
        except HeaderGrewError:
            continue


def _read(table: Table, config: Config) -> Run:
    plan, remarks = Plan(config, table), Remarks()
    parts: list[Items] = []
    origins: list[tuple[Source, Indices]] = []

    def work(batch: Batch) -> tuple[tuple[Source, Indices], Items, Remarks]:
        return (batch.source, batch.row), *itemise(batch, plan)

    batches = table.batches(plan.columns, optional=[plan.roles.get("synthetic", "")])
    cells = set()
    for origin, part, noticed in in_threads(work, filter(len, batches)):
        origins.append(origin)
        parts.append(part)
        remarks.add(noticed)
        cells.update(part.cells)
        refuse_too_many(len(cells), plan)
    if not parts:
        raise InputError(f"{table.name} has no rows. Check that the evaluation wrote its results.")

    def place(row: int) -> str:
        for source, rows in origins:
            if row < len(rows):
                return source.place(int(rows[row]))
            row -= len(rows)
        raise IndexError(row)

    items = Items.concatenate(parts)
    parts.clear()
    _refuse_twin_names(items, table.name)
    return Run(plan, _arrange(items, place) if "id" in plan.roles else _number(items), remarks)


def in_threads(work: Callable[[A], B], inputs: Iterable[A]) -> Iterator[B]:
    """Like `map`, a few inputs ahead. NumPy and Arrow release the GIL."""
    with ThreadPoolExecutor(_THREADS) as pool:
        pending: deque[Future[B]] = deque()
        for each in inputs:
            pending.append(pool.submit(work, each))
            if len(pending) > _THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _arrange(items: Items, place: Callable[[int], str]) -> Items:
    order = _by_cell_and_id(items)
    arranged = _reorder(items, order)
    first = starts(arranged.cell, arranged.id)
    if not first.all():
        at = np.flatnonzero(~first)[order[~first].argmin()]
        one, other = sorted(order[at - 1 : at + 1])
        raise InputError(
            f"{place(one)} and {place(other)}: the same id twice in the cell "
            f"{items.cells[arranged.cell[at]].name}. Remove one, or give each item its own id."
        )
    return arranged


def _number(items: Items) -> Items:
    """With no ids, an item is its position in an order that the rows' own order does not affect."""
    keys = [items.id, items.cell] if items.label is None else [items.id, items.label, items.cell]
    items = _reorder(items, np.lexsort(keys))
    items.id = digests.mix(position_within(items.cell))
    return items


def _by_cell_and_id(items: Items) -> Indices:
    # Sorting plain integers is far faster than `argsort`, so the row rides in the low bits.
    row_bits, cell_bits = len(items).bit_length(), len(items.cells).bit_length()
    packed = items.id >> (cell_bits + row_bits) << row_bits
    packed |= items.cell.astype(np.uint64) << (64 - cell_bits)
    packed |= np.arange(len(items), dtype=np.uint64)
    packed.sort()
    order = (packed & (2**row_bits - 1)).view(np.intp)
    # Rows that tie on the id's leading bits are put right by the whole id.
    packed >>= row_bits
    tied = ~starts(packed)
    tied[:-1] |= tied[1:]
    rows = order[tied]
    order[tied] = rows[np.lexsort((items.id[rows], items.cell[rows]))]
    return order


def _reorder(items: Items, order: Indices) -> Items:
    new_index = np.empty(len(order), np.intp)
    new_index[order] = np.arange(len(order))
    items = items.rearranged(order, new_index)
    for key, outcome in items.outcomes.items():
        # Sums of floats depend on their order, down in the last bits.
        if any(numbers.dtype.kind == "f" for numbers in outcome.numbers.values()):
            items.outcomes[key] = outcome.in_item_order()
    return items


def _refuse_twin_names(items: Items, file: str) -> None:
    for axis in ("domain", "capability"):
        seen: dict[str, str] = {}
        for cell in items.cells:
            name = getattr(cell, axis)
            twin = seen.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
            if twin != name:
                raise InputError(
                    f'{file} has the {axis} "{twin}" and the {axis} "{name}", which differ only '
                    "in case, letter width or a full stop. Spell them alike, or tell them apart."
                )
