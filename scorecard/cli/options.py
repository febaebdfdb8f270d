"""The options and the output that commands share."""

import os
import shutil
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scorecard.errors import InputError, listing
from scorecard.reports import BY_SUFFIX, View
from scorecard.reports.escaping import guard_line_starts, plain


class ExitError(Exception):
    """The report is out. Holds the exit code."""


class Format(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"


class GridFormat(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"
    html = "html"
    junit = "junit"


Predictions = Annotated[
    str | None,
    Argument(
        help="A file, folder or glob, or - for standard input. Default: data.predictions in the config."
    ),
]
ConfigPath = Annotated[Path | None, Option("--config", help="Default: thresholds.yaml.")]
LedgerPath = Annotated[
    Path | None, Option("--ledger", help="Default: baselines_ledger beside the config.")
]
KeyPath = Annotated[
    Path | None,
    Option(
        "--key",
        help="The signing key. Default: the text in SCORECARD_SIGNING_KEY, git's SSH signing "
        "key, or the one from `keys new`.",
    ),
]
Base = Annotated[
    str | None,
    Option("--base", help="A git ref whose ledger this one must extend, such as origin/main."),
]
Reason = Annotated[str, Option("--reason", help="Why, for reviewers and for the log.")]
FormatOption = Annotated[Format, Option("--format", help="The report's format.")]
GridFormatOption = Annotated[GridFormat, Option("--format", help="The report's format.")]


def _known_suffixes(paths: list[Path] | None) -> list[Path] | None:
    for path in paths or ():
        if path.suffix.lower() not in BY_SUFFIX:
            raise InputError(
                f"--report {path}: the suffix names the format. Use {listing(BY_SUFFIX)}."
            )
    return paths


Reports = Annotated[
    list[Path] | None,
    Option(
        "--report",
        callback=_known_suffixes,
        help="Also write this .html, .json, .md, .xml (JUnit) or .txt file. Repeatable.",
    ),
]
Scheduler = Annotated[str | None, Option("--scheduler", help="Read Parquet on this Dask cluster.")]
Against = Annotated[str | None, Option("--against", help="Compare with this run, not the ledger.")]
Output = Annotated[Path | None, Option("--output", help="Write the report to this file.")]
Everything = Annotated[bool, Option("--all", help="Show every cell, however many.")]


def view(output: Path | None = None, everything: bool = False, *arguments: str) -> View:
    terminal = output is None and sys.stdout.isatty()
    width = min(max(shutil.get_terminal_size().columns, 60), 160) if terminal else 80
    colour = terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return View(width, colour, everything, arguments)


def repeated(predictions: str | None, **options: object) -> list[str]:
    """The arguments that a suggested command needs, to act on the same files."""
    arguments = [predictions] if predictions else []
    for name, given in options.items():
        for value in given if isinstance(given, list) else [given] * (given is not None):
            arguments += [f"--{name}", str(value)]
    return arguments


def emit(report: str, output: Path | None = None) -> None:
    if output is not None:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_text(report, "utf-8", "backslashreplace")
        return
    try:
        sys.stdout.write(report)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has seen enough, as with `| head`. The exit code must still be the verdict.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def say(*lines: str) -> None:
    emit(guard_line_starts("".join(plain(line) + "\n" for line in lines)))


def warn(message: str) -> None:
    print(f"Warning: {plain(message)}", file=sys.stderr)
