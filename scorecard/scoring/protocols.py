"""Each figure's own protocol: its metric's settings, and those that its cell's rows show."""

from typing import Any

from scorecard.common.cells import Cell
from scorecard.config import protocols
from scorecard.items.plan import Metric
from scorecard.items.protocols import SEPARATOR
from scorecard.items.remarks import Noticed, Remarks
from scorecard.reading.source import column_key
from scorecard.runs.run import Run

Seen = dict[tuple[Cell, str], set[str]]  # by cell and column


def seen_in(remarks: Remarks) -> Seen:
    seen: Seen = {}
    for noticed, subject, cell in remarks.counts:
        if noticed == Noticed.SETTING:
            column, _, value = subject.partition(SEPARATOR)
            seen.setdefault((cell, column), set()).add(value)
    return seen


def of_figure(run: Run, seen: Seen, cell: Cell, metric: Metric) -> dict[str, Any]:
    own = metric.settings.get("protocol", {})
    columns = protocols.columns(run.plan.config.data.get("protocol", {}) | own)
    found = {key: seen.get((cell, column_key(column))) for key, column in columns.items()}
    read = {key: ", ".join(sorted(values)) for key, values in found.items() if values}
    return protocols.written(own) | read
