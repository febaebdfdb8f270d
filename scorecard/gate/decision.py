"""The gate: a verdict for every cell, under the file's rules and the signed ones together."""

from collections.abc import Collection
from dataclasses import dataclass, field

from scorecard.common.cells import Cell, in_order, select
from scorecard.config.rules import Rules
from scorecard.config.settings import Config
from scorecard.gate import guards
from scorecard.gate.guards import Limits
from scorecard.gate.verdicts import COMPARED, Case, Verdict, allowed_drop, judge
from scorecard.pairing.baseline import Baseline
from scorecard.pairing.comparing import Pairing
from scorecard.scoring.grid import Figure, Grid, Row, shortfall
from scorecard.scoring.scored import Scored
from scorecard.stats.distributions import normal_point
from scorecard.stats.family import Family


@dataclass
class Judged:
    case: Case
    verdict: Verdict | None = None  # None: a pooled figure that no rule gates
    limit: float | None = None
    p_adjusted: float | None = None
    detectable_drop: float | None = None
    more_items: int | None = None  # to add, for the detectable drop to be the limit
    # By key: the value that applies, and where it was set.
    rules: dict[str, tuple[object, str]] = field(default_factory=dict)

    @property
    def is_loss(self) -> bool:
        """Whether a rebase must accept it. A figure that never had evidence has nothing to lose."""
        return self.verdict is not None and self.verdict.blocks and self.case.had_evidence


@dataclass
class CellResult:
    row: Row
    added: int
    metrics: dict[str, Judged]

    @property
    def verdict(self) -> Verdict | None:
        verdicts = [judged.verdict for judged in self.metrics.values() if judged.verdict]
        return min(verdicts, key=lambda verdict: verdict.rank, default=None)


class Policy:
    """One config's say on the grid."""

    def __init__(self, config: Config, present: set[Cell], former: dict[Cell, Cell]) -> None:
        self.config, self.rules, self.former = config, Rules(config, "thresholds"), former
        self.declared = config.declared({self._own(cell) for cell in present})

    def _own(self, cell: Cell) -> Cell:
        return self.former.get(cell, cell)

    def limits(self, cell: Cell, name: str) -> tuple[Limits, dict[str, str]] | None:
        """None where this config does not gate the figure."""
        cell = self._own(cell)
        definition = self.config.metrics_in(cell).get(name)
        if definition is None:
            return None
        if cell.pooled and not (
            definition.get("pooled_only") or self.rules.selecting(cell, [name])
        ):
            return None
        return self.rules.resolve(cell, [name])

    def requires(self, cell: Cell) -> bool:
        # A pooled figure is gated only on request, which is as good as declaring it.
        return cell.pooled or self._own(cell) in self.declared


class Decision:
    def __init__(self, scored: Scored, baseline: Baseline, only: Collection[str] = ()) -> None:
        self.scored, self.baseline, self.only = scored, baseline, list(only)
        self.pairing = Pairing(scored, baseline)
        present = set(scored.run.items.cells)
        self.policies = [Policy(scored.config, present, {})]
        # The same rules twice would give the same verdicts.
        if baseline.signed and (baseline.signed.digest != scored.config.digest or baseline.former):
            self.policies.append(Policy(baseline.signed, present, baseline.former))
        cells = {*scored.grid.rows, *baseline.grid.rows}
        if only:
            cells = set().union(*(select(pattern, cells, "--only") for pattern in only))
        self.cells = {cell: self._gather(cell) for cell in in_order(cells)}
        for policy in self.policies:
            self._apply(policy)

    @property
    def blocking(self) -> list[Cell]:
        """Worst first."""
        ranks = {
            c: v.rank for c, result in self.cells.items() if (v := result.verdict) and v.blocks
        }
        return sorted(ranks, key=ranks.__getitem__)

    @property
    def compared(self) -> bool:
        judged = [j for result in self.cells.values() for j in result.metrics.values()]
        return any(j.verdict and j.verdict.name in COMPARED and j.limit is not None for j in judged)

    @property
    def passed(self) -> bool:
        return self.compared and not self.blocking

    @property
    def improved(self) -> list[Cell]:
        """Cells with a gain that is clear even among this many checks."""
        cases = [
            (c, j.case)
            for c, result in self.cells.items()
            for j in result.metrics.values()
            if j.verdict
        ]
        bar = -normal_point(guards.USUAL_RATE / 2 / max(len(cases), 1))
        return list(
            dict.fromkeys(
                cell
                for cell, case in cases
                if case.clear_gain
                and (change := case.comparison.change)
                and (change.score or 0) < bar
            )
        )

    def _gather(self, cell: Cell) -> CellResult:
        grids = self.scored.grid, self.baseline.grid
        row, old = (grid.rows.get(cell, Row()) for grid in grids)
        metrics = {}
        for name in row.figures | old.figures:
            figure = row.figures.get(name)
            key = figure.definition if figure else None
            lower = key is not None and grids[0].definitions[key]["better"] == "lower"
            case = Case(row, figure, self.pairing.comparison(cell, name), 1 if lower else -1)
            metrics[name] = Judged(case)
        added = self.pairing.added.get(cell, max(row.items - old.items, 0))
        return CellResult(row, added, metrics)

    def _apply(self, policy: Policy) -> None:
        """Keeps the stricter verdict, so a file can tighten the signed rules but not loosen them."""
        gated = [
            (cell, judged, *found)
            for cell, result in self.cells.items()
            for name, judged in result.metrics.items()
            if (found := policy.limits(cell, name))
        ]
        # A figure that is no evidence raises no alarm, so it takes no share of the rate.
        tested = [
            (change, "significance" in limits)
            for _, judged, limits, _ in gated
            if (change := judged.case.comparison.change)
            and not shortfall(limits, judged.case.row, judged.case.figure or Figure())
        ]
        families = {
            False: Family(c for c, _ in tested),
            True: Family(c for c, guarded in tested if guarded),
        }
        for cell, judged, limits, places in gated:
            family = families["significance" in limits]
            verdict = judge(judged.case, limits, policy.requires(cell), family)
            change = judged.case.comparison.change
            if change and change.baseline is not None and change.delta is not None:
                limit = allowed_drop(limits, change.baseline)
                judged.limit = limit if judged.limit is None else min(limit, judged.limit)
            if judged.verdict is not None:
                if verdict.rank >= judged.verdict.rank:
                    continue
                verdict = verdict._replace(reason=f"{verdict.reason} (signed rule)")
            judged.verdict = verdict
            judged.rules = {key: (value, places[key]) for key, value in limits.items()}
            if change and judged.limit is not None:
                judged.p_adjusted = family.adjusted(change)
                judged.detectable_drop, judged.more_items = guards.detectable(
                    change, limits, family, judged.limit
                )


def refuse_idle_rules(config: Config, *grids: Grid, when: str = "") -> None:
    names: dict[Cell, set[str]] = {}
    for grid in grids:
        for cell, row in grid.rows.items():
            names.setdefault(cell, set()).update(row.figures)
    for section in ("evidence", "thresholds"):
        Rules(config, section).refuse_idle(names, when)
