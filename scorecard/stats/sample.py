"""One metric's outcome, tallied over a grouping."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from scorecard.common.arrays import Array, Floats, Indices, Mask, split_groups, starts, sum_by
from scorecard.items import tags
from scorecard.items.outcome import GRADED, Outcome
from scorecard.metrics.forms import WEIGHT, Fit, Formula, Totals, UndefinedError
from scorecard.stats.evaluation import Evaluation, evaluated
from scorecard.stats.intervals import Spread
from scorecard.tallies.bucketing import one_each, tally
from scorecard.tallies.grouping import Grouping, Groupings
from scorecard.tallies.population import Influence


@dataclass(frozen=True, eq=False)
class Sample:
    formula: Formula
    grouping: Grouping
    raw: Outcome
    outcome: Outcome  # what was tallied: for a fitted metric, influence values
    evaluation: Evaluation
    resamples: Floats  # per bucket: its group's value without it
    occupied: Mask  # per bucket
    # Per group:
    value: Floats
    fits: list[Fit | str]  # for a fitted metric: its fit, or why it has none
    pass_fail: Mask  # whether each of its values is 0 or 1
    repeated: Mask  # whether some item was scored more than once
    by_run: bool  # whether several runs were given, and each has a figure of its own

    @property
    def totals(self) -> Totals:
        return self.evaluation.totals

    @property
    def exact(self) -> Mask:
        """Per group: whether it has independent pass/fail items, which have exact methods."""
        return self.pass_fail & ~self.repeated & (not self.grouping.clustered)

    @property
    def is_share(self) -> Mask:
        """Per group: whether its figure is a share that is made of counts."""
        if self.formula.fit:
            return np.full(self.grouping.groups, self.formula.bounds == (0, 1))
        if self.formula.support:
            return np.full(self.grouping.groups, True)
        return self.pass_fail & self.formula.is_mean

    @property
    def support(self) -> Floats:
        """Per group: how many items a share is of. NaN for any other figure."""
        if self.formula.fit:
            support = _of_fits(self.fits, "support")
        else:
            support = (
                self.formula.support(self.totals) if self.formula.support else self.totals["n"]
            )
        return np.where(self.is_share, support, np.nan)

    @property
    def lean(self) -> Floats:
        return _of_fits(self.fits, "lean")

    def floor(self, spread: Spread) -> Floats:
        """Per group: the fewest independent observations that it can amount to."""
        return spread.units if self.grouping.clustered else self.totals["n"]

    def too_small(self, spread: Spread) -> Mask:
        return (spread.units < 2) | (self.floor(spread) < self.formula.fewest_units - 1e-9)


class Samples(NamedTuple):
    by_cell: Sample
    pooled: Sample

    @property
    def pools_its_cells(self) -> bool:
        """Whether the pooled tally is the sum of the cells' tallies."""
        return self.pooled.grouping.finer is not None and not self.pooled.formula.fit


def sample(
    formula: Formula, groupings: Groupings, outcome: Outcome, stored: Influence | None = None
) -> Samples:
    """The outcome tallied by cell, and pooled. `stored` stands in where a ledger has no more."""
    by_cell = sample_by(formula, groupings.by_cell, outcome, stored)
    adds_up = groupings.pooled.finer is not None and not formula.fit
    finer = by_cell.evaluation.tallied if adds_up else None
    return Samples(by_cell, sample_by(formula, groupings.pooled, outcome, stored, finer))


def sample_by(
    formula: Formula,
    grouping: Grouping,
    raw: Outcome,
    stored: Influence | None = None,
    finer_tally: Outcome | None = None,
) -> Sample:
    """`finer_tally` is the outcome's tally over `grouping.finer`, where that is at hand."""
    fits: list[Fit | str] = []
    # The figure of several runs is the mean of their own. In their rows together, AUROC or ECE differs.
    by_run = tags.are_tagged(raw.repeat) and _has_a_figure_in_each_run(formula, raw)
    pass_fail = np.zeros(grouping.groups, np.bool_)
    if formula.fit:
        if (raw.owner[1:] < raw.owner[:-1]).any():  # a fit's last bits would follow the rows' order
            raw = raw.in_order()
        outcome, fits = linearised(formula.fit, grouping, raw, by_run)
    else:
        outcome = replace(raw, numbers={k: v for k, v in raw.numbers.items() if k != GRADED})
        if raw.is_plain:
            pass_fail = ~grouping.any_of(raw, raw.graded())
    from_store = np.zeros(grouping.groups, np.bool_)
    if stored is not None:
        outcome, from_store = _with_stored(outcome, stored, grouping)

    tallied = grouping.tally(outcome) if finer_tally is None else grouping.add_up(finer_tally)
    evaluation = evaluated(formula, grouping.bucketing, tallied)
    value, resamples, occupied = evaluation.value, evaluation.left_out(), evaluation.occupied()
    if formula.fit:
        value = np.where(from_store, value, _of_fits(fits, "value"))
        # A lone positive has no influence to show, yet without it there is no value.
        group = grouping.bucketing.group
        lone = occupied & ((_of_fits(fits, "support") < 1.5) & ~from_store)[group]
        resamples[np.flatnonzero(lone)[starts(group[lone])]] = np.nan
    elif by_run and not formula.is_mean:
        runs = replace(outcome, repeat=tags.runs_of(outcome))
        of_run, values = of_each_repeat(formula, grouping, runs)
        number = sum_by(of_run, None, grouping.groups).clip(1)
        mean = sum_by(of_run, values, grouping.groups) / number
        shift = np.nan_to_num(mean - value)
        value, resamples = value + shift, resamples + shift[grouping.bucketing.group]
    repeated = np.zeros(grouping.groups, np.bool_)
    if outcome.repeat is not None:
        repeated = grouping.any_of(outcome, outcome.repeats() > 1)
    return Sample(
        formula=formula,
        grouping=grouping,
        raw=raw,
        outcome=outcome,
        evaluation=evaluation,
        resamples=resamples,
        occupied=occupied,
        value=value,
        fits=fits,
        pass_fail=pass_fail,
        repeated=repeated,
        by_run=by_run,
    )


def _has_a_figure_in_each_run(formula: Formula, raw: Outcome) -> bool:
    """Reruns that each make enough attempts keep them apart, since they may well make the same ones."""
    if not (formula.counts_repeats and formula.attempts):
        return not formula.counts_repeats
    item_in_run = split_groups(raw.owner, tags.runs_of(raw), int(raw.owner.max()) + 1)[1]
    return bool(np.median(np.bincount(item_in_run)) >= formula.attempts)


def of_each_repeat(
    formula: Formula, grouping: Grouping, outcome: Outcome
) -> tuple[Indices, Floats]:
    """For each repeat of each group: the group, and the figure. That is NaN where it is undefined."""
    assert outcome.repeat is not None
    group, part = split_groups(grouping.group[outcome.owner], outcome.repeat, grouping.groups)
    each = np.arange(len(group))
    tallied = tally(replace(outcome, owner=part, repeat=None), each, len(each))
    return group, evaluated(formula, one_each(each, len(each)), tallied).value


def _with_stored(outcome: Outcome, stored: Influence, grouping: Grouping) -> tuple[Outcome, Mask]:
    """A group takes stored influence values if the items of one of its cells are gone."""
    groups = {grouping.holding(cell) for cell in stored.cells} & grouping.index.keys()
    from_store = np.zeros(grouping.groups, np.bool_)
    from_store[[grouping.index[cell] for cell in groups]] = True
    values = stored.pooled if grouping.pooled else stored.by_cell
    parts = [
        outcome.take(~from_store[grouping.group[outcome.owner]]),
        values.take(from_store[grouping.group[values.owner]]),
    ]
    return Outcome.concatenate(parts), from_store


def _of_fits(fits: list[Fit | str], name: str) -> Floats:
    return np.array([getattr(fit, name, None) for fit in fits], np.float64)


def entries_by_group(grouping: Grouping, outcome: Outcome) -> list[Indices]:
    group = grouping.group[outcome.owner].astype(np.uint16)
    ends = np.bincount(group, minlength=grouping.groups).cumsum()
    return np.split(group.argsort(kind="stable"), ends[:-1])


@np.errstate(all="ignore")
def linearised(
    fit: Callable[[Totals], Fit], grouping: Grouping, outcome: Outcome, by_run: bool = False
) -> tuple[Outcome, list[Fit | str]]:
    """Numbers whose mean is each group's value, and varies from sample to sample as it does."""
    extras: dict[str, Array] = {"item": outcome.owner, "weight": 1 / outcome.repeats()}
    run = tags.runs_of(outcome) if by_run else None
    if run is not None:
        block = split_groups(outcome.owner, run, len(grouping.group))[1]
        extras["weight"] = 1 / sum_by(block, outcome.numbers["n"])[block]
    total, fits = np.full(len(outcome.owner), np.nan), list[Fit | str]()

    def fitted(entries: Indices) -> Fit:
        group = {name: values[entries] for name, values in (outcome.numbers | extras).items()}
        # An item may have several entries. Its first one counts it, and its influence is their sum.
        of_repeat, first = group["weight"], group["n"]
        items, relative = (of_repeat * first).sum(), 1.0
        if WEIGHT in group:
            group = _with_weights(group)
            relative = group[WEIGHT] * items / (group["weight"] * first).sum()
        found = fit(group)
        influence = found.influence
        # A fit's influences need not add up to 0, and the weights must not scale that offset.
        if WEIGHT in group:
            offset = (influence * group["weight"]).sum() / (group["weight"] * first).sum()
            influence = (influence - offset * first) * relative
        total[entries] = influence + (found.value - (influence * of_repeat).sum() / items) * first
        return found

    for entries in entries_by_group(grouping, outcome):
        parts = (
            [entries]
            if run is None
            else [entries[run[entries] == each] for each in np.unique(run[entries])]
        )
        try:
            if not len(entries):
                raise UndefinedError("no item is scored")
            found = list(map(fitted, parts))
        except UndefinedError as reason:
            total[entries] = np.nan
            fits.append(str(reason))
            continue
        value = math.fsum(each.value for each in found) / len(found)
        fits.append(replace(found[0], value=value, influence=total[:0]))
    numbers = {"total": total, "n": outcome.numbers["n"]}
    return Outcome(outcome.owner, numbers, repeat=outcome.repeat), fits


def _with_weights(group: Totals) -> Totals:
    """Scaled to add up to the items' effective number, so that a fit can take them for counts."""
    weight = group["weight"] * group[WEIGHT]
    total, squares = ((each * group["n"]).sum() for each in (weight, weight * group[WEIGHT]))
    if not total:
        raise UndefinedError("every weight is 0")
    return group | {"weight": weight * total / squares, WEIGHT: group[WEIGHT] * total / squares}


def by_group(*columns: Floats) -> list[list[Any]]:
    """One list per group, with None for NaN."""
    table = np.stack(columns, axis=1) + 0.0
    return np.where(np.isnan(table), None, table).tolist()  # type: ignore[call-overload]


def plain_number(number: float | None) -> float | None:
    """A whole number as an int."""
    if number is None or not np.isfinite(number):
        return None
    return round(number) if abs(number - round(number)) < 1e-9 else float(number)
