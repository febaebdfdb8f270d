"""The same scan and merge on Dask, a task to each file or partition."""

import contextlib
import math
import pickle
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

import numpy as np

from scorecard.common.arrays import Digests
from scorecard.common.cells import Cell
from scorecard.common.errors import InputError
from scorecard.items.placing import place
from scorecard.items.plan import Plan
from scorecard.metrics.rows import Rows
from scorecard.reading.columnar import Frame, Parquet
from scorecard.reading.source import Source
from scorecard.reading.table import Table
from scorecard.runs import repeated_ids, scan
from scorecard.runs.scan import Scan

try:
    import cloudpickle
    from dask.base import compute
    from dask.delayed import delayed
    from distributed import Client, KilledWorker
except ImportError:
    raise InputError(
        'Dask is not installed. Install scorecard with its extra, as ".[dask]".'
    ) from None

_FAN_IN = 8
_KEYS_PER_TASK = 20_000_000


def table_of(frame: Any) -> Table:
    """Stand-ins that have the partitions' header and names, and no rows."""
    name = "the Dask DataFrame"
    return Table(
        name, [Frame(frame._meta, f"{name}, partition {n}") for n in range(frame.npartitions)]
    )


def scan_on_cluster(
    plan: Plan, frame: Any | None, scheduler: str | None, choose: scan.ChooseCells
) -> Scan:
    """Reads a Dask DataFrame, or else the plan's files. Dask repeats a lost worker's tasks."""
    sources: list[Any] = plan.table.sources
    with _connected(scheduler):
        if frame is not None:
            parts = zip(frame.to_delayed(), sources, strict=True)
            sources = [delayed(_filled)(part, stand_in) for part, stand_in in parts]
        elif not all(isinstance(source, Parquet) for source in sources):
            raise InputError(
                f"--scheduler reads Parquet only. Convert {plan.table.name}, or run without it."
            )

        # As bytes, which cannot change. A plan fills its caches as it is used, and if one worker is
        # pickling it for another just then, Dask hangs.
        shared = delayed(cloudpickle.dumps(plan), traverse=False)

        def task(work: Callable[..., Any], results: int | None = None) -> Callable[..., Any]:
            return partial(delayed(_with_plan, nout=results), shared, work)

        # No task sees a whole cell, so a first pass tells them all which cells to fold.
        counts = compute(*(task(_count)(source) for source in sources))
        sizes = sum((each for each, _ in counts), Counter[Cell]())
        large = choose(sizes, sum(rows for _, rows in counts)) if plan.foldable else set()
        ranges = math.ceil(sum(sizes[cell] for cell in large) / _KEYS_PER_TASK)
        to_fold = delayed(large, traverse=False)
        read = task(_read, 1 + ranges)
        pieces = [
            list(read(number, source, to_fold, ranges)) for number, source in enumerate(sources)
        ]
        scans, *keys = map(list, zip(*pieces, strict=True))
        while len(scans) > 1:
            scans = [
                task(scan.merge)(scans[at : at + _FAN_IN]) for at in range(0, len(scans), _FAN_IN)
            ]
        found, *repeats = compute(scans[0], *map(delayed(repeated_ids.repeats), keys))
        if len(suspects := np.concatenate([np.zeros(0, np.uint64), *repeats])):
            look = task(repeated_ids.sightings)
            seen = compute(
                *(look(number, source, suspects) for number, source in enumerate(sources))
            )
            repeated_ids.refuse_repeats(plan, (each for part in seen for each in part))
        return found


_unpickled = lru_cache(maxsize=1)(pickle.loads)  # once for each worker


def _with_plan(plan: bytes, work: Callable[..., Any], *arguments: Any) -> Any:
    return work(_unpickled(plan), *arguments)


def _filled(partition: Any, stand_in: Source) -> Source:
    return Frame(partition, stand_in.name)


def _count(plan: Plan, source: Source) -> tuple[Counter[Cell], int]:
    """The source's rows in each cell, and in all."""
    sizes, rows = Counter[Cell](), 0
    for batch in plan.batches([source]):
        placing = place(Rows(batch, plan.roles), plan)
        sizes.update(scan.sizes_of(placing.cells, placing.cell))
        rows += len(batch)
    return sizes, rows


def _read(
    plan: Plan, number: int, source: Source, large: set[Cell], ranges: int
) -> tuple[Any, ...]:
    """The scan, and the keys of the rows that it folded, in that many ranges."""
    spilled: list[Digests] = [np.zeros(0, np.uint64)]
    found = scan.scan(plan, {number: source}, lambda sizes, rows: large, spilled.append)._replace(
        kept=[]
    )
    if not ranges:
        return (found,)
    keys = np.sort(np.concatenate(spilled))
    return found, *np.split(keys, repeated_ids.cuts(keys, ranges)[1:-1])


@contextlib.contextmanager
def _connected(scheduler: str | None) -> Iterator[None]:
    """With no address, whichever scheduler Dask is set to use."""
    try:
        client = Client(scheduler, timeout=10) if scheduler else contextlib.nullcontext()
    except (OSError, ValueError) as error:
        raise InputError(f"The Dask scheduler at {scheduler} cannot be reached: {error}.") from None
    try:
        with client:
            yield
    except KilledWorker as error:
        raise InputError(
            f"Dask's workers keep dying ({error}). Give them more memory, or smaller files."
        ) from None
