"""Metrics of a numeric column."""

from scorecard.metrics import forms
from scorecard.metrics.forms import Terms
from scorecard.metrics.registry import Column, metric
from scorecard.metrics.rows import Rows


@metric()
def mean(rows: Rows, *, column: Column) -> Terms:
    """The mean of a column."""
    return forms.mean(rows.numbers(column))
