"""The ledger's history as plain data: who moved the baseline, when, why and by how much."""

from typing import Any

from scorecard.gate.baseline import rename
from scorecard.ledger.entry import Entry
from scorecard.ledger.store import Ledger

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
        "changes": changes(previous, entry) if previous else [],
    }


def changes(old: Entry, new: Entry) -> list[dict[str, Any]]:
    """Each figure that differs, the worst change first."""
    before = {
        (rename(cell, new.head["renamed"]), name): figure.estimate.value
        for cell, row in old.grid.rows.items()
        for name, figure in row.figures.items()
    }
    figures = {(c, n): f for c, row in new.grid.rows.items() for n, f in row.figures.items()}
    found = []
    for cell, name in figures | before:
        was, figure = before.get((cell, name)), figures.get((cell, name))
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
