"""True positives, false positives and false negatives, however the rows give them.

A blank, an error's text or a class that no label has is no answer. It counts as wrong in every way
that a wrong answer can, or else a model that crashed would have no false positives.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scorecard.common.arrays import Array, Digests, Floats, Indices, Mask, position_within
from scorecard.common.digests import BLANK
from scorecard.metrics import matching, thresholds
from scorecard.metrics.forms import STRAY
from scorecard.metrics.kinds import Value
from scorecard.metrics.labels import holds, positive_labels, yes_and_no
from scorecard.metrics.rows import Rows


class Entries(NamedTuple):
    """Each entry is a hit, a miss or a false alarm for one class in one row."""

    row: Indices
    classes: Digests
    counts: dict[str, Array]


class Matched(NamedTuple):
    """The true classes and whether each was found, and the predicted ones that are left over."""

    true_row: Indices
    true: Digests
    found: Mask
    extra_row: Indices
    extra: Digests  # 0 for a blank prediction
    is_stray: Mask | None = None  # per extra class: whether it is no answer, once that is known


def has_counts(rows: Rows) -> bool:
    return "tp" in rows.own or (
        rows.has("tp") and not (rows.has("label") and rows.has("prediction"))
    )


def counts(rows: Rows, *names: str) -> dict[str, Array]:
    return {name: rows.numbers(name, low=0) for name in names}


def binary(
    rows: Rows, positive: str | None, classes: Sequence[str] | None, threshold: float | None
) -> tuple[Floats, Floats]:
    """Whether each row is positive, and whether it is predicted so."""
    if threshold is not None:
        return thresholds.decided(rows, threshold, positive)
    actual, prediction = positive_labels(rows, positive), rows.classes("prediction")
    if positive is None:
        yes, no = yes_and_no(rows, "prediction")
        answered = yes | no
    else:
        yes = holds(rows, "prediction", positive)
        answered = yes | _lists(rows) | rows.in_labels(prediction, classes or ())
        rows.notice_rescored(~answered & (prediction != BLANK) & (actual == 0))
    rows.notice_unknown(~answered & (prediction != BLANK))
    return actual, np.where(answered, yes, 1 - actual)


def of_single_classes(
    label: Digests, prediction: Digests, equivalent: matching.Pairs | None = None
) -> Matched:
    labelled, right = label != BLANK, _alike(label, prediction, equivalent)
    scored, wrong = np.flatnonzero(labelled), np.flatnonzero(labelled & ~right)
    return Matched(scored, label[scored], right[scored], wrong, prediction[wrong])


def matched(rows: Rows, equivalent: matching.Pairs | None) -> Matched:
    label, prediction = rows.classes("label"), rows.classes("prediction")
    labelled = label != BLANK
    if not (rows.has_lists("label") or rows.has_lists("prediction")):
        return of_single_classes(label, prediction, equivalent)

    truths, guesses = rows.class_lists("label"), rows.class_lists("prediction")
    true, guess = truths.classes, guesses.classes
    if rows.meaning == Value.SEQUENCE:  # each place in a label is an answer of its own
        place = position_within(truths.row)
        one = np.flatnonzero(place < guesses.sizes[truths.row])
        other = guesses.row.searchsorted(truths.row[one]) + place[one]
    else:
        one, other = matching.within_rows(truths.row, guesses.row)
    rounds = true[one] == guess[other], matching.accepted(true[one], guess[other], equivalent)
    partner = matching.partners(one, other, (len(true), len(guess)), *rounds)
    extra = labelled[guesses.row]
    extra[partner[partner >= 0]] = False
    silent = np.flatnonzero(labelled & ~_lists(rows) & (guesses.sizes == 0))
    extra_row = np.append(guesses.row[extra], silent)
    return Matched(
        truths.row, true, partner >= 0, extra_row, np.pad(guess[extra], (0, len(silent)))
    )


def charged(rows: Rows, found: Matched, also_known: Sequence[str], counted: Digests) -> Matched:
    """With each non-answer marked, and put down to its row's true class, since it has none itself.

    Where only some classes are `counted` and the true one is not, it goes to the first that is.
    """
    is_stray = ~rows.in_labels(found.extra, also_known)
    strays = np.flatnonzero(is_stray)
    row, own, extra = found.extra_row[strays], np.zeros(len(rows), np.uint64), found.extra.copy()
    if len(strays):
        np.maximum.at(own, found.true_row, found.true)
    extra[strays] = (
        np.where(np.isin(own[row], counted), own[row], counted[0]) if len(counted) else own[row]
    )
    rows.notice_unknown(row[found.extra[strays] != BLANK])
    return found._replace(extra=extra, is_stray=is_stray)


def entries(rows: Rows, found: Matched) -> Entries:
    # A row whose label is an empty list is still scored, through an entry that counts nothing.
    idle = rows.classes("label") != BLANK
    idle[found.true_row] = idle[found.extra_row] = False
    empty = np.flatnonzero(idle)
    after = (0, len(found.extra) + len(empty))
    around = (len(found.true), len(empty))
    counts = {"tp": np.pad(found.found, after), "fn": np.pad(~found.found, after)}
    if found.is_stray is None:
        counts["fp"] = np.pad(np.ones(len(found.extra), np.bool_), around)
    else:
        counts |= {"fp": np.pad(~found.is_stray, around), STRAY: np.pad(found.is_stray, around)}
    return Entries(
        row=np.concatenate([found.true_row, found.extra_row, empty]),
        classes=np.concatenate([found.true, found.extra, np.zeros(len(empty), np.uint64)]),
        counts=counts,
    )


def _alike(label: Digests, prediction: Digests, equivalent: matching.Pairs | None) -> Mask:
    same = label == prediction
    return same | matching.accepted(label, prediction, equivalent) if equivalent else same


def _lists(rows: Rows) -> Mask:
    """The predictions that are whole lists. An empty one is an answer: that no class applies."""
    if not rows.has_lists("prediction"):
        return np.zeros(len(rows), np.bool_)
    guesses = rows.members("prediction")
    if rows.meaning == Value.MULTI_HOT:
        return guesses.is_list & (guesses.sizes == rows.members("label").sizes)
    return guesses.is_list
