"""The steps that several commands share: read and score a run, find its baseline, judge it."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

# First, while the stack is shallow. Deep in a chain of imports, its many small calls can straddle two
# of CPython's stack chunks, which makes this import five times as slow.
import pyarrow.compute  # noqa: F401

from scorecard.advice.culprits import Culprits, finder
from scorecard.advice.dropped import Dropped, count_dropped
from scorecard.common import progress
from scorecard.common.cells import Cell
from scorecard.common.privacy import discreetly
from scorecard.config.settings import Config, proof_seed
from scorecard.gate.decision import Decision, decide
from scorecard.gate.policy import asks_for_samples, policies
from scorecard.ledger.store import Ledger
from scorecard.pairing.baseline import Baseline, before_the_first, of_run
from scorecard.pairing.comparing import Comparisons, compare_runs
from scorecard.runs import kept, scan
from scorecard.runs.loading import read_run
from scorecard.scoring.odd_runs import refuse_odd_runs
from scorecard.scoring.scored import Scored, score_run

Predictions = Any  # a file, folder or glob, a table in memory, or a list of such reruns


class Judged(NamedTuple):
    scored: Scored
    baseline: Baseline
    comparisons: Comparisons
    decision: Decision


def read_and_score(
    predictions: Predictions,
    config: Config,
    private: bool,
    keep: list[str] | None = None,
    scheduler: str | None = None,
    choose: scan.ChooseCells = scan.large_cells,
) -> Scored:
    seed = proof_seed()
    with discreetly(private):
        run = read_run(predictions, config, keep, scheduler, choose)
        progress.report("Scoring")
        return score_run(run, seed)


def with_baseline(
    predictions: Predictions,
    ledger: Ledger,
    keep: list[str] | None = None,
    scheduler: str | None = None,
) -> tuple[Scored, Baseline]:
    """The run, and the ledger's latest entry. They load side by side."""
    if not ledger.entries:
        scored = read_and_score(predictions, ledger.config, ledger.private, keep, scheduler)
        return _with_shown_columns(scored, ledger.private), before_the_first(scored)
    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(ledger.baseline, ledger.latest)
        choose = scan.beside(lambda: loading.result().population)
        config = replace(ledger.config, expected=tuple(ledger.latest.config.default_metrics))
        scored = read_and_score(predictions, config, ledger.private, keep, scheduler, choose)
        return _with_shown_columns(scored, ledger.private), loading.result()


def with_other_run(
    predictions: Predictions,
    against: Predictions,
    config: Config,
    private: bool,
    keep: list[str] | None = None,
    scheduler: str | None = None,
) -> tuple[Scored, Baseline]:
    old = read_and_score(against, config, private, keep, scheduler)
    refuse_odd_runs(old)
    baseline = of_run(old)
    choose = scan.beside(lambda: baseline.population)
    config = replace(config, expected=tuple(baseline.config.default_metrics))
    scored = read_and_score(predictions, config, private, keep, scheduler, choose)
    return _with_shown_columns(scored, private), baseline


def judge(
    scored: Scored,
    baseline: Baseline,
    only: Collection[str] = (),
    at_base: Config | None = None,
    has_no_baseline: bool = False,
) -> Judged:
    progress.report("Comparing with the baseline")
    rules = policies(scored.config, scored.grid, baseline, at_base, has_no_baseline)
    comparisons = compare_runs(scored, baseline, asks_for_samples(rules))
    return Judged(scored, baseline, comparisons, decide(scored.grid, comparisons, rules, only))


def _with_shown_columns(scored: Scored, private: bool) -> Scored:
    """Only of the new run, since an older one may well lack the columns."""
    config = scored.config
    with discreetly(private):
        for column in config.shown:
            scored.run.plan.table.require(
                column, f"It is named in {config.place('report', 'show')}."
            )
    return scored


def dropped(judged: Judged, private: bool) -> Dropped | None:
    """Between two samples, items that are gone are no news."""
    judgements = judged.decision.judgements.items()
    cells = {cell for (cell, _), each in judgements if not each.case.is_sampled}
    with discreetly(private):
        return count_dropped(judged.scored, judged.comparisons, cells)


def culprits(judged: Judged, private: bool) -> Callable[[Cell], list[Culprits]] | None:
    """The worst few items of a cell, for the reports that show them. They are found only when asked for."""
    scored, most = judged.scored, judged.scored.config.items_shown
    if private or not (most and judged.decision.blocking) or not (found := finder(*judged)):
        return None
    return cache(partial(found.in_cell, columns=kept.for_reports(scored.run.plan), most=most))
