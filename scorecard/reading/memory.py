"""Tables that are handed over from Python. None of their libraries is imported."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from scorecard.common.arrays import text_array, to_arrow
from scorecard.common.errors import InputError, listing
from scorecard.reading.arrow_types import bytes_as_text
from scorecard.reading.columnar import ArrowTable, Frame, from_series, header_of
from scorecard.reading.records import Records, as_text
from scorecard.reading.source import Source

_NUMBERS = [np.dtype(code) for code in "?bhilqBHILQfd"]


def open_object(data: Any) -> Source:
    """Raises InputError if `data` is not a table."""
    kind = type(data).__name__
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return Frame(data)
    if _is_dataset(data):
        # Its own table ignores what shuffle, select and filter did. Indexing does not.
        return _source(data.with_format("arrow")[:], "the Dataset")
    if hasattr(data, "__arrow_c_stream__"):
        return _source(_from_stream(data, f"the {kind}"), f"the {kind}")
    if isinstance(data, Mapping):
        return _from_mapping(data)
    if isinstance(data, list | tuple):
        return _from_records(data)
    advice = " Call .collect() on it." if kind == "LazyFrame" else ""
    raise InputError(
        "Expected a path, a DataFrame, an Arrow table, a Dataset, a dict of columns or a list of "
        f"records, not {kind}.{advice}"
    )


def _source(table: pa.Table, name: str) -> Source:
    return ArrowTable(table, name, header_of(table.schema))


def _is_dataset(data: Any) -> bool:
    return all(hasattr(type(data), name) for name in ("with_format", "features", "__len__"))


def _from_stream(data: Any, name: str) -> pa.Table:
    """All of it at once: a stream may be readable only once, and a source is read again."""
    try:
        table = pa.RecordBatchReader.from_stream(data).read_all()
    except Exception as error:  # a query may run only now, and raise its own library's errors
        raise InputError(
            f"{name} cannot be read as a table ({error}). Give one with named columns of "
            "Arrow's types."
        ) from None
    # Polars exports a column of Python objects, such as UUIDs, as their addresses.
    for at, dtype in enumerate(getattr(data, "dtypes", ())):
        if str(dtype) == "Object":
            column = table.column_names[at]
            table = table.set_column(at, column, _texts(data[column]))
    return table


def _from_mapping(data: Mapping[Any, Any]) -> Source:
    if data and all(map(_is_dataset, data.values())):
        if len(data) == 1:
            return open_object(*data.values())
        raise InputError(
            f"The DatasetDict has the splits {listing(map(str, data))}. Give one, as in "
            f'dataset["{list(data)[-1]}"].'
        )
    names = list(map(str, data))
    columns = [_column(name, values) for name, values in zip(names, data.values(), strict=True)]
    for name, column in zip(names, columns, strict=True):
        if len(column) != len(columns[0]):
            raise InputError(
                f'The columns of the dict differ in length: "{names[0]}" has {len(columns[0]):,} '
                f'and "{name}" has {len(column):,}. Give each one value per item.'
            )
    return _source(pa.Table.from_arrays(columns, names), "the dict")


def _column(name: str, values: Any) -> pa.Array | pa.ChunkedArray:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if hasattr(values, "iloc") and values.ndim == 1:
        return from_series(values)
    if type(values) is np.ndarray and values.ndim == 1 and values.dtype in _NUMBERS:
        return to_arrow(values)
    is_single = isinstance(values, str | bytes) or getattr(values, "ndim", 1) == 0
    is_table = isinstance(values, Mapping) or hasattr(values, "columns")
    if is_single or is_table or isinstance(values, set) or not hasattr(values, "__len__"):
        raise InputError(
            f'The dict holds one {type(values).__name__} under "{name}". Give a list or an array, '
            "with one value per item."
        )
    return _texts(values)


def _texts(values: Any) -> pa.Array:
    return text_array([as_text(_plain(value)) for value in values])


def _from_records(records: list[Any] | tuple[Any, ...]) -> Source:
    for number, record in enumerate(records, 1):
        if not isinstance(record, Mapping):
            raise InputError(
                f"The list, record {number}: {type(record).__name__}, not a dict. Give one dict "
                "per item; or, for several files, a folder or a glob."
            )
    try:
        return Records("the list", _plain(records))
    except RecursionError:
        raise InputError("The list has a value that is nested too deeply. Flatten it.") from None


def _plain(value: Any) -> Any:
    """As JSON would hold it."""
    if value is None or type(value) in (str, int, float, bool):
        return value
    if isinstance(value, Mapping):
        return {str(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=str)
    if isinstance(value, bytes):
        return bytes_as_text(value)
    if isinstance(value, np.floating):
        return float(str(value))  # by its shortest digits, as in a column of float32
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    for method in ("tolist", "to_list"):  # arrays, tensors and series
        if hasattr(value, method):
            return _plain(getattr(value, method)())
    return value
