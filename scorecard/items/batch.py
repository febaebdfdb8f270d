"""Turns one batch of rows into items, in whole-column operations."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from scorecard.common import digests
from scorecard.common.arrays import Array, Digests, Indices
from scorecard.common.cells import Cell
from scorecard.items.model import Items, Outcome
from scorecard.items.placing import place
from scorecard.items.plan import Metric, Plan, evaluate, wanted_rows
from scorecard.metrics.forms import Terms
from scorecard.metrics.rows import Rows
from scorecard.reading import values
from scorecard.reading.source import column_key
from scorecard.reading.table import Batch
from scorecard.runs.manifests import among


@dataclass
class Remarks:
    """What is noticed in rows beside their numbers. Remarks on two batches add up."""

    content: int = 0  # a sum of row digests, so order plays no part
    rows: int = 0
    synthetic: set[Cell] = field(default_factory=set)
    # By ("unscored", "blank" or "not logged", metric key, cell), or ("leaked", manifest, cell).
    counts: Counter[tuple[str, str, Cell]] = field(default_factory=Counter)

    def count(self, what: str, key: str, items: Items, rows: Indices) -> None:
        """Counts the rows in their cells, and each item once in its pooled figure."""
        once = rows if items.copy is None else rows[~items.copy[rows]]
        for pooled, found in enumerate((rows, once)):
            for index, number in zip(*np.unique_counts(items.cell[found]), strict=True):
                cell = items.cells[index].pooled_figure if pooled else items.cells[index]
                self.counts[what, key, cell] += int(number)

    def add(self, other: "Remarks") -> None:
        self.content = (self.content + other.content) % 2**64
        self.rows += other.rows
        self.synthetic |= other.synthetic
        self.counts.update(other.counts)


def itemise(batch: Batch, plan: Plan) -> tuple[Batch, Items, Remarks]:
    """Also returns the batch, in which a row with several domains is now repeated."""
    cells, cell, row, copy = place(Rows(batch, plan.roles), plan)
    remarks, batch = Remarks(rows=len(batch)), batch if row is None else batch.take(row)
    rows = Rows(batch, plan.roles)
    label = rows.classes("label") if "label" in plan.roles else None
    item_id = _identifiers(rows, "id") if "id" in plan.roles else None
    unit = _identifiers(rows, "unit") if "unit" in plan.roles else None
    run = _identifiers(rows, "run") if "run" in plan.roles else None
    if plan.file_is_run:
        run = np.full(len(rows), digests.of_text(str(plan.table.sources.index(batch.source))))
    items = Items(cells, cell, np.zeros(0, np.uint64), label, unit, run, copy)

    for manifest, trained in plan.manifests.items():
        seen = [among(item_id if role == "id" else unit, known) for role, known in trained.items()]
        remarks.count("leaked", manifest, items, np.flatnonzero(np.any(seen, axis=0)))

    content = items.cell_digests()[cell]
    for part in (item_id, label, unit, run):
        if part is not None:
            content = digests.mix(content) ^ part
    if "synthetic" in plan.roles:
        synthetic = rows.flags("synthetic") == 1
        remarks.synthetic = {cells[index] for index in np.unique(cell[synthetic])}
        content += synthetic

    users: dict[str, tuple[Metric, set[str]]] = {}
    for capability in sorted({c.capability for c in cells}):
        for metric in plan.metrics(capability).values():
            users.setdefault(metric.key, (metric, set()))[1].add(capability)
    logged = set(map(column_key, batch.source.header))
    for key, (metric, capabilities) in sorted(users.items()):
        using = np.array([c.capability in capabilities for c in cells])
        if batch.source.is_log and not logged & set(metric.columns.values()):
            # Tasks in one run have different scores. One that a task never had is not missing.
            using[:] = False
            remarks.count("not logged", key, items, np.arange(len(items)))
        items.outcomes[key] = _outcome(metric, rows, using[cell], items, content, remarks)

    remarks.content = int(digests.mix(content).sum())
    # With no ids, its content is all that tells a row from another.
    items.id = content if item_id is None else item_id
    return batch, items, remarks


def _outcome(
    metric: Metric, rows: Rows, using: Array, items: Items, content: Digests, remarks: Remarks
) -> Outcome:
    """Also stirs what the metric read into `content`."""

    def narrow(rows: Rows, row: Indices, kept: Array) -> tuple[Rows, Indices]:
        if kept.all():
            return rows, row
        return Rows(rows.batch.take(np.flatnonzero(kept)), rows.roles, rows.own), row[kept]

    rows, row = narrow(rows.with_roles(metric.roles, metric.settings), np.arange(len(rows)), using)
    rows, row = narrow(rows, row, wanted_rows(metric.settings, rows))
    outcome = _entries(evaluate(metric.kind, metric.settings, rows), len(rows))
    if "label" in metric.settings and "label" in metric.columns:
        outcome.truth = rows.classes("label")[outcome.item]

    chosen = slice(None) if len(row) == len(content) else row
    for _, read in sorted(rows.read.items()):
        content[chosen] = digests.mix(content[chosen]) ^ read
    scored = np.zeros(len(rows), np.bool_)
    scored[outcome.item] = True
    remarks.count("unscored", metric.key, items, row[~scored])
    if "prediction" in rows.read:
        blank = scored & (rows.read["prediction"] == digests.BLANK)
        remarks.count("blank", metric.key, items, row[blank])
    if items.runs is not None:
        outcome.run = items.runs[row[outcome.item]]
    return outcome if len(row) == len(content) else outcome.moved(row)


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
    entry = np.arange(len(outcome.item))
    first = np.empty(rows, np.intp)
    first[outcome.item[::-1]] = entry[::-1]
    outcome.numbers = {name: _compactly(numbers) for name, numbers in outcome.numbers.items()}
    outcome.numbers["n"] = first[outcome.item] == entry
    return outcome


def _compactly(numbers: Array) -> Array:
    """Pass/fail values take a byte each, and their type says that they are pass/fail."""
    if numbers.dtype == np.bool_:
        return numbers
    passed = numbers == 1
    return passed if (numbers == passed).all() else numbers.astype(np.float64, copy=False)


def _identifiers(rows: Rows, role: str) -> Digests:
    found = rows.convert(role, values.ids)
    rows.refuse(role, found == digests.BLANK, f"is blank. Give every row its {role}")
    return found
