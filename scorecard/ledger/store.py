"""The ledger's folder: reading it, and appending to it so that a failure loses nothing."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from scorecard.common import digests
from scorecard.common.errors import InputError, LedgerError
from scorecard.config.settings import Config
from scorecard.ledger import chain, item_files
from scorecard.ledger.entry import Entry, file_name
from scorecard.pairing.baseline import Baseline, FromEntry

FOLDER_NAME = "baselines_ledger"
ENTRY_NAME = re.compile(r"(\d{6,})\.entry")
_GIT_FILES = {
    # Signatures cover bytes, so git must not convert line ends or hand files to a filter.
    ".gitattributes": b"* -text -filter -ident\n",
    # The second line undoes a `*.parquet` rule further up.
    ".gitignore": b".lock\n*.partial\n!items/\n!*.parquet\n!*.sig\n",
}


class HeldTo(NamedTuple):
    """The git ref that a ledger was found to extend."""

    ref: str
    commit: str
    seq: int  # of the ref's last entry
    behind: int  # how many of its entries the branch lacks
    read: Callable[[str], bytes | None]  # a file of the ref's own ledger
    config: Config | None  # the ref's own, unless the branch has signed one in its place


@dataclass(frozen=True, eq=False)
class Ledger:
    """Verified entries, oldest first."""

    folder: Path
    config: Config
    entries: list[Entry]
    base: HeldTo | None = None
    is_private_on_main: bool = False  # as a CI job with no base found on the default branch

    @property
    def latest(self) -> Entry:
        if not self.entries:
            raise self.absence()
        return self.entries[-1]

    def absence(self, commands: Sequence[str] = ()) -> LedgerError:
        return LedgerError(
            f"No ledger at {self.folder}, so there is no baseline. `check` can compare two runs without one, "
            "if you give it --against. Or sign a good run as the first baseline"
            + (":" if commands else ", with `scorecard rebase`."),
            commands,
        )

    @property
    def last_rebase(self) -> Entry:
        """The entry that measured the baseline's figures. Later ones changed only rules or keys."""
        return next(entry for entry in reversed(self.entries) if entry.head.action == "rebase")

    @property
    def private(self) -> bool:
        configs = filter(None, [self.config, self.base and self.base.config])
        is_configured = self.is_private_on_main or any(config.private for config in configs)
        return is_configured or self.is_signed_private

    @property
    def is_signed_private(self) -> bool:
        return any(entry.head.private for entry in self.entries[-1:])

    def baseline(self, entry: Entry) -> Baseline:
        head = entry.head
        # An entry that only signs rules or keys is still of the run before it.
        meta = (self.last_rebase.meta if entry is self.latest else {}) | entry.meta
        origin = FromEntry(
            head.seq, entry.hash, head.time, head.signer, head.commit, head.reason, meta
        )
        population = None
        if head.items and not (self.latest.head.items is None and self.withdrew_items(entry)):
            population = item_files.decode(head.items, entry.grid, partial(self.item_file, entry))
        return Baseline(entry.grid, population, entry.config, origin)

    def public_path(self, sha256: str) -> Path:
        return self.folder / "items" / item_files.file_name(sha256)

    def withdrew_items(self, entry: Entry) -> bool:
        """Whether a public entry's files were removed, as they may be once the data is private."""
        paths = (self.public_path(pin["sha256"]) for pin in (entry.head.items or {}).values())
        went_private = self.is_signed_private and not entry.head.private
        return went_private and not all(path.exists() for path in paths)

    def item_file(self, entry: Entry, sha256: str) -> bytes:
        path = self.public_path(sha256)
        private = entry.head.private or (self.is_signed_private and not path.exists())
        if private:
            configs = (self.config, entry.config, self.latest.config)
            named = [config.data.get("baseline_items") for config in configs]
            folder = self.config.path(next(name for name in named if name not in (None, "none")))
            path = folder / path.name
        try:
            if self.base and not private and not path.exists():
                content = self.base.read(f"items/{path.name}") or path.read_bytes()
            else:
                content = path.read_bytes()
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
    unfinished = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        with unfinished.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            unfinished.chmod(path.stat().st_mode)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
