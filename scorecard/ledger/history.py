"""The ledger's history as plain data: who moved the baseline, when, why and by how much."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

from scorecard.common.cells import Cell
from scorecard.common.errors import InputError
from scorecard.ledger.entry import Entry
from scorecard.ledger.store import Ledger
from scorecard.pairing.baseline import rename

_SHOWN = ("seq", "time", "signer", "commit", "action", "reason", "accepted", "renamed")


def describe(entry: Entry, previous: Entry | None) -> dict[str, Any]:
    config, signers = entry.fields["config"], entry.signers
    old_config, old_signers = (
        (previous.fields["config"], previous.signers) if previous else (config, signers)
    )
    rules, old_rules = config.get("thresholds", []), old_config.get("thresholds", [])
    return {key: entry.head[key] for key in _SHOWN} | {
        "hash": entry.hash,
        "cells": sum(not cell.pooled for cell in entry.grid.rows),
        "config_changed": [k for k in config | old_config if config.get(k) != old_config.get(k)],
        "rules_added": [rule for rule in rules if rule not in old_rules],
        "rules_removed": [rule for rule in old_rules if rule not in rules],
        "signers": list(signers.values()),
        "keys_added": [name for key, name in signers.items() if key not in old_signers],
        "keys_revoked": [name for key, name in old_signers.items() if key not in signers],
        "changes": changes([previous, entry]) if previous else [],
    }


def changes(entries: Sequence[Entry]) -> list[dict[str, Any]]:
    """Each figure that differs between the first entry and the last, the worst change first."""
    before, new = _values(entries, 0), entries[-1]
    after = {(c, n): f for c, row in new.grid.rows.items() for n, f in row.figures.items()}
    found = []
    for cell, name in after | before:
        was, figure = before.get((cell, name)), after.get((cell, name))
        now = figure.estimate.value if figure else None
        if was != now:
            delta, gain = None, 0.0
            if was is not None and now is not None and figure:
                lower = new.grid.definitions[figure.definition or ""]["better"] == "lower"
                delta = now - was
                gain = (-delta if lower else delta) / max(1, abs(was))
            change = {"cell": cell.name, "metric": name, "baseline": was, "value": now}
            found.append((now is not None, gain, change | {"delta": delta}))
    return [change for *_, change in sorted(found, key=lambda ranked: ranked[:2])]


def _values(entries: Sequence[Entry], index: int) -> dict[tuple[Cell, str], float | None]:
    """One entry's values, under the names that its cells have in the last."""
    renames = [later.head["renamed"] for later in entries[index + 1 :] if later.head["renamed"]]
    return {
        (reduce(rename, renames, cell), name): figure.estimate.value
        for cell, row in entries[index].grid.rows.items()
        for name, figure in row.figures.items()
    }


def between(ledger: Ledger, one: int, other: int) -> dict[str, Any]:
    first, last = sorted((one, other))
    if first < 1 or last > ledger.latest.seq:
        raise InputError(f"The ledger has entries 1 to {ledger.latest.seq}. Name two of those.")
    return {
        "format": 1,
        "from": first,
        "to": last,
        "changes": changes(ledger.entries[first - 1 : last]),
    }


def trend(ledger: Ledger, last: int = 30) -> dict[str, Any]:
    """Each of the baseline's figures over the last rebases, oldest first."""
    entries = ledger.entries[: ledger.latest.seq]
    rebases = [index for index, entry in enumerate(entries) if entry.head["action"] == "rebase"][
        -last:
    ]
    past = [_values(entries, index) for index in rebases]
    figures = [
        {"cell": cell.name, "metric": name, "values": [values.get((cell, name)) for values in past]}
        for cell, name in _values(entries, len(entries) - 1)
    ]
    return {"format": 1, "entries": [index + 1 for index in rebases], "figures": figures}


def figures(ledger: Ledger) -> dict[str, Any]:
    """The baseline's figures, credited to the rebase that measured them."""
    rows = ledger.latest.grid.rows
    source = next(entry for entry in reversed(ledger.entries) if entry.head["action"] == "rebase")
    found = [
        cell._asdict()
        | {"metric": name, "evidence": row.evidence.level, "has_evidence": figure.has_evidence}
        | vars(figure.estimate)
        for cell, row in rows.items()
        for name, figure in row.figures.items()
    ]
    return {"seq": source.seq, "hash": source.hash, "time": source.head["time"], "figures": found}


def log(ledger: Ledger, last: int) -> list[dict[str, Any]]:
    """Newest first."""
    entries = ledger.entries[: ledger.latest.seq]
    pairs = list(zip(entries, [None, *entries], strict=False))[-last:]
    return [describe(entry, previous) for entry, previous in reversed(pairs)]


def against_base(ledger: Ledger) -> dict[str, Any] | None:
    """What a comparison with a git ref found, with the entries that the ref does not have."""
    if ledger.base is None:
        return None
    added = len(ledger.entries) - ledger.base["seq"]
    return ledger.base | {"new_entries": log(ledger, added)[::-1] if added else []}


def verified(ledger: Ledger) -> dict[str, Any]:
    """Checks every public item file. Private ones are checked when they are read."""
    latest = ledger.latest
    pinned = {
        pin["sha256"]: entry
        for entry in ledger.entries
        for pin in (entry.head["items"] or {}).values()
        if not entry.head["private"]
    }
    for sha256, entry in pinned.items():
        ledger.item_file(entry, sha256)
    facts = {"format": 1, "seq": latest.seq, "hash": latest.hash, "item_files": len(pinned)}
    return facts | {"private": latest.head["private"], "base": against_base(ledger)}
