"""Holds each figure that a log states against the one that its items give here."""

import numpy as np

from scorecard.common.errors import InputError
from scorecard.config.schema import own_roles
from scorecard.config.writing import directions
from scorecard.items.plan import Plan, evaluate
from scorecard.metrics.forms import Terms
from scorecard.metrics.registry import KINDS
from scorecard.metrics.rows import Rows
from scorecard.reading.harnesses.log import CONTENT_ID, Claim, Log, is_close, refuse_other_figure
from scorecard.reading.source import column_key
from scorecard.reading.table import Table


def reconcile(plan: Plan) -> None:
    """Of the scores that some metric reads. Raises InputError where the two differ."""
    _refuse_stated_parts(plan)
    for log in plan.table.logs:
        measured: dict[str, Terms] = {}
        for claim in log.claims:
            if plan.reads(claim.score):
                if claim.name not in measured:
                    measured[claim.name] = _measured(log, claim)
                _hold(log, claim, measured[claim.name])


def _refuse_stated_parts(plan: Plan) -> None:
    """The figures of a task's parts do not add up to the task's."""
    first: dict[tuple[object, ...], Log] = {}
    for log in plan.table.logs:
        for name, score in log.scores.items():
            if score.definition["kind"] == "stated" and plan.reads(score):
                other = first.setdefault((name, log.task, *log.variant.items()), log)
                if other is not log and {*other.column(CONTENT_ID)}.isdisjoint(
                    log.column(CONTENT_ID)
                ):
                    raise InputError(
                        f"{other.name} and {log.name} each state {name} for a part of the items, and the "
                        f"figure for all cannot be worked out. Run them as one, or add to {plan.config.name}:",
                        [directions([name], "ignore")],
                    )


def _measured(log: Log, claim: Claim) -> Terms:
    """With a number, or NaN, for every row of the log."""
    settings = claim.score.definition
    roles = own_roles(settings)
    wanted = {*claim.score.columns, *(value for value in settings.values() if value in log.header)}
    parts = [
        evaluate(KINDS[settings["kind"]], settings, Rows(batch, roles, settings))
        for batch in Table(log.name, [log]).batches(["id"], others=map(column_key, wanted))
    ]
    numbers = {name: np.concatenate([p.numbers[name] for p in parts]) for name in parts[0].numbers}
    return Terms(parts[0].formula, numbers)


def _hold(log: Log, claim: Claim, terms: Terms) -> None:
    counts = np.isfinite(np.stack(list(terms.numbers.values()))).all(axis=0)
    counts &= np.array(log.applies.get(column_key(claim.score.columns[0]), True))
    rows = np.flatnonzero(counts)
    if claim.rows is not None:
        rows = np.intersect1d(rows, claim.rows)
    if not len(rows) and claim.value == 0:  # which some harnesses state of no items
        return

    @np.errstate(all="ignore")
    def figure(weight: np.ndarray) -> float:
        totals = {name: (values[rows] * weight).sum() for name, values in terms.numbers.items()}
        return float(terms.formula.value(totals | {"n": weight.sum()}))

    # A harness may count each row alike, or each item whatever its number of repeats.
    found = figure(np.ones(len(rows)))
    if log.has_repeats and len(rows) and not is_close(found, claim.value):
        item = np.unique_inverse(np.array(log.column("id"), str)[rows]).inverse_indices
        found = figure(1 / np.bincount(item)[item])
    refuse_other_figure(log.name, claim.name, found, claim.value)
