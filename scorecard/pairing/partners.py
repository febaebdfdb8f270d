"""Finds each of the baseline's items and buckets in the new run, and counts what is missing."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from scorecard.common import digests
from scorecard.common.arrays import Array, Digests, Indices, Mask
from scorecard.common.cells import Cell
from scorecard.items.model import NO_ITEMS, Items
from scorecard.metrics.forms import WEIGHT
from scorecard.tallies.folding import Buckets
from scorecard.tallies.population import Population


class Cause(Enum):
    """Why a baseline's scored item is left out of a comparison."""

    ABSENT = auto()
    RELABELLED = auto()
    REWEIGHTED = auto()
    # These two are still in the run, with their labels, so a loss on them is no change of the test set.
    IN_OTHER_UNIT = auto()
    IN_OTHER_CELL = auto()
    UNSCORED = auto()
    REPEATS_ABSENT = auto()
    BUCKET_CHANGED = auto()
    BUCKET_GREW = auto()


# The causes that are a change of the test set, and no fault of the run.
CURATED = (Cause.ABSENT, Cause.RELABELLED, Cause.REWEIGHTED)


class Partners(NamedTuple):
    """For each of the baseline's items, and of its buckets: its place in the new run, or -1."""

    items: Indices
    buckets: Indices
    moved: Mask  # per item: whether it has no partner because it is in another cell now


class Match(NamedTuple):
    """For one metric. Each array has a value for each of the baseline's members."""

    partner: Indices  # among the new members, or -1 if the two cannot be compared
    missing: dict[Cause, Array]  # in items; an item that lost some repeats counts by their share


def find(old: Population, new: Population) -> Partners:
    items = _partners(old.items, new.items)
    return Partners(items, _partners(old.buckets, new.buckets), _moved(old.items, new.items, items))


def _moved(old: Items, new: Items, partner: Indices) -> Mask:
    moved = partner < 0
    if not moved.any():
        return moved

    def keys(items: Items) -> Digests:
        capability = digests.of_names(cell.capability for cell in items.cells)[items.cell]
        return digests.mix(items.id ^ capability)

    was, is_added = keys(old), np.ones(len(new), np.bool_)
    is_added[partner[~moved]] = False
    once = was[~old.copy]
    # Where cells use the same ids, as with row numbers, an id says nothing outside its cell.
    return moved & np.isin(was, keys(new)[is_added]) & (len(np.unique(once)) == len(once))


def match(old: Population, new: Population, partners: Partners, key: str) -> Match:
    of_items = _match_items(old.items, new.items, partners, key)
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


def _match_items(old: Items, new: Items, partners: Partners, key: str) -> Match:
    partner = partners.items
    if key not in old.outcomes:
        return Match(np.full(len(old), -1), {})
    before, after, found = old.outcomes[key], new.outcomes.get(key), partner >= 0
    if after is None or not found.any():
        return Match(
            np.full(len(old), -1), {Cause.ABSENT: before.scored(len(old)) / old.rows_each()}
        )

    labelled_alike = found & _same(partner, old.label, new.label)
    if before.label is not None and after.label is not None:
        labels = after.labels(len(new))[partner]
        labelled_alike &= (labels == before.labels(len(old))) | (labels == 0)
    kept = labelled_alike & _same(partner, old.unit, new.unit)
    single = old.repeats is None and new.repeats is None
    counts = [np.count_nonzero(outcome.numbers["n"]) for outcome in (before, after)]
    if single and counts == [len(old), len(new)] and kept.all():
        return Match(partner, {})  # the usual case, for short

    was, scored = before.scored(len(old)) / old.rows_each(), after.scored(len(new))[partner]
    of_rows = scored / new.rows_each()[partner]
    of_expected = scored / _expected_repeats(old, new, partner)
    unscored = (was - of_rows).clip(0)
    reweighted = np.zeros(len(old), np.bool_)
    if WEIGHT in before.numbers:
        weights = before.weights(len(old)), after.weights(len(new))[partner]
        reweighted = ~np.isclose(*weights, rtol=1e-9, atol=0) & (scored > 0)
    missing = {
        Cause.ABSENT: was * (~found & ~partners.moved),
        Cause.RELABELLED: was * (found & ~labelled_alike & ~reweighted),
        Cause.REWEIGHTED: was * (found & ~labelled_alike & reweighted),
        Cause.IN_OTHER_UNIT: was * (labelled_alike & ~kept),
        Cause.IN_OTHER_CELL: was * partners.moved,
        Cause.UNSCORED: unscored * kept,
        Cause.REPEATS_ABSENT: ((was - of_expected).clip(0) - unscored) * kept,
    }
    return Match(np.where(kept & (was > 0) & (scored > 0), partner, -1), missing)


def dropped(old: Items, new: Items, partners: Partners) -> Items:
    """The baseline's items that are absent or relabelled, from the cells that are still there."""
    if not len(new):
        return NO_ITEMS
    gone = ~((partners.items >= 0) & _same(partners.items, old.label, new.label)) & ~partners.moved
    return old.part(gone & old.within(set(new.cells))) if gone.any() else NO_ITEMS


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
