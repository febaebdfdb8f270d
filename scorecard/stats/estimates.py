"""A metric's value in each group, with its interval."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from scorecard.stats import intervals, repeats
from scorecard.stats.sample import Sample, by_group, plain_number


@dataclass
class Estimate:
    value: float | None = None
    low: float | None = None
    high: float | None = None
    error: float | None = None  # the standard error
    scored: int = 0
    units: int = 0  # buckets, strictly: it stops growing near 1,000
    undefined_resamples: int = 0
    note: str | None = None  # why the value or its interval is absent
    details: dict[str, Any] = field(default_factory=dict)


@np.errstate(all="ignore")
def estimate(sample: Sample) -> list[Estimate]:
    formula, value, support = sample.formula, sample.value, sample.support
    found = intervals.spread(sample.grouping.buckets, sample.resamples, sample.occupied, abs(value))
    error = np.sqrt(found.variance)
    if support is None:
        low, high = np.clip(intervals.student(value, found.variance, found.units), *formula.bounds)
    else:
        size = support
        if not sample.exact:
            size = intervals.effective_size(value, found, support, sample.floor(found))
        low, high = np.where(found.units > 1, intervals.wilson(value, size), np.nan)
        error = np.where(sample.exact, np.sqrt(value * (1 - value) / support), error)
    details = formula.details(sample.totals) if formula.details else {}
    details |= repeats.describe(sample)
    columns = (value, low, high, error, np.rint(sample.totals["n"]), found.units, found.undefined)
    estimates = []
    for group, (value_, low_, high_, error_, n, units, undefined) in enumerate(by_group(*columns)):
        one = Estimate(value_, low_, high_, error_, int(n), int(units))
        if value_ is None:
            one.note = formula.undefined if n else "no item is scored"
        else:
            one.undefined_resamples = int(undefined) if units > 1 else 0
            one.details = {name: plain_number(values[group]) for name, values in details.items()}
            one.note = None if low_ is not None else _why_no_interval(units, undefined)
        estimates.append(one)
    return estimates


def _why_no_interval(units: float, undefined: float) -> str:
    if units < 2:
        return "no interval from a single unit"
    if undefined:
        return f"no interval: the value is undefined in {undefined:.0f} of {units:.0f} resamples"
    return "no interval: nothing varies"
