"""The reasons that suggested commands show. `rebase` refuses them, since they say nothing."""

from enum import StrEnum


class Placeholder(StrEnum):
    INTENDED = "why it is intended"
    IMPROVED = "what improved it"
    MOVED = "why the baseline moves"


def is_placeholder(reason: str) -> bool:
    return " ".join(reason.casefold().split()).strip("'\".<>") in set(Placeholder)
