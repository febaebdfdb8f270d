"""Measures one batch of rows, in whole-column operations."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scorecard.common import digests
from scorecard.common.arrays import Digests, Indices, Mask, taken
from scorecard.common.cells import Cell
from scorecard.items import protocols, tags, vocabulary
from scorecard.items.applying import apply
from scorecard.items.model import MeasuredRows
from scorecard.items.outcome import Outcome
from scorecard.items.placing import Placing, place
from scorecard.items.plan import Metric, Plan
from scorecard.items.remarks import Counts, Noticed, Remarks, counted
from scorecard.metrics.rows import Rows
from scorecard.reading import values
from scorecard.reading.harnesses.log import Log
from scorecard.reading.table import Batch

_ROW_BITS = 40  # of an address; the bits above them number the source


class Measured(NamedTuple):
    batch: Batch  # in which a row with several domains is now repeated
    rows: MeasuredRows
    remarks: Remarks


def measure(batch: Batch, source_number: int, plan: Plan) -> Measured:
    """Raises InputError for a value that its role or metric cannot take."""
    placing, given = place(Rows(batch, plan.roles), plan), len(batch)
    if placing.row is not None:
        batch = batch.take(placing.row)
    rows = Rows(batch, plan.roles)
    label = rows.classes("label") if "label" in plan.roles else None
    item_id, unit, repeat = (_identifiers(rows, role, plan) for role in ("id", "unit", "run"))
    if plan.file_is_run:
        of_file = np.full(len(rows), digests.of_text(str(source_number)))
        repeat = of_file if repeat is None else digests.mix(repeat) ^ of_file
    if runs := plan.table.runs:
        repeat = tags.tagged(
            list(dict.fromkeys(runs)).index(runs[source_number]), repeat, len(rows)
        )

    listed = item_id if plan.listed_ids == plan.ids else values.ids(batch.columns["id"])
    counts = _leaks(plan, placing, {"id": listed, "unit": unit})
    content = digests.of_names(cell.name for cell in placing.cells)[placing.cell]
    for part in (item_id, label, unit, repeat):
        if part is not None:
            content = digests.mix(content) ^ part
    if "synthetic" in plan.roles:
        synthetic = rows.flags("synthetic") == 1
        counts.update(counted(placing, np.flatnonzero(synthetic), Noticed.SYNTHETIC))
        content += synthetic
    counts.update(protocols.noticed(rows, placing, plan))
    failed = rows.convert("error", values.failures) if "error" in plan.roles else None

    outcomes, classes, unread = {}, {}, np.full(len(rows), isinstance(batch.source, Log))
    trusted = vocabulary.ValueCounts()
    for metric, in_cells in _metrics_in(placing.cells, plan):
        using = in_cells[placing.cell]
        if isinstance(batch.source, Log):  # a score that a row never had is not blank
            logged = metric.logged_in(batch.source, batch.row)
            counts.update(counted(placing, np.flatnonzero(~logged), Noticed.NOT_LOGGED, metric.key))
            using &= logged
            unread &= ~using
        applied = apply(metric, rows, using, failed, plan)
        outcomes[metric.key] = _with_repeats(applied.outcome, repeat)
        chosen = slice(None) if len(applied.row) == len(rows) else applied.row
        for read in applied.read:
            content[chosen] = digests.mix(content[chosen]) ^ read
        for what, marked in applied.noticed.items():
            counts.update(counted(placing, marked, what, metric.key))
        if applied.classes:
            classes[metric.key] = applied.classes
        if applied.trusted is not None:
            trusted.update(vocabulary.counted(placing, applied.row, applied.trusted, metric.key))
    counts.update(counted(placing, np.flatnonzero(unread), Noticed.UNREAD))

    measured = MeasuredRows(
        cells=placing.cells,
        cell=placing.cell,
        copy=placing.copy,
        outcomes=outcomes,
        # With no ids, its content is all that tells a row from another.
        id=content if item_id is None else item_id,
        label=label,
        unit=unit,
        repeat=repeat,
        address=batch.row + (source_number << _ROW_BITS),
    )
    return Measured(
        batch, measured, Remarks(int(digests.mix(content).sum()), given, counts, classes, trusted)
    )


def place_of(plan: Plan, address: int) -> str:
    """A row's file and line, for an error message."""
    source, row = divmod(address, 1 << _ROW_BITS)
    return plan.table.sources[source].place(row)


def source_of(address: Indices) -> Indices:
    return address >> _ROW_BITS


def sources_of(rows: MeasuredRows) -> Indices:
    """The numbers of the sources that have any of the rows."""
    return np.flatnonzero(np.bincount(source_of(rows.address)))


def _identifiers(rows: Rows, role: str, plan: Plan) -> Digests | None:
    if role not in plan.roles:
        return None
    found = rows.convert(role, values.ids)
    rows.refuse(role, found == digests.BLANK, f"is blank. Give every row its {role}")
    return found


def _leaks(plan: Plan, placing: Placing, identifiers: dict[str, Digests | None]) -> Counts:
    counts = Counts()
    for path, manifest in plan.manifests.items():
        seen = np.zeros(len(placing.cell), np.bool_)
        for role, trained in manifest.items():
            if (own := identifiers[role]) is not None:
                seen |= trained.take(trained.searchsorted(own), mode="clip") == own
        counts.update(counted(placing, np.flatnonzero(seen), Noticed.LEAKED, path))
    return counts


def _metrics_in(cells: list[Cell], plan: Plan) -> list[tuple[Metric, Mask]]:
    """Each metric once, in the order of their keys, with the cells that have it."""
    metrics: dict[str, Metric] = {}
    capabilities: dict[str, set[str]] = {}
    for capability in sorted({cell.capability for cell in cells}):
        for metric in plan.metrics(capability).values():
            metrics.setdefault(metric.key, metric)
            capabilities.setdefault(metric.key, set()).add(capability)
    return [
        (metrics[key], np.array([cell.capability in capabilities[key] for cell in cells]))
        for key in sorted(metrics)
    ]


def _with_repeats(outcome: Outcome, repeat: Digests | None) -> Outcome:
    return replace(outcome, repeat=taken(repeat, outcome.owner))
