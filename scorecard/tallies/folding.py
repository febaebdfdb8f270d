"""Large cells as buckets in place of items."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scorecard.common.arrays import Array, Digests, Indices
from scorecard.items.model import Identified, InCells, merged_cells
from scorecard.items.outcome import GRADED, Outcome, end_to_end
from scorecard.tallies.bucketing import Bucketing, bucketed, tally

# A cell of up to this many items is never folded. A larger one is always tested bucket by bucket,
# so that it gets the same test whether or not it is folded.
SMALL_CELL = 20_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Buckets(InCells):
    """Groups of items, of which only sums are known."""

    key: Digests  # the digest of the bucket's unit, or the ending that its units' digests share
    size: Array  # its number of items
    # By metric key, per bucket: the sum of its items' `who`, and how many of them were scored.
    who: dict[str, Digests]
    scored: dict[str, Array]

    @property
    def id(self) -> Digests:
        """Unique within a cell. It drops the key's top bit, which format 1 does not keep."""
        return self.key << np.uint64(1) | self.copy


NO_BUCKETS = Buckets(
    cells=[],
    cell=np.zeros(0, np.intp),
    copy=np.zeros(0, np.bool_),
    outcomes={},
    key=np.zeros(0, np.uint64),
    size=np.zeros(0, np.int64),
    who={},
    scored={},
)


def fold(items: Identified, whole: Collection[str]) -> tuple[Buckets, Indices]:
    """Takes items or rows that have no repeats. Returns their buckets, and the bucket of each.

    The metrics whose keys are in `whole` are no functions of sums, so their entries all stay.
    """
    bucketing = _bucketed(items, items.units)
    target, buckets = bucketing.of_member, len(bucketing)
    outcomes = _outcomes(items.outcomes, target, whole)
    folded = Buckets(
        cells=items.cells,
        cell=bucketing.group // 2,
        copy=bucketing.group % 2 == 1,
        outcomes=outcomes,
        key=bucketing.key,
        size=np.bincount(target),
        who={key: _added([(who, target)], buckets) for key, who in items.who().items()},
        scored={key: each.scored(buckets).astype(np.int64) for key, each in outcomes.items()},
    )
    return folded, target


def merge(parts: Sequence[Buckets], whole: Collection[str]) -> tuple[Buckets, list[Indices]]:
    """Adds up the buckets that are alike. Also returns, per part, where each of its buckets went."""
    cells, cell = merged_cells(parts)
    together = InCells(
        cells=cells,
        cell=cell,
        copy=np.concatenate([part.copy for part in parts]),
        outcomes=end_to_end([(len(part), part.outcomes) for part in parts]),
    )
    bucketing = _bucketed(together, np.concatenate([part.key for part in parts]))
    targets = np.split(bucketing.of_member, np.cumsum([len(part) for part in parts[:-1]]))

    def by_metric(columns: list[dict[str, Array]]) -> dict[str, Array]:
        pieces: dict[str, list[tuple[Array, Indices]]] = {}
        for own, target in zip(columns, targets, strict=True):
            for key, values in own.items():
                pieces.setdefault(key, []).append((values, target))
        return {key: _added(each, len(bucketing)) for key, each in pieces.items()}

    merged = Buckets(
        cells=cells,
        cell=bucketing.group // 2,
        copy=bucketing.group % 2 == 1,
        outcomes=_outcomes(together.outcomes, bucketing.of_member, whole),
        key=bucketing.key,
        size=_added(list(zip((part.size for part in parts), targets, strict=True)), len(bucketing)),
        who=by_metric([part.who for part in parts]),
        scored=by_metric([part.scored for part in parts]),
    )
    return merged, targets


def _bucketed(things: InCells, units: Digests) -> Bucketing:
    """Each cell is two groups, since the pooled figure leaves out the buckets of copies."""
    return bucketed(things.cell * 2 + things.copy, units, len(things.cells) * 2)


def _outcomes(
    outcomes: dict[str, Outcome], bucket: Indices, whole: Collection[str]
) -> dict[str, Outcome]:
    return {
        key: replace(each.moved(bucket), label=None) if key in whole else summed(each, bucket)
        for key, each in outcomes.items()
    }


def _added(pieces: list[tuple[Array, Indices]], buckets: int) -> Array:
    """Each piece is whole numbers, and the bucket of each. Digests wrap around."""
    totals = np.zeros(buckets, pieces[0][0].dtype)
    for values, bucket in pieces:
        np.add.at(totals, bucket, values)
    return totals


def summed(outcome: Outcome, bucket: Indices) -> Outcome:
    """One entry per bucket and class. Sums of whole numbers stay whole, and so store smaller."""
    buckets = int(bucket.max(initial=0)) + 1
    # A sum no longer shows whether it was made of zeros and ones, so the other values are counted.
    if outcome.is_plain and outcome.graded().any():
        outcome = outcome.with_graded()
    tallied = tally(outcome, bucket, buckets)
    if tallied.classes is None:
        tallied = tallied.take(tallied.numbers["n"] > 0)
    numbers = {
        name: sums.astype(np.int64) if outcome.numbers[name].dtype.kind in "bi" else sums
        for name, sums in tallied.numbers.items()
    }
    if outcome.is_plain:
        numbers = {GRADED: np.zeros(len(tallied.owner), np.int64)} | numbers
    return replace(tallied, numbers=numbers)
