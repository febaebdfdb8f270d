"""What a rebase may record: nothing that would block, unless it is accepted by name.

So that small losses cannot add up, each figure is also held against its anchor: the newest of its
first entry, its last accepted loss and its last clear gain. Its best entry would punish luck.
An anchor knows nothing of items that came later, so a figure that has grown gets another one.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from scorecard.common.cells import Cell, select
from scorecard.gate.decision import Decision, Judgement
from scorecard.gate.judging import Case
from scorecard.gate.verdicts import Finding, Plain, Verdict
from scorecard.scoring.grid import FigureKey

_MOST_GROWTH = 1.02  # beyond which a figure gets another anchor


class Loss(NamedTuple):
    """One cause for which a figure needs to be accepted. A figure may have several."""

    cell: Cell
    metric: str
    finding: Finding
    case: Case
    anchor: int | None = None  # the older entry that it was found against
    ends_checks: bool = False  # whether nothing in the new baseline is left to hold it to


class Review(NamedTuple):
    accepted: list[Loss]
    refused: list[Loss]
    anchors: dict[FigureKey, tuple[int, ...]]  # for the new entry


def anchors_of(decision: Decision) -> set[int]:
    """The entries that the figures with evidence are anchored to."""
    return {seq for judgement in decision.judgements.values() for seq in _anchors(judgement)}


def review(
    decision: Decision, older: Mapping[int, Decision], patterns: Collection[str], seq: int
) -> Review:
    """`decision` is against the baseline, and `older` has one against each of `anchors_of` it.

    `patterns` name the accepted cells, and `seq` is the new entry's number.
    """
    losses, new_anchors = dict[Cell, list[Loss]](), {}
    for key, judgement in decision.judgements.items():
        since = {anchor: older[anchor].judgements.get(key) for anchor in _anchors(judgement)}
        found = list(_losses(key, judgement))
        for anchor, against in since.items():
            found += _drifts(key, judgement, against, anchor, found)
        losses.setdefault(key[0], []).extend(found)
        new_anchors[key] = (seq,) if found else _next_anchors(since, seq)

    named = set().union(*(select(pattern, decision.cells, "--accept") for pattern in patterns))
    worst_first = dict.fromkeys([*decision.blocking, *losses])
    return Review(
        accepted=[loss for cell in worst_first if cell in named for loss in losses[cell]],
        refused=[loss for cell in worst_first if cell not in named for loss in losses[cell]],
        anchors=new_anchors,
    )


def _anchors(judgement: Judgement) -> tuple[int, ...]:
    comparison = judgement.case.comparison
    return comparison.before.anchors if comparison and comparison.before.has_evidence else ()


def _next_anchors(since: Mapping[int, Judgement | None], seq: int) -> tuple[int, ...]:
    """`since` holds the run against each anchor, the oldest first."""
    kept = {anchor: each for anchor, each in since.items() if each and _still_anchors(each)}
    newest = kept.get(max(since, default=0))
    if newest and newest.case.comparison:
        anchored = newest.case.comparison.before.estimate.scored
        if newest.case.figure.estimate.scored <= anchored * _MOST_GROWTH:
            return tuple(kept)
    return (*kept, seq)


def _still_anchors(since: Judgement) -> bool:
    comparison = since.case.comparison
    if since.verdict == Verdict.UNGATED and (
        not comparison or comparison.missing or not comparison.change
    ):
        return False  # nobody is asked to accept that, so it must not refuse a later rebase
    return not since.case.clear_gain


def _losses(key: FigureKey, judgement: Judgement) -> Iterator[Loss]:
    if judgement.is_loss:
        ends_checks = not judgement.case.figure.has_evidence
        for finding in (judgement.finding, *judgement.others):
            if finding.blocks:
                yield Loss(*key, finding, judgement.case, ends_checks=ends_checks)


def _drifts(
    key: FigureKey, now: Judgement, since: Judgement | None, anchor: int, known: list[Loss]
) -> list[Loss]:
    """What an anchor shows beyond the losses that are known."""
    if now.verdict == Verdict.UNGATED:
        return []
    if since is None or since.verdict == Verdict.NEW:
        lost = Finding(Verdict.INCOMPARABLE, True, Plain.NOT_IN_ANCHOR)
        return [] if known else [Loss(*key, lost, now.case, anchor)]

    def is_news(finding: Finding) -> bool:
        if finding.verdict == Verdict.INCOMPARABLE:
            return not any(finding.repeats(loss.finding) for loss in known)
        # One older entry is enough to show a drift.
        return finding.verdict == Verdict.REGRESSED and not any(
            finding.reason == loss.finding.reason or (loss.anchor and finding.repeats(loss.finding))
            for loss in known
        )

    findings = (since.finding, *since.others)
    return [
        Loss(*key, each, since.case, anchor) for each in findings if each.blocks and is_news(each)
    ]
