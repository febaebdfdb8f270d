"""Documents to text, Markdown, HTML and XML. Reports format, and never decide."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from scorecard.common.errors import InputError, suggest
from scorecard.common.jsontext import to_json

Document = dict[str, Any]
FORMATS = ("text", "json", "markdown", "html", "junit")
BY_SUFFIX = dict(zip((".txt", ".json", ".md", ".html", ".xml"), FORMATS, strict=True))


@dataclass(frozen=True)
class View:
    """How and where a report is read."""

    width: int = 80
    colour: bool = False
    everything: bool = False  # no cut to long lists
    arguments: tuple[str, ...] = ()  # that the next command needs too
    trend: Callable[[], Document] | None = None  # the ledger's history, which is slow to read


def render(document: Document, format: str, view: View | None = None) -> str:
    if format not in FORMATS:
        raise InputError(f'There is no format "{format}". {suggest(format, FORMATS)}')
    if format == "json":
        return to_json(document)
    return import_module(f"scorecard.reports.{format}").render(document, view or View())
