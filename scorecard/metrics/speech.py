"""Word and character error rates: all edits over the length of all references, as jiwer gives them."""

import sys
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scorecard.common import extras
from scorecard.common.arrays import Floats, text_buffers, to_arrow, to_numpy
from scorecard.metrics.forms import Terms, Totals, sums
from scorecard.metrics.kinds import Value
from scorecard.metrics.registry import metric
from scorecard.metrics.rows import Rows

_SPACE = r"[\s\x0b\x1c-\x1f\x85\pZ]"  # as Python has it


@metric("lower", takes=(Value.TEXT,))
def wer(rows: Rows, *, normalize: bool = False) -> Terms:
    """The word error rate."""
    return _error_rate(*_as_words(*_texts(rows, normalize)))


@metric("lower", takes=(Value.TEXT,))
def cer(rows: Rows, *, normalize: bool = False) -> Terms:
    """The character error rate."""
    label, prediction = _texts(rows, normalize)
    return _error_rate(label.to_pylist(), prediction.to_pylist())


def _texts(rows: Rows, normalize: bool) -> tuple[pa.Array, pa.Array]:
    def read(role: str) -> pa.Array:
        text = rows.text(role)
        if normalize:
            text = pc.replace_substring_regex(pc.utf8_lower(text), r"\pP", "")
            text = pc.replace_substring_regex(text, f"{_SPACE}+", " ")
        return pc.utf8_trim_whitespace(text)

    return read("label"), read("prediction")


def _error_rate(references: list[str], outputs: list[str]) -> Terms:
    process, distance = (extras.library(f"rapidfuzz.{name}") for name in ("process", "distance"))
    edits: Floats = np.zeros(0)
    if references:
        edits = process.cpdist(
            references, outputs, scorer=distance.Levenshtein.distance, dtype=np.float64
        )
    length = np.array(list(map(len, references)), np.float64)
    numbers = {"edits": edits, "length": length}
    return sums(_rate, numbers, bounds=(0, np.inf))


def _rate(t: Totals) -> Floats:
    """Where all is silence, jiwer gives the number of edits."""
    return np.where(t["n"] > 0, t["edits"] / np.where(t["length"] > 1e-9, t["length"], 1), np.nan)


def _as_words(label: pa.Array, prediction: pa.Array) -> tuple[list[str], list[str]]:
    """With one character for each word, since edits of strings are found fastest."""
    texts = pa.concat_arrays([label, prediction])
    content = text_buffers(texts)[1]
    is_space = content == ord(" ")
    # A look at the bytes spares most batches the much slower pattern.
    if (content.view(np.int8) < ord(" ")).any() or (is_space[1:] & is_space[:-1]).any():
        texts = pc.replace_substring_regex(texts, f"{_SPACE}{{2,}}", " ")
    words = pc.split_pattern(
        pc.if_else(
            to_arrow(to_numpy(pc.binary_length(texts)) > 0),
            texts,
            pa.nulls(len(texts), pa.string()),
        ),
        " ",
    )
    encoded = words.flatten().dictionary_encode()
    if len(encoded.dictionary) > sys.maxunicode and (half := len(label) // 2):
        first, second = (
            _as_words(label[:half], prediction[:half]),
            _as_words(label[half:], prediction[half:]),
        )
        return first[0] + second[0], first[1] + second[1]
    spelt = to_numpy(encoded.indices).astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
    bounds = to_numpy(words.offsets).tolist()
    each = [spelt[start:end] for start, end in pairwise(bounds)]
    return each[: len(label)], each[len(label) :]
