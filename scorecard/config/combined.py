"""`gaps` and `indices`: figures that are made of several cells'. Each has a place beside the pooled ones."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from scorecard.common.cells import GAP, INDEX, Cell
from scorecard.config.limits import Limits, Setting
from scorecard.config.rules import Rules
from scorecard.config.schema import COMBINED_LIMITS, SELECTOR
from scorecard.config.settings import Config

_GATING = COMBINED_LIMITS.keys() - {"owner", "warn", "significance"}


class Combined(NamedTuple):
    config: Config
    section: str
    name: str

    @property
    def settings(self) -> dict[str, Any]:
        return self.config.settings[self.section][self.name]

    @property
    def place(self) -> str:
        return self.config.place(self.section, self.name)

    @property
    def is_gap(self) -> bool:
        return self.section == "gaps"

    @property
    def cell(self) -> Cell:
        return Cell(None, (GAP if self.is_gap else INDEX) + self.name)

    @property
    def selector(self) -> dict[str, Any]:
        return {key: value for key, value in self.settings.items() if key not in COMBINED_LIMITS}

    @property
    def limits(self) -> Limits | None:
        """None if it is only shown. Unlike a cell's, its change has no limit unless it is given one."""
        given = {key: value for key, value in self.settings.items() if key in COMBINED_LIMITS}
        if not _GATING & given.keys():
            return None
        place = self.config.place
        settings = tuple(
            Setting(key, value, place(self.section, self.name, key)) for key, value in given.items()
        )
        unlimited: dict[str, Any] = (
            {} if "max_relative_drop" in given else {"max_drop": float("inf")}
        )
        return Limits(
            **unlimited | {k: v for k, v in given.items() if v != "off"}, settings=settings
        )

    def selected(self, grid: Mapping[Cell, Collection[str]]) -> list[tuple[Cell, str]]:
        """`grid` has each cell's metrics. Raises InputError if it selects nothing."""
        selector = {key: value for key, value in self.settings.items() if key in SELECTOR}
        rules = Rules(Config({self.section: [selector]}, self.place), self.section)
        rules.refuse_idle(grid)
        return [
            (cell, name)
            for cell, names in grid.items()
            for name in names
            if rules.selecting(cell, [name])
        ]


def all_of(config: Config) -> list[Combined]:
    sections = ("gaps", "indices")
    return [
        Combined(config, section, name)
        for section in sections
        for name in config.settings.get(section, {})
    ]


def in_the_grid(config: Config) -> dict[Cell, Combined]:
    """An index with no limit is only a note under a report."""
    return {each.cell: each for each in all_of(config) if each.is_gap or each.limits}
