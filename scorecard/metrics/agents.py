"""Metrics of k attempts at each item, by the unbiased estimators from all of its repeats."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from scorecard.common.arrays import factorise, sum_by
from scorecard.metrics.answers import right_answers
from scorecard.metrics.forms import Fit, Terms, Totals, UndefinedError, effective_size, fitted
from scorecard.metrics.kinds import WHOLE_ANSWERS
from scorecard.metrics.registry import Count, metric
from scorecard.metrics.rows import Rows

_MOST_SHORT = 0.2  # of a cell's items, that errors may leave with under k attempts


@metric("higher", takes=WHOLE_ANSWERS)
def pass_at_k(rows: Rows, *, k: Count) -> Terms:
    """The chance that at least one of k attempts passes."""
    return _of_attempts(
        rows, k, lambda attempts, passes: 1 - _all_from(attempts - passes, attempts, k)
    )


@metric("higher", takes=WHOLE_ANSWERS)
def pass_all_k(rows: Rows, *, k: Count) -> Terms:
    """The chance that all of k attempts pass."""
    return _of_attempts(rows, k, lambda attempts, passes: _all_from(passes, attempts, k))


@cache
def _all_from(some: int, attempts: int, k: int) -> float:
    """The chance that k of the attempts, or all if there are fewer, are among `some` of them."""
    return math.comb(some, min(k, attempts)) / math.comb(attempts, min(k, attempts))


def _of_attempts(rows: Rows, k: int, chance: Callable[[int, int], float]) -> Terms:
    def fit(group: Totals) -> Fit:
        item = factorise(group["item"])[1]
        attempts, passes = (sum_by(item, each).astype(np.intp) for each in (None, group["right"]))
        if (attempts < k).mean() > _MOST_SHORT:
            raise UndefinedError(
                f"it needs {k} attempts at each item, and some have {attempts.min()}; name data.columns.run"
            )
        of_entry = np.array(list(map(chance, attempts.tolist(), passes.tolist(), strict=True)))[
            item
        ]
        return Fit(
            np.average(of_entry, weights=group["weight"]), of_entry, support=effective_size(group)
        )

    return fitted(
        fit, {"right": right_answers(rows)}, bounds=(0, 1), counts_repeats=True, attempts=k
    )
