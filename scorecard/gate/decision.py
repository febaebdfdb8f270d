"""The gate: a verdict for every figure of both grids, under all the policies together."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from scorecard.common.cells import Cell, in_order, select
from scorecard.config.limits import Limits
from scorecard.config.rules import DatedRule
from scorecard.config.schema import as_list
from scorecard.gate import coverage, reach
from scorecard.gate.cases import Case
from scorecard.gate.policy import Policy
from scorecard.gate.reach import Detectable
from scorecard.gate.ruling import Ruling, rule
from scorecard.gate.verdicts import Finding, PastLimit, Plain, Source, Verdict
from scorecard.pairing.comparing import Comparisons
from scorecard.scoring.grid import Figure, FigureKey, Grid
from scorecard.stats.distributions import normal_point
from scorecard.stats.family import USUAL_RATE

_COMPARED = (Verdict.REGRESSED, Verdict.UNPROVEN, Verdict.INCONCLUSIVE, Verdict.PASS)
_NEAR_THE_WORST = 0.05
_UNGATED = Finding(Verdict.UNGATED, False, Plain.NO_RULE)


class Judgement(NamedTuple):
    """Of one metric in one cell."""

    case: Case
    finding: Finding  # the worst, which is the verdict
    others: tuple[Finding, ...] = ()  # the rest that block or warn
    limits: Limits = Limits()  # under which the worst was found
    limit: float | None = None  # the tightest allowed drop, where there is a change
    p_adjusted: float | None = None
    detectable: Detectable | None = None
    shift: Finding | None = None  # see `coverage.shift`
    owners: tuple[str, ...] = ()
    anchor: int | None = None  # the older entry that it is against, if not the baseline

    @property
    def verdict(self) -> Verdict:
        return self.finding.verdict

    @property
    def blocks(self) -> bool:
        return self.finding.blocks

    @property
    def is_loss(self) -> bool:
        """Whether a rebase must accept it. A figure that never had evidence has nothing to lose."""
        return self.blocks and self.case.had_evidence

    @property
    def ended(self) -> DatedRule | None:
        return next(filter(None, (each.ended for each in (self.finding, *self.others))), None)

    @property
    def losses(self) -> list[Finding]:
        """All that a rebase must accept of it."""
        found = [self.finding, *self.others] if self.is_loss else []
        return [each for each in (*found, self.shift) if each and each.blocks]


class Decision(NamedTuple):
    judgements: Mapping[FigureKey, Judgement]  # in the order of their cells
    cells: Mapping[Cell, Finding]  # the worst finding in each
    blocking: list[Cell]  # worst first
    improved: list[Cell]  # with a gain that is clear even among this many checks
    compared: bool  # whether any change was held to a limit
    could_fail: bool  # whether any of those had room to get worse, under each policy alone
    partial: bool  # whether only some cells were asked for

    @property
    def passed(self) -> bool:
        return self.could_fail and not self.blocking

    def with_judgements(self, others: Mapping[FigureKey, Judgement]) -> Decision:
        judgements = {**self.judgements, **others}
        cells, blocking = _by_cell(judgements)
        return self._replace(judgements=judgements, cells=cells, blocking=blocking)


class UnjudgedError(Exception):
    """A fault in the program. It ends the command, so that it can never be taken for a pass."""


def decide(
    grid: Grid, comparisons: Comparisons, policies: Sequence[Policy], only: Collection[str] = ()
) -> Decision:
    """Each figure gets its strictest verdict, so one policy can tighten another but not loosen it.

    `only` holds patterns of cells. Raises UnjudgedError if a figure of the baseline has no
    comparison, or if no policy covers a figure in a cell.
    """
    cells = {*grid.cells, *comparisons.baseline.cells}
    if only:
        cells = set().union(*(select(pattern, cells, "--only") for pattern in only))
    cases = {
        (cell, name): _case(grid, comparisons, cell, name)
        for cell in in_order(cells)
        for name in {**grid.scores(cell).figures, **comparisons.baseline.scores(cell).figures}
    }
    rulings = [rule(cases, policy, comparisons.baseline.significance) for policy in policies]
    judgements = {
        key: _strictest(key, case, [each[key] for each in rulings if key in each])
        for key, case in cases.items()
    }

    compared = any(
        each.verdict in _COMPARED and (each.limit is not None or policies[0].has_no_baseline)
        for each in judgements.values()
    )
    cells_found, blocking = _by_cell(judgements)
    return Decision(
        judgements=judgements,
        cells=cells_found,
        blocking=blocking,
        improved=_improved(judgements),
        compared=compared,
        could_fail=compared and (policies[0].has_no_baseline or all(map(_any_could_fail, rulings))),
        partial=bool(only),
    )


def _by_cell(judgements: Mapping[FigureKey, Judgement]) -> tuple[dict[Cell, Finding], list[Cell]]:
    """Each cell's worst finding, and the cells that block."""
    worst: dict[Cell, Finding] = {}
    for (cell, _), judgement in judgements.items():
        if cell not in worst or judgement.finding.rank < worst[cell].rank:
            worst[cell] = judgement.finding
    blocking = [cell for cell, finding in worst.items() if finding.blocks]
    return worst, sorted(blocking, key=lambda cell: worst[cell].rank)


def _case(grid: Grid, comparisons: Comparisons, cell: Cell, name: str) -> Case:
    scores, comparison = grid.scores(cell), comparisons.figures.get((cell, name))
    if comparison is None and name in comparisons.baseline.scores(cell).figures:
        raise UnjudgedError(f"{name} in {cell.name} was not compared")
    figure = scores.figures.get(name) or Figure()
    return Case(scores, figure, comparison, grid.better(figure))


def _strictest(key: FigureKey, case: Case, rulings: list[Ruling]) -> Judgement:
    cell, name = key
    if not rulings:
        if not cell.pooled:
            raise UnjudgedError(f"no policy covers {name} in {cell.name}")
        return Judgement(case, _UNGATED)

    strictest = min(rulings, key=lambda ruling: ruling.findings[0].rank)
    own = rulings[0].findings if rulings[0].source == Source.FILE else None
    findings: list[Finding] = []
    for ruling in [strictest, *(each for each in rulings if each is not strictest)]:
        for finding in ruling.findings:
            matters = finding.blocks or finding.verdict == Verdict.REGRESSED
            if not findings or (matters and not any(map(finding.repeats, findings))):
                is_unsigned = finding.blocks and own is not None and not finding.is_among(own)
                findings.append(finding._replace(source=ruling.source, is_unsigned=is_unsigned))
    case, limits, family = strictest.case, strictest.limits, strictest.family
    owners = [each.limits.owner for each in rulings if each.limits.owner][:1]
    owners += [each.ended.rule.get("owner", ()) for each in findings if each.ended]
    names = tuple(dict.fromkeys(name for each in owners for name in as_list(each)))
    judgement = Judgement(case, findings[0], tuple(findings[1:]), limits, owners=names)
    if (change := case.change) is None:
        return judgement
    limit = min(ruling.limits.allowed_drop(change.baseline) for ruling in rulings)
    shifts = filter(None, (coverage.shift(each.case, each.limits) for each in rulings))
    is_explained = any(
        each.blocks and (isinstance(each.reason, PastLimit) or each.is_of_errors)
        for each in findings
    )
    return judgement._replace(
        limit=limit if math.isfinite(limit) else None,
        p_adjusted=family.adjusted(change.test) if change.test else None,
        detectable=reach.detectable(change, limits, family, limit, case.worse)
        if math.isfinite(limit)
        else None,
        shift=None if is_explained else min(shifts, key=lambda each: each.rank, default=None),
    )


def _any_could_fail(rulings: Mapping[FigureKey, Ruling]) -> bool:
    compared = [
        (ruling.case, ruling.limits)
        for (cell, _), ruling in rulings.items()
        if ruling.findings[0].verdict in _COMPARED and ruling.case.change and not cell.combined
    ]
    # A cost or a latency can always get worse, which says nothing of the answers.
    scores = [(case, limits) for case, limits in compared if _has_a_worst(case)]
    return any(_could_fail(case, limits) for case, limits in scores or compared)


def _has_a_worst(case: Case) -> bool:
    return case.change is not None and math.isfinite(case.change.scale.bounds[case.worse > 0])


def _could_fail(case: Case, limits: Limits) -> bool:
    """False if the baseline is at its worst already, or so near it that the limit allows the rest."""
    change, worse = case.change, case.worse
    assert change is not None
    if case.better == "neither":
        return True
    lowest, highest = (0, 1) if change.scale.share_of else change.scale.bounds
    room = highest - change.baseline if worse > 0 else change.baseline - lowest
    is_worse = worse * change.delta > room  # a score of zeros and ones can have another range
    limit = limits.allowed_drop(change.baseline)
    return room > min(limit, _NEAR_THE_WORST) + 1e-12 or is_worse or limits.bounded


def _improved(judgements: Mapping[FigureKey, Judgement]) -> list[Cell]:
    gated = {key: j.case for key, j in judgements.items() if j.verdict != Verdict.UNGATED}
    bar = -normal_point(USUAL_RATE / 2 / max(len(gated), 1))
    cells = [
        cell
        for (cell, _), case in gated.items()
        if not (case.is_sampled and case.figure.failed)  # errors may have taken its failures
        if case.clear_gain and case.change and case.change.test and case.change.test.score < bar
    ]
    return list(dict.fromkeys(cells))
