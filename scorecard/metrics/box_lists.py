"""Reads a column of boxes: [x1, y1, x2, y2], or {"box": [...], "class": ..., "score": ...}."""

from typing import Annotated, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scorecard.common import digests
from scorecard.common.arrays import (
    Digests,
    Floats,
    Indices,
    Mask,
    stable_order,
    starts,
    sum_by,
    text_array,
    to_numpy,
)
from scorecard.common.errors import InputError
from scorecard.metrics.registry import Within
from scorecard.metrics.rows import Rows
from scorecard.reading import values
from scorecard.reading.records import as_text

MAX_BOXES = 1000  # in one row
Threshold = Annotated[float, Within(exclusiveMinimum=0, maximum=1)]
_CLASS_KEYS = ("class", "label", "category", "category_id", "class_id", "class_name", "cls", "name")
_FORM = (
    'is not a list of boxes such as [x1, y1, x2, y2] or {"box": [x1, y1, x2, y2], "class": "cat"}'
)


class Boxes(NamedTuple):
    """Row by row, and in each from the highest score down."""

    given: Mask  # per row: not blank
    # Per box:
    row: Indices
    corners: Floats
    area: Floats
    classes: Digests
    scores: Floats  # NaN where it has none
    is_crowd: Mask  # a region of many objects, in which a detection is neither right nor wrong

    def keeping(self, kept: Mask | Indices) -> Boxes:
        at = np.flatnonzero(kept) if kept.dtype == np.bool_ else kept
        return Boxes._make([self.given, *(column.take(at, axis=0) for column in self[1:])])


def read(rows: Rows, role: str) -> Boxes:
    """Raises InputError."""

    def parse() -> tuple[Boxes, Indices]:
        column = rows.convert(role, lambda column: column)
        boxes, rescored = (
            _of_arrow(column) if pa.types.is_list(column.type) else _of_text(rows, role)
        )
        faulty = ~np.isfinite(boxes.corners).all(axis=1) | (
            boxes.corners[:, 2:] < boxes.corners[:, :2]
        ).any(axis=1)
        rows.refuse(
            role,
            sum_by(boxes.row, np.asarray(faulty), len(rows)) > 0,
            "has a box whose x2 or y2 is not past its x1 or y1",
        )
        rows.refuse(
            role,
            sum_by(boxes.row, None, len(rows)) > MAX_BOXES,
            f"has over {MAX_BOXES:,} boxes. Keep the best ones",
        )
        return _by_score(boxes), rescored

    boxes, rescored = rows.once(f"{role} boxes", role, parse)
    rows.notice_rescored(rescored)
    if role not in rows.read:
        of_boxes = (
            digests.of_numbers(boxes.corners @ [1, 3, 7, 19] + np.nan_to_num(boxes.scores))
            ^ boxes.classes
        )
        rows.read[role] = digests.of_members(
            of_boxes, boxes.row, len(rows), ordered=False
        ) | np.uint64(1)
    return boxes


def overlaps(true: Boxes, one: Indices, said: Boxes, other: Indices) -> Floats:
    """The IoU of pairs. Of a crowd, it is the share of the detection that lies inside."""
    a, b = true.corners.take(one, axis=0), said.corners.take(other, axis=0)
    sides = (np.minimum(a[:, 2:], b[:, 2:]) - np.maximum(a[:, :2], b[:, :2])).clip(0)
    shared = sides[:, 0] * sides[:, 1]
    union = np.where(
        true.is_crowd[one], said.area[other], said.area[other] + true.area[one] - shared
    )
    return np.divide(shared, union, np.zeros(len(shared)), where=shared > 0)


def _by_score(boxes: Boxes) -> Boxes:
    scores = -np.nan_to_num(boxes.scores)
    if ((np.diff(scores) >= 0) | (np.diff(boxes.row) > 0)).all():  # as detectors write them
        return boxes
    order, level = scores.argsort(), np.empty(len(scores), np.intp)
    level[order] = starts(scores[order]).cumsum()
    return boxes.keeping(stable_order(boxes.row * (len(scores) + 1) + level))


def _from_xywh(sides: Floats) -> tuple[Floats, Floats]:
    """The corners and the area. The corners alone would give the area with other rounding."""
    return np.hstack([sides[:, :2], sides[:, :2] + sides[:, 2:]]), sides[:, 2] * sides[:, 3]


def _of_arrow(column: pa.Array) -> tuple[Boxes, Indices]:
    """COCO's results, which are too many to go through text. An image with none has no detections."""
    boxes, row = column.flatten(), to_numpy(pc.list_parent_indices(column)).astype(np.intp)
    corners, area = _from_xywh(to_numpy(boxes.field("xywh").flatten()).reshape(-1, 4))
    names = boxes.field("class")
    classes = values.classes(names.dictionary)[to_numpy(names.indices)]
    given, is_crowd = np.ones(len(column), np.bool_), np.zeros(len(row), np.bool_)
    return Boxes(given, row, corners, area, classes, to_numpy(boxes.field("score")), is_crowd), row[
        :0
    ]


def _of_text(rows: Rows, role: str) -> tuple[Boxes, Indices]:
    """Also the rows that ledger format 1 read otherwise."""
    lists = rows.lists(role)
    # A row may hold one bare box in place of a list of them.
    listed = [[one] if one and not isinstance(one[0], list | dict) else one or [] for one in lists]
    row = np.repeat(np.arange(len(lists)), np.array(list(map(len, listed)), np.intp))
    boxes = [box if isinstance(box, dict) else {"box": box} for one in listed for box in one]
    try:
        corners, area, names, scores = _fields(boxes)
    except ValueError, TypeError, KeyError, OverflowError:
        raise _first_fault(rows, role, listed) from None
    by_other_key = [
        bool(name) and "class" not in box and "label" not in box
        for name, box in zip(names, boxes, strict=True)
    ]
    given = np.array([one is not None for one in lists], np.bool_)
    is_crowd = np.array([bool(box.get("iscrowd")) for box in boxes], np.bool_)
    found = Boxes(given, row, corners, area, values.classes(text_array(names)), scores, is_crowd)
    return found, row[np.array(by_other_key, np.bool_)]


def _fields(boxes: list[dict[str, Any]]) -> tuple[Floats, Floats, list[str], Floats]:
    has_sides = np.array([box.get("box") is None for box in boxes], np.bool_)
    numbers = np.array([box.get("box") or box["xywh"] for box in boxes], np.float64).reshape(
        len(boxes), 4
    )
    corners, area = _from_xywh(numbers)
    corners = np.where(has_sides[:, None], corners, numbers)
    area = np.where(has_sides, area, (corners[:, 2:] - corners[:, :2]).prod(axis=1))
    names = [as_text(next((box[key] for key in _CLASS_KEYS if key in box), None)) for box in boxes]
    return corners, area, names, np.array([box.get("score") for box in boxes], np.float64)


def _first_fault(rows: Rows, role: str, listed: list[list[Any]]) -> InputError:
    for row, boxes in enumerate(listed):
        try:
            _fields([box if isinstance(box, dict) else {"box": box} for box in boxes])
        except ValueError, TypeError, KeyError, OverflowError:
            return rows.error(role, row, _FORM)
    return rows.error(role, 0, _FORM)
