"""Where a delimited file's quotes stand: a survey at about the speed of counting them."""

import codecs
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from scorecard.common.arrays import Indices, Mask

_QUOTE, _LINE_FEED, _RETURN = b'"\n\r'


class Quotes(NamedTuple):
    start_values: bool  # if none does, they are text under either reading
    paired: bool  # their number is even
    regular: bool  # each opens a value, closes one, or is doubled inside one
    span_lines: bool  # these two are reliable only if they are regular
    span_tabs: bool


def survey(chunks: Iterable[bytes], separator: str) -> Quotes:
    borders = b"\n\r" + separator.encode()
    seen, last = 0, b""
    start_values, regular, span_lines, span_tabs = False, True, False, False
    for chunk in chunks:
        # With the byte before it, so that every pair of neighbours is within some chunk.
        content = last + chunk if last else b"\n" + chunk.removeprefix(codecs.BOM_UTF8)
        seen -= last == b'"'
        last, data = content[-1:], np.frombuffer(content, np.uint8)
        at = np.flatnonzero(data == _QUOTE)
        if not start_values:
            before = data[at[at > 0] - 1].tobytes()
            start_values = any(border in before for border in borders)
        if regular:
            # Before each opening quote and after each closing one. At either end of the chunk, a
            # quote stands in for its missing neighbour.
            neighbours = at + 1
            neighbours[seen % 2 :: 2] -= 2
            found = data.take(neighbours, mode="clip").tobytes()
            regular = not found.translate(None, borders + b'"')
        line_end = _LINE_FEED if b"\n" in chunk else _RETURN
        span_lines = span_lines or _any_quoted(data == line_end, at, seen)
        span_tabs = span_tabs or (separator == "\t" and _any_quoted(data == ord("\t"), at, seen))
        seen += len(at)
    return Quotes(
        start_values=start_values,
        paired=seen % 2 == 0,
        regular=regular and seen % 2 == 0,
        span_lines=span_lines,
        span_tabs=span_tabs,
    )


def _any_quoted(marked: Mask, quotes: Indices, earlier: int) -> bool:
    """Whether an odd number of quotes comes before any marked byte."""
    return bool(((quotes.searchsorted(np.flatnonzero(marked)) + earlier) & 1).any())
