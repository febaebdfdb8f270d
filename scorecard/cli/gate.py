"""`score`, `check` and `rebase`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import scorecard
from scorecard import reports
from scorecard.cli import options
from scorecard.cli.options import (
    Base,
    ConfigPath,
    Everything,
    ExitError,
    Format,
    FormatOption,
    KeyPath,
    LedgerPath,
    Output,
    Predictions,
    Reason,
)


def score(
    predictions: Predictions = None,
    config: ConfigPath = None,
    format: FormatOption = Format.text,
    output: Output = None,
    everything: Everything = False,
) -> None:
    """Show the grid of one run."""
    _report(scorecard.score(predictions, config=config).document, format, output, everything, [])


def check(
    predictions: Predictions = None,
    against: Annotated[str | None, Option(help="Compare with this run, not the ledger.")] = None,
    base: Base = None,
    only: Annotated[
        list[str] | None, Option(help="A smoke run: judge only the cells that match. Repeatable.")
    ] = None,
    config: ConfigPath = None,
    ledger: LedgerPath = None,
    format: FormatOption = Format.text,
    output: Output = None,
    everything: Everything = False,
) -> None:
    """Compare a run with the baseline. Writes nothing and needs no key."""
    result = scorecard.check(
        predictions, config=config, against=against, ledger=ledger, base=base, only=only or ()
    )
    again = options.repeated(predictions, config=config, ledger=ledger)
    _report(result.document, format, output, everything, again)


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
    format: FormatOption = Format.text,
    output: Output = None,
    everything: Everything = False,
) -> None:
    """Sign a run and append it to the ledger as the new baseline."""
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
    )
    again = options.repeated(predictions, config=config, ledger=ledger, key=key, rename=rename)
    _report(result.document, format, output, everything, again)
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
    document: reports.Document, format: str, output: Path | None, everything: bool, again: list[str]
) -> None:
    options.emit(reports.render(document, format, options.view(output, everything, *again)), output)
    if not document.get("passed", True):
        raise ExitError(1)
