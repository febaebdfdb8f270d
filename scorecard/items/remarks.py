"""What is noticed in rows beside their numbers."""

from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from scorecard.common.arrays import Indices
from scorecard.common.cells import Cell
from scorecard.items.classes import Classes, united
from scorecard.items.placing import Placing
from scorecard.items.vocabulary import ValueCounts


class Noticed(Enum):
    UNSCORED = auto()  # by a metric, for a blank label or number
    FAILED = auto()  # unscored, although its label is there if the metric reads one
    BLANK = auto()  # scored by a metric, with a blank prediction
    UNKNOWN = auto()  # with a prediction that names no class
    RESCORED = auto()  # scored otherwise than in ledger format 1
    RIGHT_FRACTION = auto()  # with a fraction for a class, which equals the label
    WRONG_FRACTION = auto()
    CONTRADICTED = auto()  # whose `correct` does not follow from its label and prediction
    HOLLOW = auto()  # called correct, with a blank or an error's text for a prediction
    NOT_LOGGED = auto()  # from a log, which has no score there for a metric
    UNREAD = auto()  # from a log, which has no score there for any metric
    LEAKED = auto()  # listed in a training manifest
    SYNTHETIC = auto()
    OF_TASK = auto()  # from a log that has a protocol under this name
    SETTING = auto()  # with this value in a protocol's column


# By what was noticed, the metric's key or whatever else it concerns, and the cell.
Counts = Counter[tuple[Noticed, str, Cell]]


class Remarks(NamedTuple):
    content: int  # a sum of row digests, so order plays no part
    rows: int
    counts: Counts
    classes: dict[str, Classes]  # by metric key
    values: ValueCounts

    def rows_in(self, cell: Cell, noticed: Noticed, subject: str = "") -> int:
        return self.counts[noticed, subject, cell]


def counted(placing: Placing, rows: Indices, noticed: Noticed, subject: str = "") -> Counts:
    """Counts the rows in their cells, and each item once in its pooled figure."""
    counts = Counts()
    if not len(rows):
        return counts
    for index, number in zip(*np.unique_counts(placing.cell[rows]), strict=True):
        counts[noticed, subject, placing.cells[index]] = int(number)
    once = rows[~placing.copy[rows]]
    for index, number in zip(*np.unique_counts(placing.cell[once]), strict=True):
        counts[noticed, subject, placing.cells[index].pooled_figure] += int(number)
    return counts


def added_up(parts: Sequence[Remarks]) -> Remarks:
    content, rows, counts, values = 0, 0, Counts(), ValueCounts()
    for part in parts:
        content, rows = (content + part.content) % 2**64, rows + part.rows
        counts.update(part.counts)
        values.update(part.values)
    return Remarks(content, rows, counts, united(part.classes for part in parts), values)
