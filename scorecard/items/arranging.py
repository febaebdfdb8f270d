"""Sorts a run's rows into items, so that two runs can be paired whatever their rows' order."""

from collections.abc import Callable

import numpy as np

from scorecard.common import digests
from scorecard.common.arrays import Indices, Mask, position_within, starts
from scorecard.common.errors import InputError
from scorecard.items.model import Items


def by_id(rows: Items, place: Callable[[int], str]) -> Items:
    """The runs of one item become one row. `place` says where a row is in the input."""
    order = _by_cell_and_id(rows)

    def refuse(faulty: Mask, what: str, advice: str) -> None:
        if faulty.any():
            at = np.flatnonzero(faulty)[order[faulty].argmin()]
            one, other = sorted(order[at - 1 : at + 1])
            cell = rows.cells[rows.cell[one]].name
            raise InputError(
                f"{place(one)} and {place(other)}: {what} in the cell {cell}. {advice}"
            )

    if rows.runs is None:
        items = _gathered(rows, order, np.ones(len(order), np.bool_))
        advice = "Remove one; or, if they are repeats, name the run column in data.columns.run."
        refuse(~starts(items.cell, items.id), "the same id twice", advice)
        return items
    first = starts(rows.cell[order], rows.id[order])
    refuse(~first & ~starts(rows.runs[order]), "the same id and run twice", "Remove one.")
    for role in ("label", "unit"):
        if (values := getattr(rows, role)) is not None:
            refuse(
                ~first & starts(values[order]), f"one id with two {role}s", "Make its runs agree."
            )
    if first.all():  # one run each, so the exact methods for independent items apply
        rows.runs = None
        for outcome in rows.outcomes.values():
            outcome.run = None
        return _gathered(rows, order, first)
    items = _gathered(rows, order, first)
    items.runs = np.diff(np.flatnonzero(first), append=len(first)).astype(np.int32)
    return items


def by_content(rows: Items) -> Items:
    """With no ids, an item is its position in an order that the rows' own order does not affect."""
    keys = [key for key in (rows.copy, rows.id, rows.label, rows.cell) if key is not None]
    items = _gathered(rows, np.lexsort(keys), np.ones(len(rows), np.bool_))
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
    keys = [key[rows] for key in (items.runs, items.id, items.cell) if key is not None]
    order[tied] = rows[np.lexsort(keys)]
    return order


def _gathered(rows: Items, order: Indices, first: Mask) -> Items:
    """`first` marks, along `order`, the rows that start an item."""
    new_index = np.empty(len(order), np.intp)
    whole = first.all()
    new_index[order] = np.arange(len(order)) if whole else first.cumsum() - 1
    items = rows.rearranged(order if whole else order[first], new_index)
    for key, outcome in items.outcomes.items():
        # Sums of floats depend on their order, down in the last bits.
        if outcome.run is not None or any(v.dtype.kind == "f" for v in outcome.numbers.values()):
            items.outcomes[key] = outcome.in_item_order()
    return items
