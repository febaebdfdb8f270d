"""What a rebase may record: nothing that would block, unless it is accepted by name.

So that small losses cannot add up, each figure is also held against its anchor: the newest of its
first entry, its last accepted loss and its last clear gain. Its best entry would punish luck.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from scorecard.common.cells import Cell, select
from scorecard.gate.decision import Decision, Judgement
from scorecard.gate.judging import Case
from scorecard.gate.verdicts import Finding, Plain, Verdict
from scorecard.scoring.grid import FigureKey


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
    anchors: dict[FigureKey, int]  # for the new entry


def anchors_of(decision: Decision) -> dict[FigureKey, int]:
    """The entry that each figure with evidence is anchored to."""
    anchors = {}
    for key, judgement in decision.judgements.items():
        comparison = judgement.case.comparison
        if comparison and comparison.before.has_evidence and comparison.before.anchor:
            anchors[key] = comparison.before.anchor
    return anchors


def review(
    decision: Decision, older: Mapping[int, Decision], patterns: Collection[str], seq: int
) -> Review:
    """`decision` is against the baseline, and `older` has one against each of `anchors_of` it.

    `patterns` name the accepted cells, and `seq` is the new entry's number.
    """
    anchors, losses = anchors_of(decision), dict[Cell, list[Loss]]()
    new_anchors = dict.fromkeys(decision.judgements, seq)
    for key, judgement in decision.judgements.items():
        found = list(_losses(key, judgement))
        if key in anchors:
            since = older[anchors[key]].judgements.get(key)
            found += _drifts(key, judgement, since, anchors[key])
            if not found and since and _still_anchors(since):
                new_anchors[key] = anchors[key]
        losses.setdefault(key[0], []).extend(found)

    named = set().union(*(select(pattern, decision.cells, "--accept") for pattern in patterns))
    worst_first = dict.fromkeys([*decision.blocking, *losses])
    return Review(
        accepted=[loss for cell in worst_first if cell in named for loss in losses[cell]],
        refused=[loss for cell in worst_first if cell not in named for loss in losses[cell]],
        anchors=new_anchors,
    )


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


def _drifts(key: FigureKey, now: Judgement, since: Judgement | None, anchor: int) -> Iterator[Loss]:
    """What the anchor shows beyond what the baseline does."""
    if now.verdict == Verdict.UNGATED:
        return
    if since is None or since.verdict == Verdict.NEW:
        if not now.blocks:
            lost = Finding(Verdict.INCOMPARABLE, True, Plain.NOT_IN_ANCHOR)
            yield Loss(*key, lost, now.case, anchor)
        return
    known = [each for each in (now.finding, *now.others) if each.blocks]
    for finding in (since.finding, *since.others):
        if finding.verdict == Verdict.REGRESSED:
            is_news = not any(finding.reason == each.reason for each in known)
        else:
            is_news = finding.verdict == Verdict.INCOMPARABLE and not any(
                map(finding.repeats, known)
            )
        if finding.blocks and is_news:
            yield Loss(*key, finding, since.case, anchor)
