"""A status line for long work. It is shown only in a terminal, and only once the work takes a while."""

import contextlib
import sys
import threading
from collections.abc import Iterator

_PATIENCE, _REFRESH = 1.0, 0.1  # seconds
_status = "Starting"
_ended = threading.Event()
_drawing = threading.Lock()


def report(status: str) -> None:
    global _status
    _status = status


def end() -> None:
    """Returns once the line is gone, so that a question can take its place."""
    _ended.set()
    with _drawing:
        pass


@contextlib.contextmanager
def shown() -> Iterator[None]:
    _ended.clear()
    if sys.stderr.isatty():
        threading.Thread(target=_draw).start()
    try:
        yield
    finally:
        end()


def _draw() -> None:
    with _drawing:
        if _ended.wait(_PATIENCE):
            return
        from rich.console import Console
        from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

        columns = (
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False),
            TimeElapsedColumn(),
        )
        # The command's own output must not pass through rich.
        with Progress(
            *columns,
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        ) as line:
            task = line.add_task(_status)
            while not _ended.wait(_REFRESH):
                line.update(task, description=_status)
