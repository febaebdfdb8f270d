"""The grid: every cell and pooled figure, with its evidence level and its metrics."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from scorecard.common.cells import NO_LEVEL, Cell, matches
from scorecard.common.directions import Better
from scorecard.common.errors import InputError, suggest
from scorecard.config.rules import Rules
from scorecard.config.settings import Config, Definition
from scorecard.items.evidence import Evidence
from scorecard.items.plan import Setup
from scorecard.scoring.errors import Failed
from scorecard.stats.estimates import Estimate
from scorecard.stats.noise import Noise

FigureKey = tuple[Cell, str]  # a cell and a metric's name


class Figure(NamedTuple):
    """One metric in one cell. With no arguments, one that nothing was measured for."""

    estimate: Estimate = Estimate()
    definition: str | None = None  # a key of `Grid.definitions`
    population: str | None = None  # a digest of the scored items' ids and labels
    unscored: int = 0
    failed: Failed | None = None  # the unscored rows that are errors, if there are any
    blank: int = 0
    unknown: int = 0  # predictions that name no class
    rescored: int = 0  # rows that ledger format 1 scored otherwise
    # Rows whose `correct` does not follow from label and prediction. None if that cannot be seen.
    contradicted: int | None = None
    hollow: int = 0  # those of them that are called correct, and hold no answer
    values: Mapping[str, int] = {}  # rows by each value that its metric took on trust
    protocol: Mapping[str, Any] = {}  # beyond that of the whole run
    varies: bool = False  # whether earlier reruns differed, although their noise no longer fits
    parts: tuple[FigureKey, ...] = ()  # of a gap or an index: the figures that it is made of
    has_evidence: bool = False  # under the rules that it was scored with
    anchors: tuple[int, ...] = ()  # in a ledger: the entries that a rebase also measures against
    curated: int = 0  # the last entry that accepted a change of its items

    @property
    def error_share(self) -> float:
        return self.failed.rows / self.failed.attempts if self.failed else 0.0

    def with_noise(self, noise: Noise | None) -> Figure:
        return self._replace(estimate=self.estimate._replace(noise=noise))


class Scores(NamedTuple):
    """What the grid holds for one cell. With no arguments, an empty cell."""

    evidence: Evidence = Evidence(NO_LEVEL)
    items: int = 0
    figures: Mapping[str, Figure] = {}  # by metric name
    unread: int = 0  # rows that no metric reads


class Grid(NamedTuple):
    cells: Mapping[Cell, Scores]  # in order, the pooled figures last
    definitions: Mapping[str, Definition]
    setup: Setup
    digest: str  # of the rows as they were read, the config and the seed
    content: str | None  # of the rows alone; a ledger of format 1 does not have it
    seed: int
    method: int = 2  # the ledger format whose methods scored it
    significance: float | None = None  # the guard that it turns on as a baseline, if it has reruns

    def scores(self, cell: Cell) -> Scores:
        return self.cells.get(cell, _EMPTY)

    def figures(self) -> Iterator[tuple[FigureKey, Figure]]:
        for cell, scores in self.cells.items():
            for name, figure in scores.figures.items():
                yield (cell, name), figure

    def better(self, figure: Figure) -> Better | None:
        """None for a figure that nothing was measured for."""
        return None if figure.definition is None else self.definitions[figure.definition]["better"]

    def protocol(self, figure: Figure) -> dict[str, Any]:
        """All that the config and its columns say of how the figure was measured."""
        return {**self.setup.protocol, **figure.protocol}

    def with_figures(self, figures: Mapping[FigureKey, Figure]) -> Grid:
        cells = dict(self.cells)
        for (cell, name), figure in figures.items():
            cells[cell] = cells[cell]._replace(figures={**cells[cell].figures, name: figure})
        return self._replace(cells=cells)

    def with_noises(self, noises: Mapping[FigureKey, Noise | None]) -> Grid:
        return self.with_figures(
            {key: figure.with_noise(noises[key]) for key, figure in self.figures() if key in noises}
        )


_EMPTY = Scores()


def refuse_idle_rules(config: Config, *grids: Grid, when: str = "") -> None:
    """Raises InputError for a rule, or a line under `scores`, that selects nothing in any of the grids."""
    names: dict[Cell, set[str]] = {}
    for grid in grids:
        for cell, scores in grid.cells.items():
            names.setdefault(cell, set()).update(scores.figures)
    for section in ("evidence", "thresholds"):
        Rules(config, section).refuse_idle(names, when)
    known = set().union(*names.values())
    for pattern, said in config.scores.items():
        if said not in ("ignore", "neither") and not any(matches(name, pattern) for name in known):
            place = config.place("scores", pattern)
            raise InputError(
                f'{place}: no score matches "{pattern}"{when}. {suggest(pattern, known)}'
            )
