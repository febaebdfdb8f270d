"""A regression gate for ML and LLM evaluations."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from scorecard.common.errors import InputError, LedgerError, ScorecardError

if TYPE_CHECKING:
    from scorecard.api.commands import calibrate, check, compare, explain, rebase, score
    from scorecard.api.results import CheckResult, Comparison, Result
    from scorecard.metrics import forms
    from scorecard.metrics.registry import load_plugin, metric
    from scorecard.metrics.rows import Rows

__version__ = "0.1.0"
__all__ = [
    "CheckResult",
    "Comparison",
    "InputError",
    "LedgerError",
    "Result",
    "Rows",
    "ScorecardError",
    "calibrate",
    "check",
    "compare",
    "explain",
    "forms",
    "load_plugin",
    "metric",
    "rebase",
    "score",
]

_HOMES = {
    "api.commands": ("calibrate", "check", "compare", "explain", "rebase", "score"),
    "metrics": ("forms",),
    "metrics.registry": ("metric", "load_plugin"),
    "metrics.rows": ("Rows",),
    "api.results": ("CheckResult", "Comparison", "Result"),
}


def __getattr__(name: str) -> Any:
    # NumPy and Arrow load on first use, so that `scorecard --help` does not wait for them.
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"scorecard.{module}"), name)
    raise AttributeError(f"module 'scorecard' has no attribute '{name}'")
