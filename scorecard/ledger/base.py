"""Holds a branch's ledger against the one on a trusted git ref.

A chain alone cannot show that its tail was cut off, or that it was rebuilt. So:

1. Every entry at the merge base with the ref must still be here. Each entry holds the hash of the
   one before, so comparing the last of them compares them all.
2. Entries that the ref gained since are added, so that a branch that is behind meets the latest.
3. If the branch gained entries too, they must be the same ones.
"""

import os
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from scorecard.common.errors import LedgerError, listing
from scorecard.config.settings import Config, parse_config
from scorecard.ledger import chain, git
from scorecard.ledger.entry import file_name
from scorecard.ledger.store import HeldTo, Ledger, last_number

DEEPEN = "Fetch it (`git fetch --unshallow origin`), or set `fetch-depth: 0` in the checkout step."


class Base(NamedTuple):
    ref: str  # as people know it
    commit: str
    fork: str | None  # the merge base with HEAD; None if the clone does not reach it


def repository(ledger: Ledger) -> Path:
    """The checkout is found from outside the ledger, which a branch could make a link or a module."""
    folder = _as_written(ledger.folder)
    above = next(parent for parent in folder.parents if parent.is_dir())
    for start in (Path(), above):
        if (top := git.top_level(start)) and folder.is_relative_to(top):
            return top
    raise LedgerError(
        f"{ledger.folder} is not in a git checkout that git will read, so it cannot be held "
        "against a base. Run this in a clone, with git installed and safe.directory set."
    )


def named(top: Path, ref: str) -> Base:
    if not (commit := git.commit(top, ref)):
        advice = f"This is a shallow clone. {DEEPEN}" if git.is_shallow(top) else "Run `git fetch`."
        raise LedgerError(f"The base {ref} is not in this clone, so nothing is checked. {advice}")
    return Base(ref, commit, git.line(top, "merge-base", "HEAD", commit))


def hold_against(ledger: Ledger, top: Path, base: Base) -> Ledger:
    own, fork = ledger.entries, base.fork or base.commit
    path = _path_at_base(ledger, top, base)
    at_fork, at_base = (_entries_at(top, commit, path) for commit in (fork, base.commit))

    def agrees(commit: str, seq: int) -> bool:
        return not seq or git.contents(top, commit, [f"{path}/{file_name(seq)}"]) == [
            own[seq - 1].content
        ]

    if len(own) < at_fork or not agrees(fork, at_fork):  # 1
        fault = f"lacks entry {len(own) + 1}" if len(own) < at_fork else "has other entries"
        if base.fork is None:
            raise LedgerError(
                f"{ledger.folder} {fault} than {base.ref}, and this clone lacks the history to "
                f"tell whether it is only behind. {DEEPEN}"
            )
        raise LedgerError(
            f"{ledger.folder} {fault} {'of' if len(own) < at_fork else 'than'} {base.ref}: it was "
            "cut off or rebuilt on this branch. A ledger only grows. Put it back:",
            [f"git restore --source={fork[:12]} --staged --worktree -- {ledger.folder}"],
        )
    shared = min(len(own), at_base)
    if not agrees(base.commit, shared):  # 3
        finding = f"{ledger.folder} and {base.ref} differ at entry {shared}"
        raise chain.both_rebased(finding, str(ledger.folder), base.ref)

    names = [f"{path}/{file_name(seq)}" for seq in range(len(own) + 1, at_base + 1)]  # 2
    entries, signatures = (
        [data or b"" for data in git.contents(top, base.commit, [name + end for name in names])]
        if names
        else []
        for end in ("", ".sig")
    )
    config = _merged_config(ledger.config, top, base)
    return replace(
        ledger,
        config=config or ledger.config,
        entries=chain.verify(zip(entries, signatures, strict=True), f"{base.ref}:{path}", own),
        base=HeldTo(
            ref=base.ref,
            commit=base.commit,
            seq=at_base,
            behind=len(names),
            read=lambda name: git.contents(top, base.commit, [f"{path}/{name}"])[0],
        ),
    )


def _entries_at(top: Path, commit: str, path: str) -> int:
    return last_number(PurePosixPath(name).name for name in _files(top, commit, path))


def _files(top: Path, commit: str, under: str = ".", recursive: bool = False) -> list[str]:
    found = git.files(top, commit, under, recursive)
    if found is None:
        raise LedgerError(f"git cannot read the files of commit {commit[:12]}. {DEEPEN}")
    return found


def _path_at_base(ledger: Ledger, top: Path, base: Base) -> str:
    """A ledger is new only if none of the base's has gone. Otherwise it is that one, moved."""
    path = _as_written(ledger.folder).relative_to(top).as_posix()
    if _entries_at(top, base.commit, path):
        return path
    names = map(PurePosixPath, _files(top, base.fork or base.commit, recursive=True))
    gone = [
        str(name.parent)
        for name in names
        if name.name == file_name(1)
        and not ((top / name).is_file() and (top / name).resolve() == top / name)
    ]
    if len(gone) > 1:
        raise LedgerError(f"This branch removes the ledgers {listing(gone)}. Move one at a time.")
    return gone[0] if gone else path


def _merged_config(config: Config, top: Path, base: Base) -> Config | None:
    """The ref's config, if a merge would bring it: the ref changed it and the branch did not."""
    file = _as_written(Path(config.name))
    if base.fork in (None, base.commit) or not (file.is_file() and file.is_relative_to(top)):
        return None
    path = file.relative_to(top).as_posix()
    old, new = (git.contents(top, commit, [path])[0] for commit in (base.fork or "", base.commit))
    if not old or not new or old == new or old.splitlines() != file.read_bytes().splitlines():
        return None
    text = new.decode("utf-8-sig", errors="replace")
    return parse_config(text, f"{base.ref}:{config.name}", config.folder, numbered=True)


def _as_written(path: Path) -> Path:
    """Absolute, with links left alone: it is the name that is looked up at the base."""
    return Path(os.path.abspath(path))  # noqa: PTH100
