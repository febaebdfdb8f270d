"""Metrics of plain columns."""

import math

import numpy as np

from scorecard.common.arrays import Floats, Mask
from scorecard.common.digests import BLANK
from scorecard.metrics import forms
from scorecard.metrics.answers import non_answers
from scorecard.metrics.forms import WEIGHT, Fit, Terms, Totals, UndefinedError
from scorecard.metrics.kinds import NUMBERS, Value
from scorecard.metrics.labels import where_labelled
from scorecard.metrics.registry import Column, Proportion, metric
from scorecard.metrics.rows import Rows, class_of, classes_of
from scorecard.reading import values

_TRUTHS = (("true", "yes"), ("false", "no"))


@metric(takes=NUMBERS)
def mean(rows: Rows, *, column: Column) -> Terms:
    """The mean of a column."""
    return forms.mean(rows.numbers(column))


@metric(takes=(Value.CLASS,))
def rate(
    rows: Rows,
    *,
    column: Column,
    equals: str | list[str] | None = None,
    classes: list[str] | None = None,
) -> Terms:
    """The share of rows in which a column is true, or holds one of some values."""
    if equals is None:
        return forms.share(rows.flags(column))
    found, names = rows.classes(column), [equals] if isinstance(equals, str) else equals
    if rows.has_lists(column):
        rows.refuse(
            column, rows.members(column).is_list, "is a list, and rate counts single values"
        )
    wanted = classes_of(names)
    counted = np.isin(found, wanted)
    for alike in map(classes_of, _TRUTHS):
        if np.isin(wanted, alike).any():
            rows.notice_rescored(np.isin(found, alike) & ~counted)
            counted |= np.isin(found, alike)
    if classes is None:
        for name in (name for name in names if class_of(name) not in found):
            _refuse_a_slip(rows, column, name, counted)
    if rows.own["better"] == "lower":  # a failure must not lower a rate of bad values
        failed = non_answers(rows, column, classes) & ~counted
        rows.notice_unknown(failed)
        rows.notice_rescored(failed)
        counted |= failed
        if classes is None:
            rows.trusted = np.where(counted, BLANK, found)
    return forms.share(where_labelled(found, counted))


def _refuse_a_slip(rows: Rows, column: str, name: str, counted: Mask) -> None:
    """A good model may have no row of a bad class, but a misspelt class would never have one."""
    name = str(name).casefold()
    if len(name) < 5 or not name.isalpha():
        return
    slips = "|".join(
        f"{name[:at]}.?{name[at + 1 :]}|{name[:at]}.{name[at:]}" for at in range(len(name) + 1)
    )
    spellings, code = rows.convert(column, values.distinct)
    rows.refuse(
        column,
        values.match(spellings, rf"(?i)^\s*({slips})\s*$")[code] & ~counted,
        f'is one letter from "{name}", which the metric counts and no row has. Correct `equals`, or '
        "list the column's other values under `classes`",
    )


@metric(takes=NUMBERS)
def ratio(rows: Rows, *, numerator: Column, denominator: Column) -> Terms:
    """One column's sum over another's."""
    numbers = {"above": rows.numbers(numerator), "below": rows.numbers(denominator, low=0)}
    undefined = f"{denominator} adds up to zero"
    return forms.sums(lambda t: t["above"] / t["below"], numbers, undefined=undefined)


@metric("lower", takes=NUMBERS)
def perplexity(rows: Rows, *, column: Column, length: Column | None = None) -> Terms:
    """From natural log-likelihoods: the perplexity per item, or per unit of `length`."""
    size = np.ones(len(rows)) if length is None else rows.numbers(length, low=0)
    numbers = {"likelihood": rows.numbers(column), "length": size}
    return forms.sums(
        lambda t: np.exp(-t["likelihood"] / t["length"]),
        numbers,
        bounds=(0, np.inf),
        undefined="it is too large for a number",
    )


@metric(takes=NUMBERS)
def quantile(rows: Rows, *, column: Column, q: Proportion) -> Terms:
    """A quantile of a column, interpolated linearly."""

    def fit(group: Totals) -> Fit:
        x, order = group["x"], group["x"].argsort()
        weight = group["weight"][order]
        below = weight.cumsum() - weight
        # Woodruff's way: the share of items below the quantile is uncertain, by about this much.
        size = below[-1] + weight[-1]
        reach = 2 * math.sqrt(q * (1 - q) / size)
        shares = q + np.array([-1, 0, 1]) * (reach + 0.5 / size)
        low, value, high = np.interp(shares * below[-1], below, x[order])
        if WEIGHT in group:  # the first value at which the weights reach that share
            reached = weight.cumsum().searchsorted(shares.clip(1e-300, 1) * size * (1 - 1e-12))
            low, value, high = x[order].take(reached, mode="clip")
        above = (x > value) + (x == value) / 2
        lean = (high + low - 2 * value) / (high - low) if high > low else 0
        return Fit(value, above * (high - low) / (2 * reach), lean=lean)

    # With fewer, every item is too likely to fall on one side of it.
    fewest = math.ceil(math.log(0.025) / math.log(max(q, 1 - q)))
    return forms.fitted(fit, {"x": rows.numbers(column)}, fewest_units=fewest, quantile=q)


@metric(takes=NUMBERS)
def slope(rows: Rows, *, column: Column, over: Column) -> Terms:
    """The least-squares trend of one column over another."""

    # Sums of squares would do, but with timestamps for x they lose every digit that matters.
    def fit(group: Totals) -> Fit:
        weight = group["weight"]
        if np.ptp(group["x"]) == 0:
            raise UndefinedError(f"{over} never changes")
        x, y = (group[name] - np.average(group[name], weights=weight) for name in "xy")
        spread = np.average(x * x, weights=weight)
        value = np.average(x * y, weights=weight) / spread
        leverage = (1 + x * x / spread) / weight.sum()
        return Fit(value, x * (y - value * x) / spread / (1 - leverage).clip(0.1))

    return forms.fitted(fit, {"x": rows.numbers(over), "y": rows.numbers(column)}, fewest_units=4)


@metric(takes=NUMBERS)
def reported(rows: Rows) -> Terms:
    """A figure that was computed elsewhere: one row per cell, with its value and items."""
    value, items = rows.numbers("value"), rows.numbers("items", low=1)
    low, high = (rows.numbers(end) if rows.has(end) else value * np.nan for end in ("low", "high"))
    rows.refuse("value", (value < low) | (value > high), "is outside its own low and high")
    numbers = {"total": value * items, "items": items, "bare": np.isnan(low + high)}
    numbers |= {
        name: np.nan_to_num((items * (value - end)) ** 2)
        for name, end in (("below", low), ("above", high))
    }

    def stated(t: Totals) -> tuple[Floats, Floats, Floats]:
        below, above = (
            np.where(t["bare"], np.nan, np.sqrt(t[name])) for name in ("below", "above")
        )
        return t["items"], (t["total"] - below) / t["items"], (t["total"] + above) / t["items"]

    return forms.sums(lambda t: t["total"] / t["items"], numbers, stated=stated)


@metric(takes=NUMBERS)
def stated(rows: Rows, *, column: Column) -> Terms:
    """A figure that a harness computed over many items, and that each of their rows repeats."""
    return forms.sums(
        lambda t: t["figure"] / t["n"],
        {"figure": rows.numbers(column)},
        stated=lambda t: (t["n"], t["n"] * np.nan, t["n"] * np.nan),
    )
