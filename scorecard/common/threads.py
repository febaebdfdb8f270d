"""Work spread over the machine's cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor

_THREADS = min(os.cpu_count() or 1, 8)


def in_threads[A, B](work: Callable[[A], B], inputs: Iterable[A]) -> Iterator[B]:
    """Like `map`, a few inputs ahead. NumPy and Arrow release the GIL."""
    if isinstance(inputs, Sized) and len(inputs) < 2:  # a thread would only cost time
        yield from map(work, inputs)
        return
    with ThreadPoolExecutor(_THREADS) as pool:
        pending: deque[Future[B]] = deque()
        for each in inputs:
            pending.append(pool.submit(work, each))
            if len(pending) > _THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
