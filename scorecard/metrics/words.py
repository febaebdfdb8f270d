"""Text as words, without what does not change an answer: case, punctuation and articles."""

import re
import string
import unicodedata
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scorecard.common import digests
from scorecard.common.arrays import (
    Digests,
    Indices,
    text_array,
    to_arrow,
    to_numpy,
)
from scorecard.reading import values

_ARTICLES = ("a", "an", "the")
# Scripts that put no spaces between words. Each of their characters counts as a word.
_UNSPACED = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}\x{30FC}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
)
# A number's bound, sign and point, and what stands between digits, as in 1/2 or 3:30.
_OF_A_NUMBER = re.compile(
    r"(?<![\w<>])[<>]=?(?=-?[$€£]?\.?\d[^>]*$)|"
    r"(?<![\w-])-(?=[$€£]?\.?\d)|(?<=\d)[^\w\s]-?(?=\d)|(?<=\de)-(?=\d)"
)
_MINUS = re.compile("[\u2212\u2013\uff0d]")
_BARE_POINT = re.compile(r"(?<![\w.])\.(?=\d)")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
# pandas writes 1.0 for 1 in a column with a blank.
_NO_DECIMALS = re.compile(r"(?<=\d)\.0+(?=\W*$)")


class Words(NamedTuple):
    rows: int
    # Per word, in order:
    row: Indices
    word: Digests

    def digest(self, ordered: bool) -> Digests:
        """Per row: equal for equal words."""
        return digests.of_members(self.word, self.row, self.rows, ordered)


def words_of(texts: pa.Array) -> Words:
    """A text that would be left with no word keeps its articles, or else its punctuation."""
    if not pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        texts = pc.replace_substring_regex(pc.utf8_normalize(texts, "NFC"), _UNSPACED, r" \0 ")
    split = pc.utf8_split_whitespace(texts)
    encoded = split.flatten().dictionary_encode()
    row, code = to_numpy(pc.list_parent_indices(split)), to_numpy(encoded.indices)
    written = pc.utf8_lower(encoded.dictionary)
    plain, raw = digests.of_texts(_without_punctuation(written)), digests.of_texts(written)

    is_word = plain != digests.BLANK
    # 3 for a word, 2 for an article, 1 for punctuation, and 0 for nothing at all.
    worth = (
        (raw != digests.BLANK) * 1
        + is_word
        + (is_word & ~np.isin(plain, digests.of_names(_ARTICLES)))
    )
    best = np.ones(len(texts), np.intp)
    np.maximum.at(best, row, worth[code])
    kept = worth[code] == best[row]
    return Words(len(texts), row[kept], np.where(is_word, plain, raw)[code[kept]])


def _without_punctuation(words: pa.Array) -> pa.Array:
    stripped = pc.replace_substring_regex(words, r"[\pP[:punct:]]", "")
    is_plain = values.match(words, r"^-?\d+\.\d*[1-9]$|^-\d+$")
    stripped = pc.if_else(to_arrow(is_plain), words, stripped)
    numeric = (
        values.match(words, "[-.<>=\u2212\u2013\uff0d]" r"[$€£]?\d|\d[\pP[:punct:]]\d") & ~is_plain
    )
    if not numeric.any():
        return stripped
    numbers = text_array(list(map(_as_a_number, words.filter(to_arrow(numeric)).to_pylist())))
    return pc.replace_with_mask(stripped, to_arrow(numeric), numbers)


def _as_a_number(word: str) -> str:
    word = _NO_DECIMALS.sub("", _THOUSANDS.sub("", _MINUS.sub("-", word)))
    word = _BARE_POINT.sub("0.", word)
    kept = {at for found in _OF_A_NUMBER.finditer(word) for at in range(*found.span())}
    return "".join(each for at, each in enumerate(word) if at in kept or not _is_punctuation(each))


def _is_punctuation(character: str) -> bool:
    return character in string.punctuation or unicodedata.category(character).startswith("P")
