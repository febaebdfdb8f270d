"""Indices: the means over cells that a user declares. Nothing else averages across capabilities."""

from collections.abc import Sequence

from scorecard.config import combined
from scorecard.reports.model import CellReport, FigureReport, Index, JudgedFigure
from scorecard.scoring.combined import index_parts
from scorecard.scoring.scored import Scored
from scorecard.stats.combining import Span, mean


def indices(scored: Scored, rows: Sequence[CellReport]) -> list[Index]:
    declared = [each for each in combined.all_of(scored.config) if not each.is_gap]
    if not declared:
        return []
    figures = {(row.cell, each.metric): each for row in rows for each in row.figures}
    names = {row.cell: [each.metric for each in row.figures] for row in rows}
    return [
        _index(each.name, [figures[key] for key in index_parts(each, scored.grid, names)])
        for each in declared
    ]


def _index(name: str, figures: list[FigureReport]) -> Index:
    """An index with a cell missing would be another index, so it is absent."""
    if any(figure.evidenced_value is None for figure in figures):
        return Index(name, len(figures), Span(), None, Span())
    values = [Span(each.estimate.value, each.estimate.low, each.estimate.high) for each in figures]
    changes = [each.change if isinstance(each, JudgedFigure) else None for each in figures]
    deltas = [Span(each.delta, each.low, each.high) if each else Span() for each in changes]
    baseline = mean([Span(figure.movement.baseline) for figure in figures]).centre
    return Index(name, len(figures), mean(values), baseline, mean(deltas))
