"""The little that the gate asks of git."""

import io
import os
import subprocess
from pathlib import Path


def run(folder: Path, *arguments: str, given: bytes = b"", **variables: str) -> bytes | None:
    """The command's output, or None if it fails or git is not installed."""
    # Hooks are started with GIT_DIR set, which would make any folder look like the top level.
    inherited = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")}
    environment = inherited | {"GIT_TERMINAL_PROMPT": "0"} | variables
    try:
        command = ["git", *arguments]
        done = subprocess.run(
            command, cwd=folder, input=given, env=environment, capture_output=True, timeout=300
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout if done.returncode == 0 else None


def line(folder: Path, *arguments: str) -> str | None:
    return (run(folder, *arguments) or b"").decode(errors="replace").strip() or None


def setting(folder: Path, name: str) -> str | None:
    return line(folder, "config", "--get", name)


def would_track(path: Path) -> bool:
    """Whether `git add` could pick this path up."""
    path = path.resolve()
    folder = next(parent for parent in path.parents if parent.is_dir())
    inside = line(folder, "rev-parse", "--is-inside-work-tree") == "true"
    return inside and run(folder, "check-ignore", "--quiet", str(path)) is None


def top_level(folder: Path) -> Path | None:
    found = line(folder, "rev-parse", "--show-toplevel")
    return Path(found) if found else None


def commit(folder: Path, ref: str) -> str | None:
    return line(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")


def parents(folder: Path) -> list[str]:
    """Of HEAD, as the commit states them: a shallow clone hides them from other commands."""
    header = (line(folder, "cat-file", "commit", "HEAD") or "").partition("\n\n")[0]
    return [row.split()[1] for row in header.splitlines() if row.startswith("parent ")]


def is_shallow(folder: Path) -> bool:
    return line(folder, "rev-parse", "--is-shallow-repository") == "true"


def files(top: Path, commit: str, under: str = ".", recursive: bool = False) -> list[str] | None:
    listed = run(
        top,
        "--literal-pathspecs",
        "ls-tree",
        "-z",
        "--name-only",
        *(["-r"] if recursive else []),
        commit,
        "--",
        f"{under}/",
    )
    return None if listed is None else [os.fsdecode(name) for name in listed.split(b"\0") if name]


def contents(top: Path, commit: str, paths: list[str]) -> list[bytes | None]:
    """Each file's bytes at the commit, or None."""
    asked = os.fsencode("".join(f"{commit}:{path}\n" for path in paths))
    answers = io.BytesIO(run(top, "cat-file", "--batch", given=asked) or b"")
    found = []
    for _ in paths:
        size = answers.readline().strip().rpartition(b" ")[2]
        found.append(answers.read(int(size) + 1)[:-1] if size.isdigit() else None)
    return found
