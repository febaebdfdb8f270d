"""The commands as functions. Each raises InputError for bad input, and LedgerError for a bad ledger."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from scorecard import ci
from scorecard.api import arguments, floors, jobs, stages, trust
from scorecard.api.jobs import BaseRef
from scorecard.api.results import CheckResult, Comparison, Result
from scorecard.api.stages import Judged, Predictions
from scorecard.common import progress
from scorecard.common.errors import InputError, LedgerError
from scorecard.common.placeholders import is_placeholder
from scorecard.common.privacy import discreetly
from scorecard.config.schema import as_list
from scorecard.config.settings import Config, ConfigLike, load_config
from scorecard.ledger import history
from scorecard.ledger.store import FOLDER_NAME, Ledger, open_ledger
from scorecard.reports import View, assembly, commands, reasons
from scorecard.reports.json import versioned
from scorecard.scoring.grid import refuse_idle_rules

if TYPE_CHECKING:
    from scorecard.advice.calibration import Calibration
    from scorecard.advice.explanation import Explanation

PathLike = str | os.PathLike[str]


def score(
    predictions: Predictions = None, *, config: ConfigLike = None, scheduler: str | None = None
) -> Result:
    """Scores one run, cell by cell. The result has figures, but no verdict.

    `predictions` is a path, a table in memory, or a list of those for reruns of one model. It defaults
    to `data.predictions` in the config. `config` is a path or a dict, and defaults to thresholds.yaml.
    """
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
    """Compares a run with the baseline, and says whether it passes. It changes nothing.

    The baseline is the ledger's latest entry, or else the run `against`. A config that has only
    `min_value` and `max_value` rules needs neither. `predictions` and `config` are as in `score`.

    `base` is the git branch that this one merges into, whose ledger and rules then apply too. A GitHub,
    GitLab or Jenkins job for a pull request finds it by itself, unless `base` is False. `only` holds
    globs of the cells to judge, for a quick trial.
    """
    settings = load_config(config)
    given = arguments.of_call(
        predictions, config, against, base, ledger=ledger, scheduler=scheduler
    )
    book = _ledger(settings, predictions, against, ledger, base)
    request = trust.Request(predictions, as_list(only), scheduler=scheduler)
    if book is None:
        judged, private = _against_run(settings, against, request)
        report = assembly.of_check(
            *judged, stages.dropped(judged, private), stages.culprits(judged, private)
        )
        return CheckResult(report, View(arguments=given))
    # A ledger that is named is meant to be there.
    request = request._replace(may_lack_a_baseline=not ledger and floors.are_all(book.config))
    if not (book.entries or request.may_lack_a_baseline):
        raise book.absence([commands.first_rebase(given)])
    judged, is_overruled = trust.against_ledger(book, request)
    report = assembly.of_check(
        *judged,
        dropped=stages.dropped(judged, book.private),
        culprits=stages.culprits(judged, book.private),
        standing=history.standing(book),
        unheld=book.base is None and base is not False and ci.running(),
        overruled=book.config.name if is_overruled else None,
    )
    trend = partial(history.trend, book) if book.entries else None
    return CheckResult(report, View(arguments=given, trend=trend))


def compare(
    candidates: Sequence[Predictions] | Mapping[str, Predictions],
    *,
    config: ConfigLike = None,
    against: Predictions = None,
    ledger: PathLike | None = None,
    base: BaseRef = None,
) -> Comparison:
    """Checks several models against one baseline, each as `check` would.

    `candidates` is a list of runs, or a dict of them by name.
    """
    if isinstance(candidates, Mapping):
        runs = {str(name): run for name, run in candidates.items()}
    elif isinstance(candidates, list | tuple):
        paths = [isinstance(run, str | os.PathLike) for run in candidates]
        runs = {
            os.fspath(run) if is_path else f"candidate {number}": run
            for number, (run, is_path) in enumerate(zip(candidates, paths, strict=True), 1)
        }
    else:
        runs = {}
    if not runs or len(runs) < len(candidates):
        raise InputError("compare takes a list of runs, one for each model, and each only once.")
    options: dict[str, Any] = {"config": config, "against": against, "ledger": ledger, "base": base}
    results = {name: check(run, **options) for name, run in runs.items()}
    each = [result.view.arguments for result in results.values()]
    given = each[0]._replace(
        runs=tuple(run for one in each for run in one.runs),
        in_memory=any(one.in_memory or len(one.runs) != 1 for one in each),
    )
    return Comparison(results, View(arguments=given))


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
    """Lists the items behind each block, and the slices of a cell where its loss concentrates.

    It takes the arguments of `check`, and returns what `scorecard explain --format json` prints. `show`
    names more columns to give for each item. `most` limits the items in each list.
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
        wanted = wanted._replace(may_lack_a_baseline=not ledger and floors.are_all(book.config))
        judged, private = trust.against_ledger(book, wanted)[0], book.private
    request = explanation.Request(as_list(show), most, withheld=private and ci.running())
    progress.report("Searching for slices")
    with discreetly(private):
        return explanation.explain(*judged, request)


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
    """Signs a run as the new baseline, and appends it to the ledger.

    It refuses a run that is worse than the baseline in a cell that `accept` does not name. `passed` is
    then false, and nothing is written. The other keywords are the options of `scorecard rebase`.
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
    given = arguments.of_call(
        predictions, config, ledger=ledger, key=key, scheduler=scheduler, rename=rename, meta=meta
    )
    return CheckResult(
        rebasing.sign_run(book, scored, baseline, signer, request), View(arguments=given)
    )


def calibrate(
    runs: Sequence[Predictions], *, config: ConfigLike = None, rate: float = 0.05
) -> dict[str, Any]:
    """Takes runs of one unchanged model. Says how often the config blocks them, and proposes limits.

    With those limits, an unchanged model should be blocked in at most the share `rate` of its checks.
    """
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
