"""Makes the next entry, signs it and appends it."""

import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from scorecard.common.errors import InputError, LedgerError, listing
from scorecard.ledger import chain, entry, exposure, git, item_files, keys
from scorecard.ledger.entry import Entry
from scorecard.ledger.keys import Signer, fingerprint, own_name, principal
from scorecard.ledger.store import Ledger
from scorecard.scoring.grid import Grid
from scorecard.scoring.scored import Scored
from scorecard.scoring.storing import to_store


def find_signer(ledger: Ledger, key: str | os.PathLike[str] | None) -> Signer:
    """Raises LedgerError if the key may not sign this ledger."""
    listed = ledger.latest.signers if ledger.entries else ()
    signer = keys.find_signer(key, ledger.config.folder, listed)
    signer_name(ledger, signer)
    return signer


def signer_name(ledger: Ledger, signer: Signer) -> str:
    if not ledger.entries:
        return principal(signer.name) if signer.name else own_name(ledger.config.folder)
    listed = ledger.latest.signers
    if signer.public not in listed:
        raise LedgerError(
            f"The key {fingerprint(signer.public)} may not sign {ledger.folder}: entry "
            f"{ledger.latest.seq} lists {listing(listed.values())}. Pass a listed key with --key. "
            + chain.LOST_KEYS
        )
    return listed[signer.public]


def append(
    ledger: Ledger, signer: Signer, changes: dict[str, Any], files: dict[Path, bytes] | None = None
) -> Entry:
    name = signer_name(ledger, signer)
    first = {} if ledger.entries else {"signers": [f"{name} {signer.public}"]}
    content = next_entry(ledger, name, first | changes)
    return ledger.append(content, signer.sign(content), files or {})


def next_entry(ledger: Ledger, name: str, changes: dict[str, Any]) -> bytes:
    """An entry holds the whole state: the previous one's, with `changes`."""
    previous = ledger.entries[-1] if ledger.entries else None
    fields: dict[str, Any] = {
        "format": entry.FORMAT,
        "seq": len(ledger.entries) + 1,
        "prev": previous and previous.hash,
        "signer": name,
        "time": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "commit": git.line(ledger.config.folder, "rev-parse", "--verify", "HEAD"),
        "accepted": [],
        "renamed": {},
        "meta": {},
    }
    return entry.encode((previous.fields if previous else {}) | fields | changes)


def items_folder(ledger: Ledger) -> Path | None:
    """Where the next entry's item files go, if anywhere."""
    config = ledger.config
    named = config.data.get("baseline_items")
    if not ledger.private:
        if named:
            raise InputError(
                f"{config.place('data', 'baseline_items')}: baseline_items is for private data. "
                "Add private: true beside it, or remove it."
            )
        return ledger.folder / "items"
    if named is None:
        raise InputError(
            "The data is private (data.private, data.labels, a level of L3 or more, or a private "
            f"baseline), so its items stay out of the repository. In {config.name}, set "
            "data.baseline_items to a folder outside git, or to none to compare totals only."
        )
    if named == "none":
        return None
    if "://" in named or git.would_track(config.path(named) / item_files.file_name("0" * 64)):
        raise InputError(
            f"{config.place('data', 'baseline_items')}: {named} must be a folder that git does "
            "not track. Name one outside the checkout, or add it to .gitignore."
        )
    return config.path(named)


def baseline_fields(
    ledger: Ledger, scored: Scored, grid: Grid
) -> tuple[dict[str, Any], dict[Path, bytes]]:
    """The part of an entry that records a run, and its new item files. `grid` has anchors."""
    folder = items_folder(ledger)
    pins, files = None, {}
    if folder is not None and scored.run.plan.has_ids:
        stored = {
            part: pin
            for previous in ledger.entries[-1:]
            for part, pin in (previous.head.items or {}).items()
            if (folder / item_files.file_name(pin["sha256"])).exists()
        }
        pins, named = item_files.encode(to_store(scored), grid, stored)
        files = {folder / name: data for name, data in named.items()}
    if folder is not None:  # later rebases need the anchors' items, which may now leave the ledger
        old = exposure.left_in_the_open(ledger)
        files |= {
            folder / path.name: path.read_bytes()
            for path in old
            if not (folder / path.name).exists()
        }
    fields = {"private": ledger.private, "items": pins} | entry.config_fields(scored.config)
    return fields | entry.grid_fields(grid), files
