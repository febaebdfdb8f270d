"""Figures as text."""

import math

from scorecard.reports.model import Movement


def decimals(*values: float | None) -> int:
    """About three significant digits, and more if two different values would look alike."""
    known = {value for value in values if value is not None}
    largest = max(map(abs, known), default=0)
    places = 3 if largest == 0 else 3 - max(math.floor(math.log10(largest)), 0)
    if 0 < largest < 0.01:
        places = 2 - math.floor(math.log10(largest))
    places = max(places, 0)
    apart = (
        n for n in range(places, places + 7) if len({f"{v:.{n}f}" for v in known}) == len(known)
    )
    return next(apart, places)


def number(value: float | None, places: int | None = None, sign: str = "") -> str:
    if value is None:
        return "no evidence"
    places = decimals(value) if places is None else places
    return (
        f"{value:{sign},.{places}f}" if places <= 10 and abs(value) < 1e12 else f"{value:{sign}.3e}"
    )


def interval(low: float | None, high: float | None, places: int, sign: str = "") -> str:
    if low is None or high is None:
        return ""
    return f"{number(low, places, sign)} to {number(high, places, sign)}"


def places_of(moved: Movement) -> int:
    if moved.baseline is None or moved.delta is None:
        return decimals(moved.value, moved.baseline)
    return decimals(moved.baseline, moved.baseline + moved.delta)


def movement(moved: Movement) -> str:
    """`baseline → now`, both on the shared items where there is a change to show."""
    places = places_of(moved)
    if moved.baseline is None:
        return number(moved.value, places)
    now = moved.value if moved.delta is None else moved.baseline + moved.delta
    return f"{number(moved.baseline, places)} → {number(now, places)}"


def change(moved: Movement) -> str:
    return "" if moved.delta is None else number(moved.delta, places_of(moved), "+")
