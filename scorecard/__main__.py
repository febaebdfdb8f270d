"""The entry point, and the only place that turns errors into exit codes."""

import gc
import io
import os
import sys

from scorecard.errors import InputError, LedgerError

BLOCKED, BAD_INPUT, UNTRUSTED, CRASHED = 1, 2, 3, 4


def run(arguments: list[str]) -> int:
    try:
        from scorecard.cli import invoke

        return invoke(arguments)
    except LedgerError as error:
        return _fail(str(error), UNTRUSTED)
    except InputError as error:
        return _fail(str(error), BAD_INPUT)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _fail(f"{place}{error.strerror or error}. Check the path and its rights.", BAD_INPUT)
    except Exception as error:
        # Python's own exit code for a crash is 1, which would read as a verdict.
        if os.environ.get("SCORECARD_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
        advice = "Please report it; SCORECARD_DEBUG=1 shows the traceback."
        return _fail(f"scorecard crashed with {error!r}. {advice}", CRASHED)


def _fail(message: str, code: int) -> int:
    from scorecard.reports.escaping import plain

    print(f"Error: {plain(message)}", file=sys.stderr)
    return code


def _prepare_process() -> None:
    """Settings for one short command. The Python API leaves its host's process alone."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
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
    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
