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


class View(NamedTuple):
    """How and where a report is read."""

    width: int = 80
    colour: bool = False
    everything: bool = False  # no cut to long lists
    arguments: tuple[str, ...] = ()  # that the next command needs too
    trend: Callable[[], Trend] | None = None  # the ledger's history, which is slow to read


def render(report: Report, format: str, view: View) -> str:
    if format not in FORMATS:
        raise InputError(f'There is no format "{format}". {suggest(format, FORMATS)}')
    return import_module(f"scorecard.reports.{format}").render(report, view)
