"""`calibrate`."""

from typing import Annotated

from typer import Argument, Option

import scorecard
from scorecard.cli import options
from scorecard.cli.options import ConfigPath, Format, FormatOption, Output
from scorecard.jsontext import to_json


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

    found = scorecard.calibrate(runs, config=config, rate=rate)
    options.emit(to_json(found) if format == "json" else render(found), output)
