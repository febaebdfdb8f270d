"""Each figure's own protocol: its metric's settings, and those that its cell's rows show."""

from typing import Any

from scorecard.common.cells import Cell
from scorecard.config import protocols
from scorecard.items.plan import Metric
from scorecard.items.protocols import SEPARATOR
from scorecard.items.remarks import Noticed, Remarks
from scorecard.reading.source import column_key
from scorecard.runs.run import Run

Seen = dict[tuple[Cell, str], dict[str, int]]  # by cell and column: the rows that have each value


def seen_in(remarks: Remarks) -> Seen:
    seen: Seen = {}
    for (noticed, subject, cell), rows in remarks.counts.items():
        if noticed == Noticed.SETTING:
            column, _, value = subject.partition(SEPARATOR)
            seen.setdefault((cell, column), {})[value] = rows
    return seen


def of_figure(run: Run, seen: Seen, cell: Cell, metric: Metric) -> dict[str, Any]:
    own = metric.settings.get("protocol", {})
    columns = protocols.columns(run.plan.config.data.get("protocol", {}) | own)
    found = {key: seen.get((cell, column_key(column))) for key, column in columns.items()}
    return protocols.written(own) | {key: _setting(rows) for key, rows in found.items() if rows}


def _setting(rows: dict[str, int]) -> str | dict[str, float]:
    """The one value, or else each value's share of the rows."""
    total = sum(rows.values())
    return (
        {value: round(rows[value] / total, 3) for value in sorted(rows)}
        if len(rows) > 1
        else min(rows)
    )
