"""A status line for long work. It is shown only in a terminal, and only once the work takes a while."""

import contextlib
import itertools
import sys
import threading
from collections.abc import Iterator

_PATIENCE, _REFRESH = 1.0, 0.2
_status = ""


def report(status: str) -> None:
    global _status
    _status = status


def pause() -> None:
    report("")


@contextlib.contextmanager
def shown() -> Iterator[None]:
    done = threading.Event()

    def draw() -> None:
        if sys.stderr.isatty() and not done.wait(_PATIENCE):
            for mark in itertools.cycle("|/-\\"):
                if _status:
                    print(f"\r{mark} {_status:<50}", end="", file=sys.stderr, flush=True)
                if done.wait(_REFRESH):
                    break
            print("\r" + " " * 52, end="\r", file=sys.stderr, flush=True)

    drawer = threading.Thread(target=draw)
    drawer.start()
    try:
        yield
    finally:
        done.set()
        drawer.join()
