"""The rows that a run failed to score, and what its figures would be with those counted as wrong."""

import math
from typing import NamedTuple

import numpy as np

from scorecard.common.arrays import sum_by
from scorecard.common.cells import Cell
from scorecard.items.plan import Metric
from scorecard.items.remarks import Noticed, Remarks
from scorecard.stats.sample import Sample


class Failed(NamedTuple):
    """Of one figure. With repeats, each attempt is a row."""

    rows: int
    attempts: int  # these rows and the scored ones
    worst: float | None = None  # the score that stands for wrong
    value: float | None = None  # the figure with that score in each of these rows
    is_exact: bool = True


def failed(sample: Sample, metric: Metric, remarks: Remarks) -> dict[Cell, Failed]:
    """For the sample's groups that have errors."""
    grouping, raw = sample.grouping, sample.raw
    errors = {cell: remarks.rows_in(cell, Noticed.FAILED, metric.key) for cell in grouping.index}
    if not any(errors.values()):
        return {}
    group = grouping.group[raw.owner]
    scored = sum_by(group, raw.numbers["n"], grouping.groups)
    is_mean = sample.formula.is_mean and raw.is_plain and not sample.formula.fit
    sums = sum_by(group, raw.numbers["total"], grouping.groups) if is_mean else None
    worst_score, support = _worst_score(sample, metric) if is_mean else None, sample.support

    found = {}
    for cell, at in grouping.index.items():
        if not (rows := errors[cell]):
            continue
        figure = Failed(rows, rows + int(scored[at]))
        if sums is not None and worst_score is not None:
            value = float(sums[at] + worst_score * rows) / figure.attempts
            figure = figure._replace(worst=worst_score, value=value)
        elif metric.is_weighted:  # a row that failed leaves no weight to count it by
            pass
        elif support[at] > 0 and metric.better != "neither" and not np.isnan(sample.value[at]):
            # At worst, each error is among the items that the figure is a share of.
            items, worst = rows * sample.totals["n"][at] / scored[at], float(metric.worse > 0)
            value = (sample.value[at] * support[at] + worst * items) / (support[at] + items)
            figure = figure._replace(worst=worst, value=float(value), is_exact=False)
        found[cell] = figure
    return found


def _worst_score(sample: Sample, metric: Metric) -> float | None:
    """The bad end of the scale. Where that is not known, the worst score in the run."""
    end = sample.formula.bounds[metric.worse > 0]
    if metric.better == "neither":
        return None
    if math.isfinite(end):
        return float(end)
    scores = sample.raw.numbers["total"]
    if sample.grouping.has_buckets.any() or not len(scores):
        return float(metric.worse > 0) if len(scores) and sample.pass_fail.all() else None
    is_up_to_one = scores.min() >= 0 and scores.max() <= 1
    if scores.dtype == np.bool_ or (is_up_to_one and metric.worse < 0):
        return float(metric.worse > 0)
    return float(scores.max() if metric.worse > 0 else scores.min())
