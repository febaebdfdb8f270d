"""The little that the gate asks of git."""

import subprocess
from pathlib import Path


def run(folder: Path, *arguments: str, given: bytes = b"") -> bytes | None:
    """The command's output, or None if it fails or git is not installed."""
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, input=given, capture_output=True)
    except OSError:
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
