"""Which rules select a cell, and what they set for it."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

from scorecard.common.cells import Cell, clean_name, matches
from scorecard.common.errors import InputError, suggest
from scorecard.config.schema import SELECTOR, as_list
from scorecard.config.settings import Config

Rule = dict[str, Any]
_NOT_SETTINGS = {*SELECTOR, "pooled"}


class Rules:
    """One list of rules: `evidence` or `thresholds`."""

    def __init__(self, config: Config, section: str) -> None:
        self.config, self.section = config, section
        self.rules: list[Rule] = config.settings.get(section, [])
        self._admitting = lru_cache(None)(self._rules_that_admit)
        self._merged = lru_cache(None)(self._merge)

    def resolve(self, cell: Cell, metrics: Collection[str]) -> tuple[Rule, dict[str, str]]:
        """The settings for a cell and any of these metrics, and the place that set each."""
        return self._merged(self.selecting(cell, metrics))

    def selecting(self, cell: Cell, metrics: Collection[str]) -> frozenset[int]:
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

    def _rules_that_admit(self, key: str, name: str | None) -> frozenset[int]:
        def admits(rule: Rule) -> bool:
            if key == "domain" and rule.get("pooled", False) != (name is None):
                return False
            patterns = _patterns(rule, key)
            return not patterns or (name is not None and any(matches(name, p) for p in patterns))

        return frozenset(index for index, rule in enumerate(self.rules) if admits(rule))

    def _merge(self, selected: frozenset[int]) -> tuple[Rule, dict[str, str]]:
        settings, places = {}, {}
        for index in sorted(selected):
            for key, value in self.rules[index].items():
                if key not in _NOT_SETTINGS:
                    settings[key], places[key] = value, self.config.place(self.section, index, key)
        return settings, places


def _patterns(rule: Rule, key: str) -> list[str]:
    return [clean_name(name) for name in as_list(rule.get(key, ()))]
