"""A regression gate for ML and LLM evaluations."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from scorecard.common.errors import InputError, LedgerError, ScorecardError

if TYPE_CHECKING:
    from scorecard.api.commands import calibrate, check, explain, rebase, score
    from scorecard.api.results import CheckResult, Result
    from scorecard.metrics.registry import metric

__version__ = "0.1.0"
__all__ = [
    "CheckResult",
    "InputError",
    "LedgerError",
    "Result",
    "ScorecardError",
    "calibrate",
    "check",
    "explain",
    "metric",
    "rebase",
    "score",
]

_HOMES = {
    "api.commands": ("calibrate", "check", "explain", "rebase", "score"),
    "metrics.registry": ("metric",),
    "api.results": ("CheckResult", "Result"),
}


def __getattr__(name: str) -> Any:
    # NumPy and Arrow load on first use, so that `scorecard --help` does not wait for them.
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"scorecard.{module}"), name)
    raise AttributeError(f"module 'scorecard' has no attribute '{name}'")
