"""The commands as functions. Each raises InputError for bad input, and LedgerError for a bad ledger."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from scorecard import ci
from scorecard.api import floors, jobs, stages, trust
from scorecard.api.jobs import BaseRef
from scorecard.api.results import CheckResult, Result
from scorecard.api.stages import Judged, Predictions
from scorecard.common import progress
from scorecard.common.errors import InputError, LedgerError
from scorecard.common.placeholders import is_placeholder
from scorecard.common.privacy import discreetly
from scorecard.config.schema import as_list
from scorecard.config.settings import Config, ConfigLike, load_config
from scorecard.ledger import history
from scorecard.ledger.store import FOLDER_NAME, Ledger, open_ledger
from scorecard.reports import assembly, reasons
from scorecard.reports.json import versioned
from scorecard.scoring.grid import refuse_idle_rules

if TYPE_CHECKING:
    from scorecard.advice.calibration import Calibration
    from scorecard.advice.explanation import Explanation

PathLike = str | os.PathLike[str]


def score(
    predictions: Predictions = None, *, config: ConfigLike = None, scheduler: str | None = None
) -> Result:
    """The grid of one run."""
    settings = load_config(config)
    private = trust.guard_private_data(settings, predictions)
    scored = stages.read_and_score(predictions, settings, private, scheduler=scheduler)
    try:
        refuse_idle_rules(settings, scored.grid)
    except InputError as idle:
        try:  # The rule may be for a cell that only the baseline has.
            refuse_idle_rules(settings, scored.grid, open_ledger(settings, None).latest.grid)
        except LedgerError:
            raise idle from None
    return Result(assembly.of_score(scored))


def check(
    predictions: Predictions = None,
    *,
    config: ConfigLike = None,
    against: Predictions = None,
    ledger: PathLike | None = None,
    base: BaseRef = None,
    only: Sequence[str] = (),
    scheduler: str | None = None,
) -> CheckResult:
    """The gate: compares a run with the ledger's latest entry, or with the run `against`.

    A config that has only floors and ceilings needs neither.

    The ledger must extend the one at the git ref `base`. In a GitHub, GitLab or Jenkins job for a
    pull request that ref is found by itself, unless `base` is False.
    """
    settings = load_config(config)
    book = _ledger(settings, predictions, against, ledger, base)
    request = trust.Request(predictions, as_list(only), scheduler=scheduler)
    if book is None:
        judged, private = _against_run(settings, against, request)
        return CheckResult(assembly.of_check(*judged, stages.dropped(judged, private)))
    # A ledger that is named is meant to be there.
    request = request._replace(may_lack_a_baseline=not ledger and floors.are_all(book.config))
    judged, is_overruled = trust.against_ledger(book, request)
    report = assembly.of_check(
        *judged,
        dropped=stages.dropped(judged, book.private),
        standing=history.standing(book),
        unheld=book.base is None and base is not False and ci.running(),
        overruled=book.config.name if is_overruled else None,
    )
    return CheckResult(report, partial(history.trend, book) if book.entries else None)


def explain(
    predictions: Predictions = None,
    *,
    config: ConfigLike = None,
    against: Predictions = None,
    ledger: PathLike | None = None,
    base: BaseRef = None,
    show: Sequence[str] = (),
    most: int | None = None,
) -> dict[str, Any]:
    """Each blocking cell's lost items, and the slices where losses concentrate, as JSON has them.

    It lists up to `most` items of a cell, with the columns `show`.
    """
    from scorecard.reports.explanation import document

    return document(explained(predictions, config, against, ledger, base, show, most))


def explained(
    predictions: Predictions,
    config: ConfigLike,
    against: Predictions,
    ledger: PathLike | None,
    base: BaseRef,
    show: Sequence[str],
    most: int | None,
) -> Explanation:
    """`explain`, as a typed value."""
    from scorecard.advice import explanation

    settings = load_config(config)
    book = _ledger(settings, predictions, against, ledger, base)
    wanted = trust.Request(predictions, keep=as_list(show))
    if book is None:
        judged, private = _against_run(settings, against, wanted)
    else:
        judged, private = trust.against_ledger(book, wanted)[0], book.private
    scored, baseline, comparisons, decision = judged
    request = explanation.Request(as_list(show), most, withheld=private and ci.running())
    progress.report("Searching for slices")
    with discreetly(private):
        return explanation.explain(scored.run, comparisons, decision, baseline.origin, request)


def rebase(
    predictions: Predictions = None,
    *,
    reason: str,
    config: ConfigLike = None,
    ledger: PathLike | None = None,
    key: PathLike | None = None,
    name: str | None = None,
    accept: Sequence[str] = (),
    accept_items: Sequence[str] = (),
    rename: Sequence[str] = (),
    meta: Mapping[str, object] | Sequence[str] = (),
    thresholds_only: bool = False,
    add_rule: Sequence[str] = (),
    dry_run: bool = False,
    scheduler: str | None = None,
    ask: Callable[[str], bool] | None = None,
) -> CheckResult:
    """Appends a signed baseline. If it refuses, `passed` is false and nothing is written.

    `ask` puts a yes-or-no question to the user: whether labels may enter the repository.
    """
    from scorecard.api import rebasing
    from scorecard.gate.acceptance import Accepting
    from scorecard.ledger import writing
    from scorecard.ledger.meta import parse

    if not reason.strip() or is_placeholder(reason):
        fault = f'"{reason}" is only a placeholder' if reason.strip() else "is empty"
        raise InputError(f"--reason {fault}. Say why the baseline moves: reviewers will read it.")
    book = open_ledger(load_config(config), ledger)
    # Faults in the key or the config are told before the long work.
    writing.items_folder(book)
    signer = None if dry_run else writing.find_signer(book, key)._replace(name=name)
    if dry_run:
        book = trust.guarded(book, predictions)
    accepting = Accepting(as_list(accept), as_list(accept_items))
    request = rebasing.Request(reason, parse(meta), accepting, as_list(rename), ask)
    if thresholds_only:
        if predictions is not None or accept or accept_items or rename:
            raise InputError("--thresholds-only takes no predictions, acceptance or --rename.")
        return CheckResult(rebasing.sign_rules(book, signer, request, as_list(add_rule)))
    if add_rule:
        raise InputError(
            "--add-rule goes with --thresholds-only. Sign the rule first, then the run."
        )
    scored, baseline = stages.with_baseline(predictions, book, scheduler=scheduler)
    return CheckResult(rebasing.sign_run(book, scored, baseline, signer, request))


def calibrate(
    runs: Sequence[Predictions], *, config: ConfigLike = None, rate: float = 0.05
) -> dict[str, Any]:
    """From runs of an unchanged model: today's false alarms, and limits that would meet `rate`."""
    return versioned(calibrated(runs, config, rate))


def calibrated(runs: Sequence[Predictions], config: ConfigLike, rate: float) -> Calibration:
    """`calibrate`, as a typed value."""
    from scorecard.advice import calibration

    if isinstance(runs, str) or len(runs) < 2:
        raise InputError(
            "calibrate needs two runs or more, each as its own argument; five is better."
        )
    if not 0 < rate <= 0.5:
        raise InputError(f"--rate must be above 0 and at most 0.5, not {rate}.")
    settings = load_config(config)
    private = trust.guard_private_data(settings)
    scored = [stages.read_and_score(run, settings, private) for run in runs]
    refuse_idle_rules(settings, *(run.grid for run in scored))
    found = calibration.calibrate(scored, rate)
    if isinstance(found, calibration.UnlikeRuns):
        raise InputError(
            f"{' and '.join(found.files)} are not runs over the same items: in {found.cell.name}, "
            f"{reasons.of_finding(found.finding)}. Give runs that differ only by chance, or set "
            "max_missing."
        )
    return found


def _ledger(
    config: Config,
    predictions: Predictions,
    against: Predictions,
    ledger: PathLike | None,
    base: BaseRef,
) -> Ledger | None:
    """None where a run is compared with another."""
    if against is None:
        book = jobs.held(open_ledger(config, ledger), base)
        is_unheld = book.base is None and book.folder == config.folder / FOLDER_NAME
        return trust.guarded(book, predictions) if is_unheld else book
    if base or ledger:
        raise InputError("--against uses no ledger, so it goes with neither --base nor --ledger.")
    if base is None:
        jobs.require_the_proposal()
    return None


def _against_run(
    config: Config, against: Predictions, request: trust.Request
) -> tuple[Judged, bool]:
    """The verdict, and whether the data is private."""
    predictions, only, keep, scheduler, _ = request
    private = trust.guard_private_data(config, predictions)
    scored, baseline = stages.with_other_run(predictions, against, config, private, keep, scheduler)
    refuse_idle_rules(scored.config, scored.grid, baseline.grid)
    return stages.judge(scored, baseline, only), private
