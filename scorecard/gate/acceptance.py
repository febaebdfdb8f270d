"""What a rebase may record: nothing that would block, unless it is accepted by name.

So that small losses cannot add up, each figure is also held against its anchor: the newest of its
first entry, its last accepted loss and its last clear gain. Its best entry would punish luck.
An anchor knows nothing of items that came later, so a figure that has grown gets another one.
So does one whose items were curated. It keeps its old anchors, for the items that remain.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from scorecard.common.cells import Cell, select_figures
from scorecard.gate.cases import Case
from scorecard.gate.decision import Decision, Judgement
from scorecard.gate.verdicts import Finding, ItemsMissing, Plain, Shrank, TooManyErrors, Verdict
from scorecard.scoring.grid import Figure, FigureKey

_MOST_GROWTH = 1.02  # beyond which a figure gets another anchor
_LEAST_REMAINING = 0.5  # of an anchor's items, for it to outlast a curation


class Loss(NamedTuple):
    """One cause for which a figure needs to be accepted. A figure may have several."""

    cell: Cell
    metric: str
    finding: Finding
    case: Case
    anchor: int | None = None  # the older entry that it was found against
    ends_checks: bool = False  # whether nothing in the new baseline is left to hold it to


class Accepting(NamedTuple):
    """Patterns of cells, or of figures."""

    anything: Collection[str]
    items: Collection[str]  # only for a change of the test set


class Review(NamedTuple):
    accepted: list[Loss]
    refused: list[Loss]
    anchors: dict[FigureKey, tuple[int, ...]]  # for the new entry
    curated: dict[FigureKey, int]

    def applied_to(self, key: FigureKey, figure: Figure) -> Figure:
        return figure._replace(anchors=self.anchors[key], curated=self.curated[key])


def anchors_of(judgement: Judgement) -> tuple[int, ...]:
    comparison = judgement.case.comparison
    return comparison.before.anchors if comparison and comparison.before.has_evidence else ()


def losses_in(key: FigureKey, judgement: Judgement) -> list[Loss]:
    ends_checks = not judgement.case.figure.has_evidence
    return [
        Loss(*key, each, judgement.case, judgement.anchor, ends_checks) for each in judgement.losses
    ]


def review(
    decision: Decision, older: Mapping[int, Decision], accepting: Accepting, seq: int
) -> Review:
    """`decision` is against the baseline, and `older` has one against each figure's anchors.

    `seq` is the new entry's number.
    """
    losses, result = dict[Cell, list[Loss]](), Review([], [], {}, {})
    for key, judgement in decision.judgements.items():
        since = {anchor: older[anchor].judgements.get(key) for anchor in anchors_of(judgement)}
        found = losses_in(key, judgement)
        for anchor, against in since.items():
            found += drifts(key, judgement, against, anchor, found)
        losses.setdefault(key[0], []).extend(found)
        if all(loss.finding.is_curation for loss in found):
            result.curated[key] = seq if found else _curated(judgement)
            result.anchors[key] = _next_anchors(since, seq, result.curated[key])
        else:
            result.curated[key], result.anchors[key] = 0, (seq,)

    anything = select_figures(accepting.anything, decision.judgements, "--accept")
    items = select_figures(accepting.items, decision.judgements, "--accept-items")
    for cell in dict.fromkeys([*decision.blocking, *losses]):  # the worst first
        for loss in losses[cell]:
            key = loss.cell, loss.metric
            is_accepted = key in anything or (key in items and loss.finding.is_curation)
            (result.accepted if is_accepted else result.refused).append(loss)
    return result


def _next_anchors(since: Mapping[int, Judgement | None], seq: int, curated: int) -> tuple[int, ...]:
    """`since` holds the run against each anchor, the oldest first."""
    kept = {
        anchor: each
        for anchor, each in since.items()
        if each and _still_anchors(each, is_curated=anchor < curated)
    }
    newest = kept.get(max(since, default=0))
    if newest and newest.case.comparison and curated < seq:
        anchored = newest.case.comparison.before.estimate.scored
        if newest.case.is_sampled or newest.case.figure.estimate.scored <= anchored * _MOST_GROWTH:
            return tuple(kept)
    return (*kept, seq)


def _still_anchors(since: Judgement, is_curated: bool) -> bool:
    comparison, change = since.case.comparison, since.case.change
    if since.verdict == Verdict.UNGATED and (not comparison or comparison.missing or not change):
        return False  # nobody is asked to accept that, so it must not refuse a later rebase
    if is_curated and not (
        comparison
        and change
        and change.shared >= _LEAST_REMAINING * comparison.before.estimate.scored
    ):
        return False
    return not since.case.clear_gain


def _curated(judgement: Judgement) -> int:
    comparison = judgement.case.comparison
    return comparison.before.curated if comparison else 0


def drifts(
    key: FigureKey, now: Judgement, since: Judgement | None, anchor: int, known: list[Loss]
) -> list[Loss]:
    """What an anchor shows beyond the losses that are known."""
    if now.verdict == Verdict.UNGATED:
        return []
    if since is None or since.verdict == Verdict.NEW:
        lost = Finding(Verdict.INCOMPARABLE, True, Plain.NOT_IN_ANCHOR)
        return [] if known else [Loss(*key, lost, now.case, anchor)]

    def is_news(finding: Finding) -> bool:
        if anchor < _curated(now) and isinstance(finding.reason, ItemsMissing | Shrank):
            return False  # a later anchor counts what has gone since
        if isinstance(finding.reason, TooManyErrors) and _errors(since) <= _errors(now):
            return False  # the same errors must not face a second draw of hard items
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


def _errors(judgement: Judgement) -> float:
    return judgement.case.errors.failed if judgement.case.errors else 0
