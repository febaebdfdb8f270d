"""A metric's value in each group, with its interval."""

from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

import numpy as np

from scorecard.common.arrays import Floats
from scorecard.metrics.forms import Formula
from scorecard.stats import intervals, repeats
from scorecard.stats.distributions import Z
from scorecard.stats.sample import Sample, by_group, entries_by_group, plain_number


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
    caption: str | None = None
    details: dict[str, Any] = field(default_factory=dict)


@np.errstate(all="ignore")
def estimate(sample: Sample) -> list[Estimate]:
    formula, value = sample.formula, sample.value
    found = intervals.spread(sample.grouping.buckets, sample.resamples, sample.occupied, abs(value))
    scored, units, undefined = sample.totals["n"], found.units, found.undefined * (found.units > 1)
    if formula.stated:
        scored, low, high = formula.stated(sample.totals)
        error, units = (high - low) / 2 / Z, scored
    else:
        low, high, error = _interval(sample, found)

    estimates = []
    counts = (np.rint(scored), units, undefined)
    for row, details, fit in zip_longest(
        by_group(value, low, high, error, *counts), _details(sample), sample.fits
    ):
        one = Estimate(*row[:4], *map(int, row[4:]))
        if one.value is None:
            one.undefined_resamples = 0
            usual = formula.undefined if one.scored else "no item is scored"
            one.note = fit if isinstance(fit, str) else usual
        else:
            one.note = _why_no_interval(one, formula) if one.low is None else None
            own = {"value": one.value, "low": one.low, "high": one.high}
            figure = own | details | getattr(fit, "details", {})
            one.caption = formula.caption(figure) if formula.caption else None
            one.details = {name: _plain(each) for name, each in figure.items() if name not in own}
        estimates.append(one)
    return estimates


def _interval(sample: Sample, found: intervals.Spread) -> tuple[Floats, Floats, Floats]:
    """Its two ends, and the standard error."""
    formula, value, support = sample.formula, sample.value, sample.support
    error = np.sqrt(found.variance)
    if support is None:
        low, high = intervals.student(value, found.variance, found.units)
        if formula.fit:
            low, high = np.array([low, high]) + sample.fitted("lean") * (high - value)
        if formula.overstatement:
            low = low - formula.overstatement(sample.totals)
    elif sample.exact:
        (low, high), error = (
            intervals.wilson(value, support),
            np.sqrt(value * (1 - value) / support),
        )
    else:
        low, high = intervals.wilson(
            value, intervals.effective_size(value, found, support, sample.floor(found))
        )
    low, high = np.where(sample.too_small(found), np.nan, np.clip([low, high], *formula.bounds))
    return low, high, error


def _details(sample: Sample) -> list[dict[str, Any]]:
    formula, aside = sample.formula, sample.raw.aside
    columns = (formula.details(sample.totals) if formula.details else {}) | repeats.describe(sample)
    details = [
        {name: plain_number(values[group]) for name, values in columns.items()}
        for group in range(sample.grouping.groups)
    ]
    if formula.beside and aside is not None:
        for each, entries in zip(
            details, entries_by_group(sample.grouping, sample.raw), strict=True
        ):
            each.update(formula.beside(aside[entries]) if len(entries) else {})
    return details


def _plain(detail: Any) -> Any:
    return detail.item() if isinstance(detail, np.generic) else detail


def _why_no_interval(found: Estimate, formula: Formula) -> str:
    if formula.stated:
        return "no interval is reported"
    if found.units < 2:
        return "no interval from a single unit"
    if found.undefined_resamples:
        return f"no interval: undefined in {found.undefined_resamples} of {found.units} resamples"
    if min(found.units, found.scored) < formula.fewest_units:
        return f"no interval: it takes {formula.fewest_units:,} independent units"
    return "no interval: nothing varies"
