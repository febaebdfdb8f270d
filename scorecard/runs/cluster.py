"""The same scan and merge on Dask, a task to each file or partition."""

import contextlib
import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from scorecard.common.arrays import Digests
from scorecard.common.errors import InputError
from scorecard.items.plan import Plan
from scorecard.reading.columnar import Frame, Parquet
from scorecard.reading.source import Source
from scorecard.reading.table import Table
from scorecard.runs import repeated_ids, scan
from scorecard.runs.scan import Scan

try:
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


def scan_on_cluster(plan: Plan, frame: Any | None, scheduler: str | None) -> Scan:
    """Reads a Dask DataFrame, or else the plan's files. Dask repeats a lost worker's tasks."""
    sources: list[Any] = plan.table.sources
    with _connected(scheduler):
        if frame is not None:
            parts = zip(frame.to_delayed(), sources, strict=True)
            sources, rows = (
                [delayed(_filled)(part, stand_in) for part, stand_in in parts],
                len(frame),
            )
        elif all(isinstance(source, Parquet) for source in sources):
            rows = sum(source.rows for source in sources)
        else:
            raise InputError(
                f"--scheduler reads Parquet only. Convert {plan.table.name}, or run without it."
            )

        folds = plan.foldable and rows > scan.MAX_ITEMS
        ranges, shared = math.ceil(rows / _KEYS_PER_TASK) * folds, delayed(plan, traverse=False)
        read = delayed(_read, nout=1 + ranges)
        pieces = [
            list(read(shared, number, source, ranges)) for number, source in enumerate(sources)
        ]
        scans, *keys = map(list, zip(*pieces, strict=True))
        while len(scans) > 1:
            scans = [
                delayed(scan.merge)(shared, scans[at : at + _FAN_IN])
                for at in range(0, len(scans), _FAN_IN)
            ]
        found, *repeats = compute(scans[0], *map(delayed(repeated_ids.repeats), keys))
        if len(suspects := np.concatenate([np.zeros(0, np.uint64), *repeats])):
            look = partial(delayed(repeated_ids.sightings), shared)
            seen = compute(
                *(look(number, source, suspects) for number, source in enumerate(sources))
            )
            repeated_ids.refuse_repeats(plan, (each for part in seen for each in part))
        return found


def _filled(partition: Any, stand_in: Source) -> Source:
    source = Frame(partition, stand_in.name)
    source.private = stand_in.private
    return source


def _read(plan: Plan, number: int, source: Source, ranges: int) -> tuple[Any, ...]:
    """The scan, and if it is to be folded, its keys in that many ranges."""
    spilled: list[Digests] = [np.zeros(0, np.uint64)]
    found = scan.scan(plan, {number: source}, 0 if ranges else math.inf, spilled.append)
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
