"""Reads sources batch by batch. The rows of large cells are folded into buckets as they come."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from scorecard.common import progress
from scorecard.common.arrays import Digests, Indices
from scorecard.common.cells import Cell
from scorecard.common.threads import in_threads
from scorecard.items.measuring import Measured, measure
from scorecard.items.model import NO_ITEMS, MeasuredRows
from scorecard.items.placing import refuse_too_many
from scorecard.items.plan import Plan
from scorecard.items.remarks import Remarks, added_up
from scorecard.reading.source import Columns, Source, column_key
from scorecard.reading.table import Batch
from scorecard.runs import kept, repeated_ids
from scorecard.tallies import folding
from scorecard.tallies.folding import NO_BUCKETS, Buckets
from scorecard.tallies.population import Population

MAX_ROWS = 2_000_000  # of a run in which no cell is folded
_LONG_TEXT = 100

# Takes the rows read so far, in each cell and in all, and returns the cells to fold.
ChooseCells = Callable[[Counter[Cell], int], set[Cell]]


class Scan(NamedTuple):
    """What was read from some of a run's sources."""

    rows: list[MeasuredRows]  # of the cells that are not folded
    buckets: Buckets
    remarks: Remarks
    kept: list[kept.Piece]


def large_cells(sizes: Counter[Cell], rows: int) -> set[Cell]:
    """More rows never take a cell out of this set, so their order plays no part in it."""
    if rows <= MAX_ROWS:
        return set()
    most = max(folding.SMALL_CELL, MAX_ROWS // len(sizes))
    return {cell for cell, size in sizes.items() if size > most}


def beside(baseline: Callable[[], Population | None]) -> ChooseCells:
    """As `large_cells`, but a cell whose items the baseline has is spared until it has doubled.

    So the row that makes a run large does not change how it is compared with a smaller one.
    """

    @cache
    def kept() -> dict[Cell, int]:
        items = population.items if (population := baseline()) else NO_ITEMS
        return sizes_of(items.cells, items.cell)

    def choose(sizes: Counter[Cell], rows: int) -> set[Cell]:
        return {cell for cell in large_cells(sizes, rows) if sizes[cell] > 2 * kept().get(cell, 0)}

    return choose


def sizes_of(cells: list[Cell], cell: Indices) -> dict[Cell, int]:
    return dict(zip(cells, np.bincount(cell).tolist(), strict=True))


def scan(
    plan: Plan,
    sources: dict[int, Source],
    choose: ChooseCells,
    spill: Callable[[Digests], None],
    keep: list[str] | None = None,
) -> Scan:
    """`spill` gets the sorted keys of the rows that are folded.

    The columns that reports show are kept as they were read, unless the run is large. With `keep`, so
    are those columns, and all that are not long text.
    """
    shown = kept.for_reports(plan)
    others = set(shown if keep is None else map(column_key, plan.table.header)) - plan.columns
    others.discard("")
    numbers = {id(source): number for number, source in sources.items()}
    held, pieces, remarks = list[MeasuredRows](), list[kept.Piece](), list[Remarks]()
    sizes, rows, rows_at_last_fold = Counter[Cell](), 0, 0
    scanned = Future[_Scanned]()
    scanned.set_result(_Scanned([], []))

    def measured(batch: Batch) -> Measured:
        return measure(batch, numbers[id(batch.source)], plan)

    with ThreadPoolExecutor(1) as folder:  # so that reading goes on while rows are folded
        for batch, part, noticed in in_threads(measured, plan.batches(sources.values(), others)):
            held.append(part)
            remarks.append(noticed)
            if keep is not None:
                columns = _without_long_text(
                    batch, others, [*keep, *shown, *kept.for_explain(plan)]
                )
            else:
                columns = {key: batch.columns[key] for key in shown}
            pieces.append(kept.Piece(columns, part.id, part.cell, part.cells))
            sizes.update(sizes_of(part.cells, part.cell))
            refuse_too_many(len(sizes), plan)
            rows += noticed.rows
            if keep is None and rows > MAX_ROWS:
                pieces.clear()
            progress.report(f"Reading: {rows:,} rows")
            if rows - rows_at_last_fold >= MAX_ROWS // 4 and (large := choose(sizes, rows)):
                scanned = folder.submit(_fold, scanned.result(), held, large, plan, spill)
                held, remarks, rows_at_last_fold = [], [added_up(remarks)], rows
    small, folded = scanned.result()
    small, folded = _fold(_Scanned([], folded), small + held, choose(sizes, rows), plan, spill)
    buckets = folding.merge(folded, plan.whole)[0] if folded else NO_BUCKETS
    return Scan(small, buckets, added_up(remarks), pieces)


def merge(plan: Plan, scans: Sequence[Scan]) -> Scan:
    """The scans must have folded the same cells."""
    return Scan(
        rows=[part for each in scans for part in each.rows],
        buckets=folding.merge([each.buckets for each in scans], plan.whole)[0],
        remarks=added_up([each.remarks for each in scans]),
        kept=[],
    )


class _Scanned(NamedTuple):
    small: list[MeasuredRows]  # of the cells that are not large, or not yet
    folded: list[Buckets]


def _fold(
    earlier: _Scanned,
    fresh: list[MeasuredRows],
    large: set[Cell],
    plan: Plan,
    spill: Callable[[Digests], None],
) -> _Scanned:
    """Folds the fresh rows of the large cells; and the held ones, once there are many."""
    chosen, small, folded = [], list(earlier.small), list(earlier.folded)
    # Cells turn large one by one. To sort out the held rows each time would take longer than all else.
    if sum(np.count_nonzero(part.within(large)) for part in small) >= MAX_ROWS // 2:
        fresh, small = small + fresh, []
    for part in fresh:
        if not large.isdisjoint(part.cells):
            chosen.append(part.only(large))
        if others := set(part.cells) - large:
            small.append(part.only(others))
    if chosen:
        rows = MeasuredRows.concatenate(chosen)
        spill(np.sort(repeated_ids.keys(rows)))
        folded.append(folding.fold(rows, plan.whole)[0])
    # Merging waits until there is as much again, so that it stays a constant share of the work.
    if _weight(folded[1:]) >= max(_weight(folded[:1]), MAX_ROWS // 2):
        folded = [folding.merge(folded, plan.whole)[0]]
    return _Scanned(small, folded)


def _without_long_text(batch: Batch, others: set[str], wanted: list[str]) -> Columns:
    asked = set(map(column_key, wanted))
    long = {key for key in others - asked if batch.columns[key].nbytes > _LONG_TEXT * len(batch)}
    return {key: pa.nulls(len(batch)) if key in long else v for key, v in batch.columns.items()}


def _weight(parts: list[Buckets]) -> int:
    return sum(len(outcome.owner) for part in parts for outcome in part.outcomes.values())
