"""The commands as functions. Each joins the stages: read, score, compare, record."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from scorecard import ci
from scorecard.api.results import CheckResult, Result
from scorecard.common import progress
from scorecard.common.errors import InputError, LedgerError
from scorecard.config.schema import as_list
from scorecard.config.settings import Config, ConfigLike, load_config, proof_seed
from scorecard.gate import documents
from scorecard.gate.decision import Decision, refuse_idle_rules
from scorecard.items import evidence
from scorecard.ledger import base as bases
from scorecard.ledger import history
from scorecard.ledger.store import Ledger, open_ledger
from scorecard.pairing.baseline import Baseline, of_run
from scorecard.runs.loading import read_run
from scorecard.scoring.scored import Scored

PathLike = str | os.PathLike[str]
Predictions = Any  # a file, folder or glob, or a pandas or Dask DataFrame


def score(
    predictions: Predictions = None, *, config: ConfigLike = None, scheduler: str | None = None
) -> Result:
    """The grid of one run."""
    settings = load_config(config)
    scored = _score(predictions, settings, settings.private, scheduler=scheduler)
    try:
        refuse_idle_rules(settings, scored.grid)
    except InputError as idle:
        try:  # The rule may be for a cell that only the baseline has.
            refuse_idle_rules(settings, scored.grid, open_ledger(settings, None).latest.grid)
        except LedgerError:
            raise idle from None
    return Result(documents.of_score(scored))


def check(
    predictions: Predictions = None,
    *,
    config: ConfigLike = None,
    against: Predictions = None,
    ledger: PathLike | None = None,
    base: str | Literal[False] | None = None,
    only: Sequence[str] = (),
    scheduler: str | None = None,
) -> CheckResult:
    """The gate: compares a run with the ledger's latest entry, or with the run `against`.

    The ledger must extend the one at the git ref `base`. In a pull-request or merge-queue run on
    GitHub that ref is found by itself, unless `base` is False.
    """
    decision, book = _decide(
        predictions, load_config(config), against, ledger, base, as_list(only), scheduler=scheduler
    )
    document = documents.of_check(decision) | {"base": book and history.against_base(book)}
    return CheckResult(document, partial(history.trend, book) if book else None)


def explain(
    predictions: Predictions = None,
    *,
    config: ConfigLike = None,
    against: Predictions = None,
    ledger: PathLike | None = None,
    base: str | Literal[False] | None = None,
    show: Sequence[str] = (),
    most: int | None = None,
) -> dict[str, Any]:
    """Each blocking cell's lost items, and the slices where losses concentrate.

    It lists up to `most` items of a cell, with the columns `show`.
    """
    from scorecard.advice.explanation import Explanation

    settings = load_config(config)
    decision, book = _decide(predictions, settings, against, ledger, base, keep=as_list(show))
    progress.report("Searching for slices")
    return Explanation(decision, as_list(show), (book or settings).private).document(most)


def _decide(
    predictions: Predictions,
    config: Config,
    against: Predictions,
    ledger: PathLike | None,
    base: str | Literal[False] | None,
    only: Sequence[str] = (),
    **reading: Any,
) -> tuple[Decision, Ledger | None]:
    book = None
    if against is None:
        book = trusted(open_ledger(config, ledger), base)
        scored, baseline = _with_baseline(predictions, book, **reading)
    elif base or ledger:
        raise InputError("--against uses no ledger, so it goes with neither --base nor --ledger.")
    else:
        scored = _score(predictions, config, config.private, **reading)
        baseline = of_run(_score(against, config, config.private, **reading))
    refuse_idle_rules(scored.config, scored.grid, baseline.grid)
    progress.report("Comparing with the baseline")
    return Decision(scored, baseline, only), book


def trusted(ledger: Ledger, base: str | Literal[False] | None) -> Ledger:
    if base is False:
        return ledger
    find_base = ci.base_finder() if base is None else partial(bases.named, ref=base)
    if find_base is None:
        return ledger
    top = bases.repository(ledger)
    return bases.hold_against(ledger, top, find_base(top))


def rebase(
    predictions: Predictions = None,
    *,
    reason: str,
    config: ConfigLike = None,
    ledger: PathLike | None = None,
    key: PathLike | None = None,
    name: str | None = None,
    accept: Sequence[str] = (),
    rename: Sequence[str] = (),
    thresholds_only: bool = False,
    dry_run: bool = False,
    scheduler: str | None = None,
) -> CheckResult:
    """Appends a signed baseline. If it refuses, `passed` is false and nothing is written."""
    from scorecard.api import rebasing
    from scorecard.ledger import keys, writing

    if not reason.strip():
        raise InputError("--reason is empty. Say why the baseline moves: reviewers will read it.")
    book = open_ledger(load_config(config), ledger)
    # Faults in the key or the config are told before the long work.
    writing.items_folder(book)
    signer = None if dry_run else replace(keys.find_signer(key, book.config.folder), name=name)
    if signer:
        writing.signer_name(book, signer)
    if thresholds_only:
        if predictions is not None or accept or rename:
            raise InputError("--thresholds-only takes no predictions, --accept or --rename.")
        return CheckResult(rebasing.sign_rules(book, signer, reason))
    if book.entries:
        scored, baseline = _with_baseline(predictions, book, scheduler=scheduler)
    else:
        scored, baseline = _score(predictions, book.config, book.private, scheduler=scheduler), None
    losses = as_list(accept), as_list(rename)
    return CheckResult(rebasing.sign_run(book, scored, baseline, signer, reason, *losses))


def calibrate(
    runs: Sequence[Predictions], *, config: ConfigLike = None, rate: float = 0.05
) -> dict[str, Any]:
    """From runs of an unchanged model: today's false alarms, and limits that would meet `rate`."""
    from scorecard.advice import calibration

    if isinstance(runs, str) or len(runs) < 2:
        raise InputError(
            "calibrate needs two runs or more, each as its own argument; five is better."
        )
    if not 0 < rate <= 0.5:
        raise InputError(f"--rate must be above 0 and at most 0.5, not {rate}.")
    settings = load_config(config)
    scored = [_score(run, settings, settings.private) for run in runs]
    refuse_idle_rules(settings, *(run.grid for run in scored))
    return calibration.calibrate(scored, rate)


def _score(predictions: Predictions, config: Config, private: bool, **reading: Any) -> Scored:
    seed = proof_seed()
    run = read_run(predictions, config, private, **reading)
    progress.report("Scoring")
    levels = evidence.levels(run.items.cells, run.plan.config, run.remarks, run.has_ids)
    return Scored(run, levels, seed)


def _with_baseline(
    predictions: Predictions, ledger: Ledger, **reading: Any
) -> tuple[Scored, Baseline]:
    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(ledger.baseline, ledger.latest)
        return _score(predictions, ledger.config, ledger.private, **reading), loading.result()
