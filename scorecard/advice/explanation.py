"""What broke and where: the items behind each block, the commonest wrong answers, and the slices."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from scorecard.advice import culprits
from scorecard.advice.culprits import Culprits, Finder, Trouble
from scorecard.advice.slices import Slice, find_slices
from scorecard.common.cells import Cell
from scorecard.common.errors import InputError
from scorecard.gate.decision import Decision
from scorecard.gate.verdicts import Finding
from scorecard.items.plan import Plan
from scorecard.pairing.baseline import Baseline, FromEntry, FromFile
from scorecard.pairing.comparing import Comparisons
from scorecard.reading.source import column_key
from scorecard.runs import kept
from scorecard.scoring.scored import Scored

_COMMONEST = 5
_MOST_COUNTED = 10_000  # items of a cell, in the search for its commonest wrong answers


class WrongAnswer(NamedTuple):
    label: str
    prediction: str
    items: int


class ExplainedCell(NamedTuple):
    cell: Cell
    reasons: Sequence[tuple[str, Finding]]  # by metric, the worst first
    captions: Sequence[str]  # of a gap: which cells it lies between
    folded: bool  # whether the baseline has only sums for it
    culprits: Sequence[Culprits]
    changes: Sequence[WrongAnswer]  # the commonest, among the first culprits

    @property
    def finding(self) -> Finding:
        return self.reasons[0][1]


class Explanation(NamedTuple):
    baseline: FromEntry | FromFile | None
    withheld: bool
    cells: list[ExplainedCell]  # those that block
    others: list[ExplainedCell]  # with a drop that is excused, or is only a warning
    slices: list[Slice]
    ids: Sequence[str]  # the columns that name an item
    digests: Sequence[str]  # the columns that mean nothing to a person


class Request(NamedTuple):
    show: list[str]  # more columns
    most: int | None  # items of a cell
    withheld: bool  # whether nothing may be shown of single items


def explain(
    scored: Scored,
    baseline: Baseline,
    comparisons: Comparisons,
    decision: Decision,
    request: Request,
) -> Explanation:
    """The run must have kept its rows. Raises InputError if it cannot be paired."""
    plan = scored.run.plan
    if (finder := culprits.finder(scored, baseline, comparisons, decision)) is None:
        raise InputError(
            "explain follows single items, so both runs need an id column, and the baseline must "
            "keep its items. Add ids, or use --against."
        )
    for column in request.show:
        plan.table.require(column, "It is named by --show.")
    asked = [*kept.for_reports(plan), *map(column_key, request.show)]
    columns = list(dict.fromkeys([*plan.listed_ids, *kept.for_explain(plan), *asked]))
    hidden = {column for log in plan.table.logs for column in log.digests} - {*request.show}
    folded = {*finder.losses.pairing.population.buckets.cells}

    def explained(cell: Cell) -> ExplainedCell:
        figures = scored.grid.scores(cell).figures.values() if cell.combined else ()
        found = finder.in_cell(cell, columns, 0 if request.withheld else request.most)
        return ExplainedCell(
            cell=cell,
            reasons=[
                (fault.metric, each) for fault in finder.faults[cell] for each in fault.findings
            ],
            captions=[each.estimate.caption for each in figures if each.estimate.caption],
            folded=cell in folded,
            culprits=[each._replace(old_mean=None) for each in found]
            if request.withheld
            else found,
            changes=[]
            if request.withheld
            else _wrong_answers(finder, cell, _answers(plan, hidden)),
        )

    return Explanation(
        baseline=baseline.origin,
        withheld=request.withheld,
        cells=list(map(explained, decision.blocking)),
        others=[explained(cell) for cell in finder.faults if not decision.cells[cell].blocks],
        slices=[]
        if request.withheld
        else find_slices(scored, finder.losses, decision, baseline.kept),
        ids=plan.listed_ids,
        digests=sorted(hidden),
    )


def _answers(plan: Plan, hidden: set[str]) -> list[str]:
    """The columns of the right answer and of the model's. Empty if the run lacks one."""
    label, said = (column_key(plan.named.get(role, role)) for role in ("label", "prediction"))
    if plan.table.logs:
        label = "expected" if label in hidden else label
        said = said if said in kept.for_explain(plan) else "output"
    return [label, said] if plan.table.has(label) and plan.table.has(said) else []


def _wrong_answers(finder: Finder, cell: Cell, columns: list[str]) -> list[WrongAnswer]:
    found = finder.in_cell(cell, columns, _MOST_COUNTED) if columns else []
    if not found or found[0].trouble != Trouble.WORSENED:
        return []
    pairs = Counter(tuple(item.columns.values()) for item in found[0].items)
    wrong = [
        (pair, items) for pair, items in pairs.most_common() if len(set(pair)) == 2 and items > 1
    ]
    return [WrongAnswer(pair[0], pair[1], items) for pair, items in wrong[:_COMMONEST]]
