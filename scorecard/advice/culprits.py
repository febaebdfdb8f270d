"""The items behind a verdict: those that got worse, or those that could not be compared."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scorecard.advice.losses import Losses
from scorecard.advice.picking import Picked, Picker, Signs
from scorecard.common.arrays import Indices
from scorecard.common.cells import GAP, Cell
from scorecard.gate.decision import Decision, Judgement
from scorecard.gate.verdicts import Finding, HeavyItems, ItemsMissing, PastBound, Verdict
from scorecard.items.model import NO_ITEMS, Items
from scorecard.pairing.baseline import Baseline
from scorecard.pairing.comparing import Comparisons, Unpaired
from scorecard.pairing.partners import Cause
from scorecard.pairing.shared import Pairing, pair
from scorecard.runs.kept import Kept
from scorecard.scoring.scored import Scored
from scorecard.tallies.population import Population

_OF_A_DROP = (Verdict.REGRESSED, Verdict.UNPROVEN, Verdict.INCONCLUSIVE)


class Trouble(Enum):
    """Of items that were compared. `Cause` has the troubles of those that were not."""

    WORSENED = auto()
    MOVED = (
        auto()
    )  # in the way that widens a gap or breaks a bound, which need not be for the worse
    FURTHEST = auto()  # in a figure that is past a bound, although no item moved that way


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


class Fault(NamedTuple):
    """A figure, with its findings that block. In a cell that does not block, those of a drop."""

    metric: str
    judgement: Judgement
    findings: list[Finding]


def finder(
    scored: Scored, baseline: Baseline, comparisons: Comparisons, decision: Decision
) -> Finder | None:
    """None if single items cannot be followed."""
    pairing = comparisons.pairing
    if pairing is Unpaired.NO_ITEMS_KEPT and baseline.origin is None:  # a check of floors alone
        pairing = pair(scored, Population(NO_ITEMS), [])
    return (
        None if isinstance(pairing, Unpaired) else Finder(scored, pairing, decision, baseline.kept)
    )


def is_about_items(judgement: Judgement) -> bool:
    """Whether it blocks for a reason that single items may have."""
    findings = (each for each in (judgement.finding, *judgement.others) if each.blocks)
    return any(each.verdict in _OF_A_DROP or _causes(each, judgement) for each in findings)


class Finder:
    """Finds the culprits of any cell, and works out what they share only once."""

    def __init__(self, scored: Scored, pairing: Pairing, decision: Decision, before: Kept) -> None:
        self.scored, self.decision, self.before = scored, decision, before
        self.losses = Losses(pairing)

    @cached_property
    def faults(self) -> dict[Cell, list[Fault]]:
        """The worst first. Among equals, a pass/fail metric leads, since its lost items are clearest."""

        def rank(judgement: Judgement) -> tuple[tuple[bool, int], bool]:
            change = judgement.case.by_items
            return judgement.finding.rank[:2], change is None or change.lost is None

        found: dict[Cell, list[Fault]] = {}
        for (cell, name), each in sorted(
            self.decision.judgements.items(), key=lambda pair: rank(pair[1])
        ):
            blocks = self.decision.cells[cell].blocks
            findings = [
                f
                for f in (each.finding, *each.others)
                if (f.blocks if blocks else f.verdict in _OF_A_DROP)
            ]
            if findings:
                found.setdefault(cell, []).append(Fault(name, each, findings))
        return found

    def in_cell(self, cell: Cell, columns: Sequence[str], most: int | None) -> list[Culprits]:
        """Items that several metrics lack are listed once."""
        found: list[Culprits] = []
        for fault in self.faults[cell]:
            for trouble, picked in self._of_figure(cell, fault):
                number, known = len(picked.at), picked.old[~np.isnan(picked.old)]
                is_told = isinstance(trouble, Cause) and (trouble, number) in [
                    (c.trouble, c.number) for c in found
                ]
                if number and not is_told:
                    items = self._described(picked, columns, most, with_domain=cell.pooled)
                    mean = float(known.mean()) if len(known) else None
                    found.append(Culprits(trouble, fault.metric, number, items, mean))
        return found

    def _of_figure(self, cell: Cell, fault: Fault) -> Iterator[tuple[Trouble | Cause, Picked]]:
        case, run = fault.judgement.case, self.scored.run
        parts = case.figure.parts  # of a gap or an index, whose items are its cells'
        figure = self.scored.grid.scores(parts[0][0]).figures[parts[0][1]] if parts else case.figure
        key = figure.definition or (case.comparison and case.comparison.before.definition)
        if not key or (metric := self.scored.metrics.get(key)) is None:
            return
        picker, signs = Picker(run, self.losses, metric), self._signs(cell, fault)
        if any(each.verdict in _OF_A_DROP for each in fault.findings) and not metric.formula.stated:
            moved = picker.moved(signs)
            if len(moved.at):
                yield (
                    (
                        Trouble.WORSENED
                        if set(signs.values()) <= set(metric.losing_signs)
                        else Trouble.MOVED
                    ),
                    moved,
                )
            elif not parts and any(isinstance(each.reason, PastBound) for each in fault.findings):
                yield Trouble.FURTHEST, picker.furthest(signs)
        causes = (cause for each in fault.findings for cause in _causes(each, fault.judgement))
        for cause in dict.fromkeys(causes):
            yield cause, picker.left_out(signs, cause)

    def _signs(self, cell: Cell, fault: Fault) -> Signs:
        """The cells that a figure is made of, each with the way in which an item moves it towards its fault."""
        case, reason = fault.judgement.case, fault.findings[0].reason
        sign = (
            int(np.sign(reason.value - reason.bound))
            if isinstance(reason, PastBound)
            else case.worse
        )
        parts = case.figure.parts
        if cell.capability.startswith(GAP) and len(parts) > 1:
            values = {
                part: self.scored.grid.scores(part).figures[name].estimate.value or 0
                for part, name in parts
            }
            return {
                min(values, key=values.__getitem__): -sign,
                max(values, key=values.__getitem__): sign,
            }
        if parts or not cell.pooled:
            return dict.fromkeys([part for part, _ in parts] or [cell], sign)
        return {
            each: sign
            for each in self.decision.cells
            if not each.pooled and each.pooled_figure == cell
        }

    def _described(
        self, picked: Picked, columns: Sequence[str], most: int | None, with_domain: bool
    ) -> list[Item]:
        items, at, found = picked.items, picked.at[:most], []
        now, before = (
            _texts(kept, columns, items, at) for kept in (self.scored.run.kept, self.before)
        )
        for place, (own, earlier) in enumerate(zip(now, before, strict=True)):
            changed = {key: text for key, text in earlier.items() if own and own.get(key) != text}
            shown = own or earlier
            if shown and with_domain:  # an id names an item only within its cell
                shown["domain"] = items.cells[items.cell[at[place]]].domain or ""
            found.append(
                Item(shown, _number(picked.old[place]), _number(picked.new[place]), changed)
            )
        return found


def _causes(finding: Finding, judgement: Judgement) -> list[Cause]:
    """Of the items that a finding is about."""
    comparison = judgement.case.comparison
    if isinstance(finding.reason, ItemsMissing):
        return list(finding.reason.missing)
    if finding.is_of_errors:
        return [Cause.UNSCORED]
    is_about_them = isinstance(finding.reason, HeavyItems) or finding.verdict == Verdict.NO_EVIDENCE
    return list(comparison.missing) if comparison and is_about_them else []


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
