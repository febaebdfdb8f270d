"""Gives a metric's items unequal weights. A weight of 2 counts as much as two such items.

The weights also say how precise the figure is: a few heavy items are a small sample.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from scorecard.common.arrays import Array, Floats
from scorecard.metrics.forms import WEIGHT, Formula, Totals

_SQUARED = " by squares"  # ends the names of the numbers that are weighted by the weights' squares
Function = Callable[[Totals], Floats]


def numbers(formula: Formula, plain: dict[str, Array], weight: Floats) -> dict[str, Array]:
    """`weight` has a value for each entry. `n` stays the count of items."""
    if formula.fit:  # which is given each entry's weight
        return plain | {WEIGHT: weight}
    own = {name: values for name, values in plain.items() if name != "n"} | {WEIGHT: plain["n"]}
    found = {
        name: values * weight ** (2 if name in formula.variances else 1)
        for name, values in own.items()
    }
    if formula.support:
        needed = own if formula.per_class is None else {WEIGHT: own[WEIGHT]}
        found |= {name + _SQUARED: values * weight**2 for name, values in needed.items()}
    return found | {"n": plain["n"]}


def weighted(formula: Formula) -> Formula:
    """For the totals of `numbers`."""
    if formula.fit:
        return formula
    per_class, support = formula.per_class, formula.support

    def by_weight(function: Function) -> Function:
        return lambda totals: function(totals | {"n": totals[WEIGHT]})

    def keeping_weights(totals: Totals) -> Totals:
        assert per_class is not None
        kept = {name: values for name, values in totals.items() if name.startswith(WEIGHT)}
        return per_class(totals | {"n": totals[WEIGHT]}) | kept

    def effective_size(totals: Totals) -> Floats:
        """Kish's: the number of equally weighted items that would be as precise."""
        assert support is not None
        squared = {
            name.removesuffix(_SQUARED): v for name, v in totals.items() if name.endswith(_SQUARED)
        }
        with np.errstate(all="ignore"):
            size = by_weight(support)(totals) ** 2 / by_weight(support)(squared)
        return np.nan_to_num(size)

    return replace(
        formula,
        value=by_weight(formula.value),
        per_class=keeping_weights if per_class else None,
        support=effective_size if support else None,
        overstatement=formula.overstatement and by_weight(formula.overstatement),
        strict=formula.strict and weighted(formula.strict),
        is_weighted_mean=formula.is_mean,
    )
