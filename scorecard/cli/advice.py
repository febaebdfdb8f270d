"""`explain`, `compare` and `calibrate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import scorecard
from scorecard.cli import options
from scorecard.common import progress
from scorecard.common.jsontext import to_json
from scorecard.reports import streams


def explain(
    predictions: options.Predictions = None,
    against: options.Against = None,
    base: options.Base = None,
    show: Annotated[
        list[str] | None, Option(metavar="COLUMN", description="Also show this column. Repeatable.")
    ] = None,
    csv: Annotated[
        Path | None, options.path(description="Save every listed item to this file.")
    ] = None,
    config: options.Config = None,
    ledger: options.Ledger = None,
    plugin: options.Plugins = None,
    format: options.Format = "text",
    output: options.Output = None,
    everything: options.Everything = False,
) -> None:
    """Show the items behind each block.

    It also searches the other columns for slices where a loss concentrates.
    """
    from scorecard.api.commands import explained
    from scorecard.reports import explanation

    options.protect_inputs([output, csv], config, predictions, against, plugin, ledger=ledger)
    with progress.shown():
        most = None if csv or everything else 100
        found = explained(predictions, config, against, ledger, base, show or (), most)
    streams.emit(explanation.render(found, format, options.view(output, everything)), output)
    if csv:
        # The mark tells Excel that the file is UTF-8.
        streams.emit("\ufeff" + explanation.to_csv(found), csv)


def compare(
    candidates: Annotated[
        list[str],
        Argument(metavar="CANDIDATE", description="A file, folder or glob for each model."),
    ],
    against: options.Against = None,
    base: options.Base = None,
    config: options.Config = None,
    ledger: options.Ledger = None,
    plugin: options.Plugins = None,
    format: options.Format = "text",
    output: options.Output = None,
    everything: options.Everything = False,
) -> None:
    """Check several models side by side, and say which pass.

    It exits with 0 only if all of them do.
    """
    options.protect_inputs([output], config, candidates, against, plugin, ledger=ledger)
    with progress.shown():
        result = scorecard.compare(
            candidates, config=config, against=against, ledger=ledger, base=base
        )
    streams.emit(result.render(format, options.view(output, everything)), output, is_verdict=True)
    raise options.ExitError(0 if result.passed else 1)


def calibrate(
    runs: Annotated[
        list[str], Argument(metavar="RUN", description="Two runs or more of one model.")
    ],
    rate: Annotated[float, Option(description="The false-alarm rate of the whole grid.")] = 0.05,
    config: options.Config = None,
    plugin: options.Plugins = None,
    format: options.PlainFormat = "text",
    output: options.Output = None,
) -> None:
    """Propose limits from runs of an unchanged model."""
    from scorecard.api.arguments import of_call
    from scorecard.api.commands import calibrated
    from scorecard.reports.calibration import render
    from scorecard.reports.json import versioned

    options.protect_inputs([output], config, runs, plugin)
    with progress.shown():
        found = calibrated(runs, config, rate)
    given = of_call(None, config)._replace(runs=tuple(runs))
    streams.emit(to_json(versioned(found)) if format == "json" else render(found, given), output)
