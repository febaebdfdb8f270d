"""Pairs a run with its baseline item by item, and measures each change on what they share."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from scorecard.common import digests
from scorecard.common.arrays import Array, Indices, sum_by
from scorecard.common.cells import Cell, level_rank
from scorecard.common.errors import listing
from scorecard.common.threads import in_threads
from scorecard.items.model import Items, Outcome
from scorecard.items.plan import Metric
from scorecard.pairing.baseline import Baseline
from scorecard.scoring.grid import Figure, Row
from scorecard.scoring.scored import Level, Scored
from scorecard.stats.changes import Change, compare, compare_unpaired, find_flips


@dataclass
class Comparison:
    """One metric in one cell, against the baseline. It holds facts, and no verdict."""

    before: Figure | None = None
    change: Change | None = None
    # The baseline's scored items that were left out, by cause.
    missing: dict[str, int] = field(default_factory=dict)
    obstacle: str | None = None  # why the two runs are not comparable


class Pairing:
    def __init__(self, scored: Scored, baseline: Baseline) -> None:
        self.scored, self.baseline = scored, baseline
        self.obstacle = _setup_change(baseline.grid.setup, scored.grid.setup)
        old, new = baseline.items, scored.run.items
        self.folded = new.size is not None
        self.paired = (
            old is not None and scored.run.has_ids and (old.size is not None) == self.folded
        )
        self.added: dict[Cell, int] = {}
        # By metric key: both runs' outcomes on the items that they share.
        self.shared: dict[str, tuple[Outcome, Outcome]] = {}
        self._measured: dict[tuple[Cell, str], tuple[Change, dict[str, int]]] = {}
        if old is not None and self.paired:
            self._pair(old, new)

    def comparison(self, cell: Cell, name: str) -> Comparison:
        old_row, row = (
            self.baseline.grid.rows.get(cell, Row()),
            self.scored.grid.rows.get(cell, Row()),
        )
        before, after = old_row.figures.get(name), row.figures.get(name)
        result = Comparison(before)
        if before is None or not old_row.items:
            return result
        if not row.items:
            result.missing = {"absent": before.estimate.scored}
        elif after is None:
            result.obstacle = "the metric was removed"
        elif before.definition != after.definition:
            old = self.baseline.grid.definitions[before.definition or ""]
            new = self.scored.grid.definitions[after.definition or ""]
            result.obstacle = f"its definition changed: {_differences(old, new)}"
        elif self.obstacle:
            result.obstacle = self.obstacle
        else:
            self._measure(cell, name, before, after, result)
            if level_rank(row.evidence.level) < level_rank(old_row.evidence.level):
                cause = f": {row.evidence.reason}" if row.evidence.reason else ""
                fall = f"from {old_row.evidence.level} to {row.evidence.level}"
                result.obstacle = f"the evidence level fell {fall}{cause}"
        return result

    def _measure(
        self, cell: Cell, name: str, before: Figure, after: Figure, result: Comparison
    ) -> None:
        old, new = before.estimate, after.estimate
        if measured := self._measured.get((cell, after.definition or "")):
            result.change, result.missing = measured
        elif old.scored != new.scored:
            result.obstacle = f"unpaired runs of {old.scored:,} and {new.scored:,} scored items"
            result.missing = {"absent": max(old.scored - new.scored, 0)}
        elif before.population != after.population:
            result.obstacle = "unpaired runs whose items or labels differ"
        elif old.value is not None and new.value is not None:
            level = self.scored.levels[cell.pooled]
            metric = level.metrics(cell)[name]
            supports = self.scored.samples[metric.key][cell.pooled].support
            support = None if supports is None else float(supports[level.index[cell]])
            seed = self.scored.grid.seed + int(digests.of_json([cell, after.definition])[:12], 16)
            result.change = compare_unpaired(old, new, metric.worse, support, seed)

    def _pair(self, old: Items, new: Items) -> None:
        self._partner = partner = _partners(old, new)
        self._kept = _same(partner, old.label, new.label) & _same(partner, old.unit, new.unit)
        fresh = np.ones(len(new) + 1, np.bool_)
        fresh[partner] = False
        for level in self.scored.levels if not self.folded else ():
            added = np.bincount(level.grouping.group[fresh[:-1]], minlength=len(level.cells))
            self.added |= dict(zip(level.cells, added.tolist(), strict=False))
        if self.obstacle:
            return
        shared = [
            m for k, m in self.scored.metrics.items() if k in old.outcomes and not m.formula.stated
        ]
        for measured in in_threads(lambda metric: self._compare(old, new, metric), shared):
            self._measured |= measured

    def _compare(
        self, old: Items, new: Items, metric: Metric
    ) -> dict[tuple[Cell, str], tuple[Change, dict[str, int]]]:
        key, scored = metric.key, self.scored
        before, after, missing = self._narrowed(old, new, key)
        self.shared[key] = before, after
        flips = None if self.folded else find_flips(before, after, len(new))
        samples = scored.samples[key] if after is new.outcomes[key] else scored.sample(key, after)
        measured = {}
        for level, *both in zip(scored.levels, scored.sample(key, before), samples, strict=True):
            changes = compare(both[0], both[1], flips, metric.worse, scored.grid.seed)
            for cell, change, lost in zip(
                level.cells, changes, _by_group(level, old, missing), strict=False
            ):
                measured[cell, key] = change, lost
        return measured

    def _narrowed(
        self, old: Items, new: Items, key: str
    ) -> tuple[Outcome, Outcome, dict[str, Array]]:
        """Both outcomes on the items that they share, and what the baseline's lose, by cause."""
        before, after = old.outcomes[key], new.outcomes[key]
        partner, kept = self._partner, self._kept
        if before.truth is not None and after.truth is not None:
            labels = after.truths(len(new))
            kept = kept & (_same(partner, before.truths(len(old)), labels) | (labels == 0)[partner])
        counts = [np.count_nonzero(outcome.numbers["n"]) for outcome in (before, after)]
        single = old.runs is None and new.runs is None and not self.folded
        if single and counts == [len(new)] * 2 and len(old) == len(new) and kept.all():
            return before.moved(partner), after, {}  # the usual case, for short

        was, now = _coverage(old, key), _coverage(new, key)
        found, still = partner >= 0, now[partner]
        missing = {
            "absent": was * ~found,
            "in buckets whose items changed" if self.folded else "relabelled": was
            * (found & ~kept),
            "unscored": (was - still).clip(0) * kept,
        }
        new_index = np.where(kept & (was > 0) & (still > 0), partner, -1)
        shared = np.full(len(new) + 1, -1)
        shared[new_index] = new_index
        if not np.array_equal(shared[:-1] >= 0, now > 0):
            after = after.moved(shared)
        return (
            before.moved(new_index),
            after,
            {cause: lost for cause, lost in missing.items() if lost.any()},
        )


def _partners(old: Items, new: Items) -> Indices:
    """For each baseline item, its row among the new items, or -1."""
    old_bounds, new_bounds = old.bounds(), new.bounds()
    same_cells = old.cells == new.cells and np.array_equal(old_bounds, new_bounds)
    if same_cells and np.array_equal(old.id, new.id):
        return np.arange(len(old))
    partner = np.full(len(old), -1)
    number = {cell: index for index, cell in enumerate(new.cells)}
    for index, cell in enumerate(old.cells):
        if cell in number:
            own = slice(*old_bounds[index : index + 2])
            start, end = new_bounds[number[cell] : number[cell] + 2]
            at = np.minimum(start + new.id[start:end].searchsorted(old.id[own]), end - 1)
            partner[own] = np.where(new.id[at] == old.id[own], at, -1)
    return partner


def _same(partner: Indices, old: Array | None, new: Array | None) -> Array:
    return (partner >= 0) & (True if old is None or new is None else old == new[partner])


def _coverage(items: Items, key: str) -> Array:
    """Per item: the share of its runs that were scored. Per bucket: its scored items."""
    scored = items.outcomes[key].scored(len(items))
    return scored if items.runs is None else scored / items.runs


def _by_group(level: Level, old: Items, missing: dict[str, Array]) -> list[dict[str, int]]:
    groups = len(level.cells)
    group = level.groups_of(old) if missing else old.cell
    totals = {
        cause: np.ceil(sum_by(group, lost, groups) - 1e-4).astype(int).tolist()
        for cause, lost in missing.items()
    }
    return [{c: lost[g] for c, lost in totals.items() if lost[g]} for g in range(groups)]


def _setup_change(old: dict[str, Any], new: dict[str, Any]) -> str | None:
    if old["labels"] != new["labels"]:
        return f"data.labels was {'added' if new['labels'] else 'removed'}"
    # A task that only one run has is a new or a vanished cell, and changes nothing for the others.
    shared = old["tasks"].keys() & new["tasks"].keys()
    tasks = [{task: setup["tasks"][task] for task in shared} for setup in (old, new)]
    for what, (before, after) in (
        ("the protocol", (old["protocol"], new["protocol"])),
        ("the protocol", tasks),
        ("a role's column", (old["columns"], new["columns"])),
    ):
        if before != after:
            return f"{what} changed: {_differences(before, after)}"
    return None


def _differences(old: object, new: object, path: str = "") -> str:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return f"{path} {'none' if old is None else old} → {'none' if new is None else new}"
    changed = [key for key in sorted(old | new) if old.get(key) != new.get(key)]
    prefix = f"{path}." if path else ""
    return listing([_differences(old.get(key), new.get(key), prefix + key) for key in changed], 3)
