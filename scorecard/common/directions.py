"""Which way is better for a figure."""

from typing import Literal

Better = Literal["higher", "lower", "neither"]  # with neither, a move either way is a loss


def gain(delta: float, better: Better | None) -> float:
    """How much of a change is for the better."""
    if better == "neither":
        return -abs(delta)
    return -delta if better == "lower" else delta
