"""`score`, `check` and `rebase`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import scorecard
from scorecard import progress, reports
from scorecard.cli import options
from scorecard.cli.options import (
    Against,
    Base,
    ConfigPath,
    Everything,
    ExitError,
    GridFormat,
    GridFormatOption,
    KeyPath,
    LedgerPath,
    Output,
    Predictions,
    Reason,
    Reports,
    Scheduler,
)
from scorecard.results import Result


def score(
    predictions: Predictions = None,
    config: ConfigPath = None,
    scheduler: Scheduler = None,
    format: GridFormatOption = GridFormat.text,
    output: Output = None,
    report: Reports = None,
    everything: Everything = False,
) -> None:
    """Show the grid of one run."""
    with progress.shown():
        result = scorecard.score(predictions, config=config, scheduler=scheduler)
    _report(result, format, output, report, everything, [])


def check(
    predictions: Predictions = None,
    against: Against = None,
    base: Base = None,
    only: Annotated[
        list[str] | None, Option(help="A smoke run: judge only the cells that match. Repeatable.")
    ] = None,
    config: ConfigPath = None,
    ledger: LedgerPath = None,
    scheduler: Scheduler = None,
    format: GridFormatOption = GridFormat.text,
    output: Output = None,
    report: Reports = None,
    everything: Everything = False,
) -> None:
    """Compare a run with the baseline. Writes nothing and needs no key."""
    with progress.shown():
        result = scorecard.check(
            predictions,
            config=config,
            against=against,
            ledger=ledger,
            base=base,
            only=only or (),
            scheduler=scheduler,
        )
    again = options.repeated(predictions, config=config, ledger=ledger, scheduler=scheduler)
    _report(result, format, output, report, everything, again)


def rebase(
    reason: Reason,
    predictions: Predictions = None,
    accept: Annotated[
        list[str] | None,
        Option(help="Accept a loss in DOMAIN/CAPABILITY or pooled:CAPABILITY. Globs; repeatable."),
    ] = None,
    rename: Annotated[
        list[str] | None, Option(help="OLD=NEW: compare a renamed domain or capability as one.")
    ] = None,
    thresholds_only: Annotated[
        bool, Option("--thresholds-only", help="Sign the file's rules, and keep the figures.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the result; write nothing.")] = False,
    key: KeyPath = None,
    name: Annotated[
        str | None, Option(help="Your name in a new ledger. Default: git's user.email.")
    ] = None,
    config: ConfigPath = None,
    ledger: LedgerPath = None,
    scheduler: Scheduler = None,
    format: GridFormatOption = GridFormat.text,
    output: Output = None,
    report: Reports = None,
    everything: Everything = False,
) -> None:
    """Sign a run and append it to the ledger as the new baseline."""
    with progress.shown():
        result = scorecard.rebase(
            predictions,
            reason=reason,
            config=config,
            ledger=ledger,
            key=key,
            name=name,
            accept=accept or (),
            rename=rename or (),
            thresholds_only=thresholds_only,
            dry_run=dry_run,
            scheduler=scheduler,
        )
    again = options.repeated(
        predictions, config=config, ledger=ledger, key=key, rename=rename, scheduler=scheduler
    )
    _report(result, format, output, report, everything, again)
    if result.document["rebase"].get("signers") == 1:
        options.warn(
            "only one key may sign this ledger. If it is lost, the only way on is a new ledger. "
            "Add a second with `scorecard keys add`."
        )


def github_action() -> None:
    """The step of action.yml, which takes its inputs from the environment."""
    from scorecard.github.action import main

    raise ExitError(main())


def _report(
    result: Result,
    format: str,
    output: Path | None,
    more: list[Path] | None,
    everything: bool,
    again: list[str],
) -> None:
    for kind, path in [
        (format, output),
        *((reports.BY_SUFFIX[p.suffix.lower()], p) for p in more or ()),
    ]:
        options.emit(result.render(kind, options.view(path, everything, *again)), path)
    if not result.document.get("passed", True):
        raise ExitError(1)
