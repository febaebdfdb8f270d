"""`explain` and `calibrate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import scorecard
from scorecard import progress
from scorecard.cli import options
from scorecard.cli.options import (
    Against,
    Base,
    ConfigPath,
    Everything,
    Format,
    FormatOption,
    LedgerPath,
    Output,
    Predictions,
)
from scorecard.jsontext import to_json


def explain(
    predictions: Predictions = None,
    against: Against = None,
    show: Annotated[list[str] | None, Option(help="Also show this column. Repeatable.")] = None,
    csv: Annotated[Path | None, Option(help="Save every lost item to this file.")] = None,
    base: Base = None,
    config: ConfigPath = None,
    ledger: LedgerPath = None,
    format: FormatOption = Format.text,
    output: Output = None,
    everything: Everything = False,
) -> None:
    """Show the items that blocking cells lost, and the slices where losses concentrate."""
    from scorecard.reports import explanation

    most = None if csv or everything else 100
    with progress.shown():
        found = scorecard.explain(
            predictions,
            config=config,
            against=against,
            ledger=ledger,
            base=base,
            show=show or (),
            most=most,
        )
    options.emit(explanation.render(found, format, options.view(output, everything)), output)
    if csv:
        # The mark tells Excel that the file is UTF-8.
        options.emit("\ufeff" + explanation.to_csv(found), csv)


def calibrate(
    runs: Annotated[list[str], Argument(help="Two or more runs of the same model.")],
    rate: Annotated[
        float, Option(help="The false-alarm rate to meet, over the whole grid.")
    ] = 0.05,
    config: ConfigPath = None,
    format: FormatOption = Format.text,
    output: Output = None,
) -> None:
    """Propose limits from repeated runs of an unchanged model."""
    from scorecard.reports.calibration import render

    with progress.shown():
        found = scorecard.calibrate(runs, config=config, rate=rate)
    options.emit(to_json(found) if format == "json" else render(found), output)
