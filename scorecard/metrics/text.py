"""Metrics of free text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scorecard.common import digests
from scorecard.common.arrays import (
    Digests,
    Indices,
    Mask,
    position_within,
    sum_by,
    text_array,
    to_numpy,
)
from scorecard.metrics.forms import Terms, mean, share
from scorecard.metrics.registry import metric
from scorecard.metrics.rows import Rows

_IGNORED = ["", "a", "an", "the"]


@metric("higher")
def exact_match(rows: Rows, *, normalize: bool = False) -> Terms:
    """The share of predictions that equal the label, letter for letter unless normalized."""
    label, prediction = rows.text("label"), rows.text("prediction")
    if not normalize:
        return share(np.where(_blank(label), np.nan, to_numpy(pc.equal(label, prediction))))
    sentences = np.zeros((2, len(rows)), np.uint64)
    for sentence, (row, word) in zip(sentences, map(_words, (label, prediction)), strict=True):
        np.add.at(sentence, row, digests.mix(word + digests.mix(position_within(row))))
    return share(
        np.where(_blank(label), np.nan, (sentences[0] == sentences[1]) & ~_blank(prediction))
    )


@metric("higher")
def token_f1(rows: Rows) -> Terms:
    """The mean F1 of the words that a prediction and its label share."""
    label, prediction = rows.text("label"), rows.text("prediction")
    bags, sizes = [], np.zeros(len(rows))
    for row, word in map(_words, (label, prediction)):
        keys, first, times = np.unique(
            digests.mix(row) ^ word, return_index=True, return_counts=True
        )
        bags.append((keys, row[first], times))
        sizes += np.bincount(row, minlength=len(rows))
    (keys, row, times), (other_keys, _, other_times) = bags
    _, one, other = np.intersect1d(keys, other_keys, assume_unique=True, return_indices=True)
    shared = sum_by(row[one], np.minimum(times[one], other_times[other]), len(rows))
    f1 = np.divide(2 * shared, sizes, 1.0 - _blank(prediction), where=sizes > 0)
    return mean(np.where(_blank(label), np.nan, f1), bounds=(0, 1))


def _words(texts: pa.Array) -> tuple[Indices, Digests]:
    """Each word and its row: in lower case, without punctuation or English articles."""
    split = pc.utf8_split_whitespace(texts)
    encoded = split.flatten().dictionary_encode()
    spellings = pc.utf8_lower(pc.utf8_normalize(encoded.dictionary, "NFC"))
    cleaned = digests.of_texts(pc.replace_substring_regex(spellings, r"[\pP[:punct:]]", ""))
    word = cleaned[to_numpy(encoded.indices)]
    kept = ~np.isin(word, digests.of_texts(text_array(_IGNORED)))
    return to_numpy(pc.list_parent_indices(split))[kept], word[kept]


def _blank(texts: pa.Array) -> Mask:
    return to_numpy(pc.binary_length(pc.utf8_trim_whitespace(texts))) == 0
