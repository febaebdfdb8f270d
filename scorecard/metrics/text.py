"""Metrics of free text."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scorecard.common import digests
from scorecard.common.arrays import Floats, Mask, sum_by, to_arrow, to_numpy
from scorecard.metrics.forms import Terms, mean, share
from scorecard.metrics.kinds import TEXTS, Value
from scorecard.metrics.registry import metric
from scorecard.metrics.rows import Rows
from scorecard.metrics.words import Words, words_of


@metric("higher", takes=TEXTS)
def exact_match(rows: Rows, *, normalize: bool = False) -> Terms:
    """The share of predictions that equal the label, letter for letter unless normalized."""
    if normalize:
        return share(_by_words(rows, _same_words, ordered=True))
    return share(_best(rows, lambda label, prediction: to_numpy(pc.equal(label, prediction)) * 1.0))


@metric("higher", takes=TEXTS)
def token_f1(rows: Rows) -> Terms:
    """The mean F1 of the words that a prediction and its label share."""
    return mean(_by_words(rows, _shared_words, ordered=False), bounds=(0, 1))


def _best(rows: Rows, score: Callable[[pa.Array, pa.Array], Floats]) -> Floats:
    """Each prediction's score against its label, or against the best of its accepted answers."""
    label, prediction = rows.text("label"), rows.text("prediction")
    if rows.meaning != Value.ANSWERS:
        return np.where(is_blank(label), np.nan, score(label, prediction) * ~is_blank(prediction))
    answers = rows.members("label")
    answers = answers.keeping(answers.classes != digests.BLANK)
    each = score(
        answers.texts.take(to_arrow(answers.spelling)), prediction.take(to_arrow(answers.row))
    )
    best = np.full(len(rows), np.nan)
    np.fmax.at(best, answers.row, each)
    return best * ~is_blank(prediction)


def _by_words(rows: Rows, score: Callable[[Words, Words], Floats], ordered: bool) -> Floats:
    def of_texts(label: pa.Array, prediction: pa.Array) -> Floats:
        truth = words_of(label)
        if rows.meaning != Value.ANSWERS:  # an edit that the words do not show is no new label
            rows.notice_label(truth.digest(ordered))
        return score(truth, words_of(prediction))

    return _best(rows, of_texts)


def _same_words(label: Words, prediction: Words) -> Floats:
    return (label.digest(ordered=True) == prediction.digest(ordered=True)) * 1.0


def _shared_words(label: Words, prediction: Words) -> Floats:
    (keys, first, times), (other_keys, _, other_times) = (
        np.unique(digests.mix(each.row) ^ each.word, return_index=True, return_counts=True)
        for each in (label, prediction)
    )
    _, one, other = np.intersect1d(keys, other_keys, assume_unique=True, return_indices=True)
    shared = sum_by(label.row[first][one], np.minimum(times[one], other_times[other]), label.rows)
    sizes = sum_by(label.row, None, label.rows) + sum_by(prediction.row, None, label.rows)
    return 2 * shared / sizes.clip(1)


def is_blank(texts: pa.Array) -> Mask:
    return to_numpy(pc.binary_length(pc.utf8_trim_whitespace(texts))) == 0
