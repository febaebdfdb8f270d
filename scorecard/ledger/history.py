"""The ledger's history: who moved the baseline, when, why and by how much."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

from scorecard.common.directions import gain
from scorecard.common.errors import InputError
from scorecard.config.rules import Rule
from scorecard.ledger.entry import Entry
from scorecard.ledger.store import Ledger
from scorecard.pairing.renames import Renames, rename
from scorecard.scoring.grid import FigureKey, Grid


class Moved(NamedTuple):
    cell: str
    metric: str
    baseline: float | None
    value: float | None
    delta: float | None


class AcceptedLoss(NamedTuple):
    """As an entry stores it, with its reason in words."""

    cell: str
    metric: str
    verdict: str
    baseline: float | None
    value: float | None
    delta: float | None
    reason: str
    anchor: int | None = None
    ends_checks: bool = False
    of_items: bool = False  # whether it is only a change of the test set

    def stored(self) -> dict[str, Any]:
        rare = ("anchor", "ends_checks", "of_items")
        return {key: value for key, value in self._asdict().items() if value or key not in rare}


class Logged(NamedTuple):
    """One entry, beside the one before it."""

    seq: int
    time: str
    signer: str
    commit: str | None
    action: str
    reason: str
    meta: dict[str, str]
    accepted: list[AcceptedLoss]
    renamed: Renames
    hash: str
    cells: int
    config_changed: list[str]
    rules_added: list[Rule]
    rules_removed: list[Rule]
    signers: list[str]
    keys_added: list[str]
    keys_revoked: list[str]
    changes: list[Moved]


class Between(NamedTuple):
    first: int
    last: int
    changes: list[Moved]


class Course(NamedTuple):
    cell: str
    metric: str
    values: list[float | None]


class Signed(NamedTuple):
    time: str
    signer: str
    reason: str


class Trend(NamedTuple):
    entries: list[int]
    figures: list[Course]
    signed: list[Signed]  # for each of the entries


class Published(NamedTuple):
    """The baseline's figures, credited to the rebase that measured them."""

    seq: int
    hash: str
    time: str
    grid: Grid


class Standing(NamedTuple):
    """How a branch's ledger stands to the one on a git ref."""

    ref: str
    commit: str
    seq: int  # of the ref's last entry
    behind: int
    new_entries: list[Logged]  # those that the ref does not have


class Verified(NamedTuple):
    seq: int
    hash: str
    item_files: int
    private: bool
    base: Standing | None


def describe(entry: Entry, previous: Entry | None) -> Logged:
    head, before = entry.head, previous or entry
    config, old_config = entry.config.resolved, before.config.resolved
    signers, old_signers = entry.signers, before.signers
    rules, old_rules = config.get("thresholds", []), old_config.get("thresholds", [])
    return Logged(
        seq=head.seq,
        time=head.time,
        signer=head.signer,
        commit=head.commit,
        action=head.action,
        reason=head.reason,
        meta=entry.meta,
        accepted=[AcceptedLoss(**loss) for loss in head.accepted],
        renamed=head.renamed,
        hash=entry.hash,
        cells=sum(not cell.pooled for cell in entry.grid.cells),
        config_changed=[
            key for key in config | old_config if config.get(key) != old_config.get(key)
        ],
        rules_added=[rule for rule in rules if rule not in old_rules],
        rules_removed=[rule for rule in old_rules if rule not in rules],
        signers=list(signers.values()),
        keys_added=[name for key, name in signers.items() if key not in old_signers],
        keys_revoked=[name for key, name in old_signers.items() if key not in signers],
        changes=_changes([previous, entry]) if previous else [],
    )


def _changes(entries: Sequence[Entry]) -> list[Moved]:
    """Each figure that differs between the first entry and the last, the worst change first."""
    before, grid = _values(entries, 0), entries[-1].grid
    after, found = dict(grid.figures()), []
    for cell, name in dict.fromkeys([*after, *before]):
        was, figure = before.get((cell, name)), after.get((cell, name))
        now = figure.estimate.value if figure else None
        if was != now:
            delta, gained = None, 0.0
            if was is not None and now is not None and figure:
                delta = now - was
                gained = gain(delta, grid.better(figure)) / max(1, abs(was))
            found.append((now is not None, gained, Moved(cell.name, name, was, now, delta)))
    return [moved for *_, moved in sorted(found, key=lambda ranked: ranked[:2])]


def _values(entries: Sequence[Entry], index: int) -> dict[FigureKey, float | None]:
    """One entry's values, under the names that its cells have in the last."""
    renames = [later.head.renamed for later in entries[index + 1 :] if later.head.renamed]
    return {
        (reduce(rename, renames, cell), name): figure.estimate.value
        for (cell, name), figure in entries[index].grid.figures()
    }


def between(ledger: Ledger, one: int, other: int) -> Between:
    first, last = sorted((one, other))
    if first < 1 or last > ledger.latest.seq:
        raise InputError(f"The ledger has entries 1 to {ledger.latest.seq}. Name two of those.")
    return Between(first, last, _changes(ledger.entries[first - 1 : last]))


def trend(ledger: Ledger, last: int = 30) -> Trend:
    """Each of the baseline's figures over the last rebases, oldest first."""
    entries = ledger.entries[: ledger.latest.seq]
    rebases = [entry.seq for entry in entries if entry.head.action == "rebase"][-last:]
    past = [_values(entries, seq - 1) for seq in rebases]
    figures = [
        Course(cell.name, name, [values.get((cell, name)) for values in past])
        for cell, name in _values(entries, len(entries) - 1)
    ]
    heads = [entries[seq - 1].head for seq in rebases]
    return Trend(rebases, figures, [Signed(each.time, each.signer, each.reason) for each in heads])


def published(ledger: Ledger) -> Published:
    grid, source = ledger.latest.grid, ledger.last_rebase
    return Published(source.seq, source.hash, source.head.time, grid)


def log(ledger: Ledger, last: int) -> list[Logged]:
    """Newest first."""
    entries = ledger.entries[: ledger.latest.seq]
    pairs = list(zip(entries, [None, *entries], strict=False))[-last:]
    return [describe(entry, previous) for entry, previous in reversed(pairs)]


def standing(ledger: Ledger) -> Standing | None:
    """None if the ledger was not held to a git ref."""
    if (base := ledger.base) is None:
        return None
    added = len(ledger.entries) - base.seq
    new_entries = log(ledger, added)[::-1] if added else []
    return Standing(base.ref, base.commit, base.seq, base.behind, new_entries)


def verified(ledger: Ledger) -> Verified:
    """Checks every public item file. Private ones are checked when they are read."""
    latest = ledger.latest
    pinned = {
        pin["sha256"]: entry
        for entry in ledger.entries
        for pin in (entry.head.items or {}).values()
        if not (entry.head.private or ledger.withdrew_items(entry))
    }
    for sha256, entry in pinned.items():
        ledger.item_file(entry, sha256)
    return Verified(latest.seq, latest.hash, len(pinned), latest.head.private, standing(ledger))
