"""Reads a whole run into items."""

import unicodedata
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from scorecard import progress
from scorecard.arrays import Indices, to_arrow
from scorecard.config.settings import Config
from scorecard.errors import InputError
from scorecard.items.arranging import by_content, by_id
from scorecard.items.batch import Remarks, itemise
from scorecard.items.labels import with_labels
from scorecard.items.model import Items
from scorecard.items.placing import refuse_too_many
from scorecard.items.plan import Plan
from scorecard.reading.files import open_table
from scorecard.reading.source import Columns, HeaderGrewError, Source, column_key
from scorecard.reading.table import Table
from scorecard.threads import in_threads

MAX_CLASSES = 100_000
_TELLING_CELLS = 50
_LONG_TEXT = 100


@dataclass
class Run:
    plan: Plan
    items: Items
    remarks: Remarks
    kept: list[Columns]  # the rows as they were read, if asked for; `Items.origin` points into them

    @property
    def has_ids(self) -> bool:
        return "id" in self.plan.roles


def read_run(predictions: Any, config: Config, private: bool, keep: list[str] | None = None) -> Run:
    """With `keep`, the rows are kept too: those columns, and every other that is not long text."""
    if predictions is None:
        if "predictions" not in config.data:
            raise InputError(
                "No predictions are given. Name a file, folder or glob as the argument, or in "
                f"{config.name} as data: {{predictions: PATH}}."
            )
        predictions = config.path(config.data["predictions"])
    files = open_table(
        predictions, config.known_columns() | {*(keep or ())}, config.columns.get("run") == "file"
    )
    config = replace(config, implied=files.metrics)
    while True:
        table = with_labels(files, config) if "labels" in config.data else files
        for source in table.sources:
            source.private = private
        try:
            return _read(table, config, keep)
        except HeaderGrewError:
            continue
        except RecursionError:
            raise InputError(
                f"{table.name} has a value that is nested too deeply. Flatten it."
            ) from None


def _read(table: Table, config: Config, keep: list[str] | None) -> Run:
    if not table.header:
        raise _no_rows(table)
    plan, remarks = Plan(config, table), Remarks()
    parts: list[Items] = []
    origins: list[tuple[Source, Indices]] = []

    kept: list[Columns] = []
    others = set() if keep is None else set(map(column_key, table.header)) - plan.columns - {""}
    asked = {*map(column_key, keep or ()), column_key(plan.named.get("prediction", "prediction"))}
    batches = table.batches(plan.columns, optional=[plan.roles.get("synthetic", "")], others=others)
    cells, rows = set(), 0
    for batch, part, noticed in in_threads(partial(itemise, plan=plan), filter(len, batches)):
        origins.append((batch.source, batch.row))
        if keep is not None:
            long = {k for k in others - asked if batch.columns[k].nbytes > _LONG_TEXT * len(batch)}
            kept.append(
                {k: pa.nulls(len(batch)) if k in long else v for k, v in batch.columns.items()}
            )
        parts.append(part)
        remarks.add(noticed)
        cells.update(part.cells)
        refuse_too_many(len(cells), plan)
        progress.report(f"Reading: {(rows := rows + len(batch)):,} rows")
    if not parts:
        raise _no_rows(table)

    def place(row: int) -> str:
        for source, rows in origins:
            if row < len(rows):
                return source.place(int(rows[row]))
            row -= len(rows)
        raise IndexError(row)

    items = Items.concatenate(parts)
    parts.clear()
    items.origin = np.arange(len(items)) if kept else None
    _refuse_twin_names(items, table.name)
    _refuse_ids_as_domains(items, plan)
    _refuse_too_many_classes(items, table.name)
    return Run(
        plan, by_id(items, place) if "id" in plan.roles else by_content(items), remarks, kept
    )


def _no_rows(table: Table) -> InputError:
    return InputError(f"{table.name} has no rows. Check that the evaluation wrote its results.")


def _refuse_ids_as_domains(items: Items, plan: Plan) -> None:
    roles = plan.roles
    summaries = any(metric.formula.stated for metric in plan.all_metrics)
    one_each = len({cell.domain for cell in items.cells}) == len(items) >= _TELLING_CELLS
    same = "domain" in roles and roles["domain"] == roles.get("id")
    if (same or one_each) and not (summaries or plan.table.logs):
        raise InputError(
            f'In {plan.table.name}, the domain column "{roles.get("domain")}" is an id: every item '
            "would be a cell of its own. Name a column that groups items in "
            "data: {columns: {domain: YOURS}}."
        )


def _refuse_too_many_classes(items: Items, file: str) -> None:
    for classes in (outcome.classes for outcome in items.outcomes.values()):
        if classes is not None and len(classes) > MAX_CLASSES < len(to_arrow(classes).unique()):
            raise InputError(
                f"{file} has over {MAX_CLASSES:,} classes in its labels and predictions. If they "
                "are free text or measurements, use token_f1 or mae."
            )


def _refuse_twin_names(items: Items, file: str) -> None:
    for axis in ("domain", "capability"):
        seen: dict[str, str] = {}
        for cell in items.cells:
            name = getattr(cell, axis)
            twin = seen.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
            if twin != name:
                raise InputError(
                    f'{file} has the {axis} "{twin}" and the {axis} "{name}", which differ only '
                    "in case, letter width or a full stop. Spell them alike, or tell them apart."
                )
