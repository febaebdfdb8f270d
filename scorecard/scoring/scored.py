"""Scores a run: its tallies become the grid."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from scorecard.common import digests
from scorecard.common.cells import Cell, level_rank
from scorecard.common.threads import in_threads
from scorecard.config.settings import Config
from scorecard.items.evidence import Evidence
from scorecard.items.plan import Metric
from scorecard.items.remarks import Noticed
from scorecard.items.vocabulary import commonest
from scorecard.runs.run import Run
from scorecard.scoring import errors, protocols
from scorecard.scoring.combined import with_combined
from scorecard.scoring.grid import Figure, Grid, Scores
from scorecard.scoring.shortfalls import under_rules
from scorecard.stats.estimates import Estimate, estimate
from scorecard.stats.family import USUAL_RATE
from scorecard.stats.sample import Samples, sample
from scorecard.tallies.grouping import Groupings, group


class Scored(NamedTuple):
    run: Run
    metrics: dict[str, Metric]  # by key
    # The tallies, which a comparison uses again.
    groupings: Groupings
    samples: dict[str, Samples]  # by metric key
    grid: Grid

    @property
    def config(self) -> Config:
        return self.run.plan.config


def score_run(run: Run, seed: int) -> Scored:
    plan, remarks = run.plan, run.remarks
    pools = sorted({cell.pooled_figure for cell in run.evidence})
    metrics = {metric.key: metric for pool in pools for metric in plan.metrics_in(pool).values()}
    groupings, outcomes = (
        group(run.population, "unit" in plan.roles),
        run.population.members.outcomes,
    )
    tallied = in_threads(
        lambda key: sample(metrics[key].formula, groupings, outcomes[key]), metrics
    )
    samples = dict(zip(metrics, tallied, strict=True))
    grid = Grid(
        cells=under_rules(_scores(run, metrics, groupings, samples), plan.config),
        definitions={key: metric.definition for key, metric in metrics.items()},
        setup=plan.setup,
        digest=digests.of_json([remarks.content, remarks.rows, plan.config.digest, seed]),
        content=digests.of_json([remarks.content, remarks.rows]),
        seed=seed,
        significance=USUAL_RATE if plan.table.runs else None,
    )
    return Scored(run, metrics, groupings, samples, with_combined(grid, plan))


class _Findings(NamedTuple):
    """What the figures are made of. The first four go by metric key and cell, or pooled figure."""

    estimates: dict[tuple[str, Cell], Estimate]
    populations: Counter[tuple[str, Cell]]
    values: dict[tuple[str, Cell], dict[str, int]]
    failed: dict[tuple[str, Cell], errors.Failed]
    settings: protocols.Seen


def _scores(
    run: Run, metrics: dict[str, Metric], groupings: Groupings, samples: dict[str, Samples]
) -> dict[Cell, Scores]:
    found = _Findings({}, _populations(run), _values(run), {}, protocols.seen_in(run.remarks))
    for key, both in samples.items():
        for each in both:
            estimates = estimate(each, run.plan.has_ids)
            found.estimates.update(
                {(key, cell): estimates[at] for cell, at in each.grouping.index.items()}
            )
            failed = errors.failed(each, metrics[key], run.remarks)
            found.failed.update({(key, cell): own for cell, own in failed.items()})
    cells: dict[Cell, Scores] = {}
    for cell, number in groupings.by_cell.index.items():
        figures = _figures(run, cell, found)
        size = int(groupings.by_cell.sizes[number])
        unread = run.remarks.rows_in(cell, Noticed.UNREAD)
        if figures and not any(figure.estimate.scored for figure in figures.values()):
            unread = size
        cells[cell] = Scores(run.evidence[cell], _items(size, figures), figures, unread)

    levels: dict[Cell, list[str]] = {}
    unjudged = Counter[Cell]()  # unread rows of cells that have no figure to say so
    for cell, scores in cells.items():
        levels.setdefault(cell.pooled_figure, []).append(scores.evidence.level)
        unjudged[cell.pooled_figure] += 0 if scores.figures else scores.unread
    for pool, number in groupings.pooled.index.items():
        figures = _figures(run, pool, found)
        size = int(groupings.pooled.sizes[number])
        evidence = Evidence(min(levels[pool], key=level_rank))
        cells[pool] = Scores(evidence, _items(size, figures), figures, unjudged[pool])
    return cells


def _figures(run: Run, cell: Cell, found: _Findings) -> dict[str, Figure]:
    remarks, figures, never_logged = run.remarks, {}, set()
    for name, metric in run.plan.metrics_in(cell).items():
        key = metric.key
        who = np.uint64(found.populations[key, cell] % 2**64)
        figures[name] = Figure(
            estimate=found.estimates[key, cell],
            definition=key,
            population=digests.sha256(who.tobytes())[:16],
            unscored=remarks.rows_in(cell, Noticed.UNSCORED, key),
            failed=found.failed.get((key, cell)),
            blank=remarks.rows_in(cell, Noticed.BLANK, key),
            unknown=remarks.rows_in(cell, Noticed.UNKNOWN, key),
            rescored=remarks.rows_in(cell, Noticed.RESCORED, key),
            contradicted=remarks.rows_in(cell, Noticed.CONTRADICTED, key)
            if run.plan.can_verify_correct(metric)
            else None,
            hollow=remarks.rows_in(cell, Noticed.HOLLOW, key),
            values=commonest(found.values.get((key, cell), {})),
            protocol=protocols.of_figure(run, found.settings, cell, metric),
        )
        has_rows = figures[name].estimate.scored or figures[name].unscored
        if remarks.rows_in(cell, Noticed.NOT_LOGGED, key) and not has_rows:
            never_logged.add(name)
    # A task has only its own scores. But one with none keeps the empty figures, to be judged.
    return {name: each for name, each in figures.items() if name not in never_logged} or figures


def _items(size: int, figures: dict[str, Figure]) -> int:
    """A summary row stands for many items."""
    return max([size, *(figure.estimate.scored for figure in figures.values())])


def _values(run: Run) -> dict[tuple[str, Cell], dict[str, int]]:
    found: dict[tuple[str, Cell], dict[str, int]] = {}
    for (key, cell, value), rows in run.remarks.values.items():
        found.setdefault((key, cell), {})[value] = rows
    return found


def _populations(run: Run) -> Counter[tuple[str, Cell]]:
    """By metric key and cell, or pooled figure: the sum of its scored items' `who`."""
    items, buckets = run.population.items, run.population.buckets
    sums = Counter[tuple[str, Cell]]()
    for part, who in ((items, items.who(run.plan.has_ids)), (buckets, buckets.who)):
        first = part.bounds()[:-1]
        for key, each in who.items():
            for cell, total in zip(part.cells, np.add.reduceat(each, first).tolist(), strict=True):
                sums[key, cell] += total
                sums[key, cell.pooled_figure] += total
    return sums
