"""Batches of items as they are read: kept whole, or past a size folded into buckets."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa

from scorecard.common import progress
from scorecard.common.arrays import Digests, Indices
from scorecard.common.cells import Cell
from scorecard.common.threads import in_threads
from scorecard.items.batch import Remarks, itemise
from scorecard.items.model import Items
from scorecard.items.placing import refuse_too_many
from scorecard.items.plan import Plan
from scorecard.reading.source import Columns, Source, column_key
from scorecard.runs import repeated_ids
from scorecard.tallies.folding import fold

MAX_ITEMS = 2_000_000  # that are paired one by one
_LONG_TEXT = 100


@dataclass
class Scan:
    """What was read from some of a run's sources. Scans merge."""

    parts: list[Items] = field(default_factory=list)
    remarks: Remarks = field(default_factory=Remarks)
    # Per part, while they are not folded: its source's number, and its rows there.
    origins: list[tuple[int, Indices]] = field(default_factory=list)
    kept: list[Columns] = field(default_factory=list)

    @property
    def folded(self) -> bool:
        return bool(self.parts) and self.parts[0].size is not None


def scan(
    plan: Plan,
    sources: dict[int, Source],
    most: float,
    spill: Callable[[Digests], None],
    keep: list[str] | None = None,
) -> Scan:
    """Past `most` rows it folds, and hands `spill` the sorted keys of what it folded.

    With `keep`, the rows are kept too: those columns, and every other that is not long text.
    """
    found, folded, cells = Scan(), list[Items](), set[Cell]()
    others = (
        set() if keep is None else set(map(column_key, plan.table.header)) - plan.columns - {""}
    )
    asked = {*map(column_key, keep or ()), column_key(plan.named.get("prediction", "prediction"))}
    numbers = {id(source): number for number, source in sources.items()}

    def fold_parts() -> None:
        items = Items.concatenate(found.parts)
        found.parts, found.origins = [], []
        spill(np.sort(repeated_ids.keys(items)))
        folded.append(fold(items, plan.whole))
        # Merging waits until there is as much again, so that it stays a constant share of the work.
        if _weight(folded[1:]) >= max(_weight(folded[:1]), MAX_ITEMS // 2):
            folded[:] = [fold(Items.concatenate(folded), plan.whole)]

    for batch, part, noticed in in_threads(
        partial(itemise, plan=plan), plan.batches(sources.values(), others)
    ):
        found.parts.append(part)
        found.origins.append((numbers[id(batch.source)], batch.row))
        found.remarks.add(noticed)
        if keep is not None:
            long = {k for k in others - asked if batch.columns[k].nbytes > _LONG_TEXT * len(batch)}
            found.kept.append(
                {k: pa.nulls(len(batch)) if k in long else v for k, v in batch.columns.items()}
            )
        cells.update(part.cells)
        refuse_too_many(len(cells), plan)
        progress.report(f"Reading: {found.remarks.rows:,} rows")
        if found.remarks.rows > most and sum(map(len, found.parts)) >= MAX_ITEMS // 2:
            fold_parts()
    if found.remarks.rows > most:
        if found.parts:
            fold_parts()
        found.parts = [fold(Items.concatenate(folded), plan.whole)]
    return found


def merge(plan: Plan, scans: Iterable[Scan]) -> Scan:
    merged = Scan()
    for each in scans:
        merged.parts += each.parts
        merged.origins += each.origins
        merged.remarks.add(each.remarks)
    if merged.folded:
        merged.parts = [fold(Items.concatenate(merged.parts), plan.whole)]
    return merged


def _weight(parts: list[Items]) -> int:
    return sum(len(outcome.item) for part in parts for outcome in part.outcomes.values())
