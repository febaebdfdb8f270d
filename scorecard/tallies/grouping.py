"""A population's members sorted into groups, and the groups' buckets."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scorecard.common.arrays import Digests, Indices, Mask, sum_by
from scorecard.common.cells import Cell
from scorecard.items.outcome import Outcome
from scorecard.tallies import folding
from scorecard.tallies.bucketing import Bucketing, bucketed, tally
from scorecard.tallies.population import Population


@dataclass(frozen=True, eq=False)
class Grouping:
    """A group is a cell or a pooled figure. What counts in none goes to a group past the last."""

    index: dict[Cell, int]
    pooled: bool
    clustered: bool  # whether a unit may hold several items
    units: Digests  # per member
    group: Indices  # per member
    bucketing: Bucketing
    # With this, the bucketing's members are that grouping's buckets.
    finer: Grouping | None
    # Per group:
    sizes: Indices
    has_buckets: Mask

    @property
    def groups(self) -> int:
        return self.bucketing.groups

    @property
    def small(self) -> Mask:
        """Per group: whether it would keep its items in a run of any size."""
        return self.sizes <= folding.SMALL_CELL

    def holding(self, cell: Cell) -> Cell:
        return cell.pooled_figure if self.pooled else cell

    def tally(self, outcome: Outcome) -> Outcome:
        return self.add_up(outcome if self.finer is None else self.finer.tally(outcome))

    def add_up(self, outcome: Outcome) -> Outcome:
        """From an outcome over the bucketing's own members."""
        return tally(outcome, self.bucketing.of_member, len(self.bucketing))

    def any_of(self, outcome: Outcome, entries: Mask) -> Mask:
        """Per group: whether it has one of the marked entries."""
        found = np.zeros(self.groups, np.bool_)
        found[self.group[outcome.owner[entries]]] = True
        return found


class Groupings(NamedTuple):
    by_cell: Grouping
    pooled: Grouping


def group(population: Population, clustered: bool) -> Groupings:
    members = population.members
    cells = {cell: number for number, cell in enumerate(members.cells)}
    capabilities = sorted({cell.pooled_figure for cell in members.cells})
    pools = {cell: number for number, cell in enumerate(capabilities)}

    def grouping(
        index: dict[Cell, int], group: Indices, bucketing: Bucketing, finer: Grouping | None
    ) -> Grouping:
        groups = bucketing.groups
        return Grouping(
            index=index,
            pooled=index is pools,
            clustered=clustered,
            units=members.units,
            group=group,
            bucketing=bucketing,
            finer=finer,
            sizes=sum_by(group, members.size, groups).astype(np.intp),
            has_buckets=np.bincount(group[len(population.items) :], minlength=groups) > 0,
        )

    fine = bucketed(members.cell, members.units, len(cells))
    by_cell = grouping(cells, members.cell, fine, None)
    pool_of_cell = np.array([pools[cell.pooled_figure] for cell in cells])
    pool = pool_of_cell[members.cell]
    pool[members.copy] = len(pools)
    # Ids are unique only within a cell, while a unit may span cells.
    salt = members.cell_digests() * np.uint64(not clustered)
    if members.copy.any():  # a cell's buckets mix items that count with copies that do not
        coarse = bucketed(pool, members.units ^ salt[members.cell], len(pools) + 1)
        return Groupings(by_cell, grouping(pools, pool, coarse, None))
    coarse = bucketed(pool_of_cell[fine.group], fine.key ^ salt[fine.group], len(pools))
    return Groupings(by_cell, grouping(pools, pool, coarse, by_cell))
