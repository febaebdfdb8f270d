"""Each bucket's or item's part in the change between two runs."""

from dataclasses import replace

import numpy as np

from scorecard.common.arrays import Floats, Mask, sum_by
from scorecard.items.outcome import Outcome
from scorecard.metrics.forms import Formula
from scorecard.stats import repeats
from scorecard.stats.evaluation import evaluated
from scorecard.stats.sample import Sample, Samples
from scorecard.tallies.bucketing import Bucketing, align, one_each, tally

# The two sides' tallies, after their repeats were dealt out anew.
Deal = tuple[Outcome, ...]


def deals(before: Samples, after: Samples, seed: int) -> tuple[list[Deal], list[Deal]]:
    """By cell, and pooled. There are none if the sides have equal repeats."""

    def dealt(old: Sample, new: Sample) -> list[Deal]:
        if not repeats.unequal(old.outcome, new.outcome, new.grouping).any():
            return []
        shuffled = repeats.reshuffled(old.outcome, new.outcome, new.grouping.id, seed)
        return [tuple(map(new.grouping.tally, deal)) for deal in shuffled]

    by_cell = dealt(before.by_cell, after.by_cell)
    if after.pools_its_cells:
        return by_cell, [tuple(map(after.pooled.grouping.add_up, deal)) for deal in by_cell]
    return by_cell, dealt(before.pooled, after.pooled)


def arrangements(before: Sample, after: Sample, deals: list[Deal], swapped: Mask) -> Floats:
    """Arrangements × buckets: each bucket's effect as it is, and then under the others.

    In the `swapped` groups the sides have equal repeats, and the other arrangement is their swap.
    """
    formula, bucketing = after.formula, after.grouping.bucketing
    observed = _effect(formula, bucketing, before.evaluation.tallied, after.evaluation.tallied)
    if not deals:
        return np.stack([observed, -observed])
    effects = [observed]
    for number, deal in enumerate(deals, 1):
        swap = -observed if number % 2 else observed
        effects.append(np.where(swapped[bucketing.group], swap, _effect(formula, bucketing, *deal)))
    return np.stack(effects)


def by_item(before: Sample, after: Sample) -> Floats:
    """Each member's effect, scaled so that its group's mean is the change. NaN if it is unscored."""
    grouping = after.grouping
    singly = one_each(grouping.group, grouping.groups)
    old, new = (tally(side.outcome, singly.of_member, len(singly)) for side in (before, after))
    scored = after.outcome.scored(len(singly)) > 0
    members = sum_by(grouping.group, scored, grouping.groups)[grouping.group]
    return np.where(scored, _effect(after.formula, singly, old, new) * members, np.nan)


@np.errstate(all="ignore")
def _effect(formula: Formula, bucketing: Bucketing, old: Outcome, new: Outcome) -> Floats:
    """Each bucket's part in the change between two tallies. What is only rounding counts as 0.

    It is measured halfway between them, a point that no swap moves. So a swap flips that bucket's
    sign and nothing else, and the permutation test is exact even for a metric that is not a mean.
    """
    if formula.is_mean and old.classes is None:
        # Taken bucket by bucket, so that a huge value in one rounds nothing away in another.
        was, now = old.numbers["total"], new.numbers["total"]
        items = bucketing.per_group(new.numbers["n"])[bucketing.group]
        return np.where(abs(now - was) > 1e-12 * (abs(was) + abs(now)), (now - was) / items, 0)
    old, new = align(old, new, len(bucketing))
    half = {name: (new.numbers[name] - values) / 2 for name, values in old.numbers.items()}
    middle = replace(old, numbers={name: v + half[name] for name, v in old.numbers.items()})
    halfway = evaluated(formula, bucketing, middle)
    found = halfway.shifted(half) - halfway.shifted({name: -v for name, v in half.items()})
    return np.where(abs(found) > 1e-13 * abs(halfway.value)[bucketing.group], found, 0)
