"""Large cells as buckets in place of items."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scorecard.common.arrays import Array, Digests, Indices
from scorecard.items.model import Identified, InCells, merged_cells
from scorecard.items.outcome import Outcome, end_to_end
from scorecard.tallies.bucketing import bucketed, tally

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
        """Unique within a cell."""
        return self.key ^ self.copy.astype(np.uint64) << np.uint64(63)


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
    singly = Buckets(
        cells=items.cells,
        cell=items.cell,
        copy=items.copy,
        outcomes={key: each.ready_to_sum() for key, each in items.outcomes.items()},
        key=items.units,
        size=np.ones(len(items), np.int64),
        who=items.who(),
        scored={key: each.scored(len(items)) for key, each in items.outcomes.items()},
    )
    return _merged(singly, whole)


def merge(parts: Sequence[Buckets], whole: Collection[str]) -> tuple[Buckets, Indices]:
    """Adds up the buckets that are alike. Also returns where each of the parts' buckets went."""
    cells, cell = merged_cells(parts)
    keys = {key for part in parts for key in part.who}

    def per_bucket(columns: list[dict[str, Array]], dtype: type) -> dict[str, Array]:
        return {
            key: np.concatenate(
                [
                    own.get(key, np.zeros(len(part), dtype))
                    for own, part in zip(columns, parts, strict=True)
                ]
            )
            for key in sorted(keys)
        }

    together = Buckets(
        cells=cells,
        cell=cell,
        copy=np.concatenate([part.copy for part in parts]),
        outcomes=end_to_end([(len(part), part.outcomes) for part in parts]),
        key=np.concatenate([part.key for part in parts]),
        size=np.concatenate([part.size for part in parts]),
        who=per_bucket([part.who for part in parts], np.uint64),
        scored=per_bucket([part.scored for part in parts], np.int64),
    )
    return _merged(together, whole)


def _merged(fine: Buckets, whole: Collection[str]) -> tuple[Buckets, Indices]:
    # Copies get buckets of their own, which the pooled figure leaves out.
    bucketing = bucketed(fine.cell * 2 + fine.copy, fine.key, len(fine.cells) * 2)
    target, buckets = bucketing.of_member, len(bucketing)

    def added(values: Array, dtype: type) -> Array:
        totals: Array = np.zeros(buckets, dtype)
        np.add.at(totals, target, values.astype(dtype, copy=False))
        return totals

    outcomes = {
        key: replace(each.moved(target), label=None) if key in whole else summed(each, target)
        for key, each in fine.outcomes.items()
    }
    coarse = Buckets(
        cells=fine.cells,
        cell=bucketing.group // 2,
        copy=bucketing.group % 2 == 1,
        outcomes=outcomes,
        key=bucketing.key,
        size=added(fine.size, np.int64),
        who={key: added(each, np.uint64) for key, each in fine.who.items()},
        scored={key: added(each, np.int64) for key, each in fine.scored.items()},
    )
    return coarse, target


def summed(outcome: Outcome, bucket: Indices) -> Outcome:
    """One entry per bucket and class. Sums of whole numbers stay whole, and so store smaller."""
    tallied = tally(outcome, bucket, int(bucket.max(initial=0)) + 1)
    if tallied.classes is None:
        tallied = tallied.take(tallied.numbers["n"] > 0)
    numbers = {
        name: sums.astype(np.int64) if outcome.numbers[name].dtype.kind in "bi" else sums
        for name, sums in tallied.numbers.items()
    }
    return replace(tallied, numbers=numbers)
