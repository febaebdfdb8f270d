"""Array types, and moving between Arrow and NumPy.

pyarrow's own conversions (`pa.array`, `to_numpy`, Python scalars as arguments) import pandas,
which takes longer than most checks. These go through the buffers instead.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Digests = NDArray[np.uint64]
Mask = NDArray[np.bool_]


def to_numpy(column: pa.Array) -> Array:
    """A read-only view of numbers or booleans. What stands at a null is unspecified."""
    if pa.types.is_boolean(column.type):
        return to_numpy(column.cast(pa.uint8())).view(np.bool_)
    dtype = np.dtype("float32" if column.type == pa.float32() else str(column.type))
    data = column.buffers()[1] or b""
    return np.frombuffer(data, dtype, len(column), column.offset * dtype.itemsize)


def to_arrow(values: Array, valid: Mask | None = None) -> pa.Array:
    if values.dtype == np.bool_:
        return to_arrow(values.view(np.uint8), valid).cast(pa.bool_())
    bits = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    data = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [bits, data])


def text_array(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode(errors="backslashreplace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    data = pa.py_buffer(b"".join(encoded))
    return pa.Array.from_buffers(pa.string(), len(texts), [None, pa.py_buffer(offsets), data])


def text_buffers(column: pa.Array) -> tuple[Indices, Array]:
    """Where each string starts (and the last one ends), and the bytes."""
    _, offsets, data = column.buffers()
    bounds = np.frombuffer(offsets or bytes(4), np.int32, len(column) + 1, column.offset * 4)
    content = np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]
    return bounds.astype(np.intp) - bounds[0], content


def factorise(values: Array) -> tuple[Array, Indices]:
    """The sorted distinct values and each value's place among them, by hashing."""
    encoded = to_arrow(values).dictionary_encode()
    distinct, place = np.unique(to_numpy(encoded.dictionary), return_inverse=True)
    return distinct, place.take(to_numpy(encoded.indices))


def compact(keys: Indices, bound: int) -> tuple[Indices, Indices]:
    """`factorise` for keys below `bound`, through a look-up table where that is small."""
    if bound > 8 * len(keys):
        order, place = stable_order(keys), np.empty(len(keys), np.intp)
        first = starts(ordered := keys[order])
        place[order] = first.cumsum() - 1
        return ordered[first], place
    seen = np.zeros(bound, np.bool_)
    seen[keys] = True
    distinct = np.flatnonzero(seen)
    place = np.empty(bound, np.intp)
    place[distinct] = np.arange(len(distinct))
    return distinct, place.take(keys)


def stable_order(keys: Indices) -> Indices:
    """A stable `argsort`. Sorting plain integers is far faster, so the row rides in the low bits."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        return keys.argsort(kind="stable")
    packed = keys << bits
    packed |= np.arange(len(keys))
    packed.sort()
    packed &= 2**bits - 1
    return packed


def sum_by(group: Indices, values: Array | None, size: int | None = None) -> Floats:
    """Each group's sum, or with no values its count. With no size, the last group sets it."""
    sums = np.zeros(int(group.max(initial=-1)) + 1 if size is None else size)
    if values is not None and values.dtype == np.bool_ and not values.any():
        return sums
    # This is a third faster than `bincount`, which first looks for the lowest and highest group.
    np.add.at(sums, group, 1.0 if values is None else values.astype(np.float64, copy=False))
    return sums


def starts(*keys: Array) -> Mask:
    """Marks the first row of each stretch in which all the keys stay the same."""
    first = np.zeros(len(keys[0]), np.bool_)
    first[:1] = True
    for key in keys:
        first[1:] |= key[1:] != key[:-1]
    return first


def position_within(group: Array) -> Indices:
    """0, 1, 2, ... along each stretch of equal values."""
    row = np.arange(len(group))
    return row - np.maximum.accumulate(row * starts(group))


def spans(first: Indices, sizes: Indices) -> tuple[Indices, Indices]:
    """Each row's `sizes` indices from its `first`, end to end: the row of each, and the index."""
    row = np.repeat(np.arange(len(sizes)), sizes)
    return row, first[row] + position_within(row)


def split_groups(group: Indices, values: Array, groups: int) -> tuple[Indices, Indices]:
    """Splits each group by value. Returns each part's group, and each row's part."""
    distinct, code = factorise(values)
    width = max(len(distinct), 1)
    used, part = compact(group * width + code, groups * width)
    return used // width, part


def taken(values: Array | None, rows: Indices | Mask) -> Array | None:
    """Some rows of a column that a run may lack."""
    return None if values is None else values[rows]


def joined(parts: Sequence[Array | None]) -> Array | None:
    """The parts of such a column, end to end."""
    present = [part for part in parts if part is not None]
    return np.concatenate(present) if len(present) == len(parts) else None


def renumbered(kept: Mask) -> Indices:
    """Each kept row's place among the kept ones, and -1 for the others."""
    place, rows = np.full(len(kept), -1), np.flatnonzero(kept)
    place[rows] = np.arange(len(rows))
    return place
