"""The options and the output that commands share."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Context, Option
from typer.core import TyperCommand

import scorecard
from scorecard.common.errors import InputError, listing
from scorecard.reports import BY_SUFFIX, View


class ExitError(Exception):
    """The report is out. Holds the exit code."""


class Comparing(TyperCommand):
    """A command that takes reruns and --against."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # A shell makes `--against old*.csv` into one baseline and more candidates.
        values = [
            at + (word == "--against")
            for at, word in enumerate(args)
            if word.startswith("--against")
        ]
        following = [
            word for at in values for word in args[at + 1 : at + 2] if not word.startswith("--")
        ]
        rest = super().parse_args(ctx, args)
        if following and len(ctx.params.get("predictions") or ()) > 1:
            raise InputError(
                f"Is {following[0]} a run of the baseline? Put --against before each of those, and the "
                "new model's runs first."
            )
        return rest


def path(description: str, callback: Callable[..., Any] | None = None) -> Any:
    """The library checks paths itself, with better messages."""
    return Option(description=description, callback=callback, readable=False, metavar="PATH")


def _known_suffixes(paths: list[Path] | None) -> list[Path] | None:
    for each in paths or ():
        if each.suffix.lower() not in BY_SUFFIX:
            raise InputError(
                f"--report {each}: the suffix names the format. Use {listing(BY_SUFFIX)}."
            )
    return paths


def _load_plugins(context: Context, paths: list[Path] | None) -> list[Path] | None:
    for each in () if context.resilient_parsing else paths or ():
        scorecard.load_plugin(each)
    return paths


Predictions = Annotated[
    list[str] | None,
    Argument(
        metavar="PREDICTIONS",
        description="A file, folder or glob. Several are reruns of one model. Default: data.predictions in the config.",
    ),
]
Config = Annotated[Path | None, path(description="The config. Default: thresholds.yaml.")]
Plugins = Annotated[
    list[Path] | None,
    path(
        callback=_load_plugins,
        description="Run this Python file first, for the metrics that it registers. Repeatable.",
    ),
]
Ledger = Annotated[
    Path | None, path(description="The ledger. Default: baselines_ledger beside the config.")
]
Base = Annotated[
    str | None,
    Option(metavar="REF", description="The git branch that this one merges into, such as main."),
]
Against = Annotated[
    list[str] | None,
    Option(
        metavar="RUN",
        description="Compare with this run, and not the ledger. Repeat it for reruns.",
    ),
]
Key = Annotated[
    Path | None,
    path(
        description="The signing key. Default: the text in SCORECARD_SIGNING_KEY, git's SSH signing key, or "
        "the one from `keys new`."
    ),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", description="Read Parquet on this Dask cluster.")
]

_FORMAT = Option(description="The report's format.")
GridFormat = Annotated[Literal["text", "json", "markdown", "html", "junit"], _FORMAT]
Format = Annotated[Literal["text", "json", "markdown"], _FORMAT]
PlainFormat = Annotated[Literal["text", "json"], _FORMAT]
Output = Annotated[Path | None, path(description="Write the report to this file.")]
Reports = Annotated[
    list[Path] | None,
    path(
        callback=_known_suffixes,
        description="Also write this .html, .json, .md, .xml (JUnit) or .txt file. Repeatable.",
    ),
]
Everything = Annotated[bool, Option("--all", description="Show everything, however long.")]


def view(output: Path | None = None, everything: bool = False) -> View:
    terminal = output is None and sys.stdout.isatty()
    width = min(max(shutil.get_terminal_size().columns, 60), 160) if terminal else 80
    colour = terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return View(width, colour, everything, is_saved=output is not None)


def protect_inputs(
    outputs: Iterable[Path | None],
    config: Path | None,
    *inputs: Iterable[str | Path] | None,
    ledger: Path | None = None,
    key: Path | None = None,
) -> None:
    if any(outputs := list(outputs)):
        from scorecard.cli import overwriting

        overwriting.refuse(
            outputs, config, [str(file) for each in inputs for file in each or ()], ledger, key
        )
