"""Pairs two populations, and measures each metric's change on what they share."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scorecard.common.arrays import Array, Indices, Mask, renumbered
from scorecard.common.cells import Cell, in_order
from scorecard.common.threads import in_threads
from scorecard.items.model import InCells, Items, totals
from scorecard.items.outcome import Outcome
from scorecard.items.plan import Metric
from scorecard.metrics.forms import STRAY
from scorecard.pairing import errors, partners
from scorecard.pairing.partners import Cause
from scorecard.scoring.scored import Scored
from scorecard.stats.changes import Change, as_seen, compare
from scorecard.stats.sample import Sample, Samples, sample
from scorecard.tallies.grouping import Groupings, group
from scorecard.tallies.population import Members, Population

Missing = Mapping[Cause, int]


class Paired(NamedTuple):
    """One metric, on the items that both runs share."""

    changes: dict[Cell, Change | None]  # by cell and pooled figure, if it shares any
    missing: dict[Cell, Missing]
    failed: dict[Cell, errors.Errors]  # empty if the run scored all that it has
    lost_weight: dict[Cell, float]  # for a weighted metric: the share that the missing items held
    left_out: Mapping[Cause, Array]  # for each of the baseline's members: how much of it is missing
    by_cell: tuple[Sample, Sample] | None = None  # before and after, if anything is shared


class Pairing(NamedTuple):
    # The new run without its added items, and with the cells folded that the baseline has folded.
    population: Population
    metrics: dict[str, Paired]  # by key
    added: dict[Cell, int]  # items that the baseline lacks, where the cell has kept them
    unfoldable: frozenset[Cell]  # folded in one run, while the other has repeats
    repeats: dict[Cell, tuple[int, int]]  # before and now, where they differ
    dropped: Items  # the baseline's that are absent or relabelled
    old_items: Items


def pair(scored: Scored, old: Population, metrics: list[Metric]) -> Pairing:
    """A cell that is folded in one run is folded in the other, so it is paired either way."""
    whole, new = scored.run.plan.whole, scored.run.population
    folded = {*old.buckets.cells, *new.buckets.cells}
    if old.items.repeats is None:
        old = old.folded(folded, whole)
    if new.items.repeats is None:
        new = new.folded(folded, whole)
    unfoldable = frozenset(folded.intersection([*old.items.cells, *new.items.cells]))

    # Added items are taken out, or they would move the others to other buckets and resamples.
    found = partners.find(old, new)
    is_shared = np.zeros(len(new.items) + 1, np.bool_)  # the last takes the partners of -1
    is_shared[found.items] = True
    is_shared = is_shared[:-1]
    added, dropped = _added(new, ~is_shared), partners.dropped(old.items, new.items, found)
    if not is_shared.all():
        new = Population(new.items.part(is_shared), new.buckets)
        found = found._replace(items=np.append(renumbered(is_shared), -1)[found.items])
    groupings = scored.groupings
    if new is not scored.run.population and len(new.members):
        groupings = group(new, groupings.by_cell.clustered)

    def paired(metric: Metric) -> Paired:
        match = partners.match(old, new, found, metric.key)
        missing = _by_cell(old.members, match.missing)
        failed, unscored = {}, match.missing.get(Cause.UNSCORED, np.zeros(0))
        if unscored.any():
            failed = errors.by_cell(old.items, metric, unscored[: len(old.items)])
        lost_weight = _lost_weight(old.items, metric, match) if metric.is_weighted else {}
        if metric.formula.stated or not (match.partner >= 0).any():
            return Paired({}, missing, failed, lost_weight, match.missing)
        was = _baseline_outcome(metric.key, old, new, match.partner)
        stored = (
            old.influence[metric.key].moved(match.partner) if metric.key in old.influence else None
        )
        before = sample(metric.formula, groupings, _with_numbers_of(was, new, metric.key), stored)
        after = _after(metric, scored, new, groupings, match.partner)
        changes, now = _changes(metric, before, after, scored.grid.seed), after.by_cell.raw
        if (strict := metric.formula.strict) and STRAY in was.numbers and now.numbers[STRAY].any():
            samples = sample(strict, groupings, was), sample(strict, groupings, now)
            for cell, change in _changes(metric, *samples, scored.grid.seed).items():
                usual = changes[cell]
                if change and usual and metric.worse * (change.delta - usual.delta) > 1e-12:
                    changes[cell] = change._replace(strict=True)
        return Paired(
            changes, missing, failed, lost_weight, match.missing, (before.by_cell, after.by_cell)
        )

    keys = [metric.key for metric in metrics]
    return Pairing(
        new,
        dict(zip(keys, in_threads(paired, metrics), strict=True)),
        added,
        unfoldable,
        _other_repeats(old.items, new.items),
        dropped,
        old.items,
    )


def _lost_weight(old: Items, metric: Metric, match: partners.Match) -> dict[Cell, float]:
    if not match.missing or metric.key not in old.outcomes:
        return {}
    weight = old.outcomes[metric.key].weights(len(old))
    lost = totals(old, weight * np.sum(list(match.missing.values()), axis=0)[: len(old)])
    return {cell: lost[cell] / whole for cell, whole in totals(old, weight).items() if whole}


def _changes(
    metric: Metric, before: Samples, after: Samples, seed: int
) -> dict[Cell, Change | None]:
    by_sign = [
        compare(before, after, worse, seed, int(metric.key, 16) + turn)
        for turn, worse in enumerate(metric.losing_signs)
    ]
    return {
        cell: as_seen([changes[level][number] for changes in by_sign])
        for level, each in enumerate(after)
        for cell, number in each.grouping.index.items()
    }


def _baseline_outcome(key: str, old: Population, new: Population, partner: Indices) -> Outcome:
    """On the new run's members. It is empty if all that is kept are influence values."""
    if key in old.members.outcomes:
        return old.members.outcomes[key].moved(partner)
    return new.members.outcomes[key].take(np.zeros(0, np.intp))


def _with_numbers_of(outcome: Outcome, new: Population, key: str) -> Outcome:
    """Ledger format 1 does not count non-answers."""
    if STRAY in outcome.numbers or STRAY not in new.members.outcomes[key].numbers:
        return outcome
    return replace(
        outcome, numbers=outcome.numbers | {STRAY: np.zeros(len(outcome.owner), np.bool_)}
    )


def _after(
    metric: Metric, scored: Scored, new: Population, groupings: Groupings, partner: Indices
) -> Samples:
    """The new run's outcome, on the members that have a partner."""
    outcome, shared = new.members.outcomes[metric.key], np.full(len(new.members) + 1, -1)
    shared[partner] = partner
    all_shared = shared[:-1].min() >= 0 or shared.take(outcome.owner).min() >= 0
    if all_shared and new is scored.run.population:
        return scored.samples[metric.key]
    return sample(metric.formula, groupings, outcome.moved(shared))


def _counts(things: InCells, amounts: Array) -> Counter[Cell]:
    """In whole items."""
    return Counter({cell: math.ceil(each - 1e-6) for cell, each in totals(things, amounts).items()})


def _by_cell(old: Members, missing: dict[Cause, Array]) -> dict[Cell, Missing]:
    found: dict[Cell, dict[Cause, int]] = {}
    for cause, amounts in missing.items():
        for cell, items in _counts(old, amounts).items() if amounts.any() else ():
            if items:
                found.setdefault(cell, {})[cause] = items
    return dict(found)


def _added(new: Population, is_added: Mask) -> dict[Cell, int]:
    added = _counts(new.items, is_added) if is_added.any() else Counter()
    cells = {*new.items.cells, *(cell.pooled_figure for cell in new.items.cells)}
    return {
        cell: added[cell] for cell in cells - {cell.pooled_figure for cell in new.buckets.cells}
    }


def _other_repeats(old: Items, new: Items) -> dict[Cell, tuple[int, int]]:
    was, now = partners.most_repeats(old), partners.most_repeats(new)
    cells = set(old.cells).intersection(new.cells)
    cells |= {cell.pooled_figure for cell in cells}
    counts = {cell: (was.get(cell, 1), now.get(cell, 1)) for cell in in_order(cells)}
    return {cell: (before, after) for cell, (before, after) in counts.items() if before != after}
