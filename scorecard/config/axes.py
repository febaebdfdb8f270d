"""`data.columns.domain`: the ways in which a run is cut into the grid's rows."""

from itertools import pairwise
from typing import Any, NamedTuple

from scorecard.common.errors import InputError
from scorecard.reading.source import column_key

AND = " & "  # between the parts of a cross's domain


class Part(NamedTuple):
    """A column's values, or with `edges` its bands."""

    column: str
    edges: tuple[float, ...] = ()

    @property
    def bands(self) -> list[str]:
        """A band holds its lower edge, and not its upper one."""
        edges = [f"{edge:.15g}" for edge in self.edges]
        between = [f"{low} to {high}" for low, high in pairwise(edges)]
        return [f"under {edges[0]}", *between, f"{edges[-1]} and up"]


class Axis(NamedTuple):
    """One part, or a cross of several."""

    parts: tuple[Part, ...]

    @property
    def name(self) -> str:
        """As a ledger stores it."""
        return AND.join(
            f"{part.column} cut at {' '.join(f'{edge:.15g}' for edge in part.edges)}"
            if part.edges
            else part.column
            for part in self.parts
        )

    @property
    def columns(self) -> list[str]:
        return [part.column for part in self.parts]


def parse(given: Any, place: str) -> list[Axis]:
    """In an order that does not depend on the config's. Raises InputError."""
    entries = [each if isinstance(each, list) else [each] for each in _listed(given)]
    written = [[part for each in entry for part in _parts(each, place)] for entry in entries]
    banded: dict[str, Part] = {}
    for part in (part for parts in written for part in parts if part.edges):
        if banded.setdefault(part.column, part) != part:
            raise InputError(f'{place}: "{part.column}" is cut into bands in two ways. Keep one.')
    # Bands are given once, and hold wherever the column is named.
    axes = {
        Axis(tuple(dict.fromkeys(banded.get(part.column, part) for part in parts)))
        for parts in written
    }
    return sorted(axes, key=lambda axis: (len(axis.parts), axis.name))


def columns(given: Any) -> list[str]:
    """Every column that it names, as it spells them."""
    if isinstance(given, list):
        return [column for each in given for column in columns(each)]
    return list(given) if isinstance(given, dict) else [given]


def are_prefixed(axes: list[Axis]) -> bool:
    """Whether a domain's name says which column it is from. One plain column needs no saying."""
    parts = [part for axis in axes for part in axis.parts]
    return len(parts) > 1 or any(part.edges for part in parts)


def holding(domain: str, axes: list[Axis]) -> Axis | None:
    """The axis that a domain lies on."""
    if not are_prefixed(axes):
        return axes[0] if axes else None

    def fits(axis: Axis) -> bool:
        first, *others = axis.columns
        return domain.startswith(f"{first}=") and all(f"{AND}{each}=" in domain for each in others)

    return max(filter(fits, axes), key=lambda axis: len(axis.parts), default=None)


def _listed(given: Any) -> list[Any]:
    return given if isinstance(given, list) else [given]


def _parts(entry: str | dict[str, list[float]], place: str) -> list[Part]:
    if isinstance(entry, str):
        return [Part(column_key(entry))]
    if len(entry) != 1:
        raise InputError(
            f"{place}: give each column's bands apart, as in [{{age: [40, 60]}}, {{height: [170]}}]."
        )
    ((column, edges),) = entry.items()
    if edges != sorted(set(edges)):
        raise InputError(
            f'{place}: the edges of the bands of "{column}" must rise, as in [40, 60].'
        )
    return [Part(column_key(column), tuple(edges))]
