"""A regression gate for ML and LLM evaluations."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from scorecard.errors import InputError, LedgerError, ScorecardError

if TYPE_CHECKING:
    from scorecard.api import calibrate, check, explain, rebase, score
    from scorecard.metrics.registry import metric
    from scorecard.results import CheckResult, Result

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
    "api": ("calibrate", "check", "explain", "rebase", "score"),
    "metrics.registry": ("metric",),
    "results": ("CheckResult", "Result"),
}


def __getattr__(name: str) -> Any:
    # NumPy and Arrow load on first use, so that `scorecard --help` does not wait for them.
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"scorecard.{module}"), name)
    raise AttributeError(f"module 'scorecard' has no attribute '{name}'")
