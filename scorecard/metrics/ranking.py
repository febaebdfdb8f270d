"""Metrics of how a score orders the items. Each takes its exact value from one sort."""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from scorecard.common.arrays import Floats, Indices, Mask, stable_order, starts, sum_by
from scorecard.metrics import vectors
from scorecard.metrics.forms import (
    WEIGHT,
    Fit,
    Terms,
    Totals,
    UndefinedError,
    effective_size,
    fitted,
)
from scorecard.metrics.kinds import ONE_CLASS, Value
from scorecard.metrics.labels import positive_labels
from scorecard.metrics.registry import Columns, Count, Proportion, metric
from scorecard.metrics.rows import Rows


class Curve(NamedTuple):
    """The distinct scores from the highest down, with the positives and negatives at each."""

    scores: Floats
    hits: Floats
    alarms: Floats
    tp: Floats  # hits down to each score
    fp: Floats
    # Per item:
    level: Indices  # its score's place
    label: Mask
    sizes: tuple[float, float]  # the effective numbers of positives and of negatives

    @property
    def positives(self) -> float:
        return self.tp[-1]

    @property
    def negatives(self) -> float:
        return self.fp[-1]

    def influence(self, of_positive: Floats, of_negative: Floats) -> Floats:
        """Takes each level's effect on the value, per item of that class."""
        effect = np.where(self.label, of_positive[self.level], of_negative[self.level])
        return effect * (self.positives + self.negatives)


def _curve(group: Totals) -> Curve:
    order = group["score"].argsort()[::-1]
    first = starts(ordered := group["score"][order])
    scores, level = ordered[first], np.empty(len(order), np.intp)
    level[order] = first.cumsum() - 1
    label = group["label"] == 1
    hits, alarms = (sum_by(level, group["weight"] * side, len(scores)) for side in (label, ~label))
    if not (hits.any() and alarms.any()):
        raise UndefinedError(f"no label is {'negative' if hits.any() else 'positive'}")
    tp, fp = hits.cumsum(), alarms.cumsum()
    sizes = (
        (effective_size(group, label), effective_size(group, ~label))
        if WEIGHT in group
        else (tp[-1], fp[-1])
    )
    return Curve(scores, hits, alarms, tp, fp, level, label, sizes)


def _ranked(rows: Rows, positive: str | None, fit: Callable[[Curve], Fit], **options: Any) -> Terms:
    numbers = {"label": positive_labels(rows, positive), "score": rows.numbers("score")}
    return fitted(
        lambda group: fit(_curve(group)), numbers, bounds=(0, 1), ranks="score", **options
    )


@metric("higher", takes=(*ONE_CLASS, Value.NUMBER))
def auroc(
    rows: Rows,
    *,
    positive: str | None = None,
    average: Literal["binary", "macro", "weighted"] = "binary",
    probabilities: Columns = None,
    classes: list[str] | None = None,
) -> Terms:
    """The area under the ROC curve. With an average, that of each class against the rest."""

    def fit(c: Curve) -> Fit:
        # DeLong's placements: the share of the other class that an item is ranked right against.
        of_positive = 1 - (c.fp - c.alarms / 2) / c.negatives
        of_negative = (c.tp - c.hits / 2) / c.positives
        area = (c.hits * of_positive).sum() / c.positives
        influence = c.influence(
            (of_positive - area) / c.positives, (of_negative - area) / c.negatives
        )
        return Fit(area, influence, support=min(c.sizes))

    if average != "binary" or probabilities:
        return _against_the_rest(
            vectors.read(rows, probabilities, classes, as_chances=False), fit, average == "weighted"
        )
    if vectors.are_given(rows, None):
        rows.refuse(
            "score",
            rows.members("score").sizes > 1,
            "has a score for each class. Give auroc average: macro",
        )
    return _ranked(rows, positive, fit)


def _against_the_rest(
    found: vectors.Vectors, fit: Callable[[Curve], Fit], by_support: bool
) -> Terms:
    """The mean over the classes of a group's labels. Each row has an entry for every class."""

    def of_all(group: Totals) -> Fit:
        place, weight = group["place"].astype(np.intp), group["weight"]
        labels = sum_by(place, weight * group["label"])
        if np.count_nonzero(labels) < 2:
            raise UndefinedError("every label is the same")
        shares = labels / labels.sum() if by_support else (labels > 0) / np.count_nonzero(labels)
        areas, influence = np.zeros(len(labels)), np.zeros(len(place))
        for at, entries in enumerate(
            np.split(stable_order(place), np.bincount(place).cumsum()[:-1])
        ):
            if labels[at]:
                own = fit(_curve({name: values[entries] for name, values in group.items()}))
                areas[at], influence[entries] = own.value, own.influence * shares[at]
        value = float(areas @ shares)
        if by_support:  # an item also raises the share of its own class
            influence += group["label"] * (areas[place] - value)
        return Fit(value, influence, support=effective_size(group, group["n"]) / 2)

    rows, width = found.scores.shape
    numbers = {
        "label": found.is_true.ravel(),
        "score": found.scores.ravel(),
        "place": np.tile(np.arange(width), rows),
    }
    return fitted(of_all, numbers, np.repeat(np.arange(rows), width), bounds=(0, 1), ranks="score")


@metric("higher", takes=(*ONE_CLASS, Value.NUMBER))
def auprc(rows: Rows, *, positive: str | None = None) -> Terms:
    """Average precision."""

    def fit(c: Curve) -> Fit:
        precision = c.tp / (c.tp + c.fp)
        area = (c.hits * precision).sum() / c.positives

        def on_those_below(effect: Floats) -> Floats:
            return (c.hits * effect / (c.tp + c.fp))[::-1].cumsum()[::-1]

        of_positive = precision - area + on_those_below(1 - precision)
        influence = c.influence(of_positive / c.positives, -on_those_below(precision) / c.positives)
        return Fit(area, influence, support=c.sizes[0])

    return _ranked(rows, positive, fit)


@metric("higher", takes=(*ONE_CLASS, Value.NUMBER))
def recall_at_fpr(
    rows: Rows,
    *,
    fpr: Proportion,
    min_false_positives: Count = 2,
    positive: str | None = None,
) -> Terms:
    """The best recall among the ROC points at or under a false-positive rate."""

    def fit(c: Curve) -> Fit:
        allowed = fpr * c.negatives * (1 + 1e-12)
        if allowed < min_false_positives:
            needed = math.ceil(min_false_positives / fpr - 1e-9)
            raise UndefinedError(
                f"an FPR of {fpr:g} needs {needed:,} negatives, not {c.negatives:,.0f}"
            )
        recalls = np.append(0, c.tp) / c.positives
        kept = c.fp.searchsorted(allowed, "right")
        # The threshold is itself uncertain, and moves recall by the curve's slope around it.
        reach = 2 * math.sqrt(allowed * (1 - fpr))
        low, high = recalls[c.fp.searchsorted([allowed - reach, allowed + reach], "right")]
        slope = (high - low) / (allowed + reach - max(allowed - reach, 0))
        above = (np.arange(len(c.scores)) < kept) * 1.0
        influence = c.influence((above - recalls[kept]) / c.positives, -slope * (above - fpr))
        return Fit(recalls[kept], influence, support=c.sizes[0], details=_stability(c, allowed))

    return _ranked(rows, positive, fit, caption=_caption)


def _stability(c: Curve, allowed: float) -> dict[str, Any]:
    """Resamples the top of the negatives' ranking, where gaps between ranks are exponential."""
    rng = np.random.default_rng(0)
    first = rng.standard_exponential(2000)
    barred = first + rng.standard_gamma(math.floor(allowed), 2000)
    first_level, barred_level = (
        c.fp.searchsorted(rank).clip(0, len(c.fp) - 1) for rank in (first, barred)
    )
    # The threshold is the lowest positive's score above the first negative that is not allowed.
    level = c.tp.searchsorted(np.append(0, c.tp)[barred_level])
    return {
        "no_false_positive": float(((level < first_level) | (barred_level == 0)).mean()),
        "threshold_spread": float(c.scores[level].std()),
    }


def _caption(figure: dict[str, Any]) -> str:
    half = None if figure["low"] is None else (figure["high"] - figure["low"]) / 2
    figure.update(half_width=half, unstable=half is None or half > figure["value"] / 2)
    return (
        f"{'unstable, ' * figure['unstable']}{'' if half is None else f'± {half:.2g}; '}"
        f"threshold s.d. {figure['threshold_spread']:.2g}; "
        f"no false positive in {figure['no_false_positive']:.0%} of resamples"
    )
