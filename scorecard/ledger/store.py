"""The ledger's folder: reading it, and appending to it so that a failure loses nothing."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scorecard.common import digests
from scorecard.common.errors import InputError, LedgerError
from scorecard.config.settings import Config
from scorecard.items.model import Items
from scorecard.ledger import chain, item_files
from scorecard.ledger.entry import Entry, file_name
from scorecard.pairing.baseline import Baseline

FOLDER_NAME = "baselines_ledger"
ENTRY_NAME = re.compile(r"(\d{6,})\.entry")
_GIT_FILES = {
    # Signatures cover bytes, so git must not convert line ends or hand files to a filter.
    ".gitattributes": b"* -text -filter -ident\n",
    # The second line undoes a `*.parquet` rule further up.
    ".gitignore": b".lock\n*.partial\n!items/\n!*.parquet\n!*.sig\n",
}


@dataclass
class Ledger:
    """Verified entries, oldest first."""

    folder: Path
    config: Config
    entries: list[Entry]
    # Set by a comparison with a git ref: what was found, and the files of the ref's own ledger.
    base: dict[str, Any] | None = None
    read_at_base: Callable[[str], bytes | None] | None = None

    @property
    def latest(self) -> Entry:
        if not self.entries:
            raise LedgerError(
                f"No ledger at {self.folder}, so there is no baseline. Record one with "
                '`scorecard rebase --reason "First baseline"`, or compare two runs with '
                "`scorecard check NEW --against OLD`."
            )
        return self.entries[-1]

    @property
    def private(self) -> bool:
        return self.config.private or any(entry.head["private"] for entry in self.entries[-1:])

    def baseline(self, entry: Entry) -> Baseline:
        signed = Config(entry.fields["config"], f"entry {entry.seq}")
        origin = {"seq": entry.seq, "hash": entry.hash}
        origin |= {key: entry.head[key] for key in ("time", "signer", "commit", "reason")}
        return Baseline(entry.grid, self._items(entry), signed, origin)

    def _items(self, entry: Entry) -> Items | None:
        if not entry.head["items"]:
            return None
        cells = [cell for cell, row in entry.grid.rows.items() if row.items and not cell.pooled]
        return item_files.decode(entry.head["items"], cells, lambda sha: self.item_file(entry, sha))

    def item_file(self, entry: Entry, sha256: str) -> bytes:
        private = entry.head["private"]
        folder = self.folder / "items"
        if private:
            named = [
                config.get("baseline_items")
                for config in (self.config.data, entry.fields["config"]["data"])
            ]
            folder = self.config.path(next(name for name in named if name not in (None, "none")))
        path = folder / item_files.file_name(sha256)
        try:
            fetch = None if private or path.exists() else self.read_at_base
            content = (fetch and fetch(f"items/{path.name}")) or path.read_bytes()
        except OSError as error:
            if private:
                raise InputError(
                    f"The private items of entry {entry.seq} cannot be reached at {path}: "
                    f"{error.strerror}. A maintainer must run this check where they are, or point "
                    "data.baseline_items at a copy."
                ) from None
            raise LedgerError(
                f"{path}, which entry {entry.seq} needs, cannot be read: {error.strerror}. Restore "
                "it from git; if it was never committed, its signer must `git add --force` it."
            ) from None
        if digests.sha256(content) != sha256:
            raise LedgerError(
                f"{path} does not match the hash in entry {entry.seq}. {chain.RESTORE}"
            )
        return content

    def append(self, content: bytes, signature: bytes, files: dict[Path, bytes]) -> Entry:
        """The entry is written last and by renaming, so it is there whole or not at all."""
        from filelock import FileLock

        entry = chain.verify([(content, signature)], str(self.folder), self.entries)[-1]
        path = self.folder / file_name(entry.seq)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / ".lock", timeout=60):
                if _last_number(self.folder) != len(self.entries):
                    raise InputError(
                        f"Another command appended to {self.folder} meanwhile. Nothing was "
                        "written. Run this one again, against the new baseline."
                    )
                beside = {self.folder / name: text for name, text in _GIT_FILES.items()}
                needed = {p: text for p, text in beside.items() if not p.exists()} | files
                for target, data in (
                    needed | {Path(f"{path}.sig"): signature, path: content}
                ).items():
                    write_atomically(target, data)
        except OSError as error:
            raise InputError(
                f"{error.filename or path} cannot be written: {error.strerror or error}. The "
                "ledger is as it was. Mend that, and run the command again."
            ) from None
        self.entries.append(entry)
        return entry


def open_ledger(config: Config, folder: str | os.PathLike[str] | None) -> Ledger:
    path = config.folder / FOLDER_NAME if folder is None else Path(folder)
    return Ledger(path, config, chain.verify(_read_entries(path), str(path)))


def last_number(names: Iterable[str]) -> int:
    return max(
        (int(found[1]) for name in names if (found := ENTRY_NAME.fullmatch(name))), default=0
    )


def _last_number(folder: Path) -> int:
    return last_number(os.listdir(folder)) if folder.is_dir() else 0  # noqa: PTH208


def _read_entries(folder: Path) -> Iterator[tuple[bytes, bytes]]:
    try:
        for seq in range(1, _last_number(folder) + 1):
            name = file_name(seq)
            yield (folder / name).read_bytes(), (folder / f"{name}.sig").read_bytes()
    except OSError as error:
        message = f"{error.filename} cannot be read: {error.strerror}. {chain.RESTORE}"
        raise LedgerError(message) from None


def write_atomically(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            partial.chmod(path.stat().st_mode)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
