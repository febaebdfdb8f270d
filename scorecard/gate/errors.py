"""How many errors `max_error_rate` allows.

That share of the items may fail. It is held in each cell and over all cells together, and in both for
the hard items alone as well, so that errors can gather nowhere. A small group may have as many as a
provider that fails at half the rate would give it by chance.
"""

import math
from collections import Counter
from collections.abc import Mapping
from functools import cache

from scorecard.gate.verdicts import TooManyErrors
from scorecard.pairing.errors import Errors
from scorecard.scoring.grid import FigureKey

# How often such a provider may trip each kind of check, in a whole grid.
_IN_A_CELL, _IN_ALL_CELLS, _ON_HARD_ITEMS = 0.015, 0.01, 0.01


def excesses(figures: Mapping[FigureKey, tuple[Errors, float]]) -> dict[FigureKey, TooManyErrors]:
    """`figures` holds the errors of each, and the rate that it allows."""
    together: dict[tuple[str, float], list[Errors]] = {}
    for (cell, name), (errors, rate) in figures.items():
        if not cell.pooled:
            together.setdefault((name, rate), []).append(errors)
    sums = {key: Errors(*map(sum, zip(*each, strict=True))) for key, each in together.items()}
    # Errors strike all of a row's metrics at once, but each metric has hard items of its own.
    cells = max(Counter(name for _, name in figures).values(), default=1)

    found = {}
    for (cell, name), (errors, rate) in figures.items():
        if not errors.failed:
            continue
        excess = _excess(errors, rate, _IN_A_CELL / cells, _ON_HARD_ITEMS / len(figures))
        if not excess and not cell.pooled:
            excess = _excess(sums[name, rate], rate, _IN_ALL_CELLS, _ON_HARD_ITEMS / len(sums))
            excess = excess and excess._replace(in_all_cells=True)
        if excess:
            found[cell, name] = excess
    return found


def _excess(errors: Errors, rate: float, chance: float, on_hard: float) -> TooManyErrors | None:
    if errors.failed > (most := allowed(round(errors.of), rate, chance)) + 1e-6:
        return TooManyErrors(errors.failed, round(errors.of), most)
    if errors.hard_failed > (most := allowed(round(errors.hard), rate, on_hard)) + 1e-6:
        return TooManyErrors(errors.hard_failed, round(errors.hard), most, on_hard_items=True)
    return None


@cache
def allowed(items: int, rate: float, chance: float) -> int:
    """The rate's share of the items, or else the count that half the rate exceeds with this chance."""
    most = math.floor(rate * items + 1e-9)
    while rate and most < items and _binomial_tail(most + 1, items, rate / 2) > chance:
        most += 1
    return most


def _binomial_tail(least: int, trials: int, rate: float) -> float:
    """The chance of at least so many. That is over twice their mean, so the terms soon vanish."""
    ways = math.lgamma(trials + 1) - math.lgamma(least + 1) - math.lgamma(trials - least + 1)
    term = math.exp(ways + least * math.log(rate) + (trials - least) * math.log1p(-rate))
    total = 0.0
    for count in range(least, min(least + 50, trials + 1)):
        total += term
        term *= (trials - count) / (count + 1) * rate / (1 - rate)
    return total
