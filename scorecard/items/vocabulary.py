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
_OTHERS = "*"  # stands for the rare ones, where there are too many to count
_MOST_COUNTED, _MOST_KEPT = 100, 20
_ITEMS_PER_VALUE = 3
_RARE, _SURGE, _FEWEST_IN_A_SURGE = 0.1, 0.25, 10


def counted(placing: Placing, rows: Indices, values: Digests, key: str) -> ValueCounts:
    """`values` are those of the `rows`, with 0 where one cannot help the figure."""
    distinct, code = factorise(values)
    common = np.lexsort((distinct, -np.bincount(code), distinct != 0))[:_MOST_COUNTED]
    names = [f"{value >> 32:08x}" if value else _HARMLESS for value in distinct[common].tolist()]
    number = np.full(len(distinct), len(names))
    number[common] = np.arange(len(names))
    names.append(_OTHERS)

    counts, pairs = ValueCounts(), placing.cell[rows] * len(names) + number[code]
    for pair, times in zip(*np.unique_counts(pairs), strict=True):
        cell, name = placing.cells[pair // len(names)], names[pair % len(names)]
        counts[key, cell, name] += int(times)
        counts[key, cell.pooled_figure, name] += int(times)
    return counts


def commonest(values: Mapping[str, int]) -> dict[str, int]:
    """As much of a figure's values as a ledger keeps."""
    named = sorted(values.keys() - {_HARMLESS, _OTHERS}, key=lambda name: (-values[name], name))
    kept = {name: values[name] for name in (_HARMLESS, *named[:_MOST_KEPT]) if name in values}
    others = sum(values.values()) - sum(kept.values())
    return kept | {_OTHERS: others} if others else kept


def vocabulary(seen: Iterable[str], items: int) -> set[str] | None:
    """None unless there are so few values, among so many items, that they look like classes."""
    values = set(seen) - {_HARMLESS}
    if _OTHERS in values or len(values) > min(_MOST_KEPT, items / _ITEMS_PER_VALUE):
        return None
    return values


def strange_share(
    now: Mapping[str, int], before: Mapping[str, int], known: set[str] | None
) -> float:
    """The share of rows whose value is not among the `known`, or was rare and has surged."""
    rows, rows_before = sum(now.values()), sum(before.values())
    helping_before = rows_before - before.get(_HARMLESS, 0)

    def is_strange(value: str) -> bool:
        if known is not None and value not in known:
            return True
        was_rare = value != _OTHERS and before.get(value, 0) < _RARE * helping_before
        grew = now[value] / rows - before.get(value, 0) / rows_before
        return was_rare and grew > _SURGE and now[value] >= _FEWEST_IN_A_SURGE

    if not rows or not rows_before:
        return 0.0
    return sum(now[value] for value in now.keys() - {_HARMLESS} if is_strange(value)) / rows
