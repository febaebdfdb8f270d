"""Indices: the means over cells that a user declares. Nothing else averages across capabilities."""

import math
from collections.abc import Sequence

from scorecard.common.errors import InputError
from scorecard.config.rules import Rules
from scorecard.config.settings import Config
from scorecard.reports.model import CellReport, FigureReport, Index, JudgedFigure, Span


def indices(config: Config, rows: Sequence[CellReport]) -> list[Index]:
    found = []
    for name, selector in config.settings.get("indices", {}).items():
        place = config.place("indices", name)
        rules = Rules(Config({"indices": [selector]}, place), "indices")
        rules.refuse_idle({row.cell: [each.metric for each in row.figures] for row in rows})
        chosen = [
            (row.cell, figure)
            for row in rows
            for figure in row.figures
            if rules.selecting(row.cell, [figure.metric])
        ]
        figures = [figure for _, figure in chosen]
        if len(dict(chosen)) < len(chosen) or len({each.better for each in figures} - {None}) > 1:
            raise InputError(
                f"{place}: an index takes one metric in each cell, all better the same way. "
                "Narrow it with metric: NAME."
            )
        found.append(_index(name, figures))
    return found


def _index(name: str, figures: list[FigureReport]) -> Index:
    """An index with a cell missing would be another index, so it is absent."""
    if any(figure.evidenced_value is None for figure in figures):
        return Index(name, len(figures), Span(), None, Span())
    values = [Span(each.estimate.value, each.estimate.low, each.estimate.high) for each in figures]
    changes = [each.change if isinstance(each, JudgedFigure) else None for each in figures]
    deltas = [Span(each.delta, each.low, each.high) if each else Span() for each in changes]
    baseline = _mean([Span(figure.movement.baseline) for figure in figures]).centre
    return Index(name, len(figures), _mean(values), baseline, _mean(deltas))


def _mean(spans: list[Span]) -> Span:
    centres = [span.centre for span in spans if span.centre is not None]
    if len(centres) < len(spans):
        return Span()
    mean = math.fsum(centres) / len(spans)

    def reach(ends: list[float | None]) -> float | None:
        """Each side's distances add in quadrature, as for independent cells."""
        distances = [
            end - centre for end, centre in zip(ends, centres, strict=True) if end is not None
        ]
        return math.hypot(*distances) / len(spans) if len(distances) == len(spans) else None

    below, above = reach([span.low for span in spans]), reach([span.high for span in spans])
    if below is None or above is None:
        return Span(mean)
    return Span(mean, mean - below, mean + above)
