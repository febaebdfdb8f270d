"""A column of any Arrow type as the text, numbers or booleans that a source hands on."""

import json
import re
from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from scorecard.common.arrays import text_array, to_numpy
from scorecard.reading.records import as_text

_CONTROL = r"[\x00-\x08\x0b\x0c\x0e-\x1f]"
_BINARY = (pa.binary(), pa.large_binary(), pa.binary_view())


def simple(column: pa.Array, metadata: Mapping[bytes, bytes] | None = None) -> pa.Array:
    """`metadata` is its field's, which names an extension type that Arrow has not been told of."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return simple(column.dictionary, metadata).take(column.indices)
    extension = (metadata or {}).get(b"ARROW:extension:name", b"").decode()
    if isinstance(kind, pa.BaseExtensionType):
        extension, column = kind.extension_name, column.storage
    if extension == "pandas.period":
        stated = (metadata or {}).get(b"ARROW:extension:metadata", b"{}")
        return _periods(column, getattr(kind, "freq", None) or json.loads(stated).get("freq"))
    if extension == "arrow.uuid":
        return text_array([_uuid(value) if value else "" for value in column.to_pylist()])
    if extension == "arrow.bool8":
        return column.cast(pa.bool_())
    return _stored(column)


def _stored(column: pa.Array) -> pa.Array:
    kind = column.type
    if pa.types.is_integer(kind) or kind in (pa.float64(), pa.bool_()):
        return column
    if pa.types.is_floating(kind):
        # Through its shortest digits, a float32 is the number that its CSV export would hold.
        return column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_duration(kind):  # in one unit, or two runs' ticks would not compare
        return column.cast(pa.duration("ns")).cast(pa.int64())
    if pa.types.is_nested(kind):
        return text_array([as_text(value) for value in column.to_pylist()])
    if kind in _BINARY or pa.types.is_fixed_size_binary(kind):
        return _binary(column)
    return column.cast(pa.string())


def _periods(ordinals: pa.Array, frequency: str) -> pa.Array:
    import pandas  # the names are pandas' own, and only such a column pays for the import

    encoded = ordinals.dictionary_encode()
    periods = pandas.PeriodIndex.from_ordinals(to_numpy(encoded.dictionary), freq=frequency)
    return text_array([str(period) for period in periods]).take(encoded.indices)


def _binary(column: pa.Array) -> pa.Array:
    try:
        text = column.cast(pa.string())
        if not pc.any(pc.match_substring_regex(text, _CONTROL)).as_py():
            return text
    except pa.ArrowInvalid:
        pass
    return text_array([bytes_as_text(value or b"") for value in column.to_pylist()])


def bytes_as_text(value: bytes) -> str:
    """Text stays text. Of all else, 16 bytes are a UUID, and other lengths are in hexadecimal."""
    try:
        text = value.decode()
    except UnicodeError:
        return _uuid(value) if len(value) == 16 else value.hex()
    return _uuid(value) if len(value) == 16 and re.search(_CONTROL, text) else text


def _uuid(value: bytes) -> str:
    digits = value.hex()
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"
