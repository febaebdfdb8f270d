"""Labels enter git only by the user's choice: whoever reads an item file can recover them."""

from collections.abc import Callable
from pathlib import Path

from scorecard.common.errors import InputError
from scorecard.ledger import git
from scorecard.ledger.store import Ledger
from scorecard.scoring.grid import Grid
from scorecard.scoring.scored import Scored

Ask = Callable[[str], bool]


def require_consent(ledger: Ledger, scored: Scored, ask: Ask | None) -> None:
    """Raises InputError if signing this run would expose its labels, and nobody has agreed to it."""
    if not _would_expose(ledger, scored):
        return
    config = ledger.config
    risk = (
        f"The ledger would hold a digest of each id and label in {scored.run.plan.table.name}, which git "
        "does not track. Whoever can read the repository could recover them."
    )
    if ask and ask(f"{risk} May they enter it?"):
        return
    if "data" in config.settings:
        where = f"under data in {config.name}"
        lines = [
            "private: false   # they may enter the repository",
            "private: true    # they stay out; also set baseline_items to a folder outside git, or none",
        ]
    else:
        where = f"in {config.name}"
        lines = [
            "data: {private: false}   # they may enter the repository",
            "data: {private: true, baseline_items: ../baseline-items}   # they stay in that folder",
        ]
    raise InputError(f"{risk} Nothing was written. Put one of these {where}:", lines)


def left_in_the_open(ledger: Ledger) -> list[Path]:
    """The item files of public entries, once the data is private."""
    return sorted((ledger.folder / "items").glob("*.parquet")) if ledger.private else []


def _would_expose(ledger: Ledger, scored: Scored) -> bool:
    has_chosen = ledger.private or "private" in ledger.config.data
    if has_chosen or not (scored.run.plan.has_ids and _has_labels(scored.grid)):
        return False
    if any(entry.head.items and _has_labels(entry.grid) for entry in reversed(ledger.entries)):
        return False
    # Rules that ignore the item files do not count, since the ledger's own .gitignore undoes them.
    if not git.would_track(ledger.folder / ".gitignore"):
        return False
    top = git.top_level(next(each for each in ledger.folder.resolve().parents if each.is_dir()))
    files = scored.run.plan.table.files
    return not (top and files and git.holds_plainly(top, list(files)))


def _has_labels(grid: Grid) -> bool:
    metrics = (definition.get("columns", {}) for definition in grid.definitions.values())
    return any("label" in columns for columns in (grid.setup.columns, *metrics))
