"""Metrics of whole answers: right, better than guessing, or the same each time."""

from typing import Annotated

import numpy as np

from scorecard.common.arrays import Digests, Floats, Mask, factorise, sum_by
from scorecard.common.digests import BLANK
from scorecard.common.errors import InputError
from scorecard.metrics import thresholds
from scorecard.metrics.forms import (
    Fit,
    Terms,
    Totals,
    UndefinedError,
    effective_size,
    fitted,
    share,
    sums,
)
from scorecard.metrics.kinds import WHOLE_ANSWERS, Value
from scorecard.metrics.labels import where_labelled
from scorecard.metrics.matching import Pairs, accepted
from scorecard.metrics.registry import Column, Within, metric
from scorecard.metrics.rows import Rows, classes_of
from scorecard.reading import values

# Not every phrase that ends in "error": a judge may answer "no error" or "factual error".
_COMPLAINTS = (
    r"""[\w.]*(error|exception)["']?\s*([:(\[\]]|code\b|-?\s*\d{3}\b)""",
    r"(?-i:[\w.]*[A-Za-z](Error|Exception|Timeout)\b)",
    r"((connection|network|(internal )?server|api|http|unknown) )?(error|timeout)\W*$",
    r"((request|connection|read) )?timed out",
    r"(\d{3} )?(rate limit (exceeded|reached)|too many requests|service unavailable|bad gateway)",
    r"(nan|null|n/a|\w+_error)\W*$",
    r"traceback \(most recent",
)
_ERROR_TEXT = rf"(?i)^\W*({'|'.join(_COMPLAINTS)})"


@metric("higher", takes=WHOLE_ANSWERS)
def accuracy(
    rows: Rows,
    *,
    equivalent: Pairs | None = None,
    threshold: float | None = None,
    positive: str | None = None,
) -> Terms:
    """The share of right answers."""
    if threshold is not None:
        actual, predicted = thresholds.decided(rows, threshold, positive)
        return share(1 - abs(actual - predicted))
    return share(right_answers(rows, equivalent))


@metric("higher", takes=WHOLE_ANSWERS)
def skill(
    rows: Rows,
    *,
    floor: Annotated[float, Within(minimum=0, exclusiveMaximum=1)] | None = None,
    shortcuts: list[Column] | None = None,
) -> Terms:
    """Accuracy as a percentage of the way from a floor to perfect."""
    right = right_answers(rows)
    if floor is None and rows.meaning == Value.ANSWERS:
        raise InputError(
            "With lists: answers, skill cannot find the majority answer. Give it a floor."
        )
    if floor is not None:
        return sums(lambda t: 100 * (t["right"] / t["n"] - floor) / (1 - floor), {"right": right})
    label = whole(rows, "label")
    numbers = {f"by {column}": equals_label(rows, column, None) for column in shortcuts or ()}

    def fit(group: Totals) -> Fit:
        weight, (_, code) = group["weight"], factorise(group["label"])
        # Uniform guessing is left out: it never beats always giving the commonest answer.
        majority = code == np.bincount(code, weight).argmax()
        strategies = {"by the majority answer": majority} | {name: group[name] for name in numbers}
        scores = {name: np.average(hits, weights=weight) for name, hits in strategies.items()}
        best = max(scores, key=scores.__getitem__)
        room, accuracy = 1 - scores[best], np.average(group["right"], weights=weight)
        if room < 1e-12:
            raise UndefinedError(f"every item is answered {best}")
        influence = 100 * (group["right"] - strategies[best] * (1 - accuracy) / room) / room
        details = {"floor": scores[best], "strategy": best.removeprefix("by ")}
        return Fit(100 * (accuracy - scores[best]) / room, influence, details=details)

    return fitted(
        fit,
        numbers | {"right": right, "label": np.where(label == BLANK, np.nan, _as_numbers(label))},
        bounds=(-np.inf, 100),
        caption=lambda figure: f"the floor is {figure['floor']:.3f}, by {figure['strategy']}",
    )


@metric("higher", takes=(Value.CLASS, Value.SET, Value.SEQUENCE))
def agreement(rows: Rows, *, classes: list[str] | None = None) -> Terms:
    """The share of items that are answered alike in every run. It is not accuracy."""

    def fit(group: Totals) -> Fit:
        items, item = factorise(group["item"])
        if np.bincount(item).min() < 2:
            raise UndefinedError("it needs two runs or more of every item; name data.columns.run")
        one = np.empty(len(items))
        one[item] = group["answer"]
        unlike = (group["answer"] != one[item]) | (group["answer"] == 0)
        alike = sum_by(item, unlike, len(items)) == 0
        value = np.average(alike[item], weights=group["weight"])
        return Fit(value, alike[item] * 1.0, support=effective_size(group))

    failed = non_answers(rows, "prediction", classes)  # which would agree with each other
    rows.notice_unknown(failed)
    rows.notice_rescored(failed)
    answer = np.where(failed, BLANK, whole(rows, "prediction"))
    if classes is None:
        rows.trusted = answer
    return fitted(
        fit,
        {"answer": _as_numbers(answer)},
        bounds=(0, 1),
        counts_repeats=True,
        needs_equal_repeats=True,
    )


def right_answers(rows: Rows, equivalent: Pairs | None = None) -> Floats:
    if rows.has("correct") and not equivalent:
        return rows.flags("correct")
    return where_labelled(rows.classes("label"), equals_label(rows, "prediction", equivalent))


def whole(rows: Rows, role: str) -> Digests:
    """Equal for equal answers, and 0 where blank."""
    if rows.meaning not in (Value.SEQUENCE, Value.MULTI_HOT):
        return rows.classes(role)
    rows.class_lists(role)
    return rows.read[role]


def non_answers(rows: Rows, role: str, classes: list[str] | None) -> Mask:
    """Values outside `classes`; or without them, those that read like a program's complaint."""
    if classes is not None:
        found = rows.classes(role)
        return (found != BLANK) & ~np.isin(found, classes_of(classes))
    spellings, code = rows.convert(role, values.distinct)
    return values.match(spellings, _ERROR_TEXT)[code]


def equals_label(rows: Rows, role: str, equivalent: Pairs | None) -> Mask:
    label, answer = whole(rows, "label"), whole(rows, role)
    right = label == answer
    if equivalent:
        right |= accepted(label, answer, equivalent)
    if rows.meaning == Value.ANSWERS:
        answers = rows.class_lists("label")
        given = answer[answers.row]
        return answers.any_member(
            (answers.classes == given) | accepted(answers.classes, given, equivalent)
        )
    if rows.meaning in (None, Value.SET) and (rows.has_lists("label") or rows.has_lists(role)):
        # A plain class is the set of that one class.
        truths, guesses = rows.class_lists("label"), rows.class_lists(role)
        same = (truths.digest(ordered=False) == guesses.digest(ordered=False)) & (
            truths.is_list != guesses.is_list
        )
        rows.notice_rescored(same & ~right)
        right |= same
    return right


def _as_numbers(classes: Digests) -> Floats:
    """The 53 bits of a digest that a float holds."""
    return (classes >> 11).astype(np.float64)
