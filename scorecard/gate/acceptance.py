"""What a rebase may record: nothing that would block, unless it is accepted by name."""

from collections.abc import Collection
from typing import Any

from scorecard.cells import Cell, select
from scorecard.gate.decision import Decision

Loss = dict[str, Any]


def losses(decision: Decision) -> dict[tuple[Cell, str], Loss]:
    found = {}
    for cell in decision.blocking:
        for name, judged in decision.cells[cell].metrics.items():
            case, verdict = judged.case, judged.verdict
            if judged.is_loss and verdict and case.comparison.before:
                change = case.comparison.change
                found[cell, name] = {
                    "cell": cell.name,
                    "metric": name,
                    "verdict": verdict.name,
                    "baseline": case.comparison.before.estimate.value,
                    "value": case.figure and case.figure.estimate.value,
                    "delta": change and change.delta,
                    "reason": verdict.reason,
                }
    return found


def accepted_cells(decision: Decision, patterns: Collection[str]) -> set[Cell]:
    return set().union(*(select(pattern, decision.cells, "--accept") for pattern in patterns))
