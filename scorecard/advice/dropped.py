"""What is known of the items that left the test set. Dropping those that fail would hide a loss."""

from typing import NamedTuple

import numpy as np

from scorecard.common import digests
from scorecard.common.arrays import Digests, Mask, sum_by
from scorecard.common.cells import Cell
from scorecard.items.ids import with_joined_id
from scorecard.items.model import Items
from scorecard.items.placing import place
from scorecard.items.plan import Metric, Plan
from scorecard.metrics.kinds import Value
from scorecard.metrics.rows import Rows
from scorecard.pairing.comparing import Comparisons, Unpaired
from scorecard.reading import values
from scorecard.reading.source import column_key
from scorecard.runs.labels import own_predictions
from scorecard.scoring.scored import Scored

_OTHER_READINGS = {"equivalent", "lists", "label", "prediction"}


class Marks(NamedTuple):
    """How a run did on some items."""

    items: int
    failed: int | None = None  # where an item passes or fails
    # Otherwise a graded metric, and their mean in it:
    metric: str | None = None
    mean: float | None = None


class Dropped(NamedTuple):
    """The baseline's items that are absent or relabelled, in a whole run."""

    before: Marks  # of all of them
    now: Marks  # of the relabelled ones, by their new labels
    answered: int  # those for which the run has an answer that the old label can mark
    would_fail: int  # of those


def count_dropped(scored: Scored, comparisons: Comparisons, cells: set[Cell]) -> Dropped | None:
    """It reads the run's answers again, which is rarely needed and so not done for every check."""
    pairing = comparisons.pairing
    if isinstance(pairing, Unpaired) or cells.isdisjoint(pairing.dropped.cells):
        return None
    items, plan = pairing.dropped.only(cells), scored.run.plan
    # An item in several domains counts once.
    first = np.unique(items.id, return_index=True)[1] if items.copy.any() else np.arange(len(items))
    items = items.part(np.isin(np.arange(len(items)), first))
    marked = items.within(
        {cell for cell in items.cells if _goes_by_labels(scored, comparisons, cell)}
    )
    if "labels" not in plan.config.data:  # only then can a run answer an item that it does not have
        marked &= np.isin(items.id, scored.run.population.items.id)
    answered = wrong = np.zeros(0, np.bool_)
    if items.label is not None and marked.any():
        answered, wrong = _by_old_labels(items.part(marked), plan)
    new = scored.run.population.items
    relabelled = new.part(np.isin(_keys(new), _keys(items)))
    before, now = (_marks(each, scored) for each in (items, relabelled))
    return Dropped(before, now, int(answered.sum()), int(wrong.sum()))


def _keys(items: Items) -> Digests:
    return items.id ^ items.cell_digests()[items.cell]


def _marks(items: Items, scored: Scored) -> Marks:
    """An item with repeats failed if most of them did."""
    failed, graded = list[Mask](), Marks(len(items))
    for key, outcome in items.outcomes.items():
        metric, attempts = scored.metrics.get(key), outcome.scored(len(items))
        is_a_score = metric and metric.better == "higher" and metric.formula.is_mean
        if metric and is_a_score and outcome.is_plain and attempts.any():
            points = sum_by(outcome.owner, outcome.numbers["total"], len(items))
            if scored.samples[key].pooled.pass_fail.all() and not outcome.graded().any():
                failed.append(points < attempts / 2)
            else:
                graded = Marks(len(items), None, metric.name, float(points.sum() / attempts.sum()))
    return Marks(len(items), int(np.any(failed, axis=0).sum())) if failed else graded


def _goes_by_labels(scored: Scored, comparisons: Comparisons, cell: Cell) -> bool:
    """Whether an answer is right here just if it equals its label."""
    plan, before = scored.run.plan, comparisons.baseline.scores(cell).figures

    def does(name: str, metric: Metric) -> bool:
        if Value.CLASS not in metric.kind.takes or _OTHER_READINGS & metric.settings.keys():
            return False
        follows = (
            plan.can_verify_correct(metric) and name in before and before[name].contradicted == 0
        )
        return follows or {"label", "prediction"} <= metric.columns.keys()

    return not plan.table.logs and any(
        does(name, metric) for name, metric in plan.metrics(cell.capability).items()
    )


def _by_old_labels(items: Items, plan: Plan) -> tuple[Mask, Mask]:
    """Per item: whether the run has an answer for it, and whether most of those differ from its label."""
    assert items.label is not None
    table, prediction = (
        own_predictions(plan.table),
        column_key(plan.named.get("prediction", "prediction")),
    )
    cell_columns = [*plan.domains, *filter(None, [plan.roles.get("capability")])]
    has_cells = all(map(table.has, cell_columns))  # which the labels may keep to themselves
    keys = _keys(items) if has_cells else items.id
    order = keys.argsort()
    answers, wrong = np.zeros(len(items)), np.zeros(len(items))
    for batch in table.batches([*plan.ids, prediction, *(cell_columns if has_cells else ())]):
        rows = Rows(with_joined_id(batch, plan.ids), plan.roles)
        own, answer = rows.convert("id", values.ids), rows.classes(prediction)
        if has_cells:
            placing = place(rows, plan)
            row = slice(None) if placing.row is None else placing.row
            own = own[row] ^ digests.of_names(cell.name for cell in placing.cells)[placing.cell]
            answer = answer[row]
        item = order.take(keys[order].searchsorted(own), mode="clip")
        is_dropped = keys[item] == own
        answers += sum_by(item, is_dropped, len(items))
        wrong += sum_by(item, is_dropped & (answer != items.label[item]), len(items))
    return answers > 0, wrong > answers / 2
