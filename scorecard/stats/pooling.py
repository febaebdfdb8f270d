"""What the test of a rank metric, a quantile or a slope goes by.

An item's influence on such a figure depends on all the other items of its run. Swapping it for its
influence in the other run is then no valid test. So influences are taken on both runs pooled, which no
swap changes. A group that is folded, or large in every class, keeps each run's own.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from scorecard.common.arrays import Floats, Mask, split_groups, starts, sum_by
from scorecard.items import tags
from scorecard.items.outcome import Outcome
from scorecard.metrics.forms import Fit, Totals
from scorecard.stats.evaluation import evaluated
from scorecard.stats.sample import Sample, Samples, linearised
from scorecard.tallies import folding

_CLEAR_Z = 4


def views(before: Samples, after: Samples) -> list[tuple[Samples, Samples]]:
    """One or more pairs of samples to test in place of these. A loss in any of them counts."""
    formula = after.by_cell.formula
    if formula.fit is None or formula.counts_repeats or not formula.pools_runs:
        return [(before, after)]
    fits = [formula.fit]
    if formula.quantile is not None:
        fits = [partial(_near, formula.quantile), partial(_near, None)]
    found = []
    for fit in fits:
        old, new = zip(*map(partial(_pooled, fit), before, after, strict=True), strict=True)
        found.append((Samples(*old), Samples(*new)))
    return found


def is_pooled(after: Sample) -> Mask:
    """Per group."""
    grouping = after.grouping
    has_a_small_class = after.support <= folding.SMALL_CELL / 20
    return ~grouping.has_buckets & (grouping.small | has_a_small_class)


def _pooled(fit: Callable[[Totals], Fit], before: Sample, after: Sample) -> tuple[Sample, Sample]:
    grouping = after.grouping
    chosen = is_pooled(after)[grouping.group]
    if not chosen.any():
        return before, after
    old, new = (side.raw.take(chosen[side.raw.owner]) for side in (before, after))
    if name := after.formula.ranks:
        old, new = _on_one_scale(old, new, name, after)
    both = Outcome.concatenate([Outcome(side.owner, side.numbers) for side in (old, new)])
    # Any mark of repeats gives all of an item's entries the same weight.
    influence = linearised(
        fit, grouping, replace(both, repeat=np.zeros(len(both.owner), np.uint64))
    )[0].numbers["total"]

    def sample(own: Sample, side: Outcome, total: Floats) -> Sample:
        pooled = Outcome(side.owner, {"total": total, "n": side.numbers["n"]}, repeat=side.repeat)
        outcome = Outcome.concatenate([pooled, own.outcome.take(~chosen[own.outcome.owner])])
        evaluation = evaluated(own.formula, grouping.bucketing, grouping.tally(outcome))
        return replace(own, outcome=outcome, evaluation=evaluation)

    of_old, of_new = np.split(influence, [len(old.owner)])
    return sample(before, old, of_old), sample(after, new, of_new)


def _near(q: float | None, group: Totals) -> Fit:
    """Each number's rank: among those that lead up to the quantile `q`, or with None among all."""
    rank = _ranks(np.zeros(len(group["x"]), np.intp), group["x"])
    if q is not None:
        width = min(2 * q, 2 - 2 * q, 0.25)
        rank = rank.clip(q - width, q) if q >= 0.5 else rank.clip(q, q + width)
    return Fit(0.0, rank)


def _ranks(group: np.ndarray, values: Floats) -> Floats:
    """From 0 to 1 within each group. Ties share their mean."""
    order, sizes = np.lexsort((values, group)), sum_by(group, None)
    tie = starts(group[order], values[order]).cumsum() - 1
    tied = sum_by(tie, None)
    middle, ranks = tied.cumsum() - tied / 2, np.empty(len(order))
    ranks[order] = middle[tie]
    return (ranks - (sizes.cumsum() - sizes)[group]) / sizes[group]


@np.errstate(all="ignore")
def _on_one_scale(old: Outcome, new: Outcome, name: str, after: Sample) -> tuple[Outcome, Outcome]:
    """Where one run's scores clearly lie higher or further apart, each run's become its ranks.

    The figure takes no notice of such a change, but in the pool it would drown a real one.
    """
    group, groups = after.grouping.group, after.grouping.groups
    owner, scores = np.append(old.owner, new.owner), np.append(old.numbers[name], new.numbers[name])
    if "place" in old.numbers:  # each class has scores of its own, on a scale of its own
        place = np.append(old.numbers["place"], new.numbers["place"]).astype(np.intp)
        width = int(place.max(initial=0)) + 1
        owner, groups = owner * width + place, groups * width
        group = (group[:, None] * width + np.arange(width)).ravel()
    runs = np.append(tags.runs_of(old), tags.runs_of(new) + np.uint64(1))
    of_part, part = split_groups(group[owner], runs, groups)

    mean = (sum_by(owner, scores) / sum_by(owner, None))[owner]
    deviation = np.where(abs(scores - mean) > 1e-12 * abs(mean), scores - mean, 0)
    rose = np.nan_to_num(deviation / np.sqrt(sum_by(owner, deviation**2))[owner])
    centre = sum_by(group[owner], mean, groups) / sum_by(group[owner], None, groups)
    shifts = [sum_by(part, rose * side) for side in (1, np.sign(mean - centre[group[owner]]))]
    is_clear = np.hypot(*shifts) > _CLEAR_Z * np.sqrt(sum_by(part, rose**2))
    # Only then, since ranks break the ties between runs.
    rescaled = (sum_by(of_part, is_clear, groups) > 0)[group[owner]]
    if not rescaled.any():
        return old, new
    scores = scores.astype(np.float64)
    scores[rescaled] = _ranks(part[rescaled], scores[rescaled])
    of_old, of_new = np.split(scores, [len(old.owner)])
    return (
        replace(old, numbers=old.numbers | {name: of_old}),
        replace(new, numbers=new.numbers | {name: of_new}),
    )
