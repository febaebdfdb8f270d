"""Compares two runs by their figures alone, where their items are not paired."""

from functools import cache

from scorecard.common import digests
from scorecard.common.cells import Cell
from scorecard.scoring.grid import Figure
from scorecard.scoring.scored import Scored
from scorecard.stats.changes import Change, Scale, as_seen, scale_of
from scorecard.stats.unpaired import compare_unpaired


class Totals:
    def __init__(self, scored: Scored) -> None:
        self._scored, self._scales = scored, cache(self._scales_of)

    def change(self, cell: Cell, before: Figure, after: Figure) -> Change | None:
        key, scored = after.definition, self._scored
        assert key is not None
        salt, scale = int(digests.of_json([cell, key])[:12], 16), self._scales(key)[cell]
        by_sign = [
            compare_unpaired(
                before.estimate, after.estimate, scale, worse, scored.grid.seed, salt + turn
            )
            for turn, worse in enumerate(scored.metrics[key].losing_signs)
        ]
        return as_seen(by_sign)

    def _scales_of(self, key: str) -> dict[Cell, Scale]:
        found: dict[Cell, Scale] = {}
        for sample in self._scored.samples[key]:
            found |= zip(sample.grouping.index, scale_of(sample), strict=False)
        return found
