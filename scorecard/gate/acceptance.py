"""What a rebase may record: nothing that would block, unless it is accepted by name.

So that small losses cannot add up, each figure is also held against its anchor: the newest of its
first entry, its last accepted loss and its last clear gain. Its best entry would punish luck.
"""

from collections.abc import Callable, Collection
from typing import Any

from scorecard.common.cells import Cell, select
from scorecard.gate.decision import Decision, Judged
from scorecard.pairing.baseline import Baseline

Key = tuple[Cell, str]  # a cell and a metric's name
Loss = dict[str, Any]


def review(
    decision: Decision, patterns: Collection[str], seq: int, earlier: Callable[[int], Baseline]
) -> tuple[list[Loss], list[Loss]]:
    """The accepted losses and the refused ones. Sets the anchors of entry `seq`, the new grid."""
    judged = _by_key(decision)
    losses = {key: _loss(key, one) for key, one in judged.items() if one.is_loss}
    anchors = {
        key: before.anchor
        for key, one in judged.items()
        if (before := one.case.comparison.before) and before.has_evidence and before.anchor
    }
    gains = set()
    for anchor in sorted(set(anchors.values())):
        since = judged if anchor == seq - 1 else _by_key(Decision(decision.scored, earlier(anchor)))
        for key in (key for key in anchors if anchors[key] == anchor):
            one = since[key]
            if (
                key not in losses
                and one.is_loss
                and one.verdict
                and one.verdict.name == "regressed"
            ):
                losses[key] = _loss(key, one) | {"anchor": anchor}
                losses[key]["reason"] += f", in small steps since entry {anchor}"
            elif one.case.clear_gain:
                gains.add(key)

    for key, one in judged.items():
        if one.case.figure:
            one.case.figure.anchor = seq if key in losses or key in gains else anchors.get(key, seq)
    named = set().union(*(select(pattern, decision.cells, "--accept") for pattern in patterns))
    accepted = [loss for (cell, _), loss in losses.items() if cell in named]
    return accepted, [loss for (cell, _), loss in losses.items() if cell not in named]


def _by_key(decision: Decision) -> dict[Key, Judged]:
    """Blocking cells first, the worst leading."""
    cells = dict.fromkeys([*decision.blocking, *decision.cells])
    return {(c, name): one for c in cells for name, one in decision.cells[c].metrics.items()}


def _loss(key: Key, judged: Judged) -> Loss:
    comparison, figure = judged.case.comparison, judged.case.figure
    assert judged.verdict and comparison.before
    change = comparison.change
    measured = change is not None and change.delta is not None
    return {
        "cell": key[0].name,
        "metric": key[1],
        "verdict": judged.verdict.name,
        "baseline": change.baseline if change and measured else comparison.before.estimate.value,
        "value": figure and figure.estimate.value,
        "delta": change and change.delta,
        "reason": judged.verdict.reason,
    }
