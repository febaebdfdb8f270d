"""Kinds of metric by name, and a configured metric."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

from scorecard.metrics.forms import Terms

Better = Literal["higher", "lower"]
Column = Annotated[str, "column"]
Definition = Callable[..., Terms]
D = TypeVar("D", bound=Definition)

# The roles that a metric may point at another column.
ROLES = ("label", "prediction", "score", "correct")


@dataclass(frozen=True)
class Kind:
    function: Definition
    better: Better | None  # None: the config must say


KINDS: dict[str, Kind] = {}


def metric(better: Better | None = None, name: str | None = None) -> Callable[[D], D]:
    """Registers a function of `Rows`. Its keyword parameters become keys in the config."""

    def register(function: D) -> D:
        KINDS[name or function.__name__] = Kind(function, better)
        return function

    return register


def between(low: float, high: float | None = None, *, open_ends: bool = False) -> dict[str, Any]:
    """The range of a parameter, for use in `Annotated`."""
    keys = ("exclusiveMinimum", "exclusiveMaximum") if open_ends else ("minimum", "maximum")
    return {key: end for key, end in zip(keys, (low, high), strict=True) if end is not None}
