"""A call's arguments as the command line takes them, so that the commands in its report act on the same files."""

import os
from collections.abc import Mapping
from typing import Any

from scorecard.api.stages import Predictions
from scorecard.metrics.registry import KINDS
from scorecard.reports import Arguments
from scorecard.runs import reruns


def of_call(
    predictions: Predictions,
    config: Any,
    against: Predictions = None,
    base: Any = None,
    **given: Any,
) -> Arguments:
    """`given` has further options by name. A value that is only in memory is left out."""
    runs, baselines = (
        [] if each is None else reruns.listed(each) for each in (predictions, against)
    )
    if isinstance(meta := given.get("meta"), Mapping):
        given["meta"] = [f"{key}={value}" for key, value in meta.items()]
    plugins = list(dict.fromkeys(kind.file for kind in KINDS.values() if kind.file))
    reading = _options({"config": config, "ledger": given.pop("ledger", None), "plugin": plugins})
    return Arguments(
        runs=tuple(_as_path(run) for run in runs if _is_text(run)),
        reading=reading,
        comparing=_options({"against": baselines, "base": base}),
        signing=_options(given),
        in_memory=not all(map(_is_text, [*runs, *baselines, config or ""])),
    )


def _is_text(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _as_path(run: Any) -> str:
    """A name that starts with a dash would be taken for an option."""
    path = os.fspath(run)
    return f"./{path}" if path.startswith("-") and path != "-" else path


def _options(given: Mapping[str, Any]) -> tuple[str, ...]:
    listed = {
        name: each if isinstance(each, list | tuple) else [each] for name, each in given.items()
    }
    pairs = [(name, each) for name, values in listed.items() for each in values if _is_text(each)]
    return tuple(part for name, each in pairs for part in (f"--{name}", os.fspath(each)))
