"""Parquet and Arrow files, and tables in memory."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet

from scorecard.common.arrays import text_array
from scorecard.common.errors import InputError
from scorecard.reading.arrow_types import simple
from scorecard.reading.records import as_text
from scorecard.reading.source import Columns, Source

BATCH_ROWS = 1 << 16
ARROW_FILE, ARROW_STREAM = b"ARROW1", b"\xff\xff\xff\xff"  # how they start
_END_OF_STREAM = ARROW_STREAM + bytes(4)
Steps = tuple[str, ...]  # to a column, and on to a field within it


class Parquet(Source):
    def __init__(self, path: Path | str, name: str, filesystem: Any = None) -> None:
        # Absolute, because a Dask worker has a working folder of its own.
        self.path = path if filesystem else Path(path).absolute()
        self.name, self.filesystem = name, filesystem
        self._partition: dict[str, str] = {}
        with self._open() as file:
            schema, self.rows = file.schema_arrow, file.metadata.num_rows
        self.header, self._paths = header_of(schema), _paths(schema)

    def partitioned_by(self, folders: Iterable[str]) -> None:
        """Folders named `domain=legal` hold a column that their files leave out."""
        for key, equals, value in (unquote(folder).partition("=") for folder in folders):
            if equals and key not in self.header:
                self._partition[key] = "" if value == "__HIVE_DEFAULT_PARTITION__" else value
                self.header.append(key)

    def batches(self, names: list[str]) -> Iterator[Columns]:
        stored = [name for name in names if name not in self._partition]
        with self._open() as file:
            for batch in file.iter_batches(
                BATCH_ROWS, columns=list({self._paths[n][0] for n in stored})
            ):
                batch.validate(full=True)
                columns = _columns(batch, stored, self._paths, self.name)
                for name in self._partition.keys() & names:
                    columns[name] = pa.repeat(text_array([self._partition[name]])[0], len(batch))
                yield columns

    @contextlib.contextmanager
    def _open(self) -> Iterator[pyarrow.parquet.ParquetFile]:
        try:
            with pyarrow.parquet.ParquetFile(
                self.path,
                filesystem=self.filesystem,
                page_checksum_verification=True,
                pre_buffer=False,
            ) as file:
                yield file
        except (pa.ArrowException, OSError, UnicodeError) as error:
            message = f"{self.name} cannot be read as Parquet ({error}). Check that it is whole."
            raise InputError(message) from None


@dataclass(eq=False)
class ArrowFile(Source):
    """Arrow's IPC format: a file, which is also Feather, or a stream."""

    path: Path
    name: str
    header: list[str]

    def batches(self, names: list[str]) -> Iterator[Columns]:
        with _arrow_batches(self.path, self.name) as (schema, _):
            paths = _paths(schema)
        wanted = sorted({schema.names.index(paths[name][0]) for name in names})
        with _arrow_batches(self.path, self.name, wanted) as (_, batches):
            for batch in batches:
                batch.validate(full=True)
                for start in range(0, len(batch), BATCH_ROWS):
                    yield _columns(batch.slice(start, BATCH_ROWS), names, paths, self.name)


def open_arrow(path: Path, name: str) -> ArrowFile:
    """Raises InputError if the file is damaged."""
    with _arrow_batches(path, name) as (schema, _):
        return ArrowFile(path, name, header_of(schema))


@contextlib.contextmanager
def _arrow_batches(
    path: Path, name: str, fields: list[int] | None = None
) -> Iterator[tuple[pa.Schema, Iterable[pa.RecordBatch]]]:
    options = pa.ipc.IpcReadOptions(included_fields=fields)
    try:
        with pa.OSFile(str(path)) as file:
            if file.read_at(len(ARROW_FILE), 0) == ARROW_FILE:
                reader = pa.ipc.open_file(file, options=options)
                yield reader.schema, map(reader.get_batch, range(reader.num_record_batches))
                return
            # Arrow takes a stream that is cut between two batches for a whole one.
            if file.read_at(8, max(file.size() - 8, 0)) != _END_OF_STREAM:
                raise pa.ArrowInvalid("the stream has no end marker")
            file.seek(0)
            reader = pa.ipc.open_stream(file, options=options)
            yield reader.schema, reader
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(
            f"{name} cannot be read as Arrow ({error}). Check that it is whole, and that its "
            "writer was closed."
        ) from None


@dataclass(eq=False)
class ArrowTable(Source):
    table: pa.Table
    name: str
    header: list[str]

    def batches(self, names: list[str]) -> Iterator[Columns]:
        paths = _paths(self.table.schema)
        for batch in self.table.to_batches(BATCH_ROWS):
            yield _columns(batch, names, paths, self.name)


class Frame(Source):
    """A pandas DataFrame. A named index counts as a column."""

    name = "the DataFrame"

    def __init__(self, frame: Any, name: str = name) -> None:
        self.name = name
        named = [name for name in frame.index.names if name and name not in frame.columns]
        self.frame = frame.reset_index(named) if named else frame
        self.header = [str(name) for name in self.frame.columns]

    def batches(self, names: list[str]) -> Iterator[Columns]:
        for start in range(0, len(self.frame), BATCH_ROWS):
            rows = self.frame.iloc[start : start + BATCH_ROWS]
            yield {name: from_series(rows.iloc[:, self.header.index(name)]) for name in names}


def header_of(schema: pa.Schema) -> list[str]:
    """Nested fields go by dotted path. Only a column's own name can be there twice."""
    header, seen = [], set(schema.names)
    for steps in _all_steps(schema):
        if (name := ".".join(steps)) not in seen or len(steps) == 1:
            header.append(name)
            seen.add(name)
    return header


def _paths(schema: pa.Schema) -> dict[str, Steps]:
    return {".".join(steps): steps for steps in reversed(list(_all_steps(schema)))}


def _all_steps(fields: Any, above: Steps = ()) -> Iterator[Steps]:
    for field in fields:
        yield (*above, field.name)
        if pa.types.is_struct(field.type):
            yield from _all_steps(field.type, (*above, field.name))


def _columns(
    batch: pa.RecordBatch, names: list[str], paths: dict[str, Steps], place: str
) -> Columns:
    columns = {}
    for name in names:
        try:
            first, *rest = paths[name]
            column, field = batch[first], batch.schema.field(first)
            for step in rest:
                at = column.type.get_field_index(step)
                column, field = column.flatten()[at], column.type.field(step)
            columns[name] = simple(column, field.metadata)
        except (pa.ArrowException, KeyError, ValueError) as error:
            raise InputError(
                f'{place}: the column "{name}" cannot be read ({error}). Store it once, as text '
                "or numbers."
            ) from None
    return columns


def from_series(series: Any) -> pa.Array:
    try:
        return simple(pa.chunked_array(pa.table([series], ["values"])[0]).combine_chunks())
    except pa.ArrowException, OverflowError:  # a column of mixed types
        values = series.astype(object).where(series.notna(), None)
        return text_array([as_text(getattr(v, "tolist", lambda v=v: v)()) for v in values])
