"""Some of a run's columns as they were read, so that a report can show an item as text."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from scorecard.common import digests
from scorecard.common.arrays import Digests, Indices, spans, to_arrow
from scorecard.common.cells import Cell
from scorecard.items.model import Items
from scorecard.items.plan import Plan
from scorecard.reading import values
from scorecard.reading.harnesses.log import SHOWN
from scorecard.reading.source import Columns, column_key

# What tables usually call the model's input and its output.
_INPUTS = ("input", "prompt", "question", "query", "source", "text")
_OUTPUTS = ("output", "response", "completion", "answer")


class Piece(NamedTuple):
    """One batch, with the item that each of its rows belongs to."""

    columns: Columns
    id: Digests
    cell: Indices
    cells: list[Cell]


class Kept:
    """It is empty for a run that was too large to keep."""

    def __init__(self, pieces: Sequence[Piece] = ()) -> None:
        self.pieces = pieces

    @property
    def keys(self) -> set[str]:
        return set(self.pieces[0].columns) if self.pieces else set()

    def rows_of(self, items: Items, chosen: Indices) -> tuple[Indices, Indices]:
        """Every row of the chosen items, in the order of the input: its place in `chosen`, and the row."""
        keys, order = self._sorted
        wanted = _key(items.id[chosen], items.cell[chosen], items.cells)
        first = keys.searchsorted(wanted)
        place, at = spans(first, keys.searchsorted(wanted, "right") - first)
        return place, order[at]

    def first_rows(self, items: Items, chosen: Indices) -> Indices:
        """One for each of the chosen items. The run must have them all."""
        keys, order = self._sorted
        return order[keys.searchsorted(_key(items.id[chosen], items.cell[chosen], items.cells))]

    def column(self, key: str, rows: Indices) -> pa.Array:
        parts = [piece.columns[key] for piece in self.pieces]
        if len({part.type for part in parts}) > 1:
            parts = list(map(values.text, parts))
        return pa.chunked_array(parts).take(to_arrow(rows)).combine_chunks()

    def texts(self, key: str, items: Items, chosen: Indices) -> list[str]:
        """For each of the chosen items. Where its repeats differ, it has each of their values."""
        place, rows = self.rows_of(items, chosen)
        found: list[dict[str, None]] = [{} for _ in chosen]
        for at, text in zip(
            place.tolist(), values.text(self.column(key, rows)).to_pylist(), strict=True
        ):
            found[at][text] = None
        return [" | ".join(each) for each in found]

    @cached_property
    def _sorted(self) -> tuple[Digests, Indices]:
        keys = np.concatenate([_key(each.id, each.cell, each.cells) for each in self.pieces])
        order = keys.argsort(kind="stable")
        return keys[order], order


def _key(ids: Digests, cell: Indices, cells: list[Cell]) -> Digests:
    return digests.mix(ids) ^ digests.of_names(each.name for each in cells)[cell]


def for_reports(plan: Plan) -> list[str]:
    """The columns that any report may show: the ids, and those that the config names."""
    return list(
        dict.fromkeys(
            [*plan.listed_ids, *map(column_key, filter(plan.table.has, plan.config.shown))]
        )
    )


def for_explain(plan: Plan) -> list[str]:
    """The columns that say what an item asked, and what the model answered."""
    label, said = (column_key(plan.named.get(role, role)) for role in ("label", "prediction"))
    if logs := plan.table.logs:
        # `prediction` is there only for the tasks that have one score.
        question, expected, output = SHOWN
        wanted = [
            question,
            label,
            expected,
            said if all(said in log.header for log in logs) else output,
        ]
    else:
        read = {
            metric.columns[role]
            for metrics in plan.bound.values()
            if isinstance(metrics, dict)
            for metric in metrics.values()
            for role in metric.columns.keys() & {"label", "prediction", "score"}
        }
        wanted = [*_INPUTS, label, said, *sorted(read), *_OUTPUTS, plan.roles.get("error", "")]
    return list(dict.fromkeys(key for key in wanted if key and plan.table.has(key)))
