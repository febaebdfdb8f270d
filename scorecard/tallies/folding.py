"""A large run as buckets in place of items. Folded runs merge by being folded together.

The result is `Items` again, so scoring, pairing and the ledger treat it as they do any other.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from scorecard.common.arrays import Digests, Indices
from scorecard.items.model import Items, Outcome
from scorecard.tallies.bucketing import make_buckets, tally


def fold(items: Items, whole: Collection[str]) -> Items:
    """The metrics named in `whole` are no functions of sums, so their entries all stay."""
    group = items.cell if items.copy is None else items.cell * 2 + items.copy
    kinds = 1 if items.copy is None else 2
    buckets = make_buckets(group, items.units, len(items.cells) * kinds)
    outcomes = {}
    for key, who in items.who().items():
        outcome, truth = items.outcomes[key], np.zeros(len(buckets), np.uint64)
        np.add.at(truth, buckets.of_item, who)
        if key in whole:
            moved = outcome.moved(buckets.of_item)
            outcomes[key] = replace(moved, truth=truth[moved.item])
        else:
            outcomes[key] = summed(outcome, buckets.of_item, truth)
    cell, copy = np.divmod(buckets.group, kinds)
    return Items(
        items.cells,
        cell,
        id=buckets.key ^ copy.astype(np.uint64) << np.uint64(63),
        unit=None if items.unit is None else buckets.key,
        copy=None if items.copy is None else copy == 1,
        size=np.bincount(buckets.of_item, items.size).astype(np.int64),
        outcomes=outcomes,
    )


def summed(outcome: Outcome, bucket: Indices, truth: Digests) -> Outcome:
    """One entry per bucket and class. Sums of pass/fail values stay whole numbers."""
    tallied = tally(outcome, bucket, len(truth))
    if tallied.classes is None:
        tallied = tallied.take(tallied.numbers["n"] > 0)
    numbers = {
        name: sums.astype(np.int64) if outcome.numbers[name].dtype.kind in "bi" else sums
        for name, sums in tallied.numbers.items()
    }
    return replace(tallied, numbers=numbers, truth=truth[tallied.item])
