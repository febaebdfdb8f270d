"""The grid: every cell and pooled figure, with its evidence level and its metrics."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from scorecard import digests
from scorecard.arrays import Indices
from scorecard.cells import NO_LEVEL, Cell, in_order, level_rank
from scorecard.config.rules import Rules
from scorecard.config.settings import Config, Definition
from scorecard.items.evidence import Evidence
from scorecard.items.model import Items, Outcome
from scorecard.items.plan import Metric
from scorecard.items.run import Run
from scorecard.stats.estimates import Estimate, estimate
from scorecard.stats.folding import summed
from scorecard.stats.sample import POOLED_TOTAL, Grouping, Sample
from scorecard.stats.tally import make_buckets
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
    """A run's items grouped one way: by cell, or pooled by capability over the `finer` level."""

    def __init__(self, run: Run, finer: "Level | None" = None) -> None:
        items = run.items
        self.run, self.pooled = run, finer is not None
        self.grouping: Grouping
        self.cells = sorted({self.holding(cell) for cell in items.cells})
        self.index = {cell: number for number, cell in enumerate(self.cells)}
        groups, group = (
            len(self.cells) + (self.pooled and items.copy is not None),
            self.groups_of(items),
        )
        # Ids are unique only within a cell.
        salt = items.cell_digests() * np.uint64(self.pooled and items.unit is None)
        if finer is not None and items.copy is None:
            fine = finer.grouping.buckets
            of_cell = np.array([self.index[self.holding(cell)] for cell in items.cells])
            buckets = make_buckets(of_cell[fine.group], fine.key ^ salt[fine.group], groups)
            self.grouping = Grouping(items, group, buckets, finer.grouping)
        else:
            unit = items.units ^ salt[items.cell] if salt.any() else items.units
            self.grouping = Grouping(items, group, make_buckets(group, unit, groups))
        self.grouping.pooled = self.pooled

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


class Scored:
    """A run and its grid. It keeps the tallies, which a comparison uses again."""

    def __init__(self, run: Run, evidence: list[Evidence], seed: int) -> None:
        self.run, self.config = run, run.plan.config
        self._evidence, starts = evidence, run.items.bounds()[:-1]
        self._populations = {
            k: np.add.reduceat(v, starts) for k, v in run.items.who(run.has_ids).items()
        }
        by_cell = Level(run)
        self.levels = [by_cell, Level(run, by_cell)]
        pooled = self.levels[1]
        self.metrics = {m.key: m for cell in pooled.cells for m in pooled.metrics(cell).values()}
        # By metric key: one for each level.
        self.samples = dict(zip(self.metrics, in_threads(self._sample, self.metrics), strict=True))
        rows = self._rows(self.levels[0]) | self._rows(pooled)
        rows = under_rules(rows, self.config)
        content = [run.remarks.content, run.remarks.rows, self.config.digest, seed]
        self.grid = Grid(
            rows,
            {key: metric.definition for key, metric in self.metrics.items()},
            run.plan.setup,
            digests.of_json(content),
            seed,
        )

    def sample(self, key: str, outcome: Outcome) -> list[Sample]:
        """The outcome tallied by cell, and pooled."""
        formula = self.metrics[key].formula
        by_cell = Sample(formula, self.levels[0].grouping, outcome)
        return [by_cell, Sample(formula, self.levels[1].grouping, outcome, by_cell)]

    def _sample(self, key: str) -> list[Sample]:
        return self.sample(key, self.run.items.outcomes[key])

    def kept_items(self) -> Items:
        """What a later run is paired with. Of a large run, only sums per bucket."""
        items = self.run.items
        if items.size is None:
            return items
        outcomes = {}
        for key, (by_cell, pooled) in self.samples.items():
            outcome = items.outcomes[key]
            if self.metrics[key].formula.fit:
                numbers = by_cell.outcome.numbers | {POOLED_TOTAL: pooled.outcome.numbers["total"]}
                outcome = replace(outcome, numbers=numbers)
            outcomes[key] = summed(outcome, np.arange(len(items)), outcome.truths(len(items)))
        return replace(items, outcomes=outcomes)

    def _rows(self, level: Level) -> dict[Cell, Row]:
        items, pooled = self.run.items, level.pooled
        members: list[list[int]] = [[] for _ in level.cells]
        for index, cell in enumerate(items.cells):
            members[level.index[level.holding(cell)]].append(index)
        sizes = np.bincount(level.grouping.group, items.size).astype(int).tolist()
        estimates: dict[str, list[Estimate]] = {}
        rows, counts = {}, self.run.remarks.counts
        for group, (cell, inside) in enumerate(zip(level.cells, members, strict=True)):
            evidence = min((self._evidence[i] for i in inside), key=lambda e: level_rank(e.level))
            row = Row(Evidence(evidence.level) if pooled else evidence, sizes[group])
            for name, metric in level.metrics(cell).items():
                key = metric.key
                if key not in estimates:
                    estimates[key] = estimate(self.samples[key][pooled])
                population = digests.sha256(self._populations[key][inside].sum().tobytes())[:16]
                if counts["not logged", key, cell] and not estimates[key][group].scored:
                    continue
                unscored, blank = (counts[what, key, cell] for what in ("unscored", "blank"))
                row.figures[name] = Figure(estimates[key][group], key, population, unscored, blank)
                row.items = max(
                    row.items, estimates[key][group].scored
                )  # a summary row stands for many
            rows[cell] = row
        return rows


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
