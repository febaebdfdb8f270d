"""Results to text, JSON, Markdown, HTML and XML. Reports word what was decided, and decide nothing."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from scorecard.common.errors import InputError, suggest

if TYPE_CHECKING:  # `--help` needs this module, and must not wait for NumPy
    from scorecard.ledger.history import Trend
    from scorecard.reports.model import Report

FORMATS = ("text", "json", "markdown", "html", "junit")
BY_SUFFIX = dict(zip((".txt", ".json", ".md", ".html", ".xml"), FORMATS, strict=True))


class Arguments(NamedTuple):
    """Those of the command that made a report, which the commands in it need too."""

    runs: tuple[str, ...] = ()
    reading: tuple[str, ...] = ()  # the options that every command takes, such as --config
    comparing: tuple[str, ...] = ()  # --against and --base
    signing: tuple[str, ...] = ()  # those that only `rebase` needs again
    in_memory: bool = False  # whether a run or the config is in no file that a command could name


class View(NamedTuple):
    """How and where a report is read."""

    width: int = 80
    colour: bool = False
    everything: bool = False  # no cut to long lists
    is_saved: bool = False  # whether it goes to a file, to be read at any time
    arguments: Arguments = Arguments()
    trend: Callable[[], Trend] | None = None  # the ledger's history, which is slow to read


def render(report: Report, format: str, view: View) -> str:
    if format not in FORMATS:
        raise InputError(f'There is no format "{format}". {suggest(format, FORMATS)}')
    return import_module(f"scorecard.reports.{format}").render(report, view)
