"""Reads a whole run into items."""

import math
import unicodedata
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from scorecard.common.arrays import to_arrow
from scorecard.common.errors import InputError
from scorecard.config.settings import Config
from scorecard.items.arranging import by_content, by_id
from scorecard.items.batch import Remarks
from scorecard.items.model import Items
from scorecard.items.placing import refuse_too_many
from scorecard.items.plan import Plan
from scorecard.reading.files import open_table
from scorecard.reading.source import Columns, HeaderGrewError
from scorecard.reading.table import Table
from scorecard.runs import repeated_ids, scan
from scorecard.runs.labels import with_labels

MAX_CLASSES = 100_000
_TELLING_CELLS = 50


@dataclass
class Run:
    plan: Plan
    items: Items
    remarks: Remarks
    kept: list[Columns]  # the rows as they were read, if asked for; `Items.origin` points into them

    @property
    def has_ids(self) -> bool:
        return "id" in self.plan.roles


def read_run(
    predictions: Any,
    config: Config,
    private: bool,
    keep: list[str] | None = None,
    scheduler: str | None = None,
) -> Run:
    """With `keep`, the rows are kept too, with those columns among them."""
    if predictions is None:
        if "predictions" not in config.data:
            raise InputError(
                "No predictions are given. Name a file, folder or glob as the argument, or in "
                f"{config.name} as data: {{predictions: PATH}}."
            )
        predictions = config.location(config.data["predictions"])
    frame = predictions if hasattr(predictions, "to_delayed") else None
    if frame is not None or scheduler:
        from scorecard.runs import cluster

        if "labels" in config.data or keep is not None:
            raise InputError(
                "data.labels and explain work on one machine only. Give the files, without Dask."
            )
    known = config.known_columns() | {*(keep or ())}
    files = (
        open_table(predictions, known, config.columns.get("run") == "file")
        if frame is None
        else cluster.table_of(frame)
    )
    config = replace(config, implied=files.metrics)
    while True:
        table = with_labels(files, config) if "labels" in config.data else files
        for source in table.sources:
            source.private = private
        if not table.header:
            raise _no_rows(table)
        plan = Plan(config, table)
        try:
            distributed = frame is not None or scheduler
            return _arranged(
                plan,
                cluster.scan_on_cluster(plan, frame, scheduler)
                if distributed
                else _scan_here(plan, keep),
            )
        except HeaderGrewError:
            continue
        except RecursionError:
            raise InputError(
                f"{table.name} has a value that is nested too deeply. Flatten it."
            ) from None


def _scan_here(plan: Plan, keep: list[str] | None) -> scan.Scan:
    sources, keys = dict(enumerate(plan.table.sources)), repeated_ids.OnDisk()
    most = scan.MAX_ITEMS if plan.foldable and keep is None else math.inf
    found = scan.scan(plan, sources, most, keys.append, keep)
    if found.folded and len(suspects := keys.suspects()):
        seen = (repeated_ids.sightings(plan, *source, suspects) for source in sources.items())
        repeated_ids.refuse_repeats(plan, (each for part in seen for each in part))
    return found


def _arranged(plan: Plan, found: scan.Scan) -> Run:
    table = plan.table
    if not found.parts:
        raise _no_rows(table)

    def place(row: int) -> str:
        for number, rows in found.origins:
            if row < len(rows):
                return table.sources[number].place(int(rows[row]))
            row -= len(rows)
        raise IndexError(row)

    items = Items.concatenate(found.parts)
    found.parts.clear()
    items.origin = np.arange(len(items)) if found.kept else None
    refuse_too_many(len(items.cells), plan)
    _refuse_twin_names(items, table.name)
    _refuse_ids_as_domains(items, plan)
    _refuse_too_many_classes(items, table.name)
    return Run(
        plan,
        by_id(items, place) if "id" in plan.roles else by_content(items),
        found.remarks,
        found.kept,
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
