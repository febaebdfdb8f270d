"""The items behind a verdict: those that got worse, or those that could not be compared."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scorecard.advice.losses import Losses, item_scores
from scorecard.common.arrays import Floats, Indices, Mask
from scorecard.common.cells import Cell
from scorecard.gate.decision import Decision, Judgement
from scorecard.gate.verdicts import Finding, HeavyItems, ItemsMissing, PastBound, Verdict
from scorecard.items.model import Items
from scorecard.items.plan import Metric
from scorecard.pairing.partners import Cause
from scorecard.pairing.shared import Pairing
from scorecard.runs.kept import Kept
from scorecard.scoring.scored import Scored

_OF_A_DROP = (Verdict.REGRESSED, Verdict.UNPROVEN, Verdict.INCONCLUSIVE)


class Trouble(Enum):
    """Of items that were compared. `Cause` has the troubles of those that were not."""

    WORSENED = auto()
    WORST = auto()  # in a figure that is past a bound, although no item got worse


class Item(NamedTuple):
    columns: dict[str, str]  # empty if no run at hand has its text
    old: float | None  # its own score, where the metric has one
    new: float | None
    columns_before: dict[str, str]  # those that the baseline's file has otherwise


class Culprits(NamedTuple):
    """The items of one cell that have one trouble."""

    trouble: Trouble | Cause
    metric: str
    number: int
    items: Sequence[Item]  # the worst first, up to the number that was asked for
    old_mean: float | None  # of all their scores in the baseline

    @property
    def are_named(self) -> bool:
        return any(item.columns for item in self.items)


class _Chosen(NamedTuple):
    """Some of `items`, the worst first."""

    items: Items
    at: Indices
    old: Floats
    new: Floats


class Finder:
    """Finds the culprits of any cell, and works out what they share only once."""

    def __init__(self, scored: Scored, pairing: Pairing, decision: Decision, before: Kept) -> None:
        self.scored, self.pairing, self.decision, self.before = scored, pairing, decision, before
        self.losses = Losses(pairing)

    def in_cell(self, cell: Cell, columns: Sequence[str], most: int | None) -> list[Culprits]:
        """For each figure that blocks. Items that several metrics lack are listed once."""
        found: list[Culprits] = []
        for name, judgement in self._blocking[cell]:
            for trouble, chosen in self._of_figure(cell, name, judgement):
                is_told = isinstance(trouble, Cause) and any(
                    (each.trouble, each.number) == (trouble, len(chosen.at)) for each in found
                )
                if len(chosen.at) and not is_told:
                    items = self._described(chosen, columns, most, with_domain=cell.pooled)
                    found.append(Culprits(trouble, name, len(chosen.at), items, _mean(chosen.old)))
        return found

    @cached_property
    def _blocking(self) -> dict[Cell, list[tuple[str, Judgement]]]:
        """Lost items are clearest where each is simply right or wrong, so such a metric comes first."""

        def rank(judgement: Judgement) -> tuple[tuple[bool, int], bool]:
            change = judgement.case.by_items
            return judgement.finding.rank[:2], change is None or change.lost is None

        found: dict[Cell, list[tuple[str, Judgement]]] = {}
        for (cell, name), each in sorted(
            self.decision.judgements.items(), key=lambda pair: rank(pair[1])
        ):
            if each.blocks:
                found.setdefault(cell, []).append((name, each))
        return found

    def _of_figure(
        self, cell: Cell, name: str, judgement: Judgement
    ) -> Iterator[tuple[Trouble | Cause, _Chosen]]:
        case, findings = (
            judgement.case,
            [f for f in (judgement.finding, *judgement.others) if f.blocks],
        )
        parts = case.figure.parts
        cells = {part for part, _ in parts} or self._cells_of(cell)
        if parts:  # a gap or an index, whose items are its cells'
            case = self.decision.judgements.get(parts[0], judgement).case
        key = case.figure.definition or (case.comparison and case.comparison.before.definition)
        if not key or (metric := self.scored.metrics.get(key)) is None:
            return
        worse = metric.worse if parts else case.worse
        if any(each.verdict in _OF_A_DROP for each in findings) and not metric.formula.stated:
            chosen = self._worsened(metric, cells, worse, once=cell.pooled)
            if len(chosen.at) or not any(isinstance(each.reason, PastBound) for each in findings):
                yield Trouble.WORSENED, chosen
            elif not parts:
                yield Trouble.WORST, self._worst(metric, cells, once=cell.pooled)
        for cause in dict.fromkeys(
            cause for each in findings for cause in _causes(each, judgement)
        ):
            yield cause, self._left_out(metric, cells, cause, once=cell.pooled)

    def _cells_of(self, cell: Cell) -> set[Cell]:
        if not cell.pooled:
            return {cell}
        return {
            each for each in self.decision.cells if not each.pooled and each.pooled_figure == cell
        }

    def _worsened(self, metric: Metric, cells: set[Cell], worse: int, once: bool) -> _Chosen:
        items, paired = self.pairing.population.items, self.pairing.metrics.get(metric.key)
        at = _within(items, cells, once)
        if paired is None or paired.by_cell is None:
            return _Chosen(items, at[:0], np.zeros(0), np.zeros(0))
        loss = worse * self.losses.change(metric)[at]
        at = self._worst_first(items, at[loss > 0], loss[loss > 0])
        old, new = (item_scores(metric, side.raw, at) for side in paired.by_cell)
        return _Chosen(items, at, old, new)

    def _worst(self, metric: Metric, cells: set[Cell], once: bool) -> _Chosen:
        items = self.scored.run.population.items
        at = _within(items, cells, once)
        badness = metric.worse * item_scores(metric, items.outcomes.get(metric.key), at)
        # Where all score alike, all are at fault.
        is_bad = (badness > (_mean(badness) or 0)) | (
            badness == np.nanmax(badness, initial=-np.inf)
        )
        at = self._worst_first(items, at[is_bad], badness[is_bad])
        return _Chosen(
            items,
            at,
            np.full(len(at), np.nan),
            item_scores(metric, items.outcomes.get(metric.key), at),
        )

    def _left_out(self, metric: Metric, cells: set[Cell], cause: Cause, once: bool) -> _Chosen:
        items, paired = self.pairing.old_items, self.pairing.metrics.get(metric.key)
        at = _within(items, cells, once)
        amounts = paired.left_out.get(cause) if paired else None
        at = at[:0] if amounts is None else at[amounts[at] > 1e-9]
        old = item_scores(metric, items.outcomes.get(metric.key), at)
        if cause == Cause.UNSCORED and not len(
            at
        ):  # the errors are on items that the baseline lacks
            items = self.scored.run.population.items
            at = _within(items, cells, once)
            at = at[_has_unscored_rows(items, metric)[at]]
            old = np.full(len(at), np.nan)
        return _Chosen(items, at, old, np.full(len(at), np.nan))

    def _worst_first(self, items: Items, at: Indices, badness: Floats) -> Indices:
        """And then in the order of the input."""
        kept = self.scored.run.kept
        place = kept.first_rows(items, at) if kept.pieces else at
        return at[np.lexsort((place, -badness.round(9)))]

    def _described(
        self, chosen: _Chosen, columns: Sequence[str], most: int | None, with_domain: bool
    ) -> list[Item]:
        at = chosen.at[:most]
        now, before = (
            _texts(kept, columns, chosen.items, at) for kept in (self.scored.run.kept, self.before)
        )
        if with_domain:  # an id names an item only within its cell
            for own, earlier, cell in zip(now, before, chosen.items.cell[at].tolist(), strict=True):
                if own or earlier:
                    (own or earlier)["domain"] = chosen.items.cells[cell].domain or ""
        return [
            Item(
                own or earlier,
                _number(old),
                _number(new),
                {k: v for k, v in earlier.items() if own and own.get(k) != v},
            )
            for own, earlier, old, new in zip(
                now, before, chosen.old[:most], chosen.new[:most], strict=True
            )
        ]


def is_about_items(judgement: Judgement) -> bool:
    """Whether it blocks for a reason that single items may have."""
    findings = (judgement.finding, *judgement.others)
    return any(
        each.blocks and (each.verdict in _OF_A_DROP or _causes(each, judgement))
        for each in findings
    )


def _causes(finding: Finding, judgement: Judgement) -> list[Cause]:
    """Of the items that a finding is about."""
    comparison = judgement.case.comparison
    if isinstance(finding.reason, ItemsMissing):
        return list(finding.reason.missing)
    if finding.is_of_errors:
        return [Cause.UNSCORED]
    is_about_them = isinstance(finding.reason, HeavyItems) or finding.verdict == Verdict.NO_EVIDENCE
    return list(comparison.missing) if comparison and is_about_them else []


def _within(items: Items, cells: set[Cell], once: bool) -> Indices:
    """With `once`, an item that is in several cells is taken from one."""
    bounds = items.bounds()
    own = [
        np.arange(bounds[n], bounds[n + 1]) for n, cell in enumerate(items.cells) if cell in cells
    ]
    at = np.concatenate([np.zeros(0, np.intp), *own])
    return (
        at[np.sort(np.unique(items.id[at], return_index=True)[1])]
        if once and items.copy.any()
        else at
    )


def _has_unscored_rows(items: Items, metric: Metric) -> Mask:
    """Rows outside a metric's `where` are unscored too, and nothing tells them from errors here."""
    if metric.key not in items.outcomes or "where" in metric.settings:
        return np.zeros(len(items), np.bool_)
    return items.outcomes[metric.key].scored(len(items)) < items.rows_each()


def _texts(kept: Kept, columns: Sequence[str], items: Items, at: Indices) -> list[dict[str, str]]:
    """Empty for an item that the run does not have."""
    keys = [key for key in columns if key in kept.keys]
    if not keys:
        return [{} for _ in at]
    has = np.isin(np.arange(len(at)), kept.rows_of(items, at)[0])
    rows = zip(*(kept.texts(key, items, at) for key in keys), strict=True)
    return [
        dict(zip(keys, row, strict=True)) if found else {}
        for row, found in zip(rows, has, strict=True)
    ]


def _number(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def _mean(values: Floats) -> float | None:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else None
