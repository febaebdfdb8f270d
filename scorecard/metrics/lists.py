"""The members of a column's lists."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scorecard.common import digests
from scorecard.common.arrays import (
    Digests,
    Indices,
    Mask,
    position_within,
    spans,
    starts,
    sum_by,
    text_array,
    text_buffers,
    to_arrow,
    to_numpy,
)
from scorecard.reading import values
from scorecard.reading.records import as_text

ONE, ZERO = digests.of_numbers(np.array([1.0, 0.0]))
# Lists that can be split at their commas, which is far faster than parsing each one.
_MEMBER = r"""(0|[1-9]\d*|'[^'",\\\pC]*'|"[^'",\\\pC]*")"""
_PLAIN_LIST = rf"^\[{_MEMBER}(, ?{_MEMBER})*\]$"


class Lists(NamedTuple):
    """A row that holds a plain value has it as its one member, and a blank row has none."""

    is_list: Mask  # per row
    # Per member, in the order that they were written:
    row: Indices
    classes: Digests
    spelling: Indices  # its place in `texts`
    texts: pa.Array

    @property
    def sizes(self) -> Indices:
        return np.bincount(self.row, minlength=len(self.is_list))

    def any_member(self, marked: Mask) -> Mask:
        """Per row: whether one of its members is marked."""
        return sum_by(self.row, marked, len(self.is_list)) > 0

    def keeping(self, kept: Mask | Indices) -> Lists:
        return self._replace(
            row=self.row[kept], classes=self.classes[kept], spelling=self.spelling[kept]
        )

    def as_sets(self) -> Lists:
        """Without blanks, and with a class that is listed twice counted once."""
        ordered = self.keeping(np.lexsort((self.classes, self.row)))
        return ordered.keeping(
            starts(ordered.row, ordered.classes) & (ordered.classes != digests.BLANK)
        )

    def as_positions(self) -> Lists:
        """Of multi-hot vectors: the places that hold a 1, as the classes 0, 1, 2..."""
        places = digests.of_numbers(position_within(self.row).astype(np.float64))
        return self._replace(classes=places).keeping(self.classes == ONE)

    def is_multi_hot(self) -> Mask:
        """Per row: whether it is a list of nothing but 0 and 1."""
        return self.is_list & ~self.any_member((self.classes != ONE) & (self.classes != ZERO))

    def digest(self, ordered: bool) -> Digests:
        """Per row: equal for equal members, and 0 where blank."""
        is_empty = self.is_list & (self.sizes == 0)
        return digests.of_members(self.classes, self.row, len(self.is_list), ordered) + is_empty


def has_lists(column: pa.Array) -> bool:
    """Whether some value starts as a list does."""
    if column.type != pa.string() or not (text_buffers(column)[1] == ord("[")).any():
        return False
    return bool(values.match(values.text(column), values.LIST).any())


def members(column: pa.Array, decimal_comma: bool) -> Lists:
    spellings, code = values.distinct(column)
    values.refuse(values.cut_lists(spellings)[code], values.CUT_LIST)
    is_list, sizes, first, texts = _split(pc.utf8_trim_whitespace(spellings))
    row, at = spans(first[code], sizes[code])
    return Lists(is_list[code], row, values.classes(texts, decimal_comma)[at], at, texts)


def _split(spellings: pa.Array) -> tuple[Mask, Indices, Indices, pa.Array]:
    """Per spelling: whether it is a list, its size and where it starts among the members' texts."""
    is_plain = values.match(spellings, _PLAIN_LIST)
    plain = pc.split_pattern(pc.ascii_trim(spellings.filter(to_arrow(is_plain)), "[]"), ",")
    plain_texts = pc.ascii_trim(pc.ascii_trim(plain.flatten(), " "), "'\"")

    others = spellings.filter(to_arrow(~is_plain))
    lists = values.as_lists(others)
    parsed = [
        [as_text(member) for member in found] if found is not None else [text] if text else []
        for found, text in zip(lists, others.to_pylist(), strict=True)
    ]
    is_list = is_plain.copy()
    is_list[~is_plain] = [each is not None for each in lists]
    sizes = np.append(to_numpy(pc.list_value_length(plain)), list(map(len, parsed))).astype(np.intp)
    place = np.argsort(~is_plain, kind="stable").argsort()  # the plain ones came first
    texts = pa.concat_arrays([plain_texts, text_array([text for each in parsed for text in each])])
    return is_list, sizes[place], (sizes.cumsum() - sizes)[place], texts
