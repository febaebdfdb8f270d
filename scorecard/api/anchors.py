"""Holds a run against older entries: in every rebase, and in a check where an exception calls for it."""

from collections.abc import Collection
from datetime import datetime

from scorecard.api import stages
from scorecard.api.stages import Judged
from scorecard.config.rules import Rules
from scorecard.gate.acceptance import anchors_of, drifts
from scorecard.gate.decision import Decision
from scorecard.ledger.store import Ledger
from scorecard.pairing.renames import Renames
from scorecard.scoring import lending
from scorecard.scoring.grid import FigureKey


def against_anchors(
    ledger: Ledger, latest: Judged, figures: Collection[FigureKey], renames: Renames
) -> dict[int, Decision]:
    """By entry: the run against the figures' anchors, under today's names and rules."""
    judgements = latest.decision.judgements
    entries = {seq for key in figures for seq in anchors_of(judgements[key])}
    return {seq: _against_entry(ledger, seq, latest, renames) for seq in entries}


def with_excepted_losses(ledger: Ledger, judged: Judged) -> Judged:
    """A baseline that was signed during an exception may hold the loss that it allowed.

    Such figures are held against their anchors too, so that the loss blocks when the exception ends.
    """
    signed, judgements = ledger.last_rebase, judged.decision.judgements
    rules = Rules(signed.config, "thresholds", datetime.fromisoformat(signed.head.time).date())
    if not rules.dated:
        return judged
    excepted = [
        key for key, each in judgements.items() if rules.exceptions(*key) and not each.blocks
    ]
    older, blocked = against_anchors(ledger, judged, excepted, {}), {}
    for key in excepted:
        for seq in anchors_of(judgements[key]):
            if found := older[seq].judgements.get(key):
                losses = [loss.finding for loss in drifts(key, judgements[key], found, seq, [])]
                if losses:
                    blocked[key] = found._replace(
                        finding=losses[0], others=tuple(losses[1:]), shift=None, anchor=seq
                    )
    return judged._replace(decision=judged.decision.with_judgements(blocked))


def _against_entry(ledger: Ledger, seq: int, latest: Judged, renames: Renames) -> Decision:
    if seq == ledger.last_rebase.seq:
        return latest.decision
    old = ledger.baseline(ledger.entries[seq - 1])
    for later in ledger.entries[seq:]:
        old = old.renamed(later.head.renamed)
    old = old._replace(config=latest.baseline.config, former={}).renamed(renames)
    old = old._replace(grid=lending.from_earlier(old.grid, latest.baseline.grid))
    return stages.judge(latest.scored, old).decision
