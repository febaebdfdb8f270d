"""One metric over one batch of rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scorecard.common import digests
from scorecard.common.arrays import Array, Digests, Indices, Mask
from scorecard.common.errors import InputError
from scorecard.config.writing import flow
from scorecard.items.classes import Classes
from scorecard.items.outcome import Outcome
from scorecard.items.plan import Metric, Plan, evaluate, wanted_rows
from scorecard.items.remarks import Noticed
from scorecard.metrics import checks, weights
from scorecard.metrics.answers import equals_label, non_answers
from scorecard.metrics.forms import Terms
from scorecard.metrics.kinds import MEANINGS
from scorecard.metrics.rows import Rows
from scorecard.reading import values


class Applied(NamedTuple):
    outcome: Outcome
    row: Indices  # the batch's rows that the metric was given
    read: list[Digests]  # of those rows: each column that it read
    noticed: dict[Noticed, Indices]  # rows of the batch
    classes: Classes | None
    trusted: Digests | None  # as in `Rows`, of the rows that it was given


def apply(metric: Metric, batch: Rows, using: Mask, failed: Mask | None, plan: Plan) -> Applied:
    """To the rows marked `using`, of which those that `failed` stay unscored.

    Raises InputError for values that the metric does not take.
    """
    rows, row = batch.for_metric(metric.roles, metric.settings), np.arange(len(batch))
    labelled = rows.label_classes() if metric.needs_classes else None
    rows, row = _narrowed(rows, row, using)
    rows, row = _narrowed(rows, row, wanted_rows(metric.settings, rows))
    errors = row[:0]
    if failed is not None:
        errors = row[failed[row]]
        rows, row = _narrowed(rows, row, ~failed[row])
    if labelled is not None:
        rows.known = np.union1d(labelled, plan.classes.get(metric.key, labelled))
    terms = evaluate(metric.kind, metric.settings, rows)
    outcome = _entries(terms, len(rows))
    if doubt := checks.check_lists(metric.kind.takes, rows, plan.takes_as_sets(metric)):
        raise _ask(metric, rows, doubt, plan)
    if (label := _own_label(metric, rows)) is not None:
        outcome = replace(outcome, label=label[outcome.owner])
    if metric.is_weighted:
        outcome = _weighted(outcome, terms, rows)

    noticed = {what: row[marked] for what, marked in _noticed(metric, rows, outcome, plan).items()}
    for what in (Noticed.UNSCORED, Noticed.FAILED):
        noticed[what] = np.append(noticed[what], errors)
    return Applied(
        outcome=outcome if len(row) == len(batch) else outcome.moved(row),
        row=row,
        read=[each for _, each in sorted(rows.read.items())],
        noticed=noticed,
        classes=None if labelled is None else Classes(labelled, rows.doubted),
        trusted=rows.trusted,
    )


def _narrowed(rows: Rows, row: Indices, kept: Mask) -> tuple[Rows, Indices]:
    return (rows, row) if kept.all() else (rows.part(np.flatnonzero(kept)), row[kept])


def _weighted(outcome: Outcome, terms: Terms, rows: Rows) -> Outcome:
    """An item's weight becomes part of its label, so that a changed weight is a changed item."""
    weight, scored = rows.numbers("weight", low=0), outcome.scored(len(rows)) > 0
    rows.refuse("weight", scored & np.isnan(weight), "is blank. Give every item a weight")
    # Rounded, so that a file with fewer digits still has the same weights.
    digest = digests.of_numbers(
        np.nan_to_num(weight).clip(0, 1e38).astype(np.float32).astype(np.float64)
    )
    label = digests.mix(digest[outcome.owner]) ^ (
        digests.BLANK if outcome.label is None else outcome.label
    )
    return replace(
        outcome,
        numbers=weights.numbers(terms.formula, outcome.numbers, weight[outcome.owner]),
        label=label,
    )


def _own_label(metric: Metric, rows: Rows) -> Digests | None:
    """What the metric made of each label, where the item's common label does not tell."""
    if rows.label_as_read is not None:
        return rows.label_as_read
    return (
        rows.classes("label") if "label" in metric.settings and "label" in metric.columns else None
    )


def _noticed(metric: Metric, rows: Rows, outcome: Outcome, plan: Plan) -> dict[Noticed, Mask]:
    scored = np.zeros(len(rows), np.bool_)
    scored[outcome.owner] = True
    right, wrong = checks.fractions(metric.kind.takes, rows)
    unscored = failed = ~scored
    if "label" in rows.read and unscored.any():
        failed = unscored & (rows.for_metric(metric.roles, {}).classes("label") != digests.BLANK)
    noticed = {
        Noticed.UNSCORED: unscored,
        Noticed.FAILED: failed,
        Noticed.UNKNOWN: scored & rows.unknown,
        Noticed.RESCORED: scored & rows.rescored,
        Noticed.RIGHT_FRACTION: scored & right,
        Noticed.WRONG_FRACTION: scored & wrong,
    }
    if "prediction" in rows.read:
        noticed[Noticed.BLANK] = scored & (rows.read["prediction"] == digests.BLANK)
    if plan.can_verify_correct(metric):
        noticed |= _against_correct(metric, rows, scored)
    return noticed


def _against_correct(metric: Metric, rows: Rows, scored: Mask) -> dict[Noticed, Mask]:
    meaning = {key: value for key, value in metric.settings.items() if key == "lists"}
    witness = rows.for_metric(metric.roles, meaning)  # so that this is no part of the metric
    right, prediction = witness.flags("correct") == 1, witness.classes("prediction")
    if not witness.has("label"):
        return {Noticed.HOLLOW: _without_answer(witness, scored & right)}
    label = witness.classes("label")
    follows = equals_label(witness, "prediction", None) if meaning else label == prediction
    contradicted = scored & (label != digests.BLANK) & (right != follows)
    return {
        Noticed.CONTRADICTED: contradicted,
        Noticed.HOLLOW: _without_answer(witness, contradicted & right),
    }


def _without_answer(rows: Rows, among: Mask) -> Mask:
    found = among & (rows.classes("prediction") == digests.BLANK)
    if among.any():
        chosen = np.flatnonzero(among)
        part = rows.part(chosen)
        failed = non_answers(part, "prediction", None)
        if part.has("label"):  # the question may be which error some code raises
            failed &= ~values.match(part.text("label"), "(?i)error|exception")
        found[chosen] |= failed
    return found


def _ask(metric: Metric, rows: Rows, doubt: checks.Doubt, plan: Plan) -> InputError:
    roles = [role for role in ("label", "prediction") if role in rows.read]
    quotes = {role: rows.quote(role, doubt.row) for role in roles}
    shown = " and ".join(f"the {role} {value}" for role, value in quotes.items())
    own = {
        key: value
        for key, value in metric.settings.items()
        if (key, value) != ("kind", metric.name)
    }
    lines = [
        f"{flow(metric.name)}: {flow(own | {'lists': choice.value})}   # {MEANINGS[choice]}"
        for choice in doubt.choices
    ]
    return InputError(
        f"{rows.batch.place(doubt.row)}: what {shown} score depends on what a list means. Put one of "
        f"these under metrics in {plan.config.name}:",
        lines,
        quotes.values(),
    )


def _entries(terms: Terms, rows: int) -> Outcome:
    row = np.arange(rows) if terms.row is None else terms.row
    named = {name: np.asarray(numbers) for name, numbers in terms.numbers.items()}
    outcome = Outcome(row, named, terms.classes, aside=terms.aside)
    blank = np.zeros(len(row), np.bool_)
    for numbers in outcome.numbers.values():
        if numbers.dtype.kind == "f":
            blank |= ~np.isfinite(numbers)
    if blank.any():
        outcome = outcome.take(~np.isin(row, row[blank]))
    entry = np.arange(len(outcome.owner))
    first = np.empty(rows, np.intp)
    first[outcome.owner[::-1]] = entry[::-1]
    compact = {name: _compactly(numbers) for name, numbers in outcome.numbers.items()}
    return replace(outcome, numbers=compact | {"n": first[outcome.owner] == entry})


def _compactly(numbers: Array) -> Array:
    """Zeros and ones take a byte each."""
    if numbers.dtype == np.bool_:
        return numbers
    passed = numbers == 1
    return passed if (numbers == passed).all() else numbers.astype(np.float64, copy=False)
