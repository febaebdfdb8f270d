"""What a run is compared with: a ledger's entry, or another run."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from scorecard.common.cells import Cell
from scorecard.config.settings import Config
from scorecard.pairing.renames import Renames, rename
from scorecard.runs.kept import Kept
from scorecard.scoring.grid import Grid
from scorecard.scoring.scored import Scored
from scorecard.tallies.population import Population


class FromEntry(NamedTuple):
    seq: int
    hash: str
    time: str
    signer: str
    commit: str | None
    reason: str
    meta: Mapping[str, str]


class FromFile(NamedTuple):
    file: str


class Baseline(NamedTuple):
    grid: Grid
    # None where there are no ids, or the config says to keep no items. Totals are then compared.
    population: Population | None
    config: Config  # the rules that came with it
    origin: FromEntry | FromFile | None  # None for what a first entry is compared with
    former: Mapping[Cell, Cell] = {}  # a renamed cell's name in `config`
    kept: Kept = Kept()  # a ledger keeps no text

    def renamed(self, renames: Renames) -> Baseline:
        if not any(renames.values()):
            return self
        cells = {rename(cell, renames): scores for cell, scores in self.grid.cells.items()}
        return self._replace(
            grid=self.grid._replace(cells=cells),
            population=self.population and _renamed(self.population, renames),
            former={rename(cell, renames): self.former.get(cell, cell) for cell in self.grid.cells},
        )


def of_run(scored: Scored) -> Baseline:
    plan = scored.run.plan
    population = scored.run.population if plan.has_ids else None
    return Baseline(
        scored.grid, population, plan.config, FromFile(plan.table.name), kept=scored.run.kept
    )


def before_the_first(scored: Scored) -> Baseline:
    """An empty grid, beside which every figure is new."""
    return Baseline(
        scored.grid._replace(cells={}, digest="", content=None), None, scored.config, None
    )


def _renamed(population: Population, renames: Renames) -> Population:
    items, buckets = population.items, population.buckets
    return Population(
        replace(items, cells=[rename(cell, renames) for cell in items.cells]),
        replace(buckets, cells=[rename(cell, renames) for cell in buckets.cells]),
        {
            key: each._replace(cells=frozenset(rename(cell, renames) for cell in each.cells))
            for key, each in population.influence.items()
        },
    )
