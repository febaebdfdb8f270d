"""Metrics of predicted measurements."""

import numpy as np

from scorecard.metrics import forms
from scorecard.metrics.forms import WEIGHT, Fit, Terms, Totals, UndefinedError
from scorecard.metrics.kinds import NUMBERS
from scorecard.metrics.registry import metric
from scorecard.metrics.rows import Rows


@metric("lower", takes=NUMBERS)
def mae(rows: Rows) -> Terms:
    """The mean absolute error."""
    return forms.mean(abs(rows.numbers("prediction") - rows.numbers("label")), bounds=(0, np.inf))


@metric("lower", takes=NUMBERS)
def rmse(rows: Rows) -> Terms:
    """The root of the mean squared error."""
    square = (rows.numbers("prediction") - rows.numbers("label")) ** 2
    return forms.sums(
        lambda t: np.sqrt(t["square"] / t["n"]), {"square": square}, bounds=(0, np.inf)
    )


@metric("lower", takes=NUMBERS)
def mape(rows: Rows) -> Terms:
    """The mean absolute error as a share of the label. 0.1 is 10%."""
    label = rows.numbers("label")
    advice = "Use mae, or leave such rows out with `where`"
    rows.refuse("label", label == 0, f"is 0, of which no error is a share. {advice}")
    return forms.mean(abs((rows.numbers("prediction") - label) / label), bounds=(0, np.inf))


@metric("higher", takes=NUMBERS)
def r2(rows: Rows) -> Terms:
    """The share of the labels' variance that the predictions explain."""

    # Sums of squares would do, but for labels far from 0 they lose the digits that matter.
    def fit(group: Totals) -> Fit:
        weight, label = group["weight"], group["label"].astype(np.float64)
        spread = (label - np.average(label, weights=weight)) ** 2
        variance = np.average(spread, weights=weight)
        if np.ptp(label[weight > 0]) == 0:
            raise UndefinedError("every label is the same")
        unexplained = np.average(group["square"], weights=weight) / variance
        influence = (unexplained * spread - group["square"]) / variance
        # What is unexplained is a ratio of variances, and so is more often far above than far below.
        error = np.sqrt(np.average(influence**2, weights=weight) / weight.sum())
        lean = -np.tanh(error / unexplained) if unexplained else 0.0
        leverage = (1 + spread / variance) * group.get(WEIGHT, 1) / weight.sum()
        return Fit(1 - unexplained, influence / (1 - leverage).clip(0.1), lean=lean)

    label = rows.numbers("label")
    numbers = {"label": label, "square": (rows.numbers("prediction") - label) ** 2}
    return forms.fitted(fit, numbers, bounds=(-np.inf, 1), fewest_units=4)
