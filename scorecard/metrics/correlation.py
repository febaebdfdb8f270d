"""Matthews' correlation coefficient, for any number of classes."""

from dataclasses import replace

import numpy as np

from scorecard.common.arrays import Floats
from scorecard.common.digests import BLANK
from scorecard.metrics import thresholds
from scorecard.metrics.forms import STRAY, Formula, Terms, Totals
from scorecard.metrics.kinds import Value
from scorecard.metrics.registry import metric
from scorecard.metrics.rows import Rows


@metric("higher", takes=(Value.CLASS,))
def mcc(rows: Rows, *, threshold: float | None = None, positive: str | None = None) -> Terms:
    """The correlation of labels and predictions, from -1 to 1."""
    if threshold is None:
        for role in ("label", "prediction"):
            if rows.has_lists(role):
                rows.refuse(
                    role, rows.members(role).sizes > 1, "is a list, and mcc takes one class"
                )
        label, prediction = rows.classes("label"), rows.classes("prediction")
        is_stray = ~rows.in_labels(prediction, ())
        rows.notice_unknown(is_stray & (prediction != BLANK))
    else:
        label, prediction = thresholds.as_classes(rows, threshold, positive)
        is_stray = np.zeros(len(rows), np.bool_)
    row = np.flatnonzero(label != BLANK)
    ones, zeros = np.ones(len(row), np.bool_), np.zeros(len(row), np.bool_)
    # Each row is an entry for its true class, and another for the predicted one.
    numbers = {
        "true": np.append(ones, zeros),
        "right": np.append(label[row] == prediction[row], zeros),
        "said": np.append(zeros, ~is_stray[row]),
        STRAY: np.append(zeros, is_stray[row]),
    }
    usual = Formula(
        _usual, per_class=_per_class, bounds=(-1, 1), undefined="every label is the same"
    )
    formula = replace(usual, strict=replace(usual, value=_strict))
    return Terms(formula, numbers, np.tile(row, 2), np.append(label[row], prediction[row]))


def _per_class(t: Totals) -> Totals:
    return {
        "right": t["right"],
        STRAY: t[STRAY],
        "both": t["true"] * t["said"],
        "true squared": t["true"] ** 2,
        "said squared": t["said"] ** 2,
        "stray squared": t[STRAY] ** 2,
    }


def _usual(t: Totals) -> Floats:
    """A non-answer is a class of its own, as in scikit-learn."""
    return _correlation(t, t["both"], t["said squared"] + t["stray squared"])


def _strict(t: Totals) -> Floats:
    """A non-answer costs at least what naming the commonest class wrongly would."""
    return _correlation(t, t["both"] + t[STRAY] * np.sqrt(t["true squared"]), t["said squared"])


def _correlation(t: Totals, by_chance: Floats, said_squared: Floats) -> Floats:
    square = t["n"] ** 2
    of_labels, of_predictions = square - t["true squared"], square - said_squared
    value = (t["right"] * t["n"] - by_chance) / np.sqrt(of_labels * of_predictions)
    # A model that always says one thing has learnt nothing.
    value = np.where(of_predictions > 1e-12 * square, value.clip(-1, 1), 0)
    return np.where(of_labels > 1e-12 * square, value, np.nan)
