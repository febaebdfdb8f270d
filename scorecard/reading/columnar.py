"""Parquet files and DataFrames."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet

from scorecard.common.arrays import text_array
from scorecard.common.errors import InputError
from scorecard.reading.records import as_text
from scorecard.reading.source import Columns, Source

BATCH_ROWS = 1 << 16


class Parquet(Source):
    def __init__(self, path: Path | str, name: str, filesystem: Any = None) -> None:
        # Absolute, because a Dask worker has a working folder of its own.
        self.path = path if filesystem else Path(path).absolute()
        self.name, self.filesystem = name, filesystem
        self._partition: dict[str, str] = {}
        with self._open() as file:
            schema, self.rows = file.schema_arrow, file.metadata.num_rows
        self._paths = {".".join(steps): steps for steps in reversed(list(_paths(schema)))}
        self.header = [".".join(steps) for steps in _paths(schema)]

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
                columns = {name: _simple(_follow(batch, self._paths[name])) for name in stored}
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
            yield {name: _from_series(rows.iloc[:, self.header.index(name)]) for name in names}


def _paths(fields: Any, above: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for field in fields:
        yield (*above, field.name)
        if pa.types.is_struct(field.type):
            yield from _paths(field.type, (*above, field.name))


def _follow(batch: pa.RecordBatch, steps: tuple[str, ...]) -> pa.Array:
    column = batch[steps[0]]
    for step in steps[1:]:
        column = column.flatten()[column.type.get_field_index(step)]
    return column


def _from_series(series: Any) -> pa.Array:
    try:
        return _simple(pa.chunked_array(pa.table([series], ["values"])[0]).combine_chunks())
    except (pa.ArrowException, OverflowError):  # a column of mixed types
        values = series.astype(object).where(series.notna(), None)
        return text_array([as_text(getattr(v, "tolist", lambda v=v: v)()) for v in values])


def _simple(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    kind = column.type
    if pa.types.is_integer(kind) or kind in (pa.float64(), pa.bool_()):
        return column
    if pa.types.is_floating(kind):
        # Through its shortest digits, a float32 is the number that its CSV export would hold.
        return column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_nested(kind):
        return text_array([as_text(value) for value in column.to_pylist()])
    return column.cast(pa.string())
