"""The grid: every cell and pooled figure, with its evidence level and its metrics."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from scorecard import digests
from scorecard.arrays import Digests, Indices, text_array
from scorecard.cells import NO_LEVEL, Cell, in_order, level_rank
from scorecard.config.rules import Rules
from scorecard.config.settings import Config, Definition
from scorecard.items.evidence import Evidence
from scorecard.items.model import Items
from scorecard.items.plan import Metric
from scorecard.items.run import Run
from scorecard.stats.estimates import Estimate, estimate
from scorecard.stats.sample import Grouping, Sample
from scorecard.threads import in_threads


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


class Level:
    """A run's items grouped one way: by cell, or pooled by capability."""

    def __init__(self, run: Run, pooled: bool) -> None:
        items = run.items
        self.run, self.pooled = run, pooled
        self.cells = sorted({self.holding(cell) for cell in items.cells})
        self.index = {cell: number for number, cell in enumerate(self.cells)}
        group, unit = self.groups_of(items), items.units
        if pooled and items.unit is None:
            # Ids are unique only within a cell.
            unit = unit ^ digests.of_texts(text_array([c.name for c in items.cells]))[items.cell]
        self.grouping = Grouping(
            items, group, len(self.cells) + (pooled and items.copy is not None), unit
        )
        self.samples: dict[str, Sample] = {}

    def holding(self, cell: Cell) -> Cell:
        return cell.pooled_figure if self.pooled else cell

    def groups_of(self, items: Items) -> Indices:
        """An item that belongs to none of `cells` goes to a group past the last."""
        if not self.pooled and items.cells == self.cells:
            return items.cell
        none = len(self.cells)
        group = np.array([self.index.get(self.holding(cell), none) for cell in items.cells])[
            items.cell
        ]
        return (
            np.where(items.copy, none, group) if self.pooled and items.copy is not None else group
        )

    def metrics(self, cell: Cell) -> dict[str, Metric]:
        plan = self.run.plan
        named = plan.config.metrics_in(cell)
        return {name: m for name, m in plan.metrics(cell.capability).items() if name in named}

    def sample(self, metric: Metric) -> Sample:
        if metric.key not in self.samples:
            outcome = self.run.items.outcomes[metric.key]
            self.samples[metric.key] = Sample(metric.formula, self.grouping, outcome)
        return self.samples[metric.key]


class Scored:
    """A run and its grid. It keeps the tallies, which a comparison uses again."""

    def __init__(self, run: Run, evidence: list[Evidence], seed: int) -> None:
        self.run, self.config = run, run.plan.config
        self._evidence, self._populations = evidence, _populations(run)
        self.levels: list[Level] = []
        rows: dict[Cell, Row] = {}
        for level, found in in_threads(self._score_level, (False, True)):
            self.levels.append(level)
            rows |= found
        rows = under_rules(rows, self.config)
        metrics = [
            m for cell in self.levels[1].cells for m in self.levels[1].metrics(cell).values()
        ]
        content = [run.remarks.content, len(run.items), self.config.digest, seed]
        self.grid = Grid(
            rows,
            {metric.key: metric.definition for metric in metrics},
            run.plan.setup,
            digests.of_json(content),
            seed,
        )

    def _score_level(self, pooled: bool) -> tuple[Level, dict[Cell, Row]]:
        level, items = Level(self.run, pooled), self.run.items
        members: list[list[int]] = [[] for _ in level.cells]
        for index, cell in enumerate(items.cells):
            members[level.index[level.holding(cell)]].append(index)
        sizes = np.bincount(level.grouping.group).tolist()
        estimates: dict[str, list[Estimate]] = {}
        rows, counts = {}, self.run.remarks.counts
        for group, (cell, inside) in enumerate(zip(level.cells, members, strict=True)):
            evidence = min((self._evidence[i] for i in inside), key=lambda e: level_rank(e.level))
            row = Row(Evidence(evidence.level) if pooled else evidence, sizes[group])
            for name, metric in level.metrics(cell).items():
                key = metric.key
                if key not in estimates:
                    estimates[key] = estimate(level.sample(metric))
                population = digests.sha256(self._populations[key][inside].sum().tobytes())[:16]
                if counts["not logged", key, cell] and not estimates[key][group].scored:
                    continue
                unscored, blank = (counts[what, key, cell] for what in ("unscored", "blank"))
                row.figures[name] = Figure(estimates[key][group], key, population, unscored, blank)
                row.items = max(
                    row.items, estimates[key][group].scored
                )  # a summary row stands for many
            rows[cell] = row
        return level, rows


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


def _populations(run: Run) -> dict[str, Digests]:
    """By metric and cell: a sum that changes if a scored item comes, goes or is relabelled."""
    items = run.items
    who = digests.mix(items.id if run.has_ids else np.zeros(len(items), np.uint64))
    for part in (items.label, items.unit):
        if part is not None:
            who = digests.mix(who ^ part)
    sums = {}
    for key, outcome in items.outcomes.items():
        scored = np.zeros(len(items), np.bool_)
        scored[outcome.item] = True
        own = who if outcome.truth is None else digests.mix(who ^ outcome.truths(len(items)))
        sums[key] = np.add.reduceat(own * scored, items.bounds()[:-1])
    return sums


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
