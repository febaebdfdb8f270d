"""Pairs two populations, and measures each metric's change on what they share."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from scorecard.common.arrays import Array, sum_by
from scorecard.common.cells import Cell
from scorecard.common.threads import in_threads
from scorecard.items.outcome import Outcome
from scorecard.items.plan import Metric
from scorecard.pairing import partners
from scorecard.pairing.partners import Cause, Partners
from scorecard.scoring.scored import Scored, Tallied, tally_all
from scorecard.stats.changes import Change, compare
from scorecard.stats.sample import Sample, sample
from scorecard.tallies.grouping import Grouping
from scorecard.tallies.population import Population

Missing = Mapping[Cause, int]


class Paired(NamedTuple):
    """One metric, on the items that both runs share."""

    before: Sample  # by cell
    after: Sample
    changes: dict[Cell, Change | None]  # pooled figures too
    missing: dict[Cell, Missing]


class Pairing(NamedTuple):
    population: Population  # the new run's, with the cells folded that the baseline has folded
    metrics: dict[str, Paired]  # by key
    added: dict[Cell, int]  # items that the baseline lacks, where the cell has kept them
    unfoldable: frozenset[Cell]  # folded in one run, while the other has repeats


def pair(scored: Scored, old: Population, metrics: list[Metric]) -> Pairing:
    """A cell that is folded in one run is folded in the other, so it is paired either way."""
    plan, tallied = scored.run.plan, scored.tallied
    new = tallied.population
    folded = {*old.buckets.cells, *new.buckets.cells}
    if old.items.repeats is None:
        old = old.folded(folded, plan.whole)
    if new.items.repeats is None and not folded.isdisjoint(new.items.cells):
        new = new.folded(folded, plan.whole)
        tallied = tally_all(new, scored.metrics, tallied.groupings.by_cell.clustered)

    found = partners.find(old, new)
    paired = in_threads(lambda each: _paired(old, tallied, found, each, scored.grid.seed), metrics)
    return Pairing(
        population=new,
        metrics={metric.key: each for metric, each in zip(metrics, paired, strict=True)},
        added=_added(tallied, found),
        unfoldable=frozenset(folded.intersection([*old.items.cells, *new.items.cells])),
    )


def _paired(old: Population, new: Tallied, found: Partners, metric: Metric, seed: int) -> Paired:
    key, members = metric.key, new.population.members
    match, outcome = partners.match(old, new.population, found, key), members.outcomes[key]
    stored = old.influence[key].moved(match.partner) if key in old.influence else None
    was = (
        old.members.outcomes[key].moved(match.partner)
        if key in old.members.outcomes
        else _none(outcome)
    )
    before = sample(metric.formula, new.groupings, was, stored)

    shared = np.full(len(members) + 1, -1)  # the last takes the partners of -1
    shared[match.partner] = match.partner
    after = new.samples[key]
    if (shared[:-1] < 0).any() and shared.take(outcome.owner).min(initial=0) < 0:
        after = sample(metric.formula, new.groupings, outcome.moved(shared))

    changes, missing = dict[Cell, Change | None](), dict[Cell, Missing]()
    for grouping, each in zip(
        new.groupings, compare(before, after, metric.worse, seed), strict=True
    ):
        changes |= {cell: each[number] for cell, number in grouping.index.items()}
        missing |= _by_group(grouping, old, match.missing)
    return Paired(before.by_cell, after.by_cell, changes, missing)


def _none(outcome: Outcome) -> Outcome:
    """With the same numbers, and no entries."""
    return outcome.take(np.zeros(0, np.intp))


def _by_group(
    grouping: Grouping, old: Population, missing: dict[Cause, Array]
) -> dict[Cell, Missing]:
    amounts = {cause: each for cause, each in missing.items() if each.any()}
    if not amounts:
        return {}
    group = grouping.groups_of(old.members)
    totals = {
        cause: np.ceil(sum_by(group, each, len(grouping.index)) - 1e-6).astype(int).tolist()
        for cause, each in amounts.items()
    }
    return {
        cell: {cause: items[number] for cause, items in totals.items() if items[number]}
        for cell, number in grouping.index.items()
    }


def _added(new: Tallied, found: Partners) -> dict[Cell, int]:
    items = len(new.population.items)
    fresh = np.ones(items + 1, np.bool_)
    fresh[found.items] = False
    added: dict[Cell, int] = {}
    for grouping in new.groupings:
        counts = np.bincount(grouping.group[:items][fresh[:-1]], minlength=grouping.groups).tolist()
        added |= {
            cell: counts[n] for cell, n in grouping.index.items() if not grouping.has_buckets[n]
        }
    return added
