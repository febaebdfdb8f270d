"""COCO's mean average precision of boxes, as pycocotools gives it.

Each image's detections are matched to its true boxes once. A cell's figure then follows from its images'
matches alone, so it can be had for any part of a run.
"""

from typing import NamedTuple

import numpy as np

from scorecard.common.arrays import (
    Array,
    Floats,
    Indices,
    factorise,
    position_within,
    spans,
    stable_order,
    starts,
    sum_by,
)
from scorecard.metrics import box_lists
from scorecard.metrics.box_lists import Boxes, Threshold
from scorecard.metrics.forms import Fit, Terms, Totals, UndefinedError, effective_size, fitted
from scorecard.metrics.kinds import Value
from scorecard.metrics.registry import Count, metric
from scorecard.metrics.rows import Rows, classes_of
from scorecard.reading import values

_THRESHOLDS = np.linspace(0.5, 0.95, 10)
_RECALLS = np.linspace(0, 1, 101)
# An entry's `state`. A detection has a bit for each threshold at which it is a hit, and above those a bit
# for each at which it lies in a crowd, and so counts for nothing.
_TRUE_BOX, _IMAGE, _CROWD_SHIFT = -1, -2, len(_THRESHOLDS)


@metric("higher", name="map", takes=(Value.BOXES,))
def mean_average_precision(
    rows: Rows,
    *,
    iou: Threshold | None = None,
    classes: list[str] | None = None,
    max_detections: Count = 100,
) -> Terms:
    """COCO's average precision of boxes, over the classes and the IoU thresholds 0.5 to 0.95."""
    thresholds = _THRESHOLDS if iou is None else np.array([min(iou, 1 - 1e-10)])
    true, said = (box_lists.read(rows, role) for role in ("label", "prediction"))
    rows.refuse(
        "prediction",
        sum_by(said.row, np.isnan(said.scores), len(rows)) > 0,
        'has a box with no "score", which map needs',
    )
    if classes:
        true, said = (
            each.keeping(np.isin(each.classes, classes_of(classes))) for each in (true, said)
        )
    said, state = _matched(true, said.keeping(true.given[said.row]), thresholds, max_detections)
    true, images = true.keeping(~true.is_crowd), np.flatnonzero(true.given)

    row = np.concatenate([images, true.row, said.row])
    before = len(images) + len(true.row)
    numbers: dict[str, Array] = {
        "state": np.concatenate(
            [np.full(len(images), _IMAGE), np.full(len(true.row), _TRUE_BOX), state]
        ),
        "class": np.pad(np.append(true.classes, said.classes) >> 11, (len(images), 0)).astype(
            np.float64
        ),
        "score": np.pad(said.scores, (before, 0)),
        "order": _order_of_images(rows)[row],
    }
    # Scores of two models need not be on one scale, so they are never ranked together.
    return fitted(
        lambda group: _fit(group, len(thresholds)), numbers, row, bounds=(0, 1), pools_runs=False
    )


def _order_of_images(rows: Rows) -> Floats:
    """pycocotools ranks detections of equal score by their images' ids."""
    if not rows.has("id"):
        return np.zeros(len(rows))
    ids = rows.convert("id", values.id_text)
    if values.match(ids, r"^-?\d{1,15}$").all():
        return values.numbers(ids)
    return np.unique(np.array(ids.to_pylist(), object), return_inverse=True)[1].astype(np.float64)


def _matched(true: Boxes, said: Boxes, thresholds: Floats, most: int) -> tuple[Boxes, Indices]:
    """The detections that count, and the state of each.

    From the highest score down, each takes the free true box of its class that it overlaps most. Failing
    that it may lie in a crowd, which any number can.
    """
    of_class, code = factorise(np.append(true.classes, said.classes))
    group = np.append(true.row, said.row) * len(of_class) + code
    true_group, said_group = group[: len(true.row)], group[len(true.row) :]
    order = stable_order(said_group)
    order = order[position_within(said_group[order]) < most]
    said, said_group, by_group = said.keeping(order), said_group[order], stable_order(true_group)

    first = true_group[by_group].searchsorted(said_group)
    detection, at = spans(first, true_group[by_group].searchsorted(said_group, "right") - first)
    box = by_group[at]
    overlap = box_lists.overlaps(true, box, said, detection)
    reached = (1 << thresholds.searchsorted(overlap, "right")) - 1
    near = np.flatnonzero(reached)
    near = near[np.lexsort((-box[near], -overlap[near], true.is_crowd[box[near]], detection[near]))]

    # The pairs of one image and class must be taken in turn, but all images can take their turns at once.
    turn = position_within(said_group[detection[near]])
    near = near[stable_order(turn)]
    taken, hits, crowded = np.zeros(len(true.row), np.intp), *np.zeros((2, len(said.row)), np.intp)
    for pairs in np.split(near, np.bincount(turn).cumsum()[:-1]):
        own, other = detection[pairs], box[pairs]
        won = reached[pairs] & ~taken[other] & ~hits[own]
        alone = np.where(true.is_crowd[other], 0, won)
        taken[other] |= alone
        hits[own] |= alone
        crowded[own] |= won ^ alone
    return said, hits | crowded << _CROWD_SHIFT


class _Ranking(NamedTuple):
    """A group's detections, class by class from the highest score down."""

    entry: Indices
    of_class: Indices
    state: Indices
    weight: Floats


class _Hits(NamedTuple):
    """Those of every threshold, by threshold and then in the order of the ranking."""

    rank: Indices
    curve: Indices  # a number for its threshold and class
    tp: Floats  # down to it
    counted: Floats  # the detections down to it, but for those in a crowd


def _fit(group: Totals, thresholds: int) -> Fit:
    state, weight = group["state"].astype(np.intp), group["weight"]
    is_true = state == _TRUE_BOX
    _, code = factorise(group["class"].astype(np.float64))
    positives = sum_by(code[is_true], weight[is_true], int(code.max()) + 1).round(9)
    if not (classes := np.count_nonzero(positives)):
        raise UndefinedError("there is no true box")
    ranking = _ranked(group, np.flatnonzero((state >= 0) & (positives[code] > 0)), code, state)
    hits, in_crowds = _hits(ranking, thresholds, len(positives))
    of_class, own = ranking.of_class[hits.rank], ranking.weight[hits.rank]
    precision = hits.tp / hits.counted.clip(1e-300)

    # Precision is read at 101 recalls, as the best that is reached there or later.
    best = np.maximum.accumulate((precision - 2 * hits.curve)[::-1])[::-1] + 2 * hits.curve
    passed = _RECALLS.searchsorted(hits.tp.round(9) / positives[of_class], "right")
    readings = passed - np.where(starts(hits.curve), 0, np.roll(passed, 1))
    average = sum_by(of_class, readings * best, len(positives)) / (len(_RECALLS) * thresholds)
    value = float(average.sum() / classes)

    # The influences are those on plain average precision. A detection lowers the precision of each
    # hit from it down, and a hit raises it too.
    lowering, raising = own * precision / hits.counted.clip(1e-300), own / hits.counted.clip(1e-300)
    size = len(ranking.entry)
    effect = sum_by(hits.rank, precision + _from_here_down(hits.curve, raising), size)
    effect -= _from_here_down(ranking.of_class, sum_by(hits.rank, lowering, size))
    rank, curve = in_crowds
    at = (hits.curve * size + hits.rank).searchsorted(curve * size + rank)
    spared = np.append(_from_here_down(hits.curve, lowering), 0)[at] * (
        np.append(hits.curve, -1)[at] == curve
    )
    effect += sum_by(rank, spared, size)
    plain = sum_by(of_class, own * precision, len(positives)) / thresholds / positives.clip(1e-300)

    # Leaving out one of a class's few boxes does more than its share. Leaving out its only one drops the class.
    boxes = sum_by(code[is_true], None, len(positives))
    scale = np.where(boxes > 1, boxes / (boxes - 1).clip(1), 0) / positives.clip(1e-300)
    of_a_box = np.where(boxes > 1, -plain * scale, (average - value) / positives.clip(1e-300))
    influence = np.where(is_true, of_a_box[code], 0)
    influence[ranking.entry] = effect / thresholds * scale[ranking.of_class]
    items = (weight * group["n"]).sum()
    support = min(effective_size(group, group["n"]), effective_size(group, is_true))
    return Fit(value, influence * items / classes, support, details={"classes": classes})


def _ranked(group: Totals, entry: Indices, code: Indices, state: Indices) -> _Ranking:
    image = factorise(group["order"].astype(np.float64)[entry])[1]
    entry = entry[stable_order(image)]
    scores = -group["score"][entry].astype(np.float64)
    by_score, level = scores.argsort(), np.empty(len(entry), np.intp)
    level[by_score] = starts(scores[by_score]).cumsum()
    entry = entry[stable_order(code[entry] * (len(entry) + 1) + level)]
    return _Ranking(entry, code[entry], state[entry], group["weight"][entry])


def _hits(
    ranking: _Ranking, thresholds: int, classes: int
) -> tuple[_Hits, tuple[Indices, Indices]]:
    """Also the rank and the curve of each detection that lies in a crowd."""
    matched, bits = np.flatnonzero(ranking.state), np.arange(thresholds)[:, None]
    is_hit = ranking.state[matched] >> bits & 1
    threshold, at = np.nonzero(is_hit | ranking.state[matched] >> bits + _CROWD_SHIFT & 1)
    rank, hit = matched[at], is_hit[threshold, at] == 1
    curve, weight = threshold * classes + ranking.of_class[rank], ranking.weight[rank]
    counted = _down_to_here(ranking.of_class, ranking.weight)[rank] - _down_to_here(
        curve, weight * ~hit
    )
    hits = _Hits(rank[hit], curve[hit], _down_to_here(curve[hit], weight[hit]), counted[hit])
    return hits, (rank[~hit], curve[~hit])


def _down_to_here(stretch: Indices, amounts: Floats) -> Floats:
    """Running sums, which start again with each stretch."""
    sums, first = amounts.cumsum(), np.flatnonzero(starts(stretch))
    return sums - np.repeat((sums - amounts)[first], np.diff(first, append=len(sums)))


def _from_here_down(stretch: Indices, amounts: Floats) -> Floats:
    return _down_to_here(stretch[::-1], amounts[::-1])[::-1]
