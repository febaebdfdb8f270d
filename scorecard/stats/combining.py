"""Figures that are made of several cells' figures: their mean, and their gap. Cells count as independent."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scorecard.stats.distributions import Z, normal_point, normal_tail


class Span(NamedTuple):
    """A figure with its 95% interval."""

    centre: float | None = None
    low: float | None = None
    high: float | None = None

    @property
    def error(self) -> float | None:
        """The standard error that the interval implies."""
        return None if self.low is None or self.high is None else (self.high - self.low) / 2 / Z


def mean(spans: Sequence[Span]) -> Span:
    centres = [span.centre for span in spans if span.centre is not None]
    if len(centres) < len(spans):
        return Span()
    centre = math.fsum(centres) / len(spans)

    def reach(ends: list[float | None]) -> float | None:
        """Each side's distances add in quadrature."""
        distances = [end - own for end, own in zip(ends, centres, strict=True) if end is not None]
        return math.hypot(*distances) / len(spans) if len(distances) == len(spans) else None

    below, above = reach([span.low for span in spans]), reach([span.high for span in spans])
    if below is None or above is None:
        return Span(centre)
    return Span(centre, centre - below, centre + above)


def gap(spans: Sequence[Span]) -> Span:
    """The highest figure less the lowest. Its interval holds for every pair of cells at once."""
    centres, lows, highs = np.array(spans, np.float64).T
    width = float(np.ptp(centres))
    if np.isnan(lows + highs).any():
        return Span(width)
    scale, differences = _for_all_pairs(len(spans)) / Z, centres[:, None] - centres
    below, above = centres - lows, highs - centres
    np.fill_diagonal(differences, -np.inf)
    low = (differences - scale * np.hypot(below[:, None], above)).max()
    high = (differences + scale * np.hypot(above[:, None], below)).max()
    return Span(width, max(float(low), 0), float(high))


def widening(before: Sequence[float], changes: Sequence[Span]) -> tuple[Span, float | None]:
    """The change in a gap, and the chance of a widening this clear if no cell had changed.

    A gap widens no more than its new highest and lowest cells move apart, and any pair could be those.
    """
    after = np.array(before) + np.array([each.centre for each in changes])
    delta = float(np.ptp(after) - np.ptp(before))
    errors = np.array([each.error for each in changes], np.float64)
    if np.isnan(errors).any() or not errors.any():
        return Span(delta), None
    reach = _for_all_pairs(len(before)) * math.hypot(*np.sort(errors)[-2:])
    error = max(math.hypot(errors[after.argmax()], errors[after.argmin()]), 1e-300)
    chance = min(len(before) * (len(before) - 1) * normal_tail(delta / error), 1)
    return Span(delta, delta - reach, delta + reach), chance


def _for_all_pairs(cells: int) -> float:
    """Bonferroni's normal point."""
    return normal_point(0.05 / (cells * (cells - 1)))
