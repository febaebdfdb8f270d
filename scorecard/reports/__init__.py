"""Documents to text, Markdown and JSON. Reports format, and never decide."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

from scorecard.errors import InputError, suggest
from scorecard.jsontext import to_json

Document = dict[str, Any]
FORMATS = ("text", "json", "markdown")


@dataclass(frozen=True)
class View:
    """How and where a report is read."""

    width: int = 80
    colour: bool = False
    everything: bool = False  # no cut to long lists
    arguments: tuple[str, ...] = ()  # that the next command needs too


def render(document: Document, format: str, view: View | None = None) -> str:
    if format not in FORMATS:
        raise InputError(f'There is no format "{format}". {suggest(format, FORMATS)}')
    if format == "json":
        return to_json(document)
    return import_module(f"scorecard.reports.{format}").render(document, view or View())
