"""Reads a whole run into items."""

import os
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from scorecard.arrays import Indices
from scorecard.config.settings import Config
from scorecard.errors import InputError
from scorecard.items.arranging import by_content, by_id
from scorecard.items.batch import Remarks, itemise, refuse_too_many
from scorecard.items.labels import with_labels
from scorecard.items.model import Items
from scorecard.items.plan import Plan
from scorecard.reading.files import open_table
from scorecard.reading.source import HeaderGrewError, Source
from scorecard.reading.table import Batch, Table

A = TypeVar("A")
B = TypeVar("B")
_THREADS = min(os.cpu_count() or 1, 8)


@dataclass
class Run:
    plan: Plan
    items: Items
    remarks: Remarks

    @property
    def has_ids(self) -> bool:
        return "id" in self.plan.roles


def read_run(predictions: Any, config: Config, private: bool) -> Run:
    if predictions is None:
        if "predictions" not in config.data:
            raise InputError(
                "No predictions are given. Name a file, folder or glob as the argument, or in "
                f"{config.name} as data: {{predictions: PATH}}."
            )
        predictions = config.path(config.data["predictions"])
    files = open_table(predictions, config.known_columns())
    while True:
        table = with_labels(files, config) if "labels" in config.data else files
        for source in table.sources:
            source.private = private
        try:
            return _read(table, config)
        except HeaderGrewError:
            continue


def _read(table: Table, config: Config) -> Run:
    plan, remarks = Plan(config, table), Remarks()
    parts: list[Items] = []
    origins: list[tuple[Source, Indices]] = []

    def work(batch: Batch) -> tuple[tuple[Source, Indices], Items, Remarks]:
        return (batch.source, batch.row), *itemise(batch, plan)

    batches = table.batches(plan.columns, optional=[plan.roles.get("synthetic", "")])
    cells = set()
    for origin, part, noticed in in_threads(work, filter(len, batches)):
        origins.append(origin)
        parts.append(part)
        remarks.add(noticed)
        cells.update(part.cells)
        refuse_too_many(len(cells), plan)
    if not parts:
        raise InputError(f"{table.name} has no rows. Check that the evaluation wrote its results.")

    def place(row: int) -> str:
        for source, rows in origins:
            if row < len(rows):
                return source.place(int(rows[row]))
            row -= len(rows)
        raise IndexError(row)

    items = Items.concatenate(parts)
    parts.clear()
    _refuse_twin_names(items, table.name)
    return Run(plan, by_id(items, place) if "id" in plan.roles else by_content(items), remarks)


def in_threads(work: Callable[[A], B], inputs: Iterable[A]) -> Iterator[B]:
    """Like `map`, a few inputs ahead. NumPy and Arrow release the GIL."""
    with ThreadPoolExecutor(_THREADS) as pool:
        pending: deque[Future[B]] = deque()
        for each in inputs:
            pending.append(pool.submit(work, each))
            if len(pending) > _THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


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
