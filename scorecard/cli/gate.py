"""`score`, `check` and `rebase`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import scorecard
from scorecard import reports
from scorecard.cli import options
from scorecard.cli.options import (
    BlockedError,
    ConfigPath,
    Everything,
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
    config: ConfigPath = None,
    ledger: LedgerPath = None,
    format: FormatOption = Format.text,
    output: Output = None,
    everything: Everything = False,
) -> None:
    """Compare a run with the baseline. Writes nothing and needs no key."""
    result = scorecard.check(predictions, config=config, against=against, ledger=ledger)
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
        dry_run=dry_run,
    )
    again = options.repeated(predictions, config=config, ledger=ledger, key=key, rename=rename)
    _report(result.document, format, output, everything, again)
    if result.document["rebase"].get("signers") == 1:
        options.warn(
            "only one key may sign this ledger. If it is lost, the only way on is a new ledger. "
            "Add a second with `scorecard keys add`."
        )


def _report(
    document: reports.Document, format: str, output: Path | None, everything: bool, again: list[str]
) -> None:
    options.emit(reports.render(document, format, options.view(output, everything, *again)), output)
    if not document.get("passed", True):
        raise BlockedError
