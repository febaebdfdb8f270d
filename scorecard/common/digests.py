"""64-bit digests of whole columns, the same on every machine and in every release.

Ledgers store these, so no constant here may change. They identify; they do not keep secrets.
"""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from scorecard.common.arrays import (
    Array,
    Digests,
    Indices,
    position_within,
    text_array,
    text_buffers,
)

BLANK = np.uint64(0)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_LONG_TEXT = 64
_LOW_BYTES = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)


def mix(values: Array) -> Digests:
    """The SplitMix64 step: a bijection in which every input bit reaches every output bit."""
    mixed = values.astype(np.uint64, copy=False) + _GOLDEN
    shifted = mixed >> 30  # used again, which is faster than a new array for each step
    mixed ^= shifted
    mixed *= 0xBF58476D1CE4E5B9
    mixed ^= np.right_shift(mixed, 27, out=shifted)
    mixed *= 0x94D049BB133111EB
    mixed ^= np.right_shift(mixed, 31, out=shifted)
    return mixed


def of_numbers(values: Array) -> Digests:
    # Adding zero turns -0.0 into 0.0.
    return np.where(np.isnan(values), BLANK, mix((values + 0.0).view(np.uint64)))


def of_texts(column: pa.Array) -> Digests:
    """Short strings are mixed eight bytes at a time, for the whole column at once."""
    bounds, content = text_buffers(column)
    begin, length = bounds[:-1], np.diff(bounds)
    padded = np.concatenate([content, np.zeros(_LONG_TEXT + 8, np.uint8)])
    words = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
    digest = length.astype(np.uint64) * _GOLDEN
    for done in range(0, length[length <= _LONG_TEXT].max(initial=0), 8):
        left = length - done
        word = words[begin + done] & _LOW_BYTES.take(left, mode="clip")
        np.copyto(digest, mix(digest ^ word), where=left > 0)
    long, view = np.flatnonzero(length > _LONG_TEXT), content.data
    ends = zip(bounds[long].tolist(), bounds[long + 1].tolist(), strict=True)
    hashes = b"".join([hashlib.sha256(view[start:end]).digest() for start, end in ends])
    digest[long] = np.frombuffer(hashes, ">u8")[::4]  # the first eight bytes of each
    return digest


def of_names(names: Iterable[str]) -> Digests:
    return of_texts(text_array(list(names)))


def of_text(text: str) -> np.uint64:
    return of_names([text])[0]


def random_words(seed: int, size: int) -> Digests:
    """Random bits that, unlike a NumPy generator's, are promised not to change."""
    return mix(np.arange(size, dtype=np.uint64) * _GOLDEN + of_text(f"seed {seed}"))


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def of_json(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode())


def of_members(members: Digests, row: Indices, rows: int, ordered: bool) -> Digests:
    """Per row: equal for equal members, and 0 with none. `row` is sorted, and has each one's row."""
    place = position_within(row) if ordered else np.zeros(len(row), np.intp)
    found = np.zeros(rows, np.uint64)
    np.add.at(found, row, mix(members ^ mix(place)))
    return found
