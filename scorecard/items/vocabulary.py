"""The values in a column that has no labels to go by. Only the baseline can tell which are real."""

from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from scorecard.common.arrays import Digests, Indices, factorise
from scorecard.common.cells import Cell
from scorecard.items.placing import Placing

# Rows by metric key, cell and a digest of their value.
ValueCounts = Counter[tuple[str, Cell, str]]

_HARMLESS = ""  # stands for the values that cannot help the figure
_FREE_TEXT = "*"  # stands for all of them, where there are too many to count
_MOST_COUNTED, _MOST_KEPT = 100, 20
_ITEMS_PER_VALUE = 3


def counted(placing: Placing, rows: Indices, values: Digests, key: str) -> ValueCounts:
    """`values` are those of the `rows`, with 0 where one cannot help the figure."""
    distinct, code = factorise(values)
    if len(distinct) > _MOST_COUNTED:
        names, code = [_HARMLESS, _FREE_TEXT], (values != 0).astype(np.intp)
    else:
        names = [f"{value >> 32:08x}" if value else _HARMLESS for value in distinct.tolist()]
    counts = ValueCounts()
    for pair, number in zip(*np.unique_counts(placing.cell[rows] * len(names) + code), strict=True):
        cell, name = placing.cells[pair // len(names)], names[pair % len(names)]
        counts[key, cell, name] += int(number)
        counts[key, cell.pooled_figure, name] += int(number)
    return counts


def vocabulary(seen: Iterable[str], items: int) -> list[str] | None:
    """None unless there are so few values, among so many items, that they look like classes."""
    values = set(seen) - {_HARMLESS}
    if _FREE_TEXT in values or len(values) > min(_MOST_KEPT, items / _ITEMS_PER_VALUE):
        return None
    return sorted(values)


def strange_share(values: Mapping[str, int], known: list[str]) -> float:
    """The share of rows that help the figure with a value that is not among the `known`."""
    strange = sum(rows for value, rows in values.items() if value not in (_HARMLESS, *known))
    return strange / max(sum(values.values()), 1)
