"""Each bucket's or item's part in the change between two runs."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scorecard.common.arrays import Floats, Mask, sum_by
from scorecard.items.outcome import Outcome
from scorecard.metrics.forms import Formula
from scorecard.stats import dealing
from scorecard.stats.evaluation import evaluated
from scorecard.stats.sample import Sample, Samples
from scorecard.tallies.bucketing import Bucketing, align, one_each, tally


class Effects(NamedTuple):
    observed: Floats  # per bucket
    is_dealt: Mask  # per group: whether its runs are dealt out anew, or only swapped
    dealt: Floats | None = None  # deals × buckets, the real one first


def of(before: Samples, after: Samples, seed: int) -> tuple[Effects, Effects]:
    """By cell, and pooled."""

    def deals(old: Sample, new: Sample) -> tuple[Mask, float, list[list[Outcome]]]:
        is_dealt = dealing.needed(old.outcome, new.outcome, new.grouping)
        # A figure of an item's repeats together is dealt only as whole runs.
        if (new.formula.counts_repeats and not (old.by_run or new.by_run)) or not is_dealt.any():
            return np.zeros_like(is_dealt), 0.5, []
        was, now = dealing.sides(old.outcome, new.outcome)
        runs = dealing.usual_runs(was), dealing.usual_runs(now)
        others = dealing.deals(was, now, new.grouping.units, seed)
        return is_dealt, runs[1] / sum(runs), [list(map(new.grouping.tally, d)) for d in others]

    def effects(
        old: Sample, new: Sample, is_dealt: Mask, share: float, others: list[list[Outcome]]
    ) -> Effects:
        formula, bucketing = new.formula, new.grouping.bucketing
        real = [old.evaluation.tallied, new.evaluation.tallied]
        observed = effect(formula, bucketing, real[0], real[1])
        if not others:
            return Effects(observed, is_dealt)
        dealt = [effect(formula, bucketing, was, now, share) for was, now in (real, *others)]
        return Effects(observed, is_dealt, np.stack(dealt))

    is_dealt, share, others = deals(before.by_cell, after.by_cell)
    by_cell = effects(before.by_cell, after.by_cell, is_dealt, share, others)
    old, new = before.pooled, after.pooled
    if not (others and after.pools_its_cells):
        return by_cell, effects(old, new, *deals(old, new))
    others = [list(map(new.grouping.add_up, deal)) for deal in others]
    is_dealt = dealing.needed(old.outcome, new.outcome, new.grouping)
    return by_cell, effects(old, new, is_dealt, share, others)


def by_item(before: Sample, after: Sample) -> Floats:
    """Each member's effect, scaled so that its group's mean is the change. NaN if it is unscored."""
    grouping = after.grouping
    singly = one_each(grouping.group, grouping.groups)
    old, new = (tally(side.outcome, singly.of_member, len(singly)) for side in (before, after))
    scored = after.outcome.scored(len(singly)) > 0
    members = sum_by(grouping.group, scored, grouping.groups)[grouping.group]
    return np.where(scored, effect(after.formula, singly, old, new) * members, np.nan)


@np.errstate(all="ignore")
def effect(
    formula: Formula, bucketing: Bucketing, old: Outcome, new: Outcome, share: float = 0.5
) -> Floats:
    """Each bucket's part in the change between two tallies. What is only rounding counts as 0.

    It is measured at the mean of all runs, of which `new` has this `share`. No swap or deal moves that
    point, so the permutation test is exact even for a metric that is not a mean.
    """
    if formula.is_mean and old.classes is None:
        # Taken bucket by bucket, so that a huge value in one rounds nothing away in another.
        was, now = old.numbers["total"], new.numbers["total"]
        items = bucketing.per_group(new.numbers["n"])[bucketing.group]
        return np.where(abs(now - was) > 1e-12 * (abs(was) + abs(now)), (now - was) / items, 0)
    old, new = align(old, new, len(bucketing))
    step = {name: new.numbers[name] - values for name, values in old.numbers.items()}
    middle = replace(old, numbers={name: v + share * step[name] for name, v in old.numbers.items()})
    at_mean = evaluated(formula, bucketing, middle)
    to_new, to_old = (
        at_mean.shifted({name: part * v for name, v in step.items()})
        for part in (1 - share, -share)
    )
    found = to_new - to_old
    return np.where(abs(found) > 1e-13 * abs(at_mean.value)[bucketing.group], found, 0)
