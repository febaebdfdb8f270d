"""Finds each of the baseline's items and buckets in the new run, and counts what is missing."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from scorecard.common.arrays import Array, Indices, Mask
from scorecard.common.cells import Cell
from scorecard.items.model import NO_ITEMS, Items
from scorecard.tallies.folding import Buckets
from scorecard.tallies.population import Population


class Cause(Enum):
    """Why a baseline's scored item is left out of a comparison."""

    ABSENT = auto()
    RELABELLED = auto()
    UNSCORED = auto()
    REPEATS_ABSENT = auto()
    BUCKET_CHANGED = auto()
    BUCKET_GREW = auto()


# The causes that are a change of the test set, and no fault of the run.
CURATED = (Cause.ABSENT, Cause.RELABELLED)


class Partners(NamedTuple):
    """For each of the baseline's items, and of its buckets: its place in the new run, or -1."""

    items: Indices
    buckets: Indices


class Match(NamedTuple):
    """For one metric. Each array has a value for each of the baseline's members."""

    partner: Indices  # among the new members, or -1 if the two cannot be compared
    missing: dict[Cause, Array]  # in items; an item that lost some repeats counts by their share


def find(old: Population, new: Population) -> Partners:
    return Partners(_partners(old.items, new.items), _partners(old.buckets, new.buckets))


def match(old: Population, new: Population, partners: Partners, key: str) -> Match:
    of_items = _match_items(old.items, new.items, partners.items, key)
    if not len(old.buckets):
        return of_items
    of_buckets = _match_buckets(old.buckets, new.buckets, partners.buckets, key)
    after_items = np.where(of_buckets.partner < 0, -1, of_buckets.partner + len(new.items))
    missing = {
        cause: np.concatenate(
            [
                part.missing.get(cause, np.zeros(len(part.partner)))
                for part in (of_items, of_buckets)
            ]
        )
        for cause in of_items.missing | of_buckets.missing
    }
    return Match(np.concatenate([of_items.partner, after_items]), missing)


def _partners(old: Items | Buckets, new: Items | Buckets) -> Indices:
    if (
        old.cells == new.cells
        and np.array_equal(old.cell, new.cell)
        and np.array_equal(old.id, new.id)
    ):
        return np.arange(len(old))
    old_ids, new_ids = old.id, new.id
    old_bounds, new_bounds = old.bounds(), new.bounds()
    partner, number = np.full(len(old), -1), {cell: index for index, cell in enumerate(new.cells)}
    for index, cell in enumerate(old.cells):
        if cell in number:
            own = slice(*old_bounds[index : index + 2])
            start, end = new_bounds[number[cell] : number[cell] + 2]
            order = np.arange(start, end)
            if isinstance(new, Buckets):  # these are not sorted by id
                order = order[new_ids[order].argsort()]
            at = order.take(new_ids[order].searchsorted(old_ids[own]), mode="clip")
            partner[own] = np.where(new_ids[at] == old_ids[own], at, -1)
    return partner


def _match_items(old: Items, new: Items, partner: Indices, key: str) -> Match:
    if key not in old.outcomes:
        return Match(np.full(len(old), -1), {})
    before, after, found = old.outcomes[key], new.outcomes.get(key), partner >= 0
    if after is None or not found.any():
        return Match(
            np.full(len(old), -1), {Cause.ABSENT: before.scored(len(old)) / old.rows_each()}
        )

    kept = _kept(old, new, partner)
    if before.label is not None and after.label is not None:
        labels = after.labels(len(new))[partner]
        kept &= (labels == before.labels(len(old))) | (labels == 0)
    single = old.repeats is None and new.repeats is None
    counts = [np.count_nonzero(outcome.numbers["n"]) for outcome in (before, after)]
    if single and counts == [len(old), len(new)] and kept.all():
        return Match(partner, {})  # the usual case, for short

    was, scored = before.scored(len(old)) / old.rows_each(), after.scored(len(new))[partner]
    of_rows = scored / new.rows_each()[partner]
    of_expected = scored / _expected_repeats(old, new, partner)
    unscored = (was - of_rows).clip(0)
    missing = {
        Cause.ABSENT: was * ~found,
        Cause.RELABELLED: was * (found & ~kept),
        Cause.UNSCORED: unscored * kept,
        Cause.REPEATS_ABSENT: ((was - of_expected).clip(0) - unscored) * kept,
    }
    return Match(np.where(kept & (was > 0) & (scored > 0), partner, -1), missing)


def _kept(old: Items, new: Items, partner: Indices) -> Mask:
    return (
        (partner >= 0) & _same(partner, old.label, new.label) & _same(partner, old.unit, new.unit)
    )


def dropped(old: Items, new: Items, partner: Indices) -> Items:
    """The baseline's items that are absent or relabelled, from the cells that are still there."""
    if not len(new) or (kept := _kept(old, new, partner)).all():
        return NO_ITEMS
    return old.part(~kept & old.within(set(new.cells)))


def _expected_repeats(old: Items, new: Items, partner: Indices) -> Array:
    """Per baseline item: how many rows it would have now, if no attempt had gone unrecorded."""
    had, has = old.rows_each(), new.rows_each()
    attempts = max(new.attempts.get(cell, 1) for cell in old.cells)  # a new cell has no say
    # A run may make fewer attempts than the baseline did, as long as it does so at every item.
    expected = np.maximum(has[partner], np.minimum(had, attempts))
    # It may make more, too. An item that was tried as often as any in its cell must still be.
    most_before = np.maximum.reduceat(had, old.bounds()[:-1])[old.cell]
    most_now = np.maximum.reduceat(has, new.bounds()[:-1])[new.cell[partner]]
    return np.where(had == most_before, np.maximum(expected, most_now), expected)


def _match_buckets(old: Buckets, new: Buckets, partner: Indices, key: str) -> Match:
    scored = old.scored.get(key, np.zeros(len(old), np.int64))
    if key not in old.who or key not in new.who or not len(new):
        return Match(np.full(len(old), -1), {Cause.ABSENT: scored})
    found = partner >= 0
    kept = found & _same(partner, old.who[key], new.who[key])
    grew = found & (new.scored[key][partner] > scored)
    missing = {
        Cause.ABSENT: scored * ~found,
        Cause.BUCKET_CHANGED: scored * (found & ~kept & ~grew),
        Cause.BUCKET_GREW: scored * grew,
    }
    return Match(np.where(kept & (scored > 0), partner, -1), missing)


def _same(partner: Indices, old: Array | None, new: Array | None) -> Mask | bool:
    return True if old is None or new is None else old == new[partner]


def most_repeats(items: Items) -> dict[Cell, int]:
    """Of any item, by cell and pooled figure. Empty for a run with no repeats."""
    if items.repeats is None:
        return {}
    most = dict(
        zip(
            items.cells,
            np.maximum.reduceat(items.repeats, items.bounds()[:-1]).tolist(),
            strict=True,
        )
    )
    for cell in items.cells:
        most[cell.pooled_figure] = max(most.get(cell.pooled_figure, 1), most[cell])
    return most
