"""Adds the gaps, and the indices that have limits, to a grid."""

from collections.abc import Mapping

from scorecard.common import digests
from scorecard.common.cells import DEFAULT, Cell, in_order, level_rank
from scorecard.common.errors import InputError, listing, suggest
from scorecard.config import axes
from scorecard.config.combined import Combined, in_the_grid
from scorecard.config.schema import as_list
from scorecard.items.evidence import Evidence
from scorecard.items.plan import Plan
from scorecard.reading.source import column_key
from scorecard.scoring.grid import Figure, FigureKey, Grid, Scores
from scorecard.stats import combining
from scorecard.stats.combining import Span
from scorecard.stats.estimates import Estimate, NoInterval

MOST_IN_A_GAP = 2000  # cells


def with_combined(grid: Grid, plan: Plan) -> Grid:
    if not in_the_grid(plan.config):
        return grid
    cells, definitions = dict(grid.cells), dict(grid.definitions)
    for cell, combined in in_the_grid(plan.config).items():
        figures, used = {}, dict[Cell, Scores]()
        for name, parts in (
            _gaps(combined, grid, plan) if combined.is_gap else _index(combined, grid)
        ).items():
            better = "lower" if combined.is_gap else _better(grid, parts)
            definition = {"kind": combined.section, **combined.selector, "better": better}
            definitions[key := digests.of_json(definition)[:12]] = definition
            estimate = (_gap_estimate if combined.is_gap else _index_estimate)(grid, parts)
            figures[name] = Figure(
                estimate, key, has_evidence=estimate.value is not None, parts=tuple(parts)
            )
            used |= {part: grid.cells[part] for part, _ in parts}
        level = min(
            (each.evidence.level for each in used.values() if each.items),
            key=level_rank,
            default="none",
        )
        cells[cell] = Scores(Evidence(level), sum(each.items for each in used.values()), figures)
    return grid._replace(
        cells={cell: cells[cell] for cell in in_order(cells)}, definitions=definitions
    )


def index_parts(combined: Combined, grid: Grid, names: Mapping[Cell, list[str]]) -> list[FigureKey]:
    """`names` has each cell's metrics. Raises InputError."""
    parts = combined.selected(names)
    directions = {
        grid.better(grid.scores(cell).figures.get(name, Figure())) for cell, name in parts
    }
    if len(dict(parts)) < len(parts) or len(directions - {None}) > 1:
        raise InputError(
            f"{combined.place}: an index takes one metric in each cell, all better the same way. "
            "Narrow it with metric: NAME."
        )
    return parts


def _names(grid: Grid) -> dict[Cell, list[str]]:
    return {cell: list(scores.figures) for cell, scores in grid.cells.items() if not cell.pooled}


def _figure(grid: Grid, key: FigureKey) -> Figure:
    return grid.cells[key[0]].figures[key[1]]


def _span(figure: Figure) -> Span:
    return Span(figure.estimate.value, figure.estimate.low, figure.estimate.high)


def _better(grid: Grid, parts: list[FigureKey]) -> str:
    return next(filter(None, (grid.better(_figure(grid, key)) for key in parts)), "higher")


def _index(combined: Combined, grid: Grid) -> dict[str, list[FigureKey]]:
    """It is named after its metric, so that `--accept '*:METRIC'` covers it."""
    metric = combined.settings.get("metric")
    return {
        metric if isinstance(metric, str) else "mean": index_parts(combined, grid, _names(grid))
    }


def _gaps(combined: Combined, grid: Grid, plan: Plan) -> dict[str, list[FigureKey]]:
    """One for each metric of each capability. A cell with no evidence is left to its own verdict."""
    axis, found = _axis(combined, plan), dict[str, list[FigureKey]]()
    for cell, metric in combined.selected(_names(grid)):
        if axis is None or axes.holding(cell.domain or "", plan.axes) == axis:
            name = metric if cell.capability == DEFAULT else f"{cell.capability}/{metric}"
            found.setdefault(name, []).append((cell, metric))
    if not found or max(map(len, found.values())) > MOST_IN_A_GAP:
        raise InputError(
            f"{combined.place}: a gap takes from 2 to {MOST_IN_A_GAP:,} cells. Mend its across and domain."
        )
    return {
        name: [key for key in parts if _figure(grid, key).has_evidence] or parts
        for name, parts in found.items()
    }


def _axis(combined: Combined, plan: Plan) -> axes.Axis | None:
    known = {frozenset(axis.columns): axis for axis in plan.axes}
    names = [listing(axis.columns) for axis in plan.axes]
    if "across" not in combined.settings:
        if len(known) > 1 and "domain" not in combined.settings:
            raise InputError(
                f"{combined.place}: say which domains the gap is across, as in across: {plan.axes[0].columns[0]}"
            )
        return None
    across = as_list(combined.settings["across"])
    if (axis := known.get(frozenset(map(column_key, across)))) is None:
        raise InputError(
            f'{combined.place}: "{listing(across)}" is not in data.columns.domain. {suggest(listing(across), names)}'
        )
    return axis


def _estimate(span: Span, figures: list[Figure], caption: str | None = None) -> Estimate:
    scored = sum(figure.estimate.scored for figure in figures)
    no_interval = NoInterval.OF_A_PART if span.low is None else None
    return Estimate(*span, span.error, scored, scored, no_interval=no_interval, caption=caption)


def _undefined(why: str, figures: list[Figure]) -> Estimate:
    return Estimate(scored=sum(figure.estimate.scored for figure in figures), undefined=why)


def _index_estimate(grid: Grid, parts: list[FigureKey]) -> Estimate:
    """An index with a cell missing would be another index."""
    figures = [_figure(grid, key) for key in parts]
    if lacking := [
        key[0].name for key, each in zip(parts, figures, strict=True) if not each.has_evidence
    ]:
        return _undefined(f"there is no evidence in {listing(lacking, 3)}", figures)
    return _estimate(combining.mean(list(map(_span, figures))), figures)


def _gap_estimate(grid: Grid, parts: list[FigureKey]) -> Estimate:
    figures = [_figure(grid, key) for key in parts]
    if len(parts) < 2 or not figures[0].has_evidence:
        return _undefined("fewer than two of its cells have evidence", figures)
    ranked = sorted(
        (each.estimate.value, key[0].domain) for key, each in zip(parts, figures, strict=True)
    )
    (least, lowest), (most, highest) = ranked[0], ranked[-1]
    caption = f"the gap is from {least:.3g} in {lowest} to {most:.3g} in {highest}"
    return _estimate(combining.gap(list(map(_span, figures))), figures, caption)
