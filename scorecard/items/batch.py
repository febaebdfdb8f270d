"""Turns one batch of rows into items, in whole-column operations."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from scorecard import digests
from scorecard.arrays import Array, Digests, Indices, compact, text_array
from scorecard.cells import DEFAULT, Cell, clean_name
from scorecard.errors import InputError
from scorecard.items.model import Items, Outcome
from scorecard.items.plan import Metric, Plan, evaluate, wanted_rows
from scorecard.metrics.forms import Terms
from scorecard.metrics.rows import Rows
from scorecard.reading import values
from scorecard.reading.table import Batch

MAX_CELLS = 20_000


@dataclass
class Remarks:
    """What is noticed in rows beside their numbers. Remarks on two batches add up."""

    content: int = 0  # a sum of row digests, so order plays no part
    synthetic: set[Cell] = field(default_factory=set)
    # By ("unscored" or "blank", metric key, cell).
    counts: Counter[tuple[str, str, Cell]] = field(default_factory=Counter)

    def add(self, other: "Remarks") -> None:
        self.content = (self.content + other.content) % 2**64
        self.synthetic |= other.synthetic
        self.counts.update(other.counts)


def itemise(batch: Batch, plan: Plan) -> tuple[Items, Remarks]:
    rows, remarks = Rows(batch, plan.roles), Remarks()
    cells, cell = _cells(rows, plan)
    label = rows.classes("label") if "label" in plan.roles else None
    item_id = _identifiers(rows, "id") if "id" in plan.roles else None
    unit = _identifiers(rows, "unit") if "unit" in plan.roles else None
    run = _identifiers(rows, "run") if "run" in plan.roles else None
    if plan.file_is_run:
        run = np.full(len(rows), digests.of_text(str(plan.table.sources.index(batch.source))))
    items = Items(cells, cell, np.zeros(0, np.uint64), label, unit, run)

    names = digests.of_texts(text_array([c.name for c in cells]))
    content = names[cell]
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
    for key, (metric, capabilities) in sorted(users.items()):
        using = np.array([c.capability in capabilities for c in cells])
        items.outcomes[key] = _outcome(metric, rows, using[cell], items, content, remarks)

    remarks.content = int(digests.mix(content).sum())
    # With no ids, its content is all that tells a row from another.
    items.id = content if item_id is None else item_id
    return items, remarks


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
    outcome = _entries(evaluate(metric.settings, rows), len(rows))
    if "label" in metric.settings and "label" in metric.columns:
        outcome.truth = rows.classes("label")[outcome.item]

    chosen = slice(None) if len(row) == len(content) else row
    for _, read in sorted(rows.read.items()):
        content[chosen] = digests.mix(content[chosen]) ^ read
    scored = np.zeros(len(rows), np.bool_)
    scored[outcome.item] = True
    noted = {"unscored": ~scored}
    if "prediction" in rows.read:
        noted["blank"] = scored & (rows.read["prediction"] == digests.BLANK)
    for what, mask in noted.items():
        for index, number in zip(
            *np.unique(items.cell[row[mask]], return_counts=True), strict=True
        ):
            remarks.counts[what, metric.key, items.cells[index]] = int(number)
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


def _cells(rows: Rows, plan: Plan) -> tuple[list[Cell], Indices]:
    domains, domain = _names(rows, plan, "domain")
    capabilities, capability = _names(rows, plan, "capability")
    width = len(capabilities)
    pairs, cell = compact(domain * width + capability, len(domains) * width)
    refuse_too_many(len(pairs), plan)

    return [
        Cell(domains[pair // width], capabilities[pair % width]) for pair in pairs.tolist()
    ], cell


def _names(rows: Rows, plan: Plan, role: str) -> tuple[list[str], Indices]:
    if role not in plan.roles:
        return [DEFAULT], np.zeros(len(rows), np.intp)
    spellings, code = rows.convert(role, values.distinct)
    refuse_too_many(len(spellings), plan)
    names: dict[str, int] = {}
    number = [names.setdefault(clean_name(text), len(names)) for text in spellings.to_pylist()]
    return list(names), np.array(number, np.intp)[code]


def refuse_too_many(cells: int, plan: Plan) -> None:
    if cells > MAX_CELLS:
        axes = " and ".join(
            f'"{plan.roles[r]}"' for r in ("domain", "capability") if r in plan.roles
        )
        raise InputError(
            f"{plan.table.name} has over {MAX_CELLS:,} cells, by {axes}. Is an id given as the "
            "domain? Name a column that groups items in data: {columns: {domain: YOURS}}."
        )
