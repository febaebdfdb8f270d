"""The mean intersection over union of classes, from masks."""

import json
from dataclasses import replace
from typing import Any

import numpy as np

from scorecard.common import digests, extras
from scorecard.common.arrays import (
    Array,
    Digests,
    Floats,
    Indices,
    split_groups,
    sum_by,
    text_array,
)
from scorecard.metrics.classification import macro
from scorecard.metrics.forms import STRAY, Terms, Totals
from scorecard.metrics.kinds import Value
from scorecard.metrics.registry import metric
from scorecard.metrics.rows import Rows, classes_of
from scorecard.reading import values
from scorecard.reading.coco import SEGMENTS, TRUE_SEGMENTS

Counted = tuple[
    Indices, Digests, dict[str, Floats]
]  # per class of each row: the row, the class, its pixels

_NO_CLASS = 0.5  # for a blank: no mask has a fraction


@metric("higher", takes=(Value.MASKS,))
def miou(rows: Rows, *, classes: list[str] | None = None, ignore: float | None = None) -> Terms:
    """Each class's intersection over union in all pixels, averaged over the classes."""
    row, of_class, pixels = (
        _of_segments(rows) if rows.has(TRUE_SEGMENTS) else _of_arrays(rows, ignore)
    )
    counted = np.unique(classes_of(classes or ()))
    there, said = pixels["tp"] + pixels["fn"], pixels["tp"] + pixels["fp"]
    if classes:
        pixels = {name: each * np.isin(of_class, counted) for name, each in pixels.items()}
    formula = macro(lambda t: (t["tp"], t["tp"] + t["fp"] + t["fn"]), len(counted))
    if len(counted) == 1:
        return Terms(formula, dict[str, Array](pixels), row, of_class)

    def strictly(t: Totals) -> Totals:
        """A pixel given a class that no label has is no class's false alarm, and must not be free."""
        assert formula.per_class
        return formula.per_class(t) | {
            "predicted": t["said"],
            "counted": t["said"] * np.sign(t["there"]),
        }

    numbers: dict[str, Array] = {**pixels, "there": there, "said": said, STRAY: said * (there == 0)}
    return Terms(
        replace(formula, strict=replace(formula, per_class=strictly)), numbers, row, of_class
    )


def _of_arrays(rows: Rows, ignore: float | None) -> Counted:
    """Each mask is a list, or a list of lists, with a class's number for every pixel."""
    (true, sizes, _), (said, said_sizes, _) = rows.points("label"), rows.points("prediction")
    rows.refuse(
        "prediction",
        (said_sizes > 0) & (sizes > 0) & (said_sizes != sizes),
        "has not as many pixels as its label",
    )
    row = np.repeat(np.arange(len(rows)), sizes)
    for role, numbers, of_row in (("label", true, sizes), ("prediction", said, said_sizes)):
        is_fraction = sum_by(
            np.repeat(np.arange(len(rows)), of_row), abs(numbers - np.rint(numbers)) > 0, len(rows)
        )
        rows.refuse(
            role, is_fraction > 0, "has fractions, and a mask holds a class's number for each pixel"
        )
    answer = np.full(len(true), np.nan)  # a blank prediction misses every pixel
    answer[(said_sizes > 0)[row]] = said[np.repeat(sizes > 0, said_sizes)]
    is_counted = ~np.isnan(true) & (true != ignore)
    is_right = is_counted & (true == answer)
    is_extra = is_counted & ~is_right
    of_class = digests.of_numbers(np.append(true, np.nan_to_num(answer[is_extra], nan=_NO_CLASS)))
    owner, part = split_groups(np.append(row, row[is_extra]), of_class, len(rows))
    classes = np.zeros(len(owner), np.uint64)
    classes[part] = of_class
    own, extra = part[: len(true)], part[len(true) :]
    pixels = {
        "tp": sum_by(own, is_right, len(owner)),
        "fn": sum_by(own, is_counted & ~is_right, len(owner)),
        "fp": sum_by(extra, None, len(owner)),
    }
    return owner, classes, pixels


def _of_segments(rows: Rows) -> Counted:
    """COCO's polygons and run lengths. All of an image's segments of one class are merged."""
    mask = extras.library("hotcoco").mask
    truths = rows.text(TRUE_SEGMENTS)
    rows.notice_label(digests.of_texts(truths))
    found: list[tuple[int, str, float, float, float]] = []
    for row, (truth, answer) in enumerate(
        zip(truths.to_pylist(), rows.strings(SEGMENTS), strict=True)
    ):
        image = json.loads(truth)
        try:
            true, said = (
                _merged(mask, each, image["size"])
                for each in (image["segments"], json.loads(answer or "[]"))
            )
        except ValueError, TypeError, KeyError:
            raise rows.error(
                SEGMENTS,
                row,
                "has a segmentation, here or in the truth, that does not fit its image",
            ) from None
        found.append((row, "", 0, 0, 0))  # so that an empty image is scored too
        for name in true | said:
            there, predicted = (
                float(mask.area(each[name])) if name in each else 0.0 for each in (true, said)
            )
            shared = (
                float(mask.area(mask.merge([true[name], said[name]], intersect=True)))
                if there and predicted
                else 0.0
            )
            found.append((row, name, shared, there - shared, predicted - shared))
    owner, names, tp, fn, fp = ([each[at] for each in found] for at in range(5))
    pixels = {"tp": np.array(tp, float), "fn": np.array(fn, float), "fp": np.array(fp, float)}
    return np.array(owner, np.intp), values.classes(text_array(names)), pixels  # type: ignore[arg-type]


def _merged(mask: Any, segments: list[list[Any]], size: list[int]) -> dict[str, Any]:
    """By class. Each segment is a class and its shape."""
    parts: dict[str, list[Any]] = {}
    for name, shape in segments:
        if isinstance(shape, list):
            polygons = [
                each for each in shape if len(each) > 4
            ]  # four numbers would be taken for a box
            encoded = mask.frPyObjects(polygons, *size) if polygons else []
        elif shape["size"] != size:
            raise ValueError
        else:
            encoded = [
                mask.frPyObjects(shape, *size) if isinstance(shape["counts"], list) else shape
            ]
        parts.setdefault(name, []).extend(encoded)
    return {name: mask.merge(each) for name, each in parts.items() if each}
