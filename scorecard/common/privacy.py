"""Error messages reach CI logs, so they quote nothing from a private file."""

import contextlib
import os
from collections.abc import Iterator

from scorecard.common.errors import ScorecardError
from scorecard.common.extras import MissingExtraError

WITHHELD = "[private]"


@contextlib.contextmanager
def discreetly(private: bool) -> Iterator[None]:
    """With `private`, an error that leaves this block says where and why, but holds no content."""
    try:
        yield
    except ScorecardError as error:
        if not private or isinstance(error, MissingExtraError):
            raise
        message = error.message
        for quote in sorted(filter(None, _quotes(error)), key=len, reverse=True):
            message = message.replace(quote, WITHHELD)
        raise type(error)(message, error.commands) from None
    except Exception as error:
        if (
            not private
            or isinstance(error, OSError | ImportError)
            or os.environ.get("SCORECARD_DEBUG")
        ):
            raise
        raise RuntimeError(f"{type(error).__name__}: {WITHHELD}") from None


def _quotes(error: BaseException | None) -> Iterator[str]:
    """Of the error and of those behind it. A library's own words may hold anything that it read."""
    while error is not None:
        if isinstance(error, ScorecardError):
            yield from error.quotes
        else:
            yield from (f"({error})", repr(error))
        error = error.__context__
