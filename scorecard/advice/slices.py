"""Where in a cell its loss concentrates, and the config that would gate that slice."""

import re
from typing import Any, NamedTuple

import numpy as np

from scorecard.advice import search
from scorecard.advice.losses import Losses
from scorecard.common.arrays import Floats, Indices, sum_by
from scorecard.common.cells import Cell
from scorecard.common.threads import in_threads
from scorecard.config.writing import selector
from scorecard.gate.decision import Decision
from scorecard.items.model import Items
from scorecard.items.plan import Metric, Plan
from scorecard.reading.source import column_key
from scorecard.runs.kept import Kept
from scorecard.scoring.scored import Scored
from scorecard.stats.changes import Change
from scorecard.stats.sample import sample_by

MAX_SEARCHED_CELLS = 200
_MOST_COMPARED = 1000  # items of a slice
_OF_A_RUN = re.compile(
    r"(^|[_.])(finish|stop|error|status|latency|ms|seconds|duration|cost|output|response|completion)($|[_.])"
)
_OUTPUTS = ("prediction", "correct", "score", "answer")


class Slice(NamedTuple):
    cell: str
    metric: str
    where: dict[str, Any]
    items: int
    share: float
    delta: float
    delta_elsewhere: float
    p_adjusted: float
    config: dict[str, Any] | None  # the settings that would gate it, if any could


class _Subject(NamedTuple):
    """The metric that is searched in a cell."""

    cell: Cell
    name: str
    metric: Metric
    change: Change
    limit: float | None
    worse: int  # the sign of a change for the worse


def find_slices(scored: Scored, losses: Losses, decision: Decision, before: Kept) -> list[Slice]:
    """`before` has the baseline's columns, if it is a file."""
    items, kept, plan = losses.pairing.population.items, scored.run.kept, scored.run.plan
    subjects, bounds = [_subject(plan, decision, cell) for cell in items.cells], items.bounds()
    loss = np.full(len(items), np.nan)
    for subject, start, end in zip(subjects, bounds, bounds[1:], strict=False):
        if subject:
            loss[start:end] = subject.worse * losses.change(subject.metric)[start:end]
    worsened = sum_by(items.cell, loss > 0, len(items.cells))
    searched = min(MAX_SEARCHED_CELLS, np.count_nonzero(worsened))
    chosen = np.sort(np.argsort(-worsened, kind="stable")[:searched])
    at = np.flatnonzero(np.isin(items.cell, chosen) & ~np.isnan(loss))
    if not len(at):
        return []

    rows, keys = kept.first_rows(items, at), sorted(kept.keys - _unwanted(plan))
    features = in_threads(lambda key: search.feature(key, kept.column(key, rows)), keys)
    own = [each for number in chosen.tolist() if (each := subjects[number])]
    cell, loss = chosen.searchsorted(items.cell[at]), loss[at]
    inflation = np.ones(len(own)) if items.unit is None else _inflation(own, cell, loss)
    searched_in = search.search(cell, loss, [each for each in features if each], inflation)

    def described(found: search.Standout) -> Slice:
        subject, inside, whole = (
            own[found.cell],
            loss[found.inside],
            loss[searched_in.rows(found.cell)],
        )
        elsewhere = float(whole.sum() - inside.sum()) / (len(whole) - len(inside))
        is_stable = all(
            _is_stable(key, kept, before, items, at[found.inside]) for key in found.where
        )
        can_fire = is_stable and _falls_alone(subject, losses, at[found.inside])
        return Slice(
            cell=subject.cell.name,
            metric=subject.name,
            where=found.where,
            items=len(inside),
            share=len(inside) / len(whole),
            delta=subject.worse * float(inside.mean()),
            delta_elsewhere=subject.worse * elsewhere,
            p_adjusted=found.p,
            config=_gating(subject, found.where, plan) if can_fire else None,
        )

    return list(map(described, searched_in.findings()))


def _subject(plan: Plan, decision: Decision, cell: Cell) -> _Subject | None:
    """Of the metrics with a change, the one with the worst verdict."""
    ranked = []
    for name, metric in plan.metrics_in(cell).items():
        judgement = decision.judgements.get((cell, name))
        if judgement and (change := judgement.case.by_items) and not metric.formula.stated:
            # Lost items are clearest where each is simply right or wrong.
            rank = judgement.finding.rank[:2], change.lost is None
            ranked.append(
                (rank, _Subject(cell, name, metric, change, judgement.limit, judgement.case.worse))
            )
    return min(ranked, key=lambda pair: pair[0])[1] if ranked else None


def _unwanted(plan: Plan) -> set[str]:
    """The model's own output would only find the items that it got wrong."""
    label, *outputs = (column_key(plan.named.get(role, role)) for role in ("label", *_OUTPUTS))
    of_logs = (column_key(column) for log in plan.table.logs for column in log.outputs)
    return {*outputs, *of_logs, plan.roles["id"], *(plan.columns - {label})}


def _inflation(subjects: list[_Subject], cell: Indices, loss: Floats) -> Floats:
    """Per cell: how many times its units' variance is that of independent items."""
    sizes = np.bincount(cell)
    alone = (sum_by(cell, loss**2) - sum_by(cell, loss) ** 2 / sizes) / sizes**2
    measured = np.array(
        [np.inf if each.change.variance is None else each.change.variance for each in subjects]
    )
    return np.maximum(measured / alone.clip(1e-300), 1)


def _is_stable(key: str, now: Kept, before: Kept, items: Items, inside: Indices) -> bool:
    """Whether a column selects the same items in every run. Against a ledger, only its name can tell."""
    if key not in before.keys:
        return not _OF_A_RUN.search(key)
    return now.texts(key, items, inside[:_MOST_COMPARED]) == before.texts(
        key, items, inside[:_MOST_COMPARED]
    )


def _falls_alone(subject: _Subject, losses: Losses, inside: Indices) -> bool:
    """Whether the metric on these items alone got worse. On one class, AUROC has no value at all."""
    samples = losses.pairing.metrics[subject.metric.key].by_cell
    assert samples is not None
    old, new = (
        sample_by(
            each.formula, each.grouping, each.raw.take(np.isin(each.raw.owner, inside))
        ).value[each.grouping.index[subject.cell]]
        for each in samples
    )
    return bool(subject.worse * (new - old) > 1e-12)


def _gating(subject: _Subject, where: dict[str, Any], plan: Plan) -> dict[str, Any]:
    settings, gated, cell = subject.metric.settings, "_".join([subject.name, *where]), subject.cell
    narrowed = settings | {"where": settings.get("where", {}) | where}
    lines: dict[str, Any] = {"metrics": {subject.name: settings, gated: narrowed}}
    if "metrics" in plan.config.capabilities.get(cell.capability, {}):
        lines = {"capabilities": {cell.capability: lines}}
    rule = {
        "metric": selector(cell, gated)["metric"],
        "max_drop": subject.limit or 0,
        "optional": True,
    }
    return lines | {"thresholds": [rule]}
