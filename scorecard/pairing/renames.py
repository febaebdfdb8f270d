"""`--rename`: a domain or capability that goes by a new name."""

from scorecard.common.cells import Cell, clean_name
from scorecard.common.errors import InputError, suggest
from scorecard.scoring.grid import Grid

# By axis ("domain" or "capability"): old name to new.
Renames = dict[str, dict[str, str]]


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
    cells = [cell for cell in grid.cells if not cell.pooled]
    return {axis: {getattr(cell, axis) for cell in cells} for axis in ("domain", "capability")}
