"""The one place where an error becomes an exit code and a message."""

import os
import sys

from scorecard.common.errors import LedgerError, ScorecardError
from scorecard.reports.escaping import plain

BAD_INPUT, UNTRUSTED, CRASHED = 2, 3, 4


def describe(error: Exception) -> tuple[int, list[str]]:
    """The exit code; and the message, then any commands that mend the fault."""
    if isinstance(error, ScorecardError):
        code = UNTRUSTED if isinstance(error, LedgerError) else BAD_INPUT
        return code, [plain(line) for line in (error.message, *error.commands)]
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return BAD_INPUT, [
            plain(f"{place}{error.strerror or error}. Check the path and its rights.")
        ]
    # Python's own exit code for a crash is 1, which would read as a verdict.
    if os.environ.get("SCORECARD_DEBUG"):
        sys.excepthook(type(error), error, error.__traceback__)
    advice = "Please report it; SCORECARD_DEBUG=1 shows the traceback."
    return CRASHED, [plain(f"scorecard crashed with {error!r}. {advice}")]
