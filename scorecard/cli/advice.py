"""`explain` and `calibrate`."""

from pathlib import Path
from typing import Any

from click import argument, command, option

import scorecard
from scorecard.cli import options
from scorecard.common import progress
from scorecard.common.jsontext import to_json


@command()
@options.run
@options.baseline
@option("--show", multiple=True, metavar="COLUMN", help="Also show this column. Repeatable.")
@option("--csv", type=options.PATH, help="Save every lost item to this file.")
@options.output()
@options.everything
def explain(
    csv: Path | None, format: str, output: Path | None, everything: bool, **given: Any
) -> None:
    """Show what was lost, and where the loss concentrates."""
    from scorecard.reports import explanation

    with progress.shown():
        found = scorecard.explain(**given, most=None if csv or everything else 100)
    options.emit(explanation.render(found, format, options.view(output, everything)), output)
    if csv:
        # The mark tells Excel that the file is UTF-8.
        options.emit("\ufeff" + explanation.to_csv(found), csv)


@command()
@argument("runs", nargs=-1, required=True, type=options.LOCATION)
@option("--rate", default=0.05, show_default=True, help="The false-alarm rate of the whole grid.")
@options.config
@options.output(("text", "json"))
def calibrate(format: str, output: Path | None, **given: Any) -> None:
    """Propose limits from runs of an unchanged model."""
    from scorecard.reports.calibration import render

    with progress.shown():
        found = scorecard.calibrate(**given)
    options.emit(to_json(found) if format == "json" else render(found), output)
