"""Which rules select a cell, and what they set for it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

from scorecard.common.cells import Cell, clean_name, matches
from scorecard.common.errors import InputError, suggest
from scorecard.config import dates
from scorecard.config.limits import Limits, Setting
from scorecard.config.schema import OF_A_RULE, SELECTOR, as_list
from scorecard.config.settings import Config

Rule = dict[str, Any]
_NOT_SETTINGS = {*SELECTOR, "pooled", *OF_A_RULE}


class DatedRule(NamedTuple):
    """An exception: a rule with a last day."""

    until: date
    rule: Rule
    place: str


@dataclass(frozen=True, eq=False)
class Rules:
    """One list of rules, such as `evidence` or `thresholds`."""

    config: Config
    section: str
    day: date = field(default_factory=lambda: dates.today())  # a rule that ended before it is void
    # Thousands of cells ask the same few questions.
    _admitted: dict[tuple[str, str | None], frozenset[int]] = field(default_factory=dict)
    _limits: dict[frozenset[int], Limits] = field(default_factory=dict)

    @property
    def rules(self) -> list[Rule]:
        return self.config.settings.get(self.section, [])

    @cached_property
    def dated(self) -> dict[int, DatedRule]:
        """By number, whether or not they have ended."""
        return {
            index: DatedRule(
                date.fromisoformat(rule["until"]), rule, self.config.place(self.section, index)
            )
            for index, rule in enumerate(self.rules)
            if "until" in rule
        }

    @cached_property
    def ended(self) -> set[int]:
        return {index for index, each in self.dated.items() if each.until < self.day}

    def exceptions(self, cell: Cell, metric: str) -> list[DatedRule]:
        """The dated rules that apply to a figure."""
        return [self.dated[at] for at in sorted(self.selecting(cell, [metric]) & self.dated.keys())]

    def resolve(self, cell: Cell, metrics: Collection[str]) -> tuple[Rule, dict[str, str]]:
        """The settings for a cell and any of these metrics, and the place that set each."""
        return self._merge(self.selecting(cell, metrics))

    def limits(self, cell: Cell, metric: str) -> Limits:
        """What the threshold rules ask of one figure."""
        selected = self.selecting(cell, [metric])
        if selected not in self._limits:
            values, places = self._merge(selected)
            settings = tuple(Setting(key, value, places[key]) for key, value in values.items())
            given = {key: value for key, value in values.items() if value != "off"}
            self._limits[selected] = Limits(**given, settings=settings)
        return self._limits[selected]

    def selecting(self, cell: Cell, metrics: Collection[str]) -> frozenset[int]:
        """The numbers of the rules that select the cell and any of these metrics."""
        by_metric = frozenset().union(*(self._admitting("metric", name) for name in metrics))
        by_domain = self._admitting("domain", cell.domain)
        return by_metric & by_domain & self._admitting("capability", cell.capability)

    def refuse_idle(self, grid: Mapping[Cell, Collection[str]], when: str = "") -> None:
        """A rule that selects nothing is most likely a typo, and would guard nothing."""
        used = set().union(*(self.selecting(cell, metrics) for cell, metrics in grid.items()))
        known = {
            "domain": {cell.domain for cell in grid if cell.domain is not None},
            "capability": {cell.capability for cell in grid},
            "metric": {name for metrics in grid.values() for name in metrics},
        }
        for index, rule in enumerate(self.rules):
            if index in self.ended:
                continue
            place = self.config.place(self.section, index)
            for key, names in known.items():
                for pattern in _patterns(rule, key):
                    if pattern not in names and not any(matches(n, pattern) for n in names):
                        raise InputError(
                            f'{place}: no {key} matches "{pattern}"{when}. '
                            + suggest(pattern, names)
                        )
            if index not in used:
                advice = "A pooled rule takes no domain." if rule.get("pooled") else "Widen it."
                raise InputError(f"{place}: this rule selects no cell{when}. {advice}")

    def _admitting(self, key: str, name: str | None) -> frozenset[int]:
        def admits(rule: Rule) -> bool:
            if key == "domain" and rule.get("pooled", False) != (name is None):
                return False
            patterns = _patterns(rule, key)
            return not patterns or (name is not None and any(matches(name, p) for p in patterns))

        if (key, name) not in self._admitted:
            admitting = (index for index, rule in enumerate(self.rules) if admits(rule))
            self._admitted[key, name] = frozenset(admitting) - self.ended
        return self._admitted[key, name]

    def _merge(self, selected: frozenset[int]) -> tuple[Rule, dict[str, str]]:
        settings, places = {}, {}
        for index in sorted(selected):
            for key, value in self.rules[index].items():
                if key not in _NOT_SETTINGS:
                    settings[key], places[key] = value, self.config.place(self.section, index, key)
        return settings, places


def _patterns(rule: Rule, key: str) -> list[str]:
    return [clean_name(name) for name in as_list(rule.get(key, ()))]
