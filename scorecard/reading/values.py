"""A column's values as names, ids, numbers or classes, alike from every file format."""

import ast
import json
import re
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scorecard.common import digests
from scorecard.common.arrays import (
    Digests,
    Floats,
    Indices,
    Mask,
    text_array,
    text_buffers,
    to_arrow,
    to_numpy,
)
from scorecard.reading import printed

_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?$"
_DECIMAL_COMMA = r"^([+-]?\d+),(\d+([eE][+-]?\d+)?)$"
_THOUSANDS = r"^[+-]?[1-9]\d{0,2},\d{3}$"
_POINT_THOUSANDS = r"^[+-]?[1-9]\d{0,2}\.\d{3}$"
_GROUPED_BY_COMMAS = r"^[+-]?[1-9](\d{0,2}(,\d{3})*|\d?(,\d\d)+),\d{3}(\.\d+)?$"  # also 1,23,456
_GROUPED_BY_POINTS = r"^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$"
_GAP = "[ \u00a0\u2009\u202f'\u2019]"
_GROUPED_BY_GAPS = rf"^[+-]?[1-9]\d{{0,2}}({_GAP}\d{{3}})+([.,]\d+)?$"
_LONG_INTEGER = r"^[+-]?0*[1-9]\d{15,}(\.0*)?$"
# As pandas and Python print one.
_DURATION = re.compile(r"(?:(\d{1,9}) days?,? )?(\d\d?):(\d\d):(\d\d(?:\.\d+)?)")
_JSON_ONLY = re.compile(r'["\\]|true|false|null')
LIST = r"^\s*(array\()?\["  # how one starts
CUT_LIST = 'is a list that NumPy cut short with "...". Call .tolist() on arrays before saving them'
_ABSENT = dict.fromkeys(["", "nan", "na", "n/a", "#n/a", "<na>", "null", "none"], np.nan)
_TRUTH = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_NO_ERROR = ("false", "f", "no", "n", "0", "0.0", "-", "[]", "{}", "ok", "success")
_FLAG_WORDS = {"t": 1.0, "f": 0.0, "y": 1.0, "n": 0.0, "pass": 1.0, "fail": 0.0}


class BadValueError(Exception):
    def __init__(self, row: int, cause: str) -> None:
        self.row, self.cause = row, cause


def refuse(faulty: Mask, cause: str) -> None:
    if faulty.any():
        raise BadValueError(int(faulty.argmax()), cause)


def text(column: pa.Array) -> pa.Array:
    """Strings without nulls: a blank is the empty string."""
    if pa.types.is_list(column.type):
        return text_array([json.dumps(each or []) for each in column.to_pylist()])
    if column.type == pa.float64():
        values = numbers(column, finite=False)
        whole = (np.abs(values) < 2**63) & (values == np.round(values))
        integers = to_arrow(np.where(whole, values, 0).astype(np.int64), whole).cast(pa.string())
        column = pc.coalesce(integers, to_arrow(values, ~np.isnan(values)).cast(pa.string()))
    column = column.cast(pa.string())
    return pc.coalesce(column, text_array([""])[0]) if column.null_count else column


def distinct(column: pa.Array) -> tuple[pa.Array, Indices]:
    """The distinct strings, and which of them each row holds."""
    if pa.types.is_integer(column.type) or column.type == pa.string():
        encoded = column.dictionary_encode("encode")
    else:
        encoded = text(column).dictionary_encode()
    return text(encoded.dictionary), to_numpy(encoded.indices).astype(np.intp)


def ids(column: pa.Array) -> Digests:
    return digests.of_texts(id_text(column))


def id_text(column: pa.Array) -> pa.Array:
    """Ids are text, so `007` is not `7`; but `7.0` is, since pandas writes integers so."""
    column = text(column)
    content = text_buffers(column)[1]
    if (content.view(np.int8) <= ord(" ")).any():  # a space, or outside ASCII
        column = pc.utf8_trim_whitespace(column)
        column = _where(column, ~_is_ascii(column), lambda t: unicodedata.normalize("NFC", t))
    if (content == ord(".")).any():
        column = pc.replace_substring_regex(column, r"^(-?\d+)\.0$", r"\1")
    return column


def numbers(column: pa.Array, decimal_comma: bool = False, finite: bool = True) -> Floats:
    """NaN where blank."""
    if column.type == pa.string():
        _refuse_unclear_groups(column, decimal_comma)
    if column.type == pa.string() and not (filled := np.diff(text_buffers(column)[0]) > 0).all():
        column = pc.if_else(to_arrow(filled), column, pa.nulls(len(column), pa.string()))
    try:
        cast = column.cast(pa.float64(), safe=False)
        values = to_numpy(cast)
        if cast.null_count:
            values = np.where(to_numpy(cast.is_valid()), values, np.nan)
    except pa.ArrowInvalid:
        values = _spelled_numbers(column, decimal_comma, _TRUTH, "is not a number")
    if finite:
        refuse(np.isinf(values), "is not a finite number")
    return values


def _refuse_unclear_groups(column: pa.Array, decimal_comma: bool) -> None:
    """A latency of 990 may grow to 1.850; or, where a spreadsheet writes semicolons, to 1,850."""
    if not decimal_comma:  # most columns are settled without a look at each value
        settled = match(column[:100].drop_null(), r"\.(\d{0,2}|\d{4,})$|^-?0\.").any()
        if settled or ord(".") not in text_buffers(column)[1]:
            return
    spellings, code = distinct(column)
    spellings = pc.utf8_trim_whitespace(spellings)
    commas, points = match(spellings, _THOUSANDS), match(spellings, _POINT_THOUSANDS)
    if (match(spellings, "[.,]") & ~commas & ~points).any():  # another number settles it
        return
    has_hundreds = match(spellings, r"^[+-]?\d{3}$").any()
    unclear = points | (commas & has_hundreds) if decimal_comma else points & has_hundreds
    refuse(
        unclear[code],
        "may have a decimal or a thousands mark. Save numbers without grouped digits, in a file "
        "that commas separate, and with as many decimals in every row",
    )


def is_absent(text: str) -> bool:
    return text.strip().lower() in _ABSENT


def failures(column: pa.Array) -> Mask:
    """Of a column of errors: the rows that hold a message or true."""
    spellings, code = distinct(column)
    words = pc.ascii_lower(pc.utf8_trim_whitespace(spellings))
    return ~to_numpy(pc.is_in(words, text_array([*_ABSENT, *_NO_ERROR])))[code]


def flags(column: pa.Array, decimal_comma: bool = False) -> Floats:
    """1, 0, or NaN where blank."""
    cause = "is neither true nor false. Use 1 or 0, true or false, yes or no, or leave it blank"
    values = _spelled_numbers(column, decimal_comma, _TRUTH | _FLAG_WORDS, cause)
    refuse((values != 0) & (values != 1) & ~np.isnan(values), cause)
    return values


def _spelled_numbers(
    column: pa.Array, decimal_comma: bool, words: dict[str, float], cause: str
) -> Floats:
    spellings, code = distinct(column)
    spellings = pc.ascii_lower(pc.utf8_trim_whitespace(spellings))
    spellings = _ungrouped(spellings, code)
    commas = match(spellings, _DECIMAL_COMMA)
    if commas.any():
        unclear = match(spellings, _THOUSANDS)
        if not decimal_comma and (unclear == commas).all():
            refuse(unclear[code], "may have a decimal or a thousands comma. Use a decimal point")
        refuse(
            match(spellings, r"\.\d{3}$")[code] | (match(spellings, r"\.") & unclear.any())[code],
            "has a point where other rows have a decimal comma. Write all numbers one way",
        )
        spellings = pc.replace_substring_regex(spellings, _DECIMAL_COMMA, r"\1.\2")
    values = _plain_numbers(spellings)
    others = np.flatnonzero(np.isnan(values))
    meanings = _ABSENT | words
    for index, word in zip(others, spellings.take(to_arrow(others)).to_pylist(), strict=True):
        if word in meanings:
            values[index] = meanings[word]
        elif duration := _DURATION.fullmatch(word):
            days, hours, minutes, seconds = map(float, duration.groups("0"))
            values[index] = round((((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1e9)
        else:
            refuse(code == index, cause)
    return values[code]


def _ungrouped(spellings: pa.Array, code: Indices) -> pa.Array:
    """Drops the marks between groups of digits.

    `1,234` and `1.234` lose theirs only where another number shows that this mark groups digits.
    """
    if not match(spellings, rf",|\..*\.|\d{_GAP}\d").any():
        return spellings
    spellings = _without(spellings, match(spellings, _GROUPED_BY_GAPS), _GAP)
    unclear = match(spellings, _THOUSANDS) | match(spellings, _POINT_THOUSANDS)
    by_commas, by_points = (
        match(spellings, _GROUPED_BY_COMMAS),
        match(spellings, _GROUPED_BY_POINTS),
    )
    has_comma, has_point = match(spellings, ","), match(spellings, r"\.")
    commas_group, points_group = (by_commas & ~unclear).any(), (by_points & ~unclear).any()
    if (commas_group and (points_group or (has_comma & ~by_commas).any())) or (
        points_group and (has_point & ~by_points).any()
    ):
        cause = "could be read in two ways, as other rows differ. Write all numbers one way"
        refuse(unclear[code], cause)
    if commas_group:
        spellings = _without(spellings, by_commas, ",")
    if points_group:
        spellings = _without(spellings, by_points, r"\.")
    return spellings


def _without(strings: pa.Array, chosen: Mask, mark: str) -> pa.Array:
    return pc.if_else(to_arrow(chosen), pc.replace_substring_regex(strings, mark, ""), strings)


def classes(column: pa.Array, decimal_comma: bool = False) -> Digests:
    """Trimmed and case-folded, numbers by value, true and false as 1 and 0; blank is BLANK."""
    if (plain := _all_numbers(column)) is not None:
        return digests.of_numbers(plain)
    names, code = distinct(column)
    names = pc.ascii_lower(pc.utf8_trim_whitespace(names))
    names = _where(names, ~_is_ascii(names), lambda t: unicodedata.normalize("NFC", t.casefold()))
    names = _where(names, match(names, r"^(true|false)$"), lambda t: str(int(t == "true")))
    if (lists := match(names, r"^([\[{]|array\(\[)")).any():
        refuse(cut_lists(names)[code], CUT_LIST)
        nested = match(names, r"^(\{|(array\()?\[\s*([\[{(]|array\(|list\())")
        names = _where(names, lists & ~nested, _canonical_list)
        if nested.any():
            mask = to_arrow(nested)
            names = pc.replace_with_mask(names, mask, pc.ascii_lower(tidied(names.filter(mask))))
    if decimal_comma:
        names = pc.replace_substring_regex(names, _DECIMAL_COMMA, r"\1.\2")
    # A float would take two long integers for the same number.
    long = match(names, _LONG_INTEGER)
    names = _where(names, long, lambda t: re.sub(r"^\+?(-?)0*|\.0*$", r"\1", t))
    values = _plain_numbers(names)
    as_text = long | ~np.isfinite(values)
    return np.where(as_text, digests.of_texts(names), digests.of_numbers(values))[code]


def _all_numbers(column: pa.Array) -> Floats | None:
    """The short way to the same digests, for a column of many different numbers."""
    try:
        for part in (column[:100], column):  # a cast that fails is slow, so try a few first
            values = to_numpy(part.cast(pa.float64()))
    except pa.ArrowException:
        return None
    return None if column.null_count or not (np.abs(values) < 1e15).all() else values


def tidied(nested: pa.Array) -> pa.Array:
    """Boxes and keypoints are too many to parse just to tell whether they changed."""
    nested = with_commas(nested)
    for old, new in ((" ", ""), ("'", '"'), (".0,", ","), (".0]", "]"), (".0}", "}")):
        nested = pc.replace_substring(nested, old, new)
    return nested


def with_commas(strings: pa.Array) -> pa.Array:
    """Lists that NumPy printed become JSON. All else stays as it is."""
    return _where(strings, match(strings, printed.LIKE_NUMPY), lambda t: printed.as_json(t) or t)


def cut_lists(strings: pa.Array) -> Mask:
    """Marks the lists whose middle NumPy left out."""
    cut = match(strings, r"\s\.\.\.[\s,]").copy()
    cut[cut] = [printed.is_cut(each) for each in strings.filter(to_arrow(cut)).to_pylist()]
    return cut


def as_lists(strings: pa.Array) -> list[list[Any] | None]:
    """Each string as a list, or None if it is not one."""
    trimmed = pc.utf8_trim_whitespace(strings)
    found: list[list[Any] | None] = [None] * len(strings)
    listed = np.flatnonzero(match(trimmed, LIST))
    for index, content in zip(listed, trimmed.take(to_arrow(listed)).to_pylist(), strict=True):
        parsed = parse_nested(content)
        found[index] = parsed if isinstance(parsed, list) else None
    return found


def parse_nested(content: str) -> Any:
    """A list or object, as JSON or as Python or NumPy prints it. None if it is not, or is cut."""
    try:
        try:
            # Where the two languages agree, swapping quotes spares Python's much slower parser.
            swappable = not _JSON_ONLY.search(content)
            return json.loads(content.replace("'", '"') if swappable else content)
        except ValueError:
            if re.match(printed.LIKE_NUMPY, content):  # Python would join ['a' 'b'] into one string
                return json.loads(printed.as_json(content) or "null")
            return json.loads(json.dumps(ast.literal_eval(content)))
    except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
        return None


def _canonical_list(content: str) -> str:
    """One spelling for a list, whatever its spacing, its order and how its numbers are written."""
    parsed = parse_nested(content)
    if not isinstance(parsed, list):
        return content
    members = set(map(str.strip, map(str, parsed)))
    if any(member.endswith(".0") for member in members):
        members = {re.sub(r"^(-?\d+)\.0$", r"\1", member) for member in members}
    return json.dumps(sorted(members))


def _plain_numbers(strings: pa.Array) -> Floats:
    numeric = match(strings, _NUMBER)
    values = np.full(len(strings), np.nan)
    values[numeric] = to_numpy(strings.filter(to_arrow(numeric)).cast(pa.float64()))
    return values


def match(strings: pa.Array, pattern: str) -> Mask:
    return to_numpy(pc.match_substring_regex(strings, pattern))


def _is_ascii(strings: pa.Array) -> Mask:
    return to_numpy(pc.string_is_ascii(strings))


def _where(strings: pa.Array, chosen: Mask, change: Callable[[str], str]) -> pa.Array:
    """Applies Python to the few strings that need it."""
    if not chosen.any():
        return strings
    mask = to_arrow(chosen)
    changed = text_array([change(string) for string in strings.filter(mask).to_pylist()])
    return pc.replace_with_mask(strings, mask, changed)
