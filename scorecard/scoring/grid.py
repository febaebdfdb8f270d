"""The grid: every cell and pooled figure, with its evidence level and its metrics."""

from dataclasses import dataclass, field
from typing import Any

from scorecard.common.cells import NO_LEVEL, Cell, in_order, level_rank
from scorecard.config.rules import Rules
from scorecard.config.settings import Config, Definition
from scorecard.items.evidence import Evidence
from scorecard.stats.estimates import Estimate


@dataclass
class Figure:
    """One metric in one cell."""

    estimate: Estimate = field(default_factory=Estimate)
    definition: str | None = None  # a key of `Grid.definitions`
    population: str | None = None  # a digest of the scored items' ids and labels
    unscored: int = 0
    blank: int = 0
    has_evidence: bool = False  # under the rules that it was scored with
    anchor: int | None = None  # the entry that a rebase also measures against


@dataclass
class Row:
    evidence: Evidence = field(default_factory=lambda: Evidence(NO_LEVEL))
    items: int = 0
    figures: dict[str, Figure] = field(default_factory=dict)


@dataclass
class Grid:
    rows: dict[Cell, Row]
    definitions: dict[str, Definition]
    setup: dict[str, Any]
    digest: str
    seed: int


def under_rules(filled: dict[Cell, Row], config: Config) -> dict[Cell, Row]:
    """Adds the declared cells that are empty, and marks the figures that count as evidence."""
    rows, rules = dict(filled), Rules(config, "thresholds")
    declared = config.declared({cell for cell in rows if not cell.pooled})
    for cell in declared | {cell.pooled_figure for cell in declared}:
        rows.setdefault(cell, Row(figures={name: Figure() for name in config.metrics_in(cell)}))
    for cell, row in rows.items():
        for name, figure in row.figures.items():
            figure.has_evidence |= not shortfall(rules.resolve(cell, [name])[0], row, figure)
    return {cell: rows[cell] for cell in in_order(rows)}


def shortfall(limits: dict[str, Any], row: Row, figure: Figure) -> str | None:
    """Why a figure is no evidence under these limits, if it is not."""
    found = figure.estimate
    if not row.items:
        return "no items"
    if below_level(limits, row):
        cause = f" ({row.evidence.reason})" if row.evidence.reason else ""
        return f"level {row.evidence.level}{cause}, but min_evidence is {limits['min_evidence']}"
    if found.value is None:
        return f"undefined: {found.note}"
    if found.scored < limits.get("min_items", 1):
        return f"{found.scored:,} scored, but min_items is {limits['min_items']:,}"
    return None


def below_level(limits: dict[str, Any], row: Row) -> bool:
    return row.items > 0 and level_rank(row.evidence.level) < level_rank(
        limits.get("min_evidence", "L0")
    )
