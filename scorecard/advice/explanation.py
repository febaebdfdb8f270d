"""What broke and where: the lost items, the commonest wrong answers, and the slices."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from scorecard.advice import slices
from scorecard.advice.losses import Losses, item_losses
from scorecard.common.arrays import Floats, Indices, sum_by
from scorecard.common.cells import Cell
from scorecard.common.errors import InputError
from scorecard.common.threads import in_threads
from scorecard.config.writing import selector
from scorecard.gate.decision import Decision
from scorecard.gate.verdicts import Finding
from scorecard.items.plan import Plan
from scorecard.pairing.baseline import FromEntry, FromFile
from scorecard.pairing.comparing import Comparisons, Unpaired
from scorecard.reading import values
from scorecard.reading.source import column_key
from scorecard.runs.run import Run

MAX_SEARCHED_CELLS = 200
_OUTPUTS = ("prediction", "correct", "score", "answer")
_COMMONEST = 5


class WrongAnswer(NamedTuple):
    label: str
    prediction: str
    items: int


class ExplainedCell(NamedTuple):
    cell: Cell
    finding: Finding
    folded: bool = False  # whether the baseline has only sums for it
    metric: str | None = None
    lost: int = 0
    changes: Sequence[WrongAnswer] = ()  # the commonest
    items: Sequence[dict[str, str]] = ()  # the worst first, each by column
    digests: Sequence[str] = ()  # those of the columns that mean nothing to a person


class Slice(NamedTuple):
    cell: str
    metric: str
    where: dict[str, Any]
    items: int
    share: float
    delta: float
    delta_elsewhere: float
    p_adjusted: float
    config: dict[str, Any]  # the settings that would gate it


class Explanation(NamedTuple):
    baseline: FromEntry | FromFile | None
    withheld: bool
    cells: list[ExplainedCell]
    slices: list[Slice]


class Request(NamedTuple):
    show: list[str]  # more columns
    most: int | None  # items of a cell
    withheld: bool  # whether nothing may be shown of single items


def explain(
    run: Run,
    comparisons: Comparisons,
    decision: Decision,
    origin: FromEntry | FromFile | None,
    request: Request,
) -> Explanation:
    """The run must have kept its rows. Raises InputError if it cannot be paired."""
    pairing = comparisons.pairing
    if isinstance(pairing, Unpaired):
        raise InputError(
            "explain follows single items, so both runs need an id column, and the baseline must "
            "keep its items. Add ids, or use --against."
        )
    for column in request.show:
        run.plan.table.require(column, "It is named by --show.")
    losses, folded = item_losses(run, pairing, decision), set(pairing.population.buckets.cells)
    cells = [
        _with_items(ExplainedCell(cell, decision.cells[cell], cell in folded), losses, request)
        for cell in decision.blocking
    ]
    return Explanation(origin, request.withheld, cells, [] if request.withheld else _slices(losses))


def _columns(plan: Plan, *roles: str) -> list[str]:
    return [column_key(plan.named.get(role, role)) for role in roles]


def _with_items(found: ExplainedCell, losses: Losses, request: Request) -> ExplainedCell:
    if found.cell not in losses.subjects:
        return found
    lost, plan = losses.worsened_in(found.cell), losses.run.plan
    found = found._replace(metric=losses.subjects[found.cell].name, lost=len(lost))
    if request.withheld:
        return found

    def texts(keys: list[str], items: Indices) -> list[tuple[str, ...]]:
        columns = [values.text(losses.column(key, items)).to_pylist() for key in keys]
        return list(zip(*columns, strict=True))

    answers = _columns(plan, "label", "prediction")
    own, hidden = answers, set[str]()
    if plan.table.logs:
        hidden = {column for log in plan.table.logs for column in log.digests} - {*request.show}
        # `prediction` is there only for the tasks that have one score.
        label, said = answers
        said = said if all(said in log.header for log in plan.table.logs) else "output"
        own = ["question", label, "expected", said]
        answers = ["expected" if label in hidden else label, said]
    own = [*plan.listed_ids, *filter(plan.table.has, own)]
    pairs = texts(answers, lost) if all(map(plan.table.has, answers)) else []
    common = Counter(pair for pair in pairs if pair[0] != pair[1]).most_common(_COMMONEST)
    shown = list(dict.fromkeys([*own, *map(column_key, request.show)]))
    return found._replace(
        changes=[WrongAnswer(pair[0], pair[1], items) for pair, items in common if items > 1],
        items=[dict(zip(shown, row, strict=True)) for row in texts(shown, lost[: request.most])],
        digests=sorted(hidden),
    )


def _slices(losses: Losses) -> list[Slice]:
    items, plan = losses.items, losses.run.plan
    worsened = sum_by(items.cell, losses.loss > 0, len(items.cells))
    searched = min(MAX_SEARCHED_CELLS, np.count_nonzero(worsened))
    chosen = np.sort(np.argsort(-worsened, kind="stable")[:searched])
    rows = np.flatnonzero(np.isin(items.cell, chosen) & ~np.isnan(losses.loss))
    if not len(rows):
        return []
    # The model's own output would only find the items that it got wrong.
    unwanted = {
        *_columns(plan, *_OUTPUTS),
        plan.roles["id"],
        *(column_key(column) for log in plan.table.logs for column in log.outputs),
        *(plan.columns - {*_columns(plan, "label")}),
    }
    keys = sorted(losses.run.kept[0].keys() - unwanted)
    features = in_threads(lambda key: slices.feature(key, losses.column(key, rows)), keys)
    cell, loss = chosen.searchsorted(items.cell[rows]), losses.loss[rows]
    cells = [items.cells[index] for index in chosen]
    inflation = _inflation(losses, cells, cell, loss)
    search = slices.search(cell, loss, [each for each in features if each], inflation)
    return [
        _slice(losses, cells[each.cell], each, loss[each.inside], loss[search.rows(each.cell)])
        for each in search.findings()
    ]


def _inflation(losses: Losses, cells: list[Cell], cell: Indices, loss: Floats) -> Floats:
    """Per cell: how many times its units' variance is that of independent items."""
    if losses.items.unit is None:
        return np.ones(len(cells))
    variances = [losses.subjects[each].change.variance for each in cells]
    sizes = np.bincount(cell)
    alone = (sum_by(cell, loss**2) - sum_by(cell, loss) ** 2 / sizes) / sizes**2
    measured = np.array([np.inf if each is None else each for each in variances])
    return np.maximum(measured / alone.clip(1e-300), 1)


def _slice(
    losses: Losses, cell: Cell, found: slices.Standout, inside: Floats, whole: Floats
) -> Slice:
    subject = losses.subjects[cell]
    settings, gated = subject.metric.settings, "_".join([subject.name, *found.where])
    narrowed = settings | {"where": settings.get("where", {}) | found.where}
    lines: dict[str, Any] = {"metrics": {subject.name: settings, gated: narrowed}}
    if "metrics" in losses.run.plan.config.capabilities.get(cell.capability, {}):
        lines = {"capabilities": {cell.capability: lines}}
    rule = {"metric": selector(cell, gated)["metric"], "max_drop": subject.limit, "optional": True}
    elsewhere = float(whole.sum() - inside.sum()) / (len(whole) - len(inside))
    return Slice(
        cell=cell.name,
        metric=subject.name,
        where=found.where,
        items=len(inside),
        share=len(inside) / len(whole),
        delta=subject.worse * float(inside.mean()),
        delta_elsewhere=subject.worse * elsewhere,
        p_adjusted=found.p,
        config=lines | {"thresholds": [rule]},
    )
