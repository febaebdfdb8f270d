"""The little that the gate asks of git."""

import io
import os
import subprocess
from pathlib import Path

_trusted: set[Path] = set()


def trust(workspace: Path) -> None:
    """git refuses a checkout that another user owns, which in a container job is every one."""
    _trusted.add(workspace.resolve())


def run(folder: Path, *arguments: str, given: bytes = b"", **variables: str) -> bytes | None:
    """The command's output, or None if it fails or git is not installed."""
    # Hooks are started with GIT_DIR set, which would make any folder look like the top level.
    inherited = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")}
    no_prompts = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"}
    environment = inherited | no_prompts | _named_outright(folder) | variables
    try:
        command = ["git", *arguments]
        done = subprocess.run(
            command, cwd=folder, input=given, env=environment, capture_output=True, timeout=300
        )
    except OSError, subprocess.TimeoutExpired:
        return None
    return done.stdout if done.returncode == 0 else None


def _named_outright(folder: Path) -> dict[str, str]:
    """git checks the owner only of a repository that it has to look for, in every version."""
    folder = folder.resolve()
    for top in (folder, *folder.parents):
        if any(map(top.is_relative_to, _trusted)) and (top / ".git").exists():
            return {"GIT_DIR": str(top / ".git"), "GIT_WORK_TREE": str(top)}
    return {}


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


def holds_plainly(top: Path, paths: list[Path]) -> bool:
    """Whether all are tracked, and none goes through a filter that may encrypt it."""
    resolved = [path.resolve() for path in paths]
    if not all(path.is_relative_to(top) for path in resolved):
        return False
    listed = run(top, "ls-files", "-z", "--", ":(attr:!filter)", ":(attr:-filter)") or b""
    tracked = set(map(os.fsdecode, listed.split(b"\0")))
    return all(path.relative_to(top).as_posix() in tracked for path in resolved)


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


def removed_since(top: Path, commit: str) -> list[str]:
    options = ("-r", "-z", "--name-only", "--no-renames", "--diff-filter=D")
    listed = run(top, "diff-tree", *options, commit, "HEAD") or b""
    return [os.fsdecode(name) for name in listed.split(b"\0") if name]


def contents(top: Path, commit: str, paths: list[str]) -> list[bytes | None]:
    """Each file's bytes at the commit, or None."""
    asked = os.fsencode("".join(f"{commit}:{path}\n" for path in paths))
    answers = io.BytesIO(run(top, "cat-file", "--batch", "--follow-symlinks", given=asked) or b"")
    found = []
    for _ in paths:
        *kind, size = answers.readline().strip().split(b" ")
        data = answers.read(int(size) + 1)[:-1] if size.isdigit() else None
        found.append(data if kind[1:] == [b"blob"] else None)
    return found
