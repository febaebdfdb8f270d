"""Gathers the stages' results into reports."""

import math
import operator
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from itertools import groupby

from scorecard.advice.culprits import Culprits
from scorecard.advice.dropped import Dropped
from scorecard.common import digests
from scorecard.common.cells import Cell
from scorecard.common.directions import Better
from scorecard.config.rules import Rules
from scorecard.gate.decision import Decision
from scorecard.ledger.history import Standing
from scorecard.pairing.baseline import Baseline, FromEntry
from scorecard.pairing.comparing import Comparisons, Unpaired
from scorecard.reports.indices import indices
from scorecard.reports.model import (
    Across,
    CellReport,
    CheckReport,
    FigureReport,
    JudgedCell,
    JudgedFigure,
    Reading,
    Rebase,
    RebaseReport,
    ScoreReport,
    Written,
)
from scorecard.scoring.grid import Grid
from scorecard.scoring.scored import Scored

_RULE_SECTIONS = ("thresholds", "capabilities", "metrics", "scores", "gaps", "indices")


def of_score(scored: Scored) -> ScoreReport:
    grid, rows = scored.grid, []
    across = _across(grid, grid.cells)
    for cell, scores in grid.cells.items():
        figures = [
            FigureReport(name, figure, grid.better(figure), across.get((cell, name)))
            for name, figure in scores.figures.items()
        ]
        if figures:
            rows.append(CellReport(cell, scores, figures))
    return ScoreReport(
        cells=[row for row in rows if not row.cell.pooled],
        pooled=[row for row in rows if row.cell.pooled],
        indices=indices(scored, rows),
        reading=_reading(scored),
        digest=grid.digest,
        seed=grid.seed,
    )


def of_check(
    scored: Scored,
    baseline: Baseline,
    comparisons: Comparisons,
    decision: Decision,
    dropped: Dropped | None = None,
    culprits: Callable[[Cell], list[Culprits]] | None = None,
    standing: Standing | None = None,
    unheld: bool = False,
    overruled: str | None = None,
) -> CheckReport:
    grid, rows = scored.grid, []
    across = _across(grid, decision.cells)
    for cell, judgements in groupby(decision.judgements.items(), lambda pair: pair[0][0]):
        figures = [
            JudgedFigure(
                metric=key[1],
                figure=judgement.case.figure,
                better=grid.better(judgement.case.figure),
                across=across.get(key),
                judgement=judgement,
            )
            for key, judgement in judgements
        ]
        added = comparisons.added.get(cell, 0)
        rows.append(JudgedCell(cell, grid.scores(cell), figures, decision.cells[cell], added))
    own, theirs, old = scored.config.resolved, baseline.config.resolved, baseline.grid
    rules = Rules(scored.config, "thresholds")
    signed = set(map(digests.of_json, theirs.get("thresholds", ())))
    return CheckReport(
        cells=[row for row in rows if not row.cell.pooled],
        pooled=[row for row in rows if row.cell.pooled],
        indices=[] if decision.partial else indices(scored, rows),
        reading=_reading(scored),
        digest=grid.digest,
        seed=grid.seed,
        decision=decision,
        baseline=baseline.origin,
        unpaired=comparisons.pairing if isinstance(comparisons.pairing, Unpaired) else None,
        repeats={} if isinstance(comparisons.pairing, Unpaired) else comparisons.pairing.repeats,
        significance=old.significance,
        identical=_is_identical(grid, old),
        rules_differ=isinstance(baseline.origin, FromEntry)
        and any(own.get(section) != theirs.get(section) for section in _RULE_SECTIONS),
        measures_alike=not scored.config.measures_otherwise(baseline.config),
        new_rules=[rule for rule in rules.rules if digests.of_json(rule) not in signed],
        exceptions=sorted(rules.dated.values(), key=lambda each: each.until),
        day=rules.day,
        dropped=dropped,
        culprits=culprits,
        standing=standing,
        unheld=unheld,
        overruled=overruled,
    )


def of_rebase(check: CheckReport, rebase: Rebase, written: Written | None) -> RebaseReport:
    return RebaseReport(**vars(check), rebase=rebase, written=written)


def _is_identical(new: Grid, old: Grid) -> bool:
    """Where `correct` is read, the digests leave out the predictions, which may still differ."""
    verified = (
        {key: each.contradicted for key, each in grid.figures() if each.contradicted}
        for grid in (new, old)
    )
    return (new.content == old.content or new.digest == old.digest) and (
        old.method == 1 or operator.eq(*verified)
    )


def _reading(scored: Scored) -> Reading:
    config, plan = scored.config, scored.run.plan
    return Reading(
        run=plan.table.name,
        time=datetime.now(UTC),
        config=config.name,
        default_metrics={} if config.found else config.default_metrics,
        unread_scores=plan.unread_scores,
        passed_over=plan.table.passed_over,
        recoded=plan.table.recoded,
        undirected=config.undirected,
        stated=[
            metric.name for metric in scored.metrics.values() if metric.settings["kind"] == "stated"
        ],
        by_content=plan.listed_ids != plan.ids,
    )


def _across(grid: Grid, cells: Iterable[Cell]) -> Mapping[tuple[Cell, str], Across]:
    """By pooled figure, over those of its domains that are among `cells`."""
    values: dict[tuple[Cell, str, Better | None], dict[str, float]] = {}
    for cell in cells:
        for name, figure in grid.scores(cell).figures.items():
            if cell.domain is not None and figure.estimate.value is not None:
                key = cell.pooled_figure, name, grid.better(figure)
                values.setdefault(key, {})[cell.domain] = figure.estimate.value
    found = {}
    for (pool, name, better), by_domain in values.items():
        choose = max if better == "lower" else min
        worst = choose(by_domain, key=by_domain.__getitem__)
        mean = math.fsum(by_domain.values()) / len(by_domain)
        found[pool, name] = Across(mean, worst, by_domain[worst])
    return found
