"""Kinds of metric by name, and a configured metric."""

import inspect
import os
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

from scorecard.common import digests
from scorecard.common.directions import Better
from scorecard.common.errors import InputError
from scorecard.metrics.kinds import Value

Column = Annotated[str, "column"]
Columns = Column | list[Column] | None

ENTRY_POINTS = "scorecard.metrics"
# The roles that a metric may point at another column.
ROLES = (
    *("label", "prediction", "score", "correct", "weight"),
    *("tp", "fp", "fn", "tn", "value", "items", "low", "high"),
)


@dataclass(frozen=True)
class Kind:
    function: Callable[..., Any]
    better: Better | None  # None: the config must say
    summary: str
    takes: tuple[Value, ...] = ()  # as labels and predictions, or in the column that it reads
    code: str | None = None  # for a user's own: a digest of its source
    file: str | None = None  # the plugin that registered it


KINDS: dict[str, Kind] = {}


def metric[D: Callable[..., Any]](
    better: Better | None = None, name: str | None = None, *, takes: tuple[Value, ...] = ()
) -> Callable[[D], D]:
    """Registers a function of `Rows` that returns a number per row, or one of the `forms`.

    Its keyword parameters become keys in the config. Its input is checked against the kinds of
    value that it `takes`. It replaces any metric of the same name, so that an upgrade cannot.
    """
    if better not in (None, "higher", "lower"):
        raise InputError('Write @scorecard.metric(better="higher"), or "lower".')

    def register(function: D) -> D:
        kind = name or function.__name__
        own = not function.__module__.startswith("scorecard.")
        summary = (inspect.getdoc(function) or "").partition("\n")[0]
        KINDS[kind] = Kind(
            function, better, summary, takes, _code_digest(function) if own else None
        )
        return function

    return register


def variant(name: str, summary: str, function: Callable[..., Any], **fixed: Any) -> None:
    """Registers another metric's function with some of its parameters fixed."""
    KINDS[name] = replace(
        KINDS[function.__name__], function=partial(function, **fixed), summary=summary
    )


def _code_digest(function: Callable[..., Any]) -> str:
    try:
        code = inspect.getsource(function).split()
    except OSError:  # typed at a prompt
        constants = [repr(c) for c in function.__code__.co_consts if not inspect.iscode(c)]
        code = [function.__code__.co_code.hex(), *function.__code__.co_names, *constants]
    return digests.of_json(code)[:12]


@cache
def load_plugins() -> None:
    """Imports installed packages' metrics. That is slow, so it waits for an unknown kind."""
    from importlib.metadata import entry_points

    for plugin in entry_points(group=ENTRY_POINTS):
        try:
            plugin.load()
        except Exception as error:
            message = (
                f"The metrics in {plugin.value} cannot be loaded: {error!r}. Mend or uninstall it."
            )
            raise InputError(message) from error


def load_plugin(file: str | os.PathLike[str]) -> None:
    """Runs a Python file that registers metrics. Raises InputError."""
    path, module, before = Path(file), ModuleType("_scorecard_plugin"), dict(KINDS)
    module.__file__, sys.modules[module.__name__] = str(path.absolute()), module
    try:
        exec(compile(path.read_bytes(), module.__file__, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        lines = [
            each.lineno
            for each in traceback.extract_tb(error.__traceback__)
            if each.filename == module.__file__
        ]
        place = f"{path}, line {lines[-1]}" if lines else path
        cause = (
            error.strerror
            if isinstance(error, OSError) and not lines
            else f"{type(error).__name__}: {error}"
        )
        raise InputError(
            f"The plugin {place} cannot be loaded: {cause}. Mend it, or its path."
        ) from None
    finally:
        # Dask then sends its functions whole, and its workers need not have the file.
        del sys.modules[module.__name__]
    added = {name: kind for name, kind in KINDS.items() if kind is not before.get(name)}
    KINDS.update({name: replace(kind, file=str(path)) for name, kind in added.items()})
    if not added:
        raise InputError(
            f"The plugin {path} registers no metric. Put @scorecard.metric above a function."
        )


class Within:
    """A parameter's limits, as JSON Schema keywords, for use in `Annotated`."""

    def __init__(self, **keywords: float) -> None:
        self.keywords = keywords


Positive = Annotated[float, Within(exclusiveMinimum=0)]
Proportion = Annotated[float, Within(exclusiveMinimum=0, exclusiveMaximum=1)]
Count = Annotated[int, Within(minimum=1)]
