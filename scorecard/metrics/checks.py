"""The one place where values are held against the kinds that their metric takes.

Numbers and probabilities need no more than their conversion, which refuses anything else.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from scorecard.common.arrays import Mask, text_buffers, to_numpy
from scorecard.metrics.kinds import Value, meanings
from scorecard.metrics.lists import Lists
from scorecard.metrics.rows import Rows
from scorecard.reading import values

_FRACTION = r"^\s*[+-]?(\d*[.,]\d*[1-9]\d*([eE]-?0+)?|\d+([.,]\d*)?[eE]-0*[1-9]\d*)\s*$"


class Doubt(NamedTuple):
    """A row whose lists give another figure under another meaning."""

    row: int
    choices: list[Value]


def check_lists(takes: tuple[Value, ...], rows: Rows, as_sets_elsewhere: bool) -> Doubt | None:
    """Takes rows that the metric has read. Raises InputError for lists that it cannot take.

    `as_sets_elsewhere` says that another metric takes the same lists as sets, which settles it.
    """
    roles = [role for role in ("label", "prediction") if role in rows.read]
    if not meanings(takes):
        return None
    if "label" in roles and rows.meaning != Value.TEXT:
        _refuse_tuples(takes, rows)
    if not any(map(rows.has_lists, roles)):
        return None
    if rows.meaning == Value.ANSWERS and "label" in roles:
        label = rows.members("label")
        cause = 'lists no answer. List what the model should say, as in ["unanswerable"]'
        rows.refuse("label", label.is_list & (label.as_sets().sizes == 0), cause)
    if rows.meaning == Value.MULTI_HOT:
        _refuse_other_than_multi_hot(rows, roles)
    if rows.meaning is not None:
        return None

    first, last = rows.members(roles[0]), rows.members(roles[-1])
    if Value.TEXT in takes:
        doubtful = _lists_answers(rows, first, last)
    elif Value.ANSWERS in takes and len(roles) == 2:
        doubtful = _one_of_several(first, last) | (
            _reordered(first, last) & (not as_sets_elsewhere)
        )
    elif roles == ["prediction"]:
        doubtful = first.sizes > 1
    else:
        doubtful = _unlike_a_set(first, last, alone=len(roles) == 1)
    return Doubt(int(doubtful.argmax()), meanings(takes)) if doubtful.any() else None


def fractions(takes: tuple[Value, ...], rows: Rows) -> tuple[Mask, Mask]:
    """Where a class is wanted: the predictions that are fractions, right ones and wrong ones.

    An answer may be 2.5. But if most are fractions that match no label, they are measurements.
    """
    found = np.zeros(len(rows), np.bool_)
    if Value.CLASS not in takes or not {"label", "prediction"} <= rows.read.keys():
        return found, found
    column = rows.batch.columns[rows.key("prediction")]
    if column.type == pa.float64():
        numbers = to_numpy(column)
        found = to_numpy(column.is_valid()) & (np.abs(numbers - np.rint(numbers)) > 0)
    elif column.type == pa.string() and np.isin(text_buffers(column)[1], list(b".,-")).any():
        spellings, code = values.distinct(column)
        found = values.match(spellings, _FRACTION)[code]
    right = rows.read["label"] == rows.read["prediction"]
    return found & right, found & ~right


def _refuse_tuples(takes: tuple[Value, ...], rows: Rows) -> None:
    """As one class, a tuple's text would be a fair whole answer, but has no members to count."""
    column = rows.batch.columns[rows.key("label")]
    if column.type != pa.string() or (rows.meaning is None and Value.ANSWERS in takes):
        return
    if (text_buffers(column)[1] == ord(",")).any():
        member = r"""('[^']*'|\d+)""" if rows.meaning else "'[^']*'"
        found = values.match(values.text(column), rf"^[({{]{member},( {member},?)*[)}}]$")
        rows.refuse("label", found, "is a tuple or set as Python prints it. Save each as a list")


def _refuse_other_than_multi_hot(rows: Rows, roles: Sequence[str]) -> None:
    cause = "is not a list of 0 and 1, which `lists: multi_hot` needs"
    for role in roles:
        lists = rows.members(role)
        # A prediction that is no list at all, such as an error's text, is just a wrong answer.
        given = lists.is_list if role == "prediction" else lists.sizes > 0
        rows.refuse(role, given & ~lists.is_multi_hot(), cause)


def _lists_answers(rows: Rows, label: Lists, prediction: Lists) -> Mask:
    """A label that lists words, beside a prediction that is one text."""
    of_words = values.match(
        values.text(rows.batch.columns[rows.key("label")]), values.LIST + r"""\s*["']"""
    )
    one_text = ~prediction.is_list & (prediction.sizes > 0)
    return (label.is_list & of_words & one_text) | _among(label, prediction)


def _among(label: Lists, prediction: Lists) -> Mask:
    """A prediction that is one of its label's members."""
    answer = np.zeros(len(label.is_list), np.uint64)
    answer[prediction.row] = prediction.classes
    return (
        label.is_list & ~prediction.is_list & label.any_member(label.classes == answer[label.row])
    )


def _one_of_several(label: Lists, prediction: Lists) -> Mask:
    return _among(label, prediction) & (label.as_sets().sizes > 1)


def _reordered(label: Lists, prediction: Lists) -> Mask:
    """The same classes, but in another order or not as often."""
    same_set = label.as_sets().digest(ordered=False) == prediction.as_sets().digest(ordered=False)
    return same_set & (label.digest(ordered=True) != prediction.digest(ordered=True))


def _unlike_a_set(label: Lists, prediction: Lists, alone: bool) -> Mask:
    """A label that has a class twice, or two different vectors of 0 and 1."""
    vectors = label.is_multi_hot() & prediction.is_multi_hot() & (label.sizes > 1)
    differ = label.digest(ordered=True) != prediction.digest(ordered=True)
    vectors &= (label.sizes == prediction.sizes) & (differ | alone)
    return vectors | (label.as_sets().sizes < label.sizes)
