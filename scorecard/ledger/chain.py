"""Verifies a chain of entries. It takes bytes and does no I/O.

For each entry, in order:

1. Its signature is valid for its bytes.
2. Its format is one that this release reads.
3. Its number is its place in the chain.
4. It names the hash of the entry before it.
5. Its key is listed by the entry before it, under the signer's name. The first lists itself.

That the tail was not cut off, and the chain not rebuilt, only a trusted copy can show.
"""

from collections.abc import Iterable

from scorecard.common import shell
from scorecard.common.errors import LedgerError
from scorecard.common.placeholders import Placeholder
from scorecard.ledger import sshsig
from scorecard.ledger.entry import Entry, LaterFormatError, file_name, parse

RESTORE = "Restore the ledger from git; only scorecard should write to it."
LOST_KEYS = (
    "A listed signer can add a key with `scorecard keys add`. If every listed key is lost, the "
    "only way on is a new ledger, merged by an administrator."
)


def verify(
    files: Iterable[tuple[bytes, bytes]], where: str, trusted: Iterable[Entry] = ()
) -> list[Entry]:
    """`files` holds each entry's bytes and signature. They follow the `trusted` entries."""
    entries = list(trusted)
    for content, signature in files:
        place = f"{where}/{file_name(len(entries) + 1)}"
        try:
            entries.append(_verified(content, signature, entries[-1] if entries else None))
        except _FaultError as fault:
            if b"\n=======\n" in content + signature:
                raise both_rebased(
                    f"{place} has merge conflict markers", where, "origin/main"
                ) from None
            raise LedgerError(f"{place} {fault}") from None
        except ValueError, KeyError, TypeError, IndexError, AttributeError, RecursionError:
            raise LedgerError(f"{place} is not a ledger entry. {RESTORE}") from None
    return entries


def restore_command(ref: str, folder: str) -> str:
    return shell.join(["git", "restore", f"--source={ref}", "--staged", "--worktree", "--", folder])


def both_rebased(finding: str, folder: str, ref: str) -> LedgerError:
    return LedgerError(
        f"{finding}: two branches both added entries, and a chain cannot fork. If this branch must keep "
        f"its own, as a release does, first switch to a new one. Take the ledger of {ref}, merge, run the "
        "evaluation again, and sign on top:",
        [
            restore_command(ref, folder),
            shell.join(["git", "commit", "-m", "Take the ledger of the base branch"]),
            shell.join(["git", "merge", "--no-edit", ref]),
            shell.join(["scorecard", "rebase", "--reason", Placeholder.MOVED]),
        ],
    )


class _FaultError(Exception):
    pass


def _verified(content: bytes, signature: bytes, previous: Entry | None) -> Entry:
    try:  # 1
        key = sshsig.verify(content, signature)
    except ValueError as error:
        if b"\r\n" in content + signature:
            raise _FaultError(
                "has Windows line ends, which break its signature. Restore the ledger's "
                ".gitattributes, and check the folder out again."
            ) from None
        raise _FaultError(f"was changed, or its signature was: {error}. {RESTORE}") from None
    try:  # 2
        entry = parse(content, signature)
    except LaterFormatError as later:
        raise _FaultError(f"has format {later}, from a later release. Upgrade scorecard.") from None
    if entry.seq != (previous.seq + 1 if previous else 1):  # 3
        raise _FaultError(f"calls itself entry {entry.seq}. {RESTORE}")
    if entry.head.prev != (previous and previous.hash):  # 4
        raise _FaultError(f"does not follow from the entry before it. {RESTORE}")
    if (previous or entry).signers.get(key) != entry.head.signer or not entry.signers:  # 5
        raise _FaultError(f"is signed by a key that the entry before it does not list. {LOST_KEYS}")
    return entry
