"""A cell's name, and the patterns that select cells."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from scorecard.common.errors import InputError, listing, suggest

DEFAULT = "default"
BLANK = "(blank)"
LEVELS = ("L0", "L1", "L2", "L3", "L4", "L5")
NO_LEVEL = "none"
POOLED = "pooled:"
# How the capability starts for a figure that is made of several cells'. No real one starts with a space.
GAP, INDEX = " gap:", " index:"


class Cell(NamedTuple):
    """One domain × capability. With no domain, the capability's pooled figure."""

    domain: str | None
    capability: str

    @property
    def pooled(self) -> bool:
        return self.domain is None

    @property
    def combined(self) -> bool:
        """Whether it is a gap or an index, which stands beside the pooled figures."""
        return self.domain is None and self.capability.startswith((GAP, INDEX))

    @property
    def pooled_figure(self) -> Cell:
        return Cell(None, self.capability)

    @property
    def name(self) -> str:
        """Distinct for distinct cells, and valid as a pattern for this cell alone."""
        return _name(self.domain, self.capability)


@lru_cache(1 << 16)
def _name(domain: str | None, capability: str) -> str:
    if domain is None:
        is_combined = capability.startswith((GAP, INDEX))
        return _escape(capability[1:]) if is_combined else POOLED + _escape(capability)
    return re.sub(f"^{POOLED}", r"pooled\\:", _escape(domain)) + f"/{_escape(capability)}"


def in_order(cells: Collection[Cell]) -> list[Cell]:
    return sorted(cells, key=lambda cell: (cell.pooled, cell.domain or "", cell.capability))


def clean_name(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip()) or BLANK


def level_rank(level: str) -> int:
    return -1 if level == NO_LEVEL else LEVELS.index(level)


def matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern)


def select(pattern: str, cells: Collection[Cell], option: str) -> set[Cell]:
    """The cells named by `DOMAIN/CAPABILITY`, `DOMAIN`, `pooled:CAPABILITY` or `*`."""
    if found := _named(pattern, cells, option):
        return found
    names = [cell.name for cell in cells]
    raise InputError(f'{option} "{pattern}" names no cell. {suggest(pattern, names)}')


def select_figures(
    patterns: Iterable[str], figures: Collection[tuple[Cell, str]], option: str
) -> set[tuple[Cell, str]]:
    """A pattern is one for cells, and means all their metrics unless `:METRIC` follows it."""
    found, cells = set(), {cell for cell, _ in figures}
    for pattern in patterns:
        # Names may hold colons too, so each way to split is tried.
        splits = [
            (pattern[:at], pattern[at + 1 :]) for at, each in enumerate(pattern) if each == ":"
        ]
        for start, metric in [(pattern, "*"), *splits]:
            named = _named(start, cells, option)
            if own := {key for key in figures if key[0] in named and matches(key[1], metric)}:
                found |= own
                break
        else:
            start, metric = splits[-1] if splits else (pattern, "")
            named = _named(start, cells, option) or select(pattern, cells, option)
            metrics = {name for cell, name in figures if cell in named}
            raise InputError(f'{option} "{pattern}" names no metric. {suggest(metric, metrics)}')
    return found


def _named(pattern: str, cells: Collection[Cell], option: str) -> set[Cell]:
    pattern = unicodedata.normalize("NFC", pattern)
    if pattern == "*":
        return set(cells)
    if exact := {cell for cell in cells if cell.name == pattern}:
        return exact
    readings = [
        found
        for domain, capability in _readings(pattern)
        if (found := {cell for cell in cells if _selects(domain, capability, cell)})
    ]
    if len(readings) > 1:
        names = sorted(cell.name for found in readings for cell in found)
        raise InputError(
            f'{option} "{pattern}" can be read in several ways ({listing(names)}). '
            "Write a slash that is part of a name as \\/."
        )
    return readings[0] if readings else set()


def _readings(pattern: str) -> list[tuple[str | None, str]]:
    if pattern.startswith(POOLED):
        return [(None, _unescape(pattern.removeprefix(POOLED)))]
    slashes = [found.start() for found in re.finditer(r"\\.|/", pattern) if found[0] == "/"]
    if not slashes:
        combined = (
            [(None, _unescape(f" {pattern}"))] if f" {pattern}".startswith((GAP, INDEX)) else []
        )
        return [(_unescape(pattern), "*"), *combined]
    return [(_unescape(pattern[:at]), _unescape(pattern[at + 1 :])) for at in slashes]


def _selects(domain: str | None, capability: str, cell: Cell) -> bool:
    if domain is None or cell.domain is None:
        return domain == cell.domain and matches(cell.capability, capability)
    return matches(cell.domain, domain) and matches(cell.capability, capability)


def _escape(name: str) -> str:
    return name.replace("\\", "\\\\").replace("/", "\\/")


def _unescape(text: str) -> str:
    return re.sub(r"\\([\\/:])", r"\1", text)
