"""Sorts a run's rows into items, so that two runs can be paired whatever their rows' order."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from scorecard.common import digests
from scorecard.common.arrays import (
    Indices,
    Mask,
    position_within,
    split_groups,
    starts,
    sum_by,
    taken,
)
from scorecard.common.errors import InputError
from scorecard.common.threads import in_threads
from scorecard.items.model import Items, MeasuredRows
from scorecard.items.outcome import Outcome


def by_id(rows: MeasuredRows, place: Callable[[int], str]) -> Items:
    """The repeats of one id become one item. `place` puts a row's address into words.

    Raises InputError for rows that contradict each other.
    """
    order = _by_cell_and_id(rows)

    def refuse(faulty: Mask, what: str, advice: str) -> None:
        if faulty.any():
            at = np.flatnonzero(faulty)[rows.address[order[faulty]].argmin()]
            one, other = map(place, sorted(rows.address[order[at - 1 : at + 1]].tolist()))
            cell = rows.cells[rows.cell[order[at]]].name
            message = f"{one} and {other}: {what} in the cell {cell}. {advice}"
            raise InputError(message, quotes=[cell])

    if rows.repeat is None:
        items = _gathered(rows, order, np.ones(len(order), np.bool_))
        advice = "Remove one; or, if they are repeats, name the run column in data.columns.run."
        refuse(~starts(items.cell, items.id), "the same id twice", advice)
        return items

    first = starts(rows.cell[order], rows.id[order])
    refuse(~first & ~starts(rows.repeat[order]), "the same id and run twice", "Remove one.")
    for role, values in (("label", rows.label), ("unit", rows.unit)):
        if values is not None:
            disagrees = ~first & starts(values[order])
            refuse(disagrees, f"one id with two {role}s", "Make its runs agree.")

    repeats = np.diff(np.flatnonzero(first), append=len(first)).astype(np.int32)
    # Seeds that items share show how many attempts there were, even if no item has them all.
    # A name that only one row has, such as a request's id, shows nothing.
    cell, name = split_groups(rows.cell, rows.repeat, len(rows.cells))
    most = sum_by(cell, np.bincount(name) > 1, len(rows.cells)).astype(np.int32)
    np.maximum.at(most, rows.cell[order[first]], repeats)
    attempts = dict(zip(rows.cells, most.tolist(), strict=True))
    if first.all():  # one row each, so the methods for single items apply
        outcomes = {key: replace(each, repeat=None) for key, each in rows.outcomes.items()}
        return replace(_gathered(replace(rows, outcomes=outcomes), order, first), attempts=attempts)
    return replace(_gathered(rows, order, first), repeats=repeats, attempts=attempts)


def by_content(rows: MeasuredRows) -> Items:
    """With no ids, an item is its position in an order that the rows' own order does not affect."""
    keys = [key for key in (rows.copy, rows.id, rows.label, rows.cell) if key is not None]
    items = _gathered(rows, np.lexsort(keys), np.ones(len(rows), np.bool_))
    return replace(items, id=digests.mix(position_within(items.cell)))


def with_places_as_ids(rows: MeasuredRows) -> MeasuredRows:
    """For several runs with no ids: in each, an item is its position, as in `by_content`."""
    assert rows.repeat is not None
    keys = (rows.copy, rows.label, rows.repeat, rows.cell)
    order = np.lexsort([key for key in (rows.id, *keys) if key is not None])
    stretch = starts(rows.cell[order], rows.repeat[order]).cumsum()
    ids = np.empty(len(rows), np.uint64)
    ids[order] = digests.mix(position_within(stretch))
    return replace(rows, id=ids)


def _by_cell_and_id(rows: MeasuredRows) -> Indices:
    # Sorting plain integers is far faster than `argsort`, so the row rides in the low bits.
    row_bits, cell_bits = len(rows).bit_length(), len(rows.cells).bit_length()
    packed = rows.id >> (cell_bits + row_bits) << row_bits
    packed |= rows.cell.astype(np.uint64) << (64 - cell_bits)
    packed |= np.arange(len(rows), dtype=np.uint64)
    packed.sort()
    order = (packed & (2**row_bits - 1)).view(np.intp)
    # Rows that tie on the id's leading bits are put right by the whole id.
    packed >>= row_bits
    tied = ~starts(packed)
    tied[:-1] |= tied[1:]
    among = order[tied]
    keys = [key[among] for key in (rows.repeat, rows.id, rows.cell) if key is not None]
    order[tied] = among[np.lexsort(keys)]
    return order


def _gathered(rows: MeasuredRows, order: Indices, first: Mask) -> Items:
    """`first` marks, along `order`, the rows that start an item."""
    item_of_row = np.empty(len(order), np.intp)
    if first.all():
        origin, item_of_row[order] = order, np.arange(len(order))
    else:
        origin, item_of_row[order] = order[first], first.cumsum() - 1

    def of_items(outcome: Outcome) -> Outcome:
        moved = outcome.moved(item_of_row)
        # Sums of floats depend on their order, down in the last bits.
        has_floats = any(values.dtype.kind == "f" for values in moved.numbers.values())
        return moved.in_order() if has_floats or moved.repeat is not None else moved

    columns = (rows.cell, rows.copy, rows.id, rows.label, rows.unit)
    cell, copy, ids, label, unit = in_threads(lambda column: taken(column, origin), columns)
    assert cell is not None and copy is not None and ids is not None
    outcomes = dict(zip(rows.outcomes, in_threads(of_items, rows.outcomes.values()), strict=True))
    return Items(
        cells=rows.cells,
        cell=cell,
        copy=copy,
        outcomes=outcomes,
        id=ids,
        label=label,
        unit=unit,
    )
