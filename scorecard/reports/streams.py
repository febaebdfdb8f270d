"""Writing to standard output and error, which may be closed or full."""

import contextlib
import os
import sys
from pathlib import Path
from typing import TextIO

from scorecard.reports.escaping import guard_line_starts, plain


def open_missing() -> None:
    """Python leaves a stream as None if the process was started without it."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115


def write(stream: TextIO, text: str) -> OSError | None:
    """Returns why the text was lost, if it was."""
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        # Python would flush what is left on its way out, fail again, and exit with 120.
        with contextlib.suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return error
    return None


def show(text: str) -> bool:
    """For a command whose exit code is a verdict, or says that its work is done. False if lost."""
    error = write(sys.stdout, text)
    if error and not isinstance(error, BrokenPipeError):
        warn(f"standard output cannot be written: {error.strerror}.")
    return error is None


def say(*lines: str) -> None:
    show(guard_line_starts("".join(plain(line) + "\n" for line in lines)))


def warn(message: str) -> None:
    write(sys.stderr, f"Warning: {plain(message)}\n")


def emit(report: str, output: Path | None, is_verdict: bool = False) -> bool:
    """Returns whether the report arrived.

    Raises OSError if it did not, unless it went to standard output and the exit code is a verdict,
    or its reader had seen enough, as `| head` has.
    """
    if output is not None:
        output.parent.mkdir(parents=True, exist_ok=True)
        try:
            output.write_text(report, "utf-8", "backslashreplace")
        except OSError as fault:
            raise OSError(fault.errno, fault.strerror, str(output)) from None
        return True
    if is_verdict:
        return show(report)
    error = write(sys.stdout, report)
    if error and not isinstance(error, BrokenPipeError):
        raise OSError(error.errno, error.strerror, "standard output")
    return error is None
