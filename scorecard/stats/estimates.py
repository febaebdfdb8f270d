"""A metric's value in each group, with its interval."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from scorecard.common.arrays import Floats
from scorecard.metrics.forms import Fit, Formula
from scorecard.stats import intervals, noise, repeats
from scorecard.stats.distributions import Z
from scorecard.stats.noise import Noise
from scorecard.stats.repeats import Repeats
from scorecard.stats.sample import Sample, by_group, entries_by_group, plain_number


class NoInterval(Enum):
    """Why a value has no interval."""

    NOT_STATED = auto()
    ONE_UNIT = auto()
    UNDEFINED_RESAMPLES = auto()
    TOO_FEW_UNITS = auto()
    NO_VARIANCE = auto()
    OF_A_PART = auto()  # of a gap or an index


class Estimate(NamedTuple):
    value: float | None = None
    low: float | None = None
    high: float | None = None
    error: float | None = None  # the standard error
    scored: int = 0
    units: int = 0  # buckets, strictly: it stops growing near 1,000
    undefined_resamples: int = 0
    no_interval: NoInterval | None = None
    fewest_units: int = 2  # that an interval needs
    repeats: Repeats | None = None
    noise: Noise | None = None
    # What the metric itself has to say: why it has no value, a caption, and figures of its own.
    undefined: str | None = None
    caption: str | None = None
    details: Mapping[str, Any] = {}


@np.errstate(all="ignore")
def estimate(sample: Sample, has_ids: bool) -> list[Estimate]:
    """One for each group."""
    formula, bucketing = sample.formula, sample.grouping.bucketing
    spread = intervals.spread(bucketing, sample.resamples, sample.occupied, abs(sample.value))
    if formula.stated:
        scored, low, high = formula.stated(sample.totals)
        error, units = (high - low) / 2 / Z, scored
    else:
        scored, units = sample.totals["n"], spread.units
        low, high, error = _interval(sample, spread)
    figures = by_group(sample.value, low, high, error)
    counts = by_group(np.rint(scored), units, spread.undefined * (spread.units > 1))
    details, repeated = _details(sample), repeats.describe(sample)
    noises = noise.measure(sample, has_ids)

    estimates = []
    for group in range(sample.grouping.groups):
        value, lowest, highest, standard_error = figures[group]
        items, buckets, undefined_resamples = map(int, counts[group])
        fit = sample.fits[group] if sample.fits else None
        if value is None:
            why = fit if isinstance(fit, str) else formula.undefined
            estimates.append(
                Estimate(scored=items, units=buckets, undefined=why if items else None)
            )
            continue
        own = {"value": value, "low": lowest, "high": highest}
        figure = own | details[group] | (fit.details if isinstance(fit, Fit) else {})
        caption = formula.caption(figure) if formula.caption else None
        why_not = _why_no_interval(formula, items, buckets, undefined_resamples)
        estimates.append(
            Estimate(
                value=value,
                low=lowest,
                high=highest,
                error=standard_error,
                scored=items,
                units=buckets,
                undefined_resamples=undefined_resamples,
                no_interval=why_not if lowest is None else None,
                fewest_units=formula.fewest_units,
                repeats=repeated[group],
                noise=noises[group],
                caption=caption,
                details={name: _plain(each) for name, each in figure.items() if name not in own},
            )
        )
    return estimates


def _interval(sample: Sample, spread: intervals.Spread) -> tuple[Floats, Floats, Floats]:
    """Its two ends, and the standard error."""
    formula, value, support = sample.formula, sample.value, sample.support
    low, high = intervals.student(value, spread.variance, spread.units)
    if formula.fit:
        low, high = np.array([low, high]) + sample.lean * (high - value)
    if formula.overstatement:
        low = low - formula.overstatement(sample.totals)

    exact = sample.exact & sample.is_share
    effective = intervals.effective_size(value, spread, support, sample.floor(spread))
    of_share = intervals.wilson(value, np.where(exact, support, effective))
    ends = np.clip(np.where(sample.is_share, of_share, (low, high)), *formula.bounds)
    low, high = np.where(sample.too_small(spread), np.nan, ends)
    return low, high, np.sqrt(np.where(exact, value * (1 - value) / support, spread.variance))


def _details(sample: Sample) -> list[dict[str, Any]]:
    formula, aside = sample.formula, sample.raw.aside
    columns = formula.details(sample.totals) if formula.details else {}
    details = [
        {name: plain_number(values[group]) for name, values in columns.items()}
        for group in range(sample.grouping.groups)
    ]
    if formula.beside and aside is not None:
        groups = entries_by_group(sample.grouping, sample.raw)
        for each, entries in zip(details, groups, strict=True):
            each.update(formula.beside(aside[entries]) if len(entries) else {})
    return details


def _plain(detail: Any) -> Any:
    return detail.item() if isinstance(detail, np.generic) else detail


def _why_no_interval(formula: Formula, scored: int, units: int, undefined: int) -> NoInterval:
    if formula.stated:
        return NoInterval.NOT_STATED
    if units < 2:
        return NoInterval.ONE_UNIT
    if undefined:
        return NoInterval.UNDEFINED_RESAMPLES
    if min(units, scored) < formula.fewest_units:
        return NoInterval.TOO_FEW_UNITS
    return NoInterval.NO_VARIANCE
