"""Items as Parquet files, named by their SHA-256.

Who the items are goes in one file and each metric's numbers in another, so a rebase over the same
items stores only the numbers.
"""

import hashlib
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from scorecard.common import digests
from scorecard.common.arrays import Array, to_arrow, to_numpy
from scorecard.common.cells import Cell
from scorecard.items.model import Items, Outcome

# By part ("items", "runs" or a metric's key): the file's hash, and a digest of its arrays.
Pins = dict[str, dict[str, str]]
_EXTRAS = ("classes", "run", "truth")
_NUMBER = "sum:"


def file_name(digest: str) -> str:
    return f"{digest}.parquet"


def encode(items: Items, stored: Pins) -> tuple[Pins, dict[str, bytes]]:
    """The pins, and the new files by name. A part that `stored` already holds is not written again."""
    parts: dict[str, dict[str, Any]] = {
        "items": {
            "cell": items.cell,
            "id": items.id,
            "label": items.label,
            "unit": items.unit,
            "copy": items.copy,
        }
    }
    parts["items"]["size"] = items.size
    if items.runs is not None:
        parts["runs"] = {"runs": items.runs}
    for key, unordered in items.outcomes.items():
        outcome = unordered.in_item_order()
        parts[key] = {"item": outcome.item} | {name: getattr(outcome, name) for name in _EXTRAS}
        parts[key] |= {_NUMBER + name: values for name, values in outcome.numbers.items()}
    pins, files = {}, {}
    known = {pin["content"]: pin for pin in stored.values()}
    for part, arrays in parts.items():
        columns = {name: values for name, values in arrays.items() if values is not None}
        content = _content_digest(columns)
        if content not in known:
            data = _to_parquet(columns)
            known[content] = {"sha256": digests.sha256(data), "content": content}
            files[file_name(known[content]["sha256"])] = data
        pins[part] = known[content]
    return pins, files


def decode(pins: Pins, cells: list[Cell], read: Callable[[str], bytes]) -> Items:
    """`read` returns the verified bytes of the file with a hash."""
    parts = {part: _from_parquet(read(pin["sha256"])) for part, pin in pins.items()}
    items = Items(cells, **parts.pop("items"), **parts.pop("runs", {}))  # type: ignore[arg-type]
    for key, columns in parts.items():
        numbers = {k.removeprefix(_NUMBER): v for k, v in columns.items() if k.startswith(_NUMBER)}
        items.outcomes[key] = Outcome(columns["item"], numbers, *map(columns.get, _EXTRAS))
    return items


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
