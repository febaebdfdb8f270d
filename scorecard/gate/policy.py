"""One config's say on the grid."""

from collections.abc import Mapping
from datetime import timedelta
from typing import NamedTuple

from scorecard.common.cells import Cell
from scorecard.config.combined import in_the_grid
from scorecard.config.limits import Limits
from scorecard.config.rules import DatedRule, Rules
from scorecard.config.settings import Config
from scorecard.gate.verdicts import Source
from scorecard.pairing.baseline import Baseline, FromEntry
from scorecard.scoring.grid import Grid

_LATELY = timedelta(days=30)


class Policy(NamedTuple):
    rules: Rules
    declared: frozenset[Cell]
    former: Mapping[Cell, Cell]  # a renamed cell's name in this config
    source: Source
    has_no_baseline: bool = False  # in a check of floors alone

    def limits(self, cell: Cell, metric: str) -> Limits | None:
        """None where this config does not have the metric, or leaves a pooled figure ungated."""
        if cell.combined and (found := in_the_grid(self.rules.config).get(cell)):
            return found.limits
        cell = self.former.get(cell, cell)
        definition = self.rules.config.metrics(cell.capability).get(metric)
        if definition is None or cell.combined:
            return None
        if definition.get("pooled_only"):
            gated = cell.pooled
        else:
            gated = not cell.pooled or bool(self.rules.selecting(cell, [metric]))
        return self.rules.limits(cell, metric) if gated else None

    def as_of_late(self) -> Policy:
        """With the exceptions that have just ended."""
        return self._replace(rules=Rules(self.rules.config, "thresholds", self.rules.day - _LATELY))

    def exceptions(self, cell: Cell, metric: str) -> list[DatedRule]:
        return [] if cell.combined else self.rules.exceptions(self.former.get(cell, cell), metric)

    def requires(self, cell: Cell) -> bool:
        """Whether the cell must have evidence."""
        # A pooled figure is gated only on request, which is as good as declaring it.
        return cell.pooled or self.former.get(cell, cell) in self.declared


def policies(
    config: Config,
    grid: Grid,
    baseline: Baseline,
    at_base: Config | None = None,
    has_no_baseline: bool = False,
) -> list[Policy]:
    """The run's own rules, those that came with the baseline, and those of the base's config."""
    present = {cell for cell, scores in grid.cells.items() if scores.items and not cell.pooled}

    def policy(config: Config, former: Mapping[Cell, Cell], source: Source) -> Policy:
        declared = config.declared({former.get(cell, cell) for cell in present})
        return Policy(
            Rules(config, "thresholds"), frozenset(declared), former, source, has_no_baseline
        )

    # The same rules twice would give the same verdicts.
    found = [policy(config, {}, Source.FILE)]
    if baseline.config.digest != config.digest or baseline.former:
        source = Source.SIGNED if isinstance(baseline.origin, FromEntry) else Source.FILE
        found.append(policy(baseline.config, baseline.former, source))
    if at_base and at_base.digest not in (config.digest, baseline.config.digest):
        found.append(policy(at_base, {}, Source.BASE))
    return found


def asks_for_samples(policies: list[Policy]) -> bool:
    return any(rule.get("paired") is False for each in policies for rule in each.rules.rules)
