"""Searches other columns for slices of a cell in which its loss concentrates.

A slice is one condition or two: a value, or a range of numbers. Its excess loss over the cell's is
held to Bennett's bound, which stays valid for small slices and rare losses, and is then corrected
for every slice and cell that was tried.
"""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from scorecard.common.arrays import Array, Floats, Indices, Mask, sum_by
from scorecard.common.threads import in_threads
from scorecard.reading import values

RATE = 0.05
MAX_PAIRED_COLUMNS = 20
_VALUES, _BINS = 30, 10
_FEWEST_ITEMS = 5
_PER_CELL = 3


class Feature(NamedTuple):
    """A column in bins, with the conditions on it. The last bin holds what no condition takes."""

    name: str
    bin: Array  # per item
    conditions: list[Any]  # as `where` takes them
    members: Floats  # conditions × bins


class Standout(NamedTuple):
    cell: int
    where: dict[str, Any]
    inside: Indices
    p: float


def feature(name: str, column: pa.Array) -> Feature | None:
    """None for a column that groups nothing, such as ids or free text."""
    try:
        values.numbers(column[:100])
        numbers = values.numbers(column)
    except values.BadValueError:
        return _by_value(name, column)
    known = numbers[:: len(numbers) // 100_000 + 1]
    known = known[~np.isnan(known)]
    if len(np.unique(known)) <= 2:
        return _by_value(name, column)
    edges = np.unique(known)[1:]
    if len(edges) >= _BINS:
        edges = np.unique(np.quantile(known, np.arange(1, _BINS) / _BINS, method="higher"))
    bins = len(edges) + 1
    spans = [span for span in combinations(range(bins + 1), 2) if span != (0, bins)]
    ends = [None, *edges.tolist(), None]
    conditions = [
        {key: end for key, end in (("min", ends[start]), ("below", ends[stop])) if end is not None}
        for start, stop in spans
    ]
    members = np.array(
        [[start <= each < stop for each in range(bins + 1)] for start, stop in spans], float
    )
    found = sum((numbers >= edge).view(np.uint8) for edge in edges)
    return (
        Feature(name, np.where(np.isnan(numbers), np.uint8(bins), found), conditions, members)
        if spans
        else None
    )


def _by_value(name: str, column: pa.Array) -> Feature | None:
    spellings, code = values.distinct(column)
    if len(spellings) > max(len(code) / _FEWEST_ITEMS, 2) or values.cut_lists(spellings).any():
        return None
    # `where` compares values as classes, so the search does too.
    classes, first, number = np.unique(
        values.classes(spellings), return_index=True, return_inverse=True
    )
    sizes = np.bincount(number[code], minlength=len(classes)) * (classes != 0)
    common = [index for index in np.argsort(-sizes, kind="stable")[:_VALUES] if sizes[index]]
    bins = np.full(len(classes), len(common), np.uint8)
    bins[common] = range(len(common))
    names = [spellings[first[index]].as_py().strip() for index in common]
    return (
        Feature(name, bins[number][code], names, np.eye(len(common), len(common) + 1))
        if names
        else None
    )


def search(cell: Indices, loss: Floats, features: list[Feature], inflation: Floats) -> Search:
    """Per item: its cell and its loss. Per cell: how much its units inflate a variance."""
    sets: list[tuple[Feature, ...]] = [(one,) for one in features]
    sets += combinations(features[:MAX_PAIRED_COLUMNS], 2)
    by_cell = np.split(loss, cell.searchsorted(np.arange(1, len(inflation))))
    whole = np.array(list(map(_summary, by_cell))).T
    return Search(cell, loss, inflation, sets, np.flatnonzero(loss), whole)


class Search(NamedTuple):
    cell: Indices
    loss: Floats
    inflation: Floats
    sets: list[tuple[Feature, ...]]  # the columns to try together
    changed: Indices  # the items with a loss or a gain
    whole: Floats  # each cell's `_summary`

    @property
    def cells(self) -> int:
        return len(self.inflation)

    def rows(self, cell: int) -> Indices:
        return np.arange(*self.cell.searchsorted([cell, cell + 1]))

    def findings(self) -> list[Standout]:
        """The clearest first."""
        leads: dict[int, list[tuple[float, float, tuple[Feature, ...], tuple[int, ...]]]] = {}
        for features, (surprise, best, tried) in zip(
            self.sets, in_threads(self._scan, self.sets), strict=True
        ):
            penalty = np.log(tried.clip(1) * len(self.sets) * self.cells)
            for cell in np.flatnonzero(surprise - penalty > -math.log(RATE)).tolist():
                chosen = np.unravel_index(best[cell], [len(one.conditions) for one in features])
                lead = (
                    surprise[cell] - penalty[cell],
                    penalty[cell],
                    features,
                    tuple(map(int, chosen)),
                )
                leads.setdefault(cell, []).append(lead)
        found = [each for cell, own in leads.items() for each in self._distinct(cell, own)]
        return [finding for _, finding in sorted(found, key=lambda pair: -pair[0])]

    def _scan(self, features: tuple[Feature, ...]) -> tuple[Floats, Indices, Indices]:
        """Per cell: its most surprising slice over these columns, and how many it has."""
        address, shape = self.cell, [self.cells]
        for one in features:
            shape.append(one.members.shape[1])
            address = address * shape[-1] + one.bin
        size, changed, loss = math.prod(shape), address[self.changed], self.loss[self.changed]
        tables = [
            np.bincount(address, minlength=size),
            *(sum_by(changed, v, size) for v in (loss, loss.clip(max=0) ** 2)),
        ]
        sums = np.reshape(tables, (3, *shape)) @ features[-1].members.T
        if len(features) == 2:
            sums = features[0].members @ sums
        items, total, gains = sums.reshape(3, self.cells, -1)
        surprise = _surprise(items, total, gains, self.whole[:, :, None]) / self.inflation[:, None]
        return surprise.max(axis=1), surprise.argmax(axis=1), (items >= _FEWEST_ITEMS).sum(axis=1)

    def _distinct(
        self, cell: int, leads: list[tuple[float, float, tuple[Feature, ...], tuple[int, ...]]]
    ) -> Iterator[tuple[float, Standout]]:
        """A lead counts only if it still stands out once the clearer ones' items are set aside."""
        rows = self.rows(cell)
        loss, left, taken = self.loss[rows], np.ones(len(rows), np.bool_), 0
        for _, penalty, features, chosen in sorted(leads, key=lambda lead: -lead[0]):
            pairs = list(zip(features, chosen, strict=True))
            inside: Mask = np.all([one.members[at][one.bin[rows]] for one, at in pairs], axis=0)
            own = loss[inside & left]
            items, total, gains = np.array(
                [[len(own)], [own.sum()], [(own.clip(max=0) ** 2).sum()]]
            )
            (surprise,) = _surprise(items, total, gains, np.array(_summary(loss[left])))
            strength = surprise / self.inflation[cell] - penalty
            if strength > -math.log(RATE) and taken < _PER_CELL:
                where = {one.name: one.conditions[at] for one, at in pairs}
                yield strength, Standout(cell, where, rows[inside], math.exp(-strength))
                left, taken = left & ~inside, taken + 1


def _summary(loss: Floats) -> tuple[float, float, float, float]:
    return (
        (len(loss), loss.mean(), loss.var(), loss.max() - loss.mean())
        if len(loss)
        else (1, 0, 0, 0)
    )


@np.errstate(all="ignore")
def _surprise(items: Floats, total: Floats, gains: Floats, whole: Floats) -> Floats:
    """Minus the log of Bennett's bound. `gains` sums the squares of the slice's improvements."""
    size, mean, variance, largest = whole
    # A slice whose items merely flip more often gains as much as it loses, which shows its noise.
    noise = np.maximum(items * variance, 2 * gains) * (1 - items / size)
    # In a cell that improved, a slice must be worse than before, and not just less improved.
    ratio = (total - items * mean.clip(0)) * largest / noise
    bound = noise / largest**2 * ((1 + ratio) * np.log1p(ratio) - ratio)
    return np.where((ratio > 0) & (items >= _FEWEST_ITEMS) & (items < size), bound, 0)
