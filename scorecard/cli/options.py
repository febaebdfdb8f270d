"""The options and the output that commands share."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable
from functools import reduce
from pathlib import Path
from typing import Any

import click
from click import argument, option

import scorecard
from scorecard.common.errors import InputError, listing
from scorecard.reports import BY_SUFFIX, FORMATS, View

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
# The library checks paths itself, with better messages.
PATH, LOCATION = click.Path(path_type=Path, readable=False), click.Path(readable=False)
_PLUGINS = "scorecard.plugins"


class ExitError(Exception):
    """The report is out. Holds the exit code."""


class Comparing(click.Command):
    """A command that takes --against."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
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


def several(*decorators: Decorator) -> Decorator:
    return lambda function: reduce(lambda inner, each: each(inner), reversed(decorators), function)


def output(formats: tuple[str, ...] = ("text", "json", "markdown")) -> Decorator:
    return several(
        option("--format", type=click.Choice(formats), default="text", help="Default: text."),
        option("--output", type=PATH, help="Write the report to this file."),
    )


def _known_suffixes(_: object, __: object, paths: tuple[Path, ...]) -> tuple[Path, ...]:
    for path in paths:
        if path.suffix.lower() not in BY_SUFFIX:
            raise InputError(
                f"--report {path}: the suffix names the format. Use {listing(BY_SUFFIX)}."
            )
    return paths


def _or_none(_: object, __: object, runs: tuple[str, ...]) -> list[str] | None:
    return list(runs) or None


def _load_plugins(context: click.Context, _: object, paths: tuple[Path, ...]) -> None:
    context.meta[_PLUGINS] = paths
    for path in () if context.resilient_parsing else paths:
        scorecard.load_plugin(path)


plugin = option(
    "--plugin",
    type=PATH,
    multiple=True,
    expose_value=False,
    callback=_load_plugins,
    help="Run this Python file first, for the metrics that it registers. Repeatable.",
)
config = several(option("--config", type=PATH, help="Default: thresholds.yaml."), plugin)
ledger = option("--ledger", type=PATH, help="Default: baselines_ledger beside the config.")
base = option("--base", metavar="REF", help="A git ref whose ledger this one must extend.")
key = option(
    "--key",
    type=PATH,
    help="The signing key. Default: the text in SCORECARD_SIGNING_KEY, git's SSH signing key, or "
    "the one from `keys new`.",
)
scheduler = option("--scheduler", metavar="ADDRESS", help="Read Parquet on this Dask cluster.")
everything = option("--all", "everything", is_flag=True, help="Show every cell, however many.")
run = several(argument("predictions", type=LOCATION, nargs=-1, callback=_or_none), config)
baseline = several(
    option(
        "--against",
        type=LOCATION,
        multiple=True,
        callback=_or_none,
        help="Compare with this run, not the ledger. Repeat it for reruns.",
    ),
    base,
    ledger,
)
grid_output = several(
    output(FORMATS),
    option(
        "--report",
        type=PATH,
        multiple=True,
        callback=_known_suffixes,
        help="Also write this .html, .json, .md, .xml (JUnit) or .txt file. Repeatable.",
    ),
    everything,
)


def view(output: Path | None = None, everything: bool = False, *arguments: str) -> View:
    terminal = output is None and sys.stdout.isatty()
    width = min(max(shutil.get_terminal_size().columns, 60), 160) if terminal else 80
    colour = terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return View(width, colour, everything, arguments)


def repeated(predictions: list[str] | None, **given: Any) -> list[str]:
    """The arguments that a suggested command needs, to act on the same files."""
    arguments = list(predictions or ())
    for name in ("config", "ledger", "key", "scheduler"):
        arguments += [f"--{name}", str(given[name])] if given.get(name) else []
    for path in click.get_current_context().meta.get(_PLUGINS, ()):
        arguments += ["--plugin", str(path)]
    for name in ("rename", "meta"):
        arguments += [part for each in given.get(name, ()) for part in (f"--{name}", each)]
    return arguments


def runs_among(given: dict[str, Any]) -> list[str]:
    return [*(given["predictions"] or ()), *(given.get("against") or ())]


def protect_inputs(
    outputs: Iterable[Path | None],
    config: Path | None,
    runs: Iterable[str] = (),
    ledger: Path | None = None,
    key: Path | None = None,
) -> None:
    if any(outputs := list(outputs)):
        from scorecard.cli import overwriting

        plugins = click.get_current_context().meta.get(_PLUGINS, ())
        overwriting.refuse(outputs, config, [*runs, *map(str, plugins)], ledger, key)
