"""The readers of logs. Each module in this folder may register one."""

import importlib
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from scorecard.reading import harnesses
from scorecard.reading.harnesses.log import Index, Log
from scorecard.reading.records import Record, parse_lines

if TYPE_CHECKING:
    from scorecard.reading.archives import Archive


class LogFile(NamedTuple):
    """A file that may be a log."""

    name: str
    path: Path  # where it was found
    content: Path  # unpacked, and in UTF-8 if it is JSON
    known: set[str]  # the keys of the columns that the config names
    form: Literal["json", "xml", "zip"]
    document: Mapping[str, Any] = {}  # of JSON: the whole object, or the first line's
    has_lines: bool = False
    archive: Archive | None = None

    def lines(self) -> Iterator[Record]:
        """Of JSON Lines."""
        if not self.has_lines:
            yield dict(self.document)
            return
        with self.content.open("rb", buffering=1 << 20) as file:
            yield from parse_lines(file, self.name)


class Reader(NamedTuple):
    read: Callable[[LogFile], Log | Index | None]  # None for a file that is not its own
    # Gets all of its own logs in one run, and may tell their items apart.
    gather: Callable[[list[Log]], Any] | None = None
    # The files beside a path that reading it may open. It goes by names alone.
    beside: Callable[[Path], list[Path]] | None = None


_READERS: list[Reader] = []


def register(reader: Reader) -> None:
    _READERS.append(reader)


@cache
def readers() -> list[Reader]:
    for module in pkgutil.iter_modules(harnesses.__path__):
        importlib.import_module(f"{harnesses.__name__}.{module.name}")
    return _READERS


def read(file: LogFile) -> Log | Index | None:
    """None if no reader knows the file."""
    for reader in readers():
        if (found := reader.read(file)) is not None:
            if isinstance(found, Log):
                found.gather = reader.gather
            return found
    return None
