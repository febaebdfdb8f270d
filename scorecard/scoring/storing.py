"""What a ledger keeps of a run, for later runs to pair with."""

from collections import Counter
from dataclasses import replace

import numpy as np

from scorecard.runs.scan import large_cells, sizes_of
from scorecard.scoring.scored import Scored
from scorecard.stats.sample import linearised
from scorecard.tallies.folding import summed
from scorecard.tallies.grouping import group
from scorecard.tallies.population import Influence, Population


def to_store(scored: Scored) -> Population:
    """Of a large cell that is only sums, even if it was compared item by item."""
    plan, population = scored.run.plan, scored.run.population
    if plan.foldable:
        sizes = Counter(dict.fromkeys(population.buckets.cells, 0))
        sizes.update(sizes_of(population.items.cells, population.items.cell))
        population = population.folded(large_cells(sizes, scored.run.remarks.rows), plan.whole)
    buckets, members = population.buckets, population.members
    if not len(buckets):
        return population

    groupings, each = group(population, "unit" in plan.roles), np.arange(len(members))
    pools = {cell.pooled_figure for cell in buckets.cells}
    beside_buckets = members.within({cell for cell in members.cells if cell.pooled_figure in pools})
    outcomes, influence = {}, {}
    for key, outcome in buckets.outcomes.items():
        if fit := scored.metrics[key].formula.fit:
            needed = members.outcomes[key].take(beside_buckets[members.outcomes[key].owner])
            by_cell, pooled = (summed(linearised(fit, one, needed)[0], each) for one in groupings)
            influence[key] = Influence(by_cell, pooled, frozenset(buckets.cells))
        else:
            outcomes[key] = summed(outcome, each[: len(buckets)])
    return Population(population.items, replace(buckets, outcomes=outcomes), influence)
