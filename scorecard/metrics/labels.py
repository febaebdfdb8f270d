"""Which rows are of the positive class."""

import numpy as np

from scorecard.common.arrays import Digests, Floats, Mask
from scorecard.common.digests import BLANK
from scorecard.metrics.rows import Rows, class_of


def where_labelled(label: Digests, hits: Mask) -> Floats:
    return np.where(label == BLANK, np.nan, hits)


def positive_labels(rows: Rows, positive: str | None) -> Floats:
    """1 where the label is the positive class, 0 where it is another, NaN where blank."""
    label = rows.classes("label")
    if positive is not None:
        return where_labelled(label, holds(rows, "label", positive))
    yes, no = yes_and_no(rows, "label")
    advice = "Name the positive class in the metric, as in {positive: spam}, or give an F-score an average"
    rows.refuse("label", ~yes & ~no & (label != BLANK), f"is not 0 or 1. {advice}")
    return where_labelled(label, yes)


def holds(rows: Rows, role: str, name: str) -> Mask:
    if not rows.has_lists(role):
        return rows.classes(role) == class_of(name)
    lists = rows.class_lists(role)
    return lists.any_member(lists.classes == class_of(name))


def yes_and_no(rows: Rows, role: str) -> tuple[Mask, Mask]:
    classes = rows.classes(role)
    if rows.has_lists(role):  # an array of one column is saved as [1] and [0]
        lists, classes = rows.members(role), classes.copy()
        alone = lists.keeping((lists.is_list & (lists.sizes == 1))[lists.row])
        classes[alone.row] = alone.classes
        rows.notice_rescored(alone.row)
    yes = (classes == class_of("1")) | (classes == class_of("yes"))
    return yes, (classes == class_of("0")) | (classes == class_of("no"))
