"""Metrics of bounding boxes: [x1, y1, x2, y2], or {"box": [...], "class": ..., "score": ...}."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from scorecard.common.arrays import (
    Digests,
    Floats,
    Indices,
    Mask,
    position_within,
    sum_by,
    text_array,
)
from scorecard.common.errors import InputError
from scorecard.metrics import matching
from scorecard.metrics.classification import f_fraction
from scorecard.metrics.forms import Terms, sums
from scorecard.metrics.kinds import Value
from scorecard.metrics.registry import Count, Positive, Within, metric
from scorecard.metrics.rows import Rows
from scorecard.reading import values
from scorecard.reading.records import as_text

MAX_BOXES = 1000  # in one row
Threshold = Annotated[float, Within(exclusiveMinimum=0, maximum=1)]
_PAIRS_AT_ONCE = 1 << 20
_CLASS_KEYS = ("class", "label", "category", "category_id", "class_id", "class_name", "cls", "name")
_FORM = (
    'is not a list of boxes such as [x1, y1, x2, y2] or {"box": [x1, y1, x2, y2], "class": "cat"}'
)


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


class _Boxes(NamedTuple):
    row: Indices
    corners: Floats
    classes: Digests
    given: Mask  # per row: not blank


class _Scene(NamedTuple):
    """True and predicted boxes, and the pairs of them that overlap."""

    true: _Boxes
    guessed: _Boxes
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


def _overlapping(true: _Boxes, guessed: _Boxes, chosen: Indices) -> tuple[Indices, Indices, Floats]:
    one, other = matching.within_rows(true.row[chosen], guessed.row)
    a, b = true.corners[chosen[one]], guessed.corners[other]
    shared = (np.minimum(a[:, 2:], b[:, 2:]) - np.maximum(a[:, :2], b[:, :2])).clip(0).prod(axis=1)
    areas = sum((box[:, 2:] - box[:, :2]).prod(axis=1) for box in (a, b))
    touch = shared > 0
    return chosen[one[touch]], other[touch], shared[touch] / (areas - shared)[touch]


def _read(
    rows: Rows, role: str, top_k: int | None = None, min_score: float | None = None
) -> _Boxes:
    lists = rows.lists(role)
    # A row may hold one bare box in place of a list of them.
    listed = [[one] if one and not isinstance(one[0], list | dict) else one or [] for one in lists]
    sizes = np.array(list(map(len, listed)), np.intp)
    rows.refuse(role, sizes > MAX_BOXES, f"has over {MAX_BOXES:,} boxes. Keep the best ones")
    row, boxes = np.repeat(np.arange(len(lists)), sizes), [box for one in listed for box in one]
    try:
        corners, names, scores = _fields(boxes)
    except (ValueError, TypeError, KeyError, OverflowError):
        raise _first_fault(rows, role, listed) from None
    faulty = ~np.isfinite(corners).all(axis=1) | (corners[:, 2:] < corners[:, :2]).any(axis=1)
    rows.refuse(
        role,
        sum_by(row, np.asarray(faulty), len(lists)) > 0,
        "has a box whose x2 or y2 is not past its x1 or y1",
    )
    order = np.lexsort((-np.nan_to_num(scores), row))
    kept = order[position_within(row) < (top_k or MAX_BOXES)]
    if min_score is not None:
        unscored = sum_by(row, np.isnan(scores), len(lists)) > 0
        rows.refuse(role, unscored, 'has a box with no "score", which min_score needs')
        kept = kept[scores[kept] >= min_score - 1e-7 * abs(min_score)]  # as a float32 rounds it
    by_other_key = [
        bool(name) and not {"class", "label"} & set(box)
        for name, box in zip(names, boxes, strict=True)
    ]
    rows.notice_rescored(row[np.array(by_other_key, np.bool_)])
    given = np.array([one is not None for one in lists], np.bool_)
    return _Boxes(row[kept], corners[kept], values.classes(text_array(names))[kept], given)


def _fields(boxes: list[Any]) -> tuple[Floats, list[str], Floats]:
    named = [box if isinstance(box, dict) else {"box": box} for box in boxes]
    corners = np.array([box["box"] for box in named], np.float64).reshape(len(named), 4)
    names = [as_text(next((box[key] for key in _CLASS_KEYS if key in box), None)) for box in named]
    return corners, names, np.array([box.get("score") for box in named], np.float64)


def _first_fault(rows: Rows, role: str, listed: list[list[Any]]) -> InputError:
    for row, boxes in enumerate(listed):
        try:
            _fields(boxes)
        except (ValueError, TypeError, KeyError, OverflowError):
            return rows.error(role, row, _FORM)
    return rows.error(role, 0, _FORM)
