"""What the gate asks of a CI system. A system's own code is loaded only in a job on that system."""

import os
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Protocol

from scorecard.ledger.base import Base

# By a variable that the system sets in its jobs: the module that answers for it.
_SYSTEMS = {"GITHUB_EVENT_NAME": "scorecard.ci.github.event"}


class System(Protocol):
    def proposes_a_merge(self) -> bool:
        """Whether this job checks a change that is to be merged."""

    def base(self, top: Path) -> Base:
        """What it would be merged into, in the checkout at `top`. Raises LedgerError."""


def base_finder() -> Callable[[Path], Base] | None:
    """How to find this job's base. None outside CI, and in a job that proposes no merge."""
    for variable, module in _SYSTEMS.items():
        if variable in os.environ:
            system: System = import_module(module)
            if system.proposes_a_merge():
                return system.base
    return None
