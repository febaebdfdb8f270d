"""Scores a run: its tallies become the grid."""

from dataclasses import replace

import numpy as np

from scorecard.common import digests
from scorecard.common.arrays import Indices
from scorecard.common.cells import Cell, level_rank
from scorecard.common.threads import in_threads
from scorecard.items.evidence import Evidence
from scorecard.items.model import Items, Outcome
from scorecard.items.plan import Metric
from scorecard.runs.loading import Run
from scorecard.scoring.grid import Figure, Grid, Row, under_rules
from scorecard.stats.estimates import Estimate, estimate
from scorecard.stats.sample import POOLED_TOTAL, Grouping, Sample
from scorecard.tallies.bucketing import make_buckets
from scorecard.tallies.folding import summed


class Level:
    """A run's items grouped one way: by cell, or pooled by capability over the `finer` level."""

    def __init__(self, run: Run, finer: "Level | None" = None) -> None:
        items = run.items
        self.run, self.pooled = run, finer is not None
        self.cells = sorted({self.holding(cell) for cell in items.cells})
        self.index = {cell: number for number, cell in enumerate(self.cells)}
        self.grouping: Grouping = self._pooling(finer.grouping) if finer else self._by_cell()

    def _by_cell(self) -> Grouping:
        items = self.run.items
        return Grouping(items, items.cell, make_buckets(items.cell, items.units, len(self.cells)))

    def _pooling(self, by_cell: Grouping) -> Grouping:
        items, groups = self.run.items, len(self.cells)
        group = self.groups_of(items)
        # Ids are unique only within a cell.
        salt = items.cell_digests() * np.uint64(items.unit is None)
        if items.copy is not None:  # a cell's buckets mix items that count with copies that do not
            buckets = make_buckets(group, items.units ^ salt[items.cell], groups + 1)
            return Grouping(items, group, buckets, pooled=True)
        fine = by_cell.buckets
        buckets = make_buckets(
            self._of_cells(items)[fine.group], fine.key ^ salt[fine.group], groups
        )
        return Grouping(items, group, buckets, pooled=True, finer=by_cell)

    def holding(self, cell: Cell) -> Cell:
        return cell.pooled_figure if self.pooled else cell

    def groups_of(self, items: Items) -> Indices:
        """An item that belongs to none of `cells` goes to a group past the last."""
        group = self._of_cells(items)[items.cell]
        if self.pooled and items.copy is not None:
            group[items.copy] = len(self.cells)
        return group

    def _of_cells(self, items: Items) -> Indices:
        return np.array([self.index.get(self.holding(c), len(self.cells)) for c in items.cells])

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
