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
)
from scorecard.reading import values
from scorecard.reading.records import as_text

ONE, ZERO = digests.of_numbers(np.array([1.0, 0.0]))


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

    def keeping(self, kept: Mask | Indices) -> "Lists":
        return self._replace(
            row=self.row[kept], classes=self.classes[kept], spelling=self.spelling[kept]
        )

    def as_sets(self) -> "Lists":
        """Without blanks, and with a class that is listed twice counted once."""
        ordered = self.keeping(np.lexsort((self.classes, self.row)))
        return ordered.keeping(
            starts(ordered.row, ordered.classes) & (ordered.classes != digests.BLANK)
        )

    def as_positions(self) -> "Lists":
        """Of multi-hot vectors: the places that hold a 1, as the classes 0, 1, 2..."""
        places = digests.of_numbers(position_within(self.row).astype(np.float64))
        return self._replace(classes=places).keeping(self.classes == ONE)

    def is_multi_hot(self) -> Mask:
        """Per row: whether it is a list of nothing but 0 and 1."""
        return self.is_list & ~self.any_member((self.classes != ONE) & (self.classes != ZERO))

    def digest(self, ordered: bool) -> Digests:
        """Per row: equal for equal members, and 0 where blank."""
        place = position_within(self.row) if ordered else np.zeros(len(self.row), np.intp)
        found = (self.is_list & (self.sizes == 0)).astype(np.uint64)
        np.add.at(found, self.row, digests.mix(self.classes ^ digests.mix(place)))
        return found


def has_lists(column: pa.Array) -> bool:
    """A quick look, which may say yes to text that merely has a bracket in it."""
    return column.type == pa.string() and bool((text_buffers(column)[1] == ord("[")).any())


def members(column: pa.Array, decimal_comma: bool) -> Lists:
    spellings, code = values.distinct(column)
    values.refuse(values.cut_lists(spellings)[code], values.CUT_LIST)
    lists = values.as_lists(spellings)
    is_list = [each is not None for each in lists]
    parsed = [
        [as_text(member) for member in found] if found is not None else [text] if text else []
        for found, text in zip(lists, pc.utf8_trim_whitespace(spellings).to_pylist(), strict=True)
    ]
    texts = text_array([member for each in parsed for member in each])
    sizes = np.array(list(map(len, parsed)), np.intp)
    row, at = spans((sizes.cumsum() - sizes)[code], sizes[code])
    classes = values.classes(texts, decimal_comma)[at]
    return Lists(np.array(is_list, np.bool_)[code], row, classes, at, texts)
