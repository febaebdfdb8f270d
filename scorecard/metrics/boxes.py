"""Metrics of bounding boxes that need no ranking across images."""

from typing import NamedTuple

import numpy as np

from scorecard.common.arrays import (
    Floats,
    Indices,
    Mask,
    position_within,
    sum_by,
)
from scorecard.metrics import box_lists, matching
from scorecard.metrics.box_lists import Boxes, Threshold
from scorecard.metrics.classification import f_fraction
from scorecard.metrics.forms import Terms, sums
from scorecard.metrics.kinds import Value
from scorecard.metrics.registry import Count, Positive, metric
from scorecard.metrics.rows import Rows

_PAIRS_AT_ONCE = 1 << 20


@metric("higher", takes=(Value.BOXES,))
def best_iou(rows: Rows, *, top_k: Count = 1, min_score: float | None = None) -> Terms:
    """The mean, over true boxes, of the best overlap with one of the top predictions."""
    scene = _scene(rows, top_k, min_score)
    return scene.over_true_boxes(scene.best())


@metric("higher", takes=(Value.BOXES,))
def recall_at_iou(
    rows: Rows, *, iou: Threshold = 0.5, top_k: Count | None = None, min_score: float | None = None
) -> Terms:
    """The share of true boxes that some prediction overlaps enough."""
    scene = _scene(rows, top_k, min_score)
    return scene.over_true_boxes(scene.best() >= iou - 1e-12)


@metric("higher", takes=(Value.BOXES,))
def detection_fbeta(
    rows: Rows,
    *,
    iou: Threshold = 0.5,
    beta: Positive = 1.0,
    top_k: Count | None = None,
    min_score: float | None = None,
    equivalent: matching.Pairs | None = None,
) -> Terms:
    """F-beta, with boxes of the same class matched one to one."""
    scene = _scene(rows, top_k, min_score)
    true, guessed = scene.true, scene.guessed
    near = scene.overlap >= iou - 1e-12
    one, other = scene.one[near], scene.other[near]
    label, prediction = true.classes[one], guessed.classes[other]
    rounds = label == prediction, matching.accepted(label, prediction, equivalent)
    found = matching.partners(one, other, (len(true.row), len(guessed.row)), *rounds) >= 0
    tp = scene.per_row(true.row, found)
    counts = {
        "fn": scene.per_row(true.row, ~found),
        "fp": scene.per_row(guessed.row, guessed.row >= 0) - tp + ~guessed.given,
    }
    # An empty list says that nothing is there. A blank is no answer, and counts as a false alarm.
    rows.notice_rescored(~guessed.given)
    return sums(
        lambda t: np.divide(*f_fraction(beta)(t)),
        counts | {"tp": tp},
        support=lambda t: t["tp"] + t["fp"] + t["fn"],
        bounds=(0, 1),
        undefined="no box is there or predicted",
    )


class _Scene(NamedTuple):
    """True and predicted boxes, and the pairs of them that overlap."""

    true: Boxes
    guessed: Boxes
    # Per pair:
    one: Indices  # its true box
    other: Indices
    overlap: Floats

    def best(self) -> Floats:
        best = np.zeros(len(self.true.row))
        np.maximum.at(best, self.one, self.overlap)
        return best

    def per_row(self, row: Indices, amounts: Floats | Mask) -> Floats:
        return np.where(self.true.given, sum_by(row, amounts, len(self.true.given)), np.nan)

    def over_true_boxes(self, scores: Floats | Mask) -> Terms:
        row = self.true.row
        return sums(
            lambda t: t["score"] / t["boxes"],
            {"score": self.per_row(row, scores), "boxes": self.per_row(row, row >= 0)},
            support=(lambda t: t["boxes"]) if scores.dtype == np.bool_ else None,
            bounds=(0, 1),
            undefined="there is no true box",
        )


def _scene(rows: Rows, top_k: int | None, min_score: float | None) -> _Scene:
    true, guessed = _read(rows, "label"), _read(rows, "prediction", top_k, min_score)
    pairs = np.bincount(guessed.row, minlength=len(rows))[true.row].cumsum()
    cuts = pairs.searchsorted(np.arange(_PAIRS_AT_ONCE, pairs.max(initial=0), _PAIRS_AT_ONCE))
    parts = [_overlapping(true, guessed, each) for each in np.split(np.arange(len(pairs)), cuts)]
    return _Scene(true, guessed, *map(np.concatenate, zip(*parts, strict=True)))


def _overlapping(true: Boxes, guessed: Boxes, chosen: Indices) -> tuple[Indices, Indices, Floats]:
    one, other = matching.within_rows(true.row[chosen], guessed.row)
    overlap = box_lists.overlaps(true, chosen[one], guessed, other)
    touch = overlap > 0
    return chosen[one[touch]], other[touch], overlap[touch]


def _read(rows: Rows, role: str, top_k: int | None = None, min_score: float | None = None) -> Boxes:
    boxes = box_lists.read(rows, role)
    kept = ~boxes.is_crowd & (position_within(boxes.row) < (top_k or len(boxes.row)))
    if min_score is not None:
        unscored = sum_by(boxes.row, np.isnan(boxes.scores), len(rows)) > 0
        rows.refuse(role, unscored, 'has a box with no "score", which min_score needs')
        kept &= boxes.scores >= min_score - 1e-7 * abs(min_score)  # as a float32 rounds it
    return boxes.keeping(kept)
