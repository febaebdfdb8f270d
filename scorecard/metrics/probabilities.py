"""Metrics of how well probabilities match what happened."""

from typing import Annotated

import numpy as np
import pyarrow as pa

from scorecard.common.arrays import Floats, text_buffers
from scorecard.metrics import vectors
from scorecard.metrics.answers import right_answers
from scorecard.metrics.forms import Formula, Terms, Totals, mean, sums
from scorecard.metrics.kinds import WHOLE_ANSWERS, Value
from scorecard.metrics.labels import positive_labels
from scorecard.metrics.registry import Column, Columns, Within, metric
from scorecard.metrics.rows import Rows

_FORECASTS = (*WHOLE_ANSWERS, Value.PROBABILITY)


@metric("lower", takes=_FORECASTS)
def brier(rows: Rows, *, positive: str | None = None, confidence: Column | None = None) -> Terms:
    """The mean squared error of a probability."""
    happened, chance = _forecasts(rows, positive, confidence)
    return mean((chance - happened) ** 2, bounds=(0, 1))


@metric("higher", takes=_FORECASTS)
def brier_skill(
    rows: Rows, *, positive: str | None = None, confidence: Column | None = None
) -> Terms:
    """The Brier score's gain over always forecasting the cell's frequency."""
    happened, chance = _forecasts(rows, positive, confidence)
    return sums(
        lambda t: 1 - t["square"] / (t["happened"] * (1 - t["happened"] / t["n"])),
        {"square": (chance - happened) ** 2, "happened": happened},
        bounds=(-np.inf, 1),
        undefined="every outcome is the same",
    )


@metric("lower", takes=_FORECASTS)
def nll(
    rows: Rows,
    *,
    positive: str | None = None,
    confidence: Column | None = None,
    probabilities: Columns = None,
    classes: list[str] | None = None,
) -> Terms:
    """The mean negative log-likelihood."""
    # A batch of blanks shows no list, and must not be taken for two classes.
    is_blank = (
        len(rows) > 0
        and rows.has("label")
        and rows.has("score")
        and rows.convert("score", _is_blank)
    )
    if not confidence and (classes or is_blank or vectors.are_given(rows, probabilities)):
        given = vectors.read(rows, probabilities, classes, as_chances=True).of_label
    else:
        happened, chance = _forecasts(rows, positive, confidence)
        given = happened * chance + (1 - happened) * (1 - chance)
    return mean(-np.log(given.clip(np.finfo(np.float64).eps)), bounds=(0, np.inf))


@metric("lower", takes=_FORECASTS)
def ece(
    rows: Rows,
    *,
    bins: Annotated[int, Within(minimum=1, maximum=1000)] = 15,
    positive: str | None = None,
    confidence: Column | None = None,
) -> Terms:
    """Expected calibration error, over bins of equal width."""
    happened, chance = _forecasts(rows, positive, confidence)

    def per_bin(t: Totals) -> Totals:
        # Noise never cancels in an absolute value, so it adds to a bin whose gap is small.
        noise = np.sqrt(t["square"].clip(1e-300))
        return {"gap": abs(t["gap"]), "noise": 0.8 * noise * np.exp(-((t["gap"] / noise) ** 2) / 6)}

    formula = Formula(
        lambda t: t["gap"] / t["n"],
        per_class=per_bin,
        bounds=(0, 1),
        variances=("square",),
        overstatement=lambda t: t["noise"] / t["n"],
    )
    within = np.linspace(0, 1, bins + 1)[1:-1].searchsorted(chance).astype(np.uint64)
    return Terms(
        formula, {"gap": chance - happened, "square": (chance - happened) ** 2}, classes=within
    )


def _forecasts(rows: Rows, positive: str | None, confidence: str | None) -> tuple[Floats, Floats]:
    """Whether each thing happened, and the probability that it was given."""
    of_being_right = (
        confidence or "correct" in rows.own or (rows.has("correct") and not rows.has("label"))
    )
    happened = right_answers(rows) if of_being_right else positive_labels(rows, positive)
    return happened, rows.numbers(confidence or "score", 0, 1)


def _is_blank(column: pa.Array) -> bool:
    return column.null_count == len(column) or (
        column.type == pa.string() and not len(text_buffers(column)[1])
    )
