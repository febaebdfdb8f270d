"""A probability or a score for each of several classes: a list in `score`, or a column for each."""

import os
import re
from typing import NamedTuple

import numpy as np

from scorecard.common import digests
from scorecard.common.arrays import Floats, Indices
from scorecard.common.errors import InputError, listing
from scorecard.metrics.forms import Terms, share
from scorecard.metrics.kinds import Value
from scorecard.metrics.lists import has_lists
from scorecard.metrics.registry import Columns, Count, metric
from scorecard.metrics.rows import MissingColumnError, Rows, classes_of
from scorecard.reading import values
from scorecard.reading.source import column_key

_SLACK = 0.011  # of a sum of probabilities, for those that were rounded


class Vectors(NamedTuple):
    """NaN throughout a row that lacks its label or its scores."""

    scores: Floats  # rows × classes
    label: Indices  # per row: the place of its class

    @property
    def is_true(self) -> np.ndarray:
        return np.arange(self.scores.shape[1]) == self.label[:, None]

    @property
    def of_label(self) -> Floats:
        return self.scores[np.arange(len(self.label)), self.label]


def are_given(rows: Rows, columns: Columns) -> bool:
    return bool(columns) or (rows.has("score") and rows.convert("score", has_lists))


def read(rows: Rows, columns: Columns, classes: list[str] | None, as_chances: bool) -> Vectors:
    """`classes` names the places. By default they are 0, 1, 2..., or what tells the columns apart."""
    role, names = "score", None
    if columns:
        keys, names = _columns(rows, [columns] if isinstance(columns, str) else columns)
        role, scores = keys[0], np.stack([rows.numbers(key) for key in keys], axis=1)
    else:
        scores = _lists(rows, len(classes or ()))
    if classes and len(classes) != scores.shape[1]:
        raise InputError(
            f"A metric lists {len(classes):,} classes, but reads {scores.shape[1]:,} scores for each row. "
            "List one class for each, in their order."
        )
    if as_chances:
        is_off = (scores < 0).any(axis=1) | (
            abs(scores.sum(axis=1) - 1) > _SLACK + scores.shape[1] * 5e-5
        )
        rows.refuse(
            role,
            is_off,
            "is not among probabilities that add up to 1. If they are logits, apply softmax",
        )
    label = _places(rows, classes or names, scores)
    is_whole = (label >= 0) & ~np.isnan(scores).any(axis=1)
    return Vectors(np.where(is_whole[:, None], scores, np.nan), label.clip(0))


@metric("higher", takes=(Value.CLASS, Value.NUMBER))
def top_k_accuracy(
    rows: Rows, *, k: Count, probabilities: Columns = None, classes: list[str] | None = None
) -> Terms:
    """The share of items whose class is among the k with the highest scores."""
    found = read(rows, probabilities, classes, as_chances=False)
    if k >= found.scores.shape[1] > 1:
        raise InputError(
            f"top_k_accuracy has k: {k}, which takes in all {found.scores.shape[1]} classes. Lower it."
        )
    own, is_later = found.of_label[:, None], np.arange(found.scores.shape[1]) > found.label[:, None]
    # Of equal scores the later class ranks first, as in scikit-learn.
    ahead = ((found.scores > own) | ((found.scores == own) & is_later)).sum(axis=1)
    return share(np.where(np.isnan(found.of_label), np.nan, ahead < k))


def _columns(rows: Rows, columns: list[str]) -> tuple[list[str], list[str]]:
    """Their keys, and the classes that they name. `p_*` stands for every column that starts so."""
    keys = [column_key(column) for column in columns]
    if len(keys) == 1 and keys[0].count("*") == 1:
        pattern = re.escape(keys[0]).replace(r"\*", "(.+)")
        found = {
            match[1]: key for key in rows.batch.columns if (match := re.fullmatch(pattern, key))
        }
        if len(found) < 2:
            raise MissingColumnError(columns[0])
        names = sorted(found, key=lambda name: (int(name) if name.isdecimal() else 0, name))
        return [found[name] for name in names], names
    # What all start with is no part of a class, as the p in p0 or the prob_ in prob_cat.
    start = re.sub(r"\d+$", "", os.path.commonprefix(keys))  # noqa: RUF071
    if not all(key.removeprefix(start).isdecimal() for key in keys):
        start = re.sub(r"[^_.]+$", "", start)
    return keys, [key.removeprefix(start) for key in keys]


def _lists(rows: Rows, expected: int) -> Floats:
    numbers, sizes, _ = rows.points("score")
    width = expected or int(np.bincount(sizes, minlength=2)[1:].argmax()) + 1
    rows.refuse(
        "score",
        (sizes > 0) & (sizes != width),
        f"does not have {width:,} numbers, one for each class",
    )
    rows.refuse("score", sizes == 1, "has one number, and the metric needs one for each class")
    scores = np.full((len(rows), width), np.nan)
    scores[sizes > 0] = numbers.reshape(-1, width)
    return scores


def _places(rows: Rows, names: list[str] | None, scores: Floats) -> Indices:
    """Of each row's label, or -1 where it is blank."""
    label, width = rows.classes("label"), scores.shape[1]
    spellings, code = rows.convert("label", values.distinct)
    known = names or [str(place) for place in range(width)]
    by_class = {digest: place for place, digest in enumerate(classes_of(known).tolist())}
    by_key = {
        column_key(name): place for place, name in enumerate(known)
    }  # as a header spells a class
    first = np.zeros(len(spellings), np.intp)
    first[code] = np.arange(len(code))
    place = np.array(
        [
            by_class.get(int(label[row]), by_key.get(column_key(text), -1))
            for text, row in zip(spellings.to_pylist(), first, strict=True)
        ],
        np.intp,
    )[code]
    is_needed = (label != digests.BLANK) & ~np.isnan(scores).all(axis=1)
    advice = "List the classes under the metric's `classes`, in the order of the scores"
    rows.refuse(
        "label",
        is_needed & (place < 0),
        f"is none of the scored classes ({listing(known, 5)}). {advice}",
    )
    return place
