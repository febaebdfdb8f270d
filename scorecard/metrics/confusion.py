"""True positives, false positives and false negatives, however the rows give them."""

from typing import NamedTuple

import numpy as np

from scorecard.common.arrays import Array, Digests, Floats, Indices, Mask
from scorecard.common.digests import BLANK
from scorecard.metrics import matching
from scorecard.metrics.answers import where_labelled
from scorecard.metrics.rows import Rows, class_of


class Entries(NamedTuple):
    """Each entry is a hit, a miss or a false alarm for one class in one row."""

    row: Indices
    classes: Digests
    counts: dict[str, Array]


def has_counts(rows: Rows) -> bool:
    return "tp" in rows.own or (
        rows.has("tp") and not (rows.has("label") and rows.has("prediction"))
    )


def counts(rows: Rows, *names: str) -> dict[str, Array]:
    return {name: rows.numbers(name, low=0) for name in names}


def positive_labels(rows: Rows, positive: str | None) -> Floats:
    """1 where the label is the positive class, 0 where it is another, NaN where blank."""
    label = rows.classes("label")
    if positive is not None:
        return where_labelled(label, _holds(rows, "label", positive))
    yes, no = _yes_and_no(label)
    advice = "Name the positive class in the metric, as in {positive: spam}, or say how to average"
    rows.refuse("label", ~yes & ~no & (label != BLANK), f"is not 0 or 1. {advice}")
    return where_labelled(label, yes)


def binary(rows: Rows, positive: str | None) -> tuple[Floats, Floats]:
    """Whether each row is positive, and whether it is predicted so."""
    actual, prediction = positive_labels(rows, positive), rows.classes("prediction")
    if positive is None:
        yes, no = _yes_and_no(prediction)
        answered = yes | no
    else:
        yes, answered = _holds(rows, "prediction", positive), prediction != BLANK
    # No answer is a wrong answer. Otherwise a model that crashed would have no false positives.
    return actual, np.where(answered, yes, 1 - actual)


def by_class(rows: Rows, equivalent: matching.Pairs | None) -> Entries:
    label, prediction = rows.classes("label"), rows.classes("prediction")
    truths, guesses = rows.class_sets("label"), rows.class_sets("prediction")
    labelled = label != BLANK
    if truths is None and guesses is None:
        right = label == prediction
        if equivalent:
            right |= matching.accepted(label, prediction, equivalent)
        scored, wrong = (
            np.flatnonzero(labelled),
            np.flatnonzero(labelled & ~right & (prediction != BLANK)),
        )
        return _entries(scored, label[scored], right[scored], wrong, prediction[wrong])

    (true_row, true), (guess_row, guess) = (
        sets or (np.flatnonzero(single != BLANK), single[single != BLANK])
        for sets, single in ((truths, label), (guesses, prediction))
    )
    one, other = matching.within_rows(true_row, guess_row)
    rounds = true[one] == guess[other], matching.accepted(true[one], guess[other], equivalent)
    partner = matching.partners(one, other, (len(true), len(guess)), *rounds)
    extra = labelled[guess_row]
    extra[partner[partner >= 0]] = False
    found = _entries(true_row, true, partner >= 0, guess_row[extra], guess[extra])
    # A row whose label is an empty list is still scored, through an entry that counts nothing.
    empty = np.setdiff1d(np.flatnonzero(labelled), found.row)
    return Entries(
        np.append(found.row, empty),
        np.pad(found.classes, (0, len(empty))),
        {name: np.pad(values, (0, len(empty))) for name, values in found.counts.items()},
    )


def _entries(
    true_row: Indices, true: Digests, found: Mask, extra_row: Indices, extra: Digests
) -> Entries:
    none = np.zeros(len(extra), np.bool_)
    tp, fn = np.append(found, none), np.append(~found, none)
    return Entries(
        np.append(true_row, extra_row),
        np.append(true, extra),
        {"tp": tp, "fn": fn, "fp": ~(tp | fn)},
    )


def _holds(rows: Rows, role: str, name: str) -> Mask:
    holds = rows.classes(role) == class_of(name)
    if sets := rows.class_sets(role):
        holds[sets[0][sets[1] == class_of(name)]] = True
    return holds


def _yes_and_no(classes: Digests) -> tuple[Mask, Mask]:
    yes = (classes == class_of("1")) | (classes == class_of("yes"))
    return yes, (classes == class_of("0")) | (classes == class_of("no"))
