"""A population as Parquet files, named by their SHA-256.

Who the items are goes in one file and each metric's numbers in another, so a rebase over the same
items stores only the numbers. The parts are:

    items, runs           each item; and with repeats, how many it has
    KEY                   the items' numbers for the metric with that key
    buckets               each bucket of the folded cells
    who KEY, sums KEY     which of a bucket's items the metric scored, and their numbers added up
    cell KEY, pooled KEY  in place of sums, for a metric such as AUROC: influence values
"""

import hashlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from scorecard.common import digests
from scorecard.common.arrays import Array, Indices, to_arrow, to_numpy
from scorecard.common.cells import Cell
from scorecard.items.model import NO_ITEMS, InCells, Items
from scorecard.items.outcome import Outcome
from scorecard.ledger import format_1
from scorecard.scoring.grid import Grid
from scorecard.tallies.folding import NO_BUCKETS, Buckets
from scorecard.tallies.population import Influence, Population

# By part: the file's hash, and a digest of its arrays.
Pins = dict[str, dict[str, str]]
Columns = dict[str, Array]
_NUMBER = "sum:"


def file_name(digest: str) -> str:
    return f"{digest}.parquet"


def encode(population: Population, grid: Grid, stored: Pins) -> tuple[Pins, dict[str, bytes]]:
    """The pins, and the new files by name. A part that `stored` holds is not written again."""
    pins, files = {}, {}
    known = {pin["content"]: pin for pin in stored.values()}
    for part, arrays in _parts(population, _filled_cells(grid)):
        columns = {name: values for name, values in arrays.items() if values is not None}
        content = _content_digest(columns)
        if content not in known:
            data = _to_parquet(columns)
            known[content] = {"sha256": digests.sha256(data), "content": content}
            files[file_name(known[content]["sha256"])] = data
        pins[part] = known[content]
    return pins, files


def decode(pins: Pins, grid: Grid, read: Callable[[str], bytes]) -> Population:
    """`read` returns the verified bytes of the file with a hash."""
    parts = format_1.upgraded(
        {part: _from_parquet(read(pin["sha256"])) for part, pin in pins.items()}
    )
    cells = _filled_cells(grid)

    def of_kind(kind: str) -> dict[str, Columns]:
        names = {key: f"{kind} {key}".lstrip() for key in grid.definitions}
        return {key: parts[name] for key, name in names.items() if name in parts}

    def outcomes(kind: str) -> dict[str, Outcome]:
        return {key: _read_outcome(columns) for key, columns in of_kind(kind).items()}

    items, buckets = NO_ITEMS, NO_BUCKETS
    if columns := parts.get("items"):
        items = Items(
            **_read_places(columns, cells),
            outcomes=outcomes(""),
            id=columns["id"],
            label=columns.get("label"),
            unit=columns.get("unit"),
            repeats=parts["runs"]["runs"] if "runs" in parts else None,
        )
    if columns := parts.get("buckets"):
        buckets = Buckets(
            **_read_places(columns, cells),
            outcomes=outcomes("sums"),
            key=columns["key"],
            size=columns["size"],
            who={key: each["who"] for key, each in of_kind("who").items()},
            scored={key: each["scored"] for key, each in of_kind("who").items()},
        )
    pooled, folded = outcomes("pooled"), frozenset(buckets.cells)
    influence = {key: Influence(own, pooled[key], folded) for key, own in outcomes("cell").items()}
    return Population(items, buckets, influence)


def _filled_cells(grid: Grid) -> list[Cell]:
    """A stored cell is a place in this list."""
    return [cell for cell, scores in grid.cells.items() if scores.items and not cell.pooled]


def _parts(population: Population, cells: list[Cell]) -> Iterator[tuple[str, dict[str, Any]]]:
    items, buckets = population.items, population.buckets
    if len(items):
        cell, copy = _places(items, cells)
        yield (
            "items",
            {"cell": cell, "id": items.id, "label": items.label, "unit": items.unit, "copy": copy},
        )
        if items.repeats is not None:
            yield "runs", {"runs": items.repeats}
        for key, outcome in items.outcomes.items():
            yield key, _outcome_columns(outcome)
    if len(buckets):
        cell, copy = _places(buckets, cells)
        yield "buckets", {"cell": cell, "key": buckets.key, "size": buckets.size, "copy": copy}
        for key, who in buckets.who.items():
            yield f"who {key}", {"who": who, "scored": buckets.scored[key]}
        for key, outcome in buckets.outcomes.items():
            yield f"sums {key}", _outcome_columns(outcome)
    for key, influence in population.influence.items():
        yield f"cell {key}", _outcome_columns(influence.by_cell)
        yield f"pooled {key}", _outcome_columns(influence.pooled)


def _places(things: InCells, cells: list[Cell]) -> tuple[Indices, Array | None]:
    """Each one's cell, and the marks of copies if there are any."""
    number = {cell: index for index, cell in enumerate(cells)}
    cell = np.array([number[cell] for cell in things.cells], np.intp)[things.cell]
    return cell, things.copy if things.copy.any() else None


def _read_places(columns: Columns, cells: list[Cell]) -> dict[str, Any]:
    cell = columns["cell"]
    used = np.diff(cell.searchsorted(np.arange(len(cells) + 1))) > 0
    return {
        "cells": [each for each, is_used in zip(cells, used.tolist(), strict=True) if is_used],
        "cell": cell if used.all() else (used.cumsum() - 1)[cell],
        "copy": columns.get("copy", np.zeros(len(cell), np.bool_)),
    }


def _outcome_columns(unordered: Outcome) -> dict[str, Any]:
    outcome = unordered.in_order()
    columns = {"item": outcome.owner, "classes": outcome.classes}
    columns |= {"run": outcome.repeat, "truth": outcome.label}
    return columns | {_NUMBER + name: values for name, values in outcome.numbers.items()}


def _read_outcome(columns: Columns) -> Outcome:
    return Outcome(
        columns["item"],
        {name.removeprefix(_NUMBER): v for name, v in columns.items() if name.startswith(_NUMBER)},
        classes=columns.get("classes"),
        repeat=columns.get("run"),
        label=columns.get("truth"),
    )


def _content_digest(columns: dict[str, Array]) -> str:
    """Unlike the file's bytes, this does not depend on the version of the Parquet writer."""
    digest = hashlib.sha256()
    for name, values in columns.items():
        digest.update(f"{name} {values.dtype} {len(values)}".encode())
        digest.update(np.ascontiguousarray(values).data)
    return digest.hexdigest()[:16]


def _to_parquet(columns: dict[str, Array]) -> bytes:
    rising = [name for name in columns if name in ("cell", "item")]
    sink = pa.BufferOutputStream()
    pyarrow.parquet.write_table(
        pa.Table.from_arrays([to_arrow(values) for values in columns.values()], list(columns)),
        sink,
        compression={name: "none" if name == "id" else "zstd" for name in columns},
        use_dictionary=[name for name in columns if name not in (*rising, "id")],
        column_encoding=dict.fromkeys(rising, "DELTA_BINARY_PACKED"),
        write_statistics=False,
        store_schema=False,
    )
    return sink.getvalue().to_pybytes()


def _from_parquet(data: bytes) -> dict[str, Array]:
    table = pyarrow.parquet.ParquetFile(pa.BufferReader(data)).read(use_threads=False)
    return {name: to_numpy(_whole(table[name])) for name in table.column_names}


def _whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
