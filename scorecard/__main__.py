"""The entry point."""

import atexit
import gc
import io
import os
import signal
import sys

from scorecard.cli import invoke
from scorecard.reading.textfile import remove_all_scratch
from scorecard.reports import streams
from scorecard.reports.failures import CRASHED, describe


def run(arguments: list[str]) -> int:
    try:
        return invoke(arguments)
    except Exception as error:
        code, lines = describe(error)
        streams.write(sys.stderr, "Error: " + "\n  ".join(lines) + "\n")
        return code


def _stop(number: int, frame: object) -> None:
    """Leaves at once: an exception would wait for the threads, and could be swallowed."""
    remove_all_scratch()
    os._exit(128 + number)


def _prepare_process() -> None:
    """Settings for one short command. The Python API leaves its host's process alone."""
    streams.open_missing()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Unpacked and recoded copies may hold private data, and a cancelled job must not leave them.
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)  # Windows has no SIGHUP
        if number and signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _stop)
    # A command makes few reference cycles, so looking for them only costs time.
    gc.disable()
    # Work is spread over threads already, and OpenBLAS's own threads spin while they wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.platform == "linux":
        # Fresh pages cost more than the sums done in them. So Arrow and NumPy share one heap,
        # which keeps what is freed for the next array.
        import ctypes

        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            trim_threshold, mmap_threshold, arena_max = -1, -3, -8
            for option, value in (
                (trim_threshold, 1 << 30),
                (mmap_threshold, 1 << 25),
                (arena_max, 1),
            ):
                mallopt(option, value)


def main() -> None:
    _prepare_process()
    code = CRASHED

    # Registered first, it runs after all other clean-up. Taking the interpreter apart would cost a
    # tenth of a small check, and a stream that failed to flush there would change the exit code.
    @atexit.register
    def leave() -> None:
        for stream in (sys.stdout, sys.stderr):
            streams.write(stream, "")
        os._exit(code)

    code = run(sys.argv[1:])


if __name__ == "__main__":
    main()
