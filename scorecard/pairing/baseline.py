"""What a run is compared with: a ledger's entry, or another run."""

from dataclasses import dataclass, field, replace
from typing import Any

from scorecard.common.cells import Cell, clean_name
from scorecard.common.errors import InputError, suggest
from scorecard.config.settings import Config
from scorecard.items.model import Items
from scorecard.scoring.grid import Grid
from scorecard.scoring.scored import Scored

# By axis ("domain" or "capability"): old name to new.
Renames = dict[str, dict[str, str]]


@dataclass
class Baseline:
    grid: Grid
    items: Items | None  # without them, only totals can be compared
    signed: Config | None  # the rules that were signed with it
    origin: dict[str, Any]  # as reports show it
    former: dict[Cell, Cell] = field(default_factory=dict)  # a renamed cell's name in `signed`

    def renamed(self, renames: Renames) -> "Baseline":
        if not any(renames.values()):
            return self
        rows = {rename(cell, renames): row for cell, row in self.grid.rows.items()}
        former = {rename(cell, renames): self.former.get(cell, cell) for cell in self.grid.rows}
        items = self.items
        if items is not None:
            items = replace(items, cells=[rename(cell, renames) for cell in items.cells])
        return replace(self, grid=replace(self.grid, rows=rows), items=items, former=former)


def of_run(scored: Scored) -> Baseline:
    items = scored.kept_items() if scored.run.has_ids else None
    return Baseline(scored.grid, items, None, {"file": scored.run.plan.table.name})


def rename(cell: Cell, renames: Renames) -> Cell:
    domain = cell.domain and renames.get("domain", {}).get(cell.domain, cell.domain)
    return Cell(domain, renames.get("capability", {}).get(cell.capability, cell.capability))


def parse_renames(requests: list[str], before: Grid, after: Grid) -> Renames:
    renames: Renames = {}
    old, new = _names(before), _names(after)
    for request in requests:
        # Names may hold "=" themselves, so each way to split is tried.
        splits = [
            (clean_name(request[:at]), clean_name(request[at + 1 :]))
            for at, character in enumerate(request)
            if character == "="
        ]
        if not splits:
            raise InputError(f'--rename takes OLD=NEW, not "{request}".')
        fits = [
            (axis, source, target)
            for source, target in splits
            for axis in old
            if source in old[axis] - renames.get(axis, {}).keys()
            and target in new[axis] - old[axis] - set(renames.get(axis, {}).values())
        ]
        if not fits:
            source, target = splits[len(splits) // 2]
            known, fresh = (set().union(*names.values()) for names in (old, new))
            if source not in known:
                cause = f'the baseline has no "{source}". {suggest(source, known)}'
            elif target not in fresh:
                cause = f'the predictions have no "{target}". {suggest(target, fresh)}'
            else:
                cause = "two names cannot be merged into one. Use --accept for that."
            raise InputError(f"--rename {request}: {cause}")
        for axis, source, target in fits:
            renames.setdefault(axis, {})[source] = target
    return renames


def _names(grid: Grid) -> dict[str, set[str]]:
    cells = [cell for cell in grid.rows if not cell.pooled]
    return {axis: {getattr(cell, axis) for cell in cells} for axis in ("domain", "capability")}
