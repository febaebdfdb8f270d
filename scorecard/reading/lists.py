"""Values that are lists: several classes, boxes or points."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scorecard.common.arrays import Floats, Indices, to_numpy
from scorecard.reading import printed, values

_NOT_A_LIST = 'is not a list. Write it as JSON, such as ["a", "b"] or [[0, 0, 4, 4]]'


def parsed(column: pa.Array) -> list[list[Any] | None]:
    rows, texts = [], pc.utf8_trim_whitespace(values.text(column))
    values.refuse(values.cut_lists(texts), values.CUT_LIST)
    for row, text in enumerate(texts.to_pylist()):
        rows.append(values.parse_nested(text) if text else None)
        if text and not isinstance(rows[-1], list):
            raise values.BadValueError(row, _NOT_A_LIST)
    return rows


def flattened(column: pa.Array) -> tuple[Floats, Indices, Indices]:
    text = values.text(column)
    if values.match(text, printed.LIKE_NUMPY).any():
        values.refuse(values.cut_lists(text), values.CUT_LIST)
        text = values.with_commas(text)
        # Without their spaces, the numbers of a malformed list would run together.
        values.refuse(values.match(text, printed.LIKE_NUMPY), "is not a list of numbers")
    text = pc.replace_substring(text, " ", "")
    inner = to_numpy(pc.count_substring(text, "[")).astype(np.intp) - 1
    balanced = inner + 1 == to_numpy(pc.count_substring(text, "]"))
    blank = values.match(text, r"^(\[\])?$")
    values.refuse(~blank & ~(balanced & (inner >= 0)), _NOT_A_LIST)
    pieces = pc.split_pattern(text, ",")
    sizes = to_numpy(pc.list_value_length(pieces)).astype(np.intp)
    owner = np.repeat(np.arange(len(sizes)), sizes)
    try:
        numbers = values.numbers(pc.ascii_trim(pieces.flatten(), "[]()\r\n\t"))
    except values.BadValueError as fault:
        raise values.BadValueError(int(owner[fault.row]), "is not a list of numbers") from None
    return numbers[~blank[owner]], np.where(blank, 0, sizes), inner.clip(0)
