"""The dates on which exceptions end."""

import contextlib
import re
from datetime import UTC, date, datetime

# None of these leaves any doubt which number is the day.
_SPELLINGS = ("%Y %m %d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")


def today() -> date:
    """In UTC, so that a laptop and a CI job agree."""
    return datetime.now(UTC).date()


def parse(text: str) -> date | None:
    # YAML writers and pandas give a date a time of midnight.
    day = re.sub(r"[T ]00:00(:00)?(Z|\+00:00)?$", "", text)
    words = re.sub(r"(?<=\d)(st|nd|rd|th)\b|[-/.,]", " ", day)
    for spelling in _SPELLINGS:
        with contextlib.suppress(ValueError):
            return datetime.strptime(" ".join(words.split()), spelling).date()
    return None
