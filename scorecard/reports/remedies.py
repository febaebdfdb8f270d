"""The blocks that are nobody's fault. Each kind is told once, with the setting that addresses it."""

import glob
from collections.abc import Callable, Sequence
from typing import NamedTuple

from scorecard.common.cells import Cell
from scorecard.common.errors import count, listing, shorten
from scorecard.config.rules import Rule
from scorecard.config.schema import SELECTOR
from scorecard.config.writing import selector
from scorecard.gate import errors
from scorecard.gate.decision import Judgement
from scorecard.gate.verdicts import Finding, ItemsMissing, PastBound, Shrank, Verdict
from scorecard.pairing.baseline import FromEntry
from scorecard.pairing.errors import Errors
from scorecard.pairing.obstacles import Changed, Mismatch, OtherSize, Subject
from scorecard.pairing.partners import CURATED, Cause
from scorecard.reports import reasons
from scorecard.reports.model import CheckReport
from scorecard.scoring.grid import FigureKey

_ERROR_RATES = (0.02, 0.05, 0.1)
_IN_BUCKETS = {Cause.BUCKET_CHANGED, Cause.BUCKET_GREW}
_REPLACED = 0.3  # of a cell's items, beyond which it looks like another sample
_MOST_METRICS = 4
_ALLOW_ERRORS = "Allow for random errors"


class Block(NamedTuple):
    cell: Cell
    metric: str
    judgement: Judgement
    finding: Finding


class Remedy(NamedTuple):
    advice: str  # holds no text of the user's
    blocks: Sequence[Block]  # that it addresses
    # A true reason for the rebase that mends it. None where only a person can give one.
    reason: str | None = None
    rules: Sequence[Rule] = ()  # that mend it once they are signed, in place of an acceptance
    signs_rules: bool = False  # whether the rules that mend it are in the file already
    needs_a_run: bool = False  # whether it is mended by evaluating again, and not by a rebase


def remedies(report: CheckReport) -> tuple[list[Remedy], list[Block]]:
    """Also returns the blocks that none of them addresses."""
    left = [
        Block(*key, judgement, finding)
        for key, judgement in report.decision.judgements.items()
        for finding in (judgement.finding, *judgement.others)
        if finding.blocks
    ]
    found = []
    # An unsigned change of how runs are measured takes new figures, and so a whole rebase.
    kinds = [(lambda block: block.finding.is_unsigned, _for_unsigned_rules), *_KINDS]
    for fits, remedy in kinds if report.measures_alike and not report.overruled else _KINDS:
        if own := list(filter(fits, left)):
            found.append(remedy(report, own))
            left = [block for block in left if not fits(block)]
    if found:  # a gap or an index follows its cells
        left = [block for block in left if block.finding.reason is not Mismatch.PART_INCOMPARABLE]
    return found, left


def _for_unsigned_rules(report: CheckReport, blocks: list[Block]) -> Remedy:
    if report.standing and not report.standing.seq:
        advice = (
            "This branch loosens the floors of its base, which has no ledger to sign that in. Merge a "
            "first ledger, from `scorecard rebase`, with the config as it was. Then sign the change."
        )
        return Remedy(advice, blocks, needs_a_run=True)
    advice = "The config's own rules allow what blocks here, but they loosen the gate and are not signed."
    given = list(dict.fromkeys(map(_reason_for, report.new_rules)))
    return Remedy(
        advice, blocks, "; ".join(given) if given and all(given) else None, signs_rules=True
    )


def _reason_for(rule: Rule) -> str:
    """Empty if the rule gives none."""
    if "reason" in rule:
        return (
            f"An exception until {rule['until']}: {rule['reason']}"
            if "until" in rule
            else rule["reason"]
        )
    settings = rule.keys() - {*SELECTOR, "pooled", "owner"}
    return (
        _ALLOW_ERRORS
        if settings == {"max_error_rate"} and rule["max_error_rate"] <= _ERROR_RATES[-1]
        else ""
    )


def _is_of_a_sample(block: Block) -> bool:
    reason, case = block.finding.reason, block.judgement.case
    if isinstance(reason, ItemsMissing) and Cause.REWEIGHTED in reason.missing:
        return False
    if isinstance(reason, ItemsMissing) and case.comparison and not case.comparison.vanished:
        if not case.comparison.is_paired:
            return True
        replaced = sum(reason.missing.get(cause, 0) for cause in CURATED)
        added = case.figure.estimate.scored - (reason.of - sum(reason.missing.values()))
        return (
            bool(_IN_BUCKETS & reason.missing.keys())
            or min(replaced, 2 * added) > _REPLACED * reason.of
        )
    return isinstance(reason, OtherSize) or reason is Mismatch.OTHER_ITEMS


def _for_samples(report: CheckReport, blocks: list[Block]) -> Remedy:
    advice = (
        "These runs cannot be compared item by item. If each is a sample of one population, as with a "
        "test set that rolls or grows, the rule `paired: false` compares them as such."
    )
    is_general = (
        len({block.cell for block in blocks if not block.cell.pooled}) > len(report.cells) / 2
    )
    settings: Rule = {"paired": False}
    # Between samples every error counts, which would block the next check.
    judgements = report.decision.judgements
    counted = {key: each.case.own_errors for key, each in judgements.items()}
    if any(
        block.judgement.case.figure.failed and block.judgement.limits.max_error_rate is None
        for block in blocks
    ) and (rate := _fitting_rate(counted)):
        settings["max_error_rate"] = rate
    return Remedy(
        advice, blocks, "Compare the runs as samples", _rules(report, blocks, settings, is_general)
    )


def _rules(
    report: CheckReport, blocks: list[Block], settings: Rule, is_general: bool
) -> list[Rule]:
    """For the whole grid, unless that would override what a rule says of some cells."""
    judgements = report.decision.judgements
    is_set = any(
        setting.key in settings for each in judgements.values() for setting in each.limits.settings
    )
    if is_general and not is_set:
        gated = [
            key
            for key, each in judgements.items()
            if key[0].pooled and not key[0].combined and each.verdict != Verdict.UNGATED
        ]
        return [settings, *_in_pooled(gated, settings)]
    cells = list(dict.fromkeys(block.cell for block in blocks if not block.cell.pooled))
    metrics = (
        {"metric": list(dict.fromkeys(glob.escape(block.metric) for block in blocks))}
        if is_set
        else {}
    )
    pooled = [(block.cell, block.metric) for block in blocks if block.cell.pooled]
    return _in_cells(cells, metrics | settings) + _in_pooled(pooled, settings)


def _fitting_rate(counted: dict[FigureKey, Errors]) -> float | None:
    """The lowest of the usual rates that allows these errors."""
    for rate in _ERROR_RATES:
        if not errors.excesses({key: (each, rate) for key, each in counted.items()}):
            return rate
    return None


def _in_cells(cells: list[Cell], settings: Rule) -> list[Rule]:
    domains: dict[str, list[str]] = {}
    for keys in map(selector, cells):
        domains.setdefault(keys["capability"], []).append(keys["domain"])
    return [{"domain": own, "capability": name} | settings for name, own in domains.items()]


def _in_pooled(figures: list[FigureKey], settings: Rule) -> list[Rule]:
    """A pooled rule gates all that it selects, so each names its figure."""
    return [selector(*key) | settings for key in dict.fromkeys(figures)]


def _for_errors(report: CheckReport, blocks: list[Block]) -> Remedy:
    judgements = report.decision.judgements
    if any(block.judgement.limits.max_error_rate is not None for block in blocks):
        advice = (
            "The errors are more than `max_error_rate` allows, or they gather in one cell or on hard "
            "items. Find their cause, and evaluate those items again."
        )
        return Remedy(advice, blocks, needs_a_run=True)
    counted = {key: found for key, each in judgements.items() if (found := each.case.errors)}
    if rate := _fitting_rate(counted):
        advice = (
            "Some items could not be scored. Evaluate them again; or, if the provider often fails "
            "like this, allow for it with `max_error_rate`."
        )
        rules = _rules(report, blocks, {"max_error_rate": rate}, is_general=True)
        return Remedy(advice, blocks, _ALLOW_ERRORS, rules)
    advice = (
        "Some items could not be scored. They are too many, or too close together, for `max_error_rate` "
        "to put down to chance. Find their cause, and evaluate them again."
    )
    return Remedy(advice, blocks, needs_a_run=True)


def _for_curation(report: CheckReport, blocks: list[Block]) -> Remedy:
    advice = (
        "Items were deleted or relabelled, or have another weight. If that is intended, `--accept-items` "
        "signs that change. It accepts no loss on the other items."
    )
    reason = "Curate the test set"
    if dropped := report.dropped:
        reason += f": {count(dropped.before.items, 'item')} deleted or relabelled"
        reason += f", {dropped.would_fail:,} of which this run would have failed" * bool(
            dropped.would_fail
        )
    if not isinstance(report.baseline, FromEntry):
        advice = "Items were deleted or relabelled. If that is intended, `max_missing` allows it."
    return Remedy(advice, blocks, reason)


def _is_of(subject: Subject) -> Callable[[Block], bool]:
    return lambda block: (
        isinstance(block.finding.reason, Changed) and block.finding.reason.subject == subject
    )


def _for_own_protocol(report: CheckReport, blocks: list[Block]) -> Remedy:
    advice = (
        "Some metrics have another `protocol`, such as a new judge, and need a new baseline. The other "
        "metrics are still compared."
    )
    changes = {
        shown: None
        for block in blocks
        if isinstance(block.finding.reason, Changed)
        for shown in reasons.of_differences(block.finding.reason.differences)
    }
    metrics = listing(dict.fromkeys(block.metric for block in blocks), _MOST_METRICS)
    return Remedy(
        advice, blocks, f"Measure {metrics} anew: {listing(changes, 3)}".replace("→", "to")
    )


def _for_general_protocol(report: CheckReport, blocks: list[Block]) -> Remedy:
    advice = (
        "The whole run's protocol changed, so no metric is compared. If it concerns only some, as a "
        "judge does, move it to their own `protocol` key under metrics."
    )
    return Remedy(advice, blocks)


def _for_ended_exceptions(report: CheckReport, blocks: list[Block]) -> Remedy:
    advice = (
        "An exception has ended, and the loss that it allowed is still there. Mend the loss, give the "
        "exception a later `until`, or accept the loss for good."
    )
    ended = {each.place: each for block in blocks if (each := block.finding.ended)}.values()
    told = [f"{each.until} ({each.rule.get('reason', 'no reason given')})" for each in ended]
    # No acceptance lifts a floor, or gives a cell the evidence that it lacks.
    is_acceptable = all(
        block.judgement.is_loss
        and block.finding.verdict != Verdict.NO_EVIDENCE
        and not isinstance(block.finding.reason, PastBound)
        for block in blocks
    )
    reason = shorten(f"Keep the loss whose exception ended on {'; '.join(told)}", 300)
    return Remedy(advice, blocks, reason if is_acceptable else None, needs_a_run=not is_acceptable)


def _for_small_samples(report: CheckReport, blocks: list[Block]) -> Remedy:
    advice = (
        "A sample is far smaller than the baseline's. If that is usual, `max_missing` allows it."
    )
    return Remedy(advice, blocks)


# A block goes to the first that fits it.
_KINDS: list[tuple[Callable[[Block], bool], Callable[[CheckReport, list[Block]], Remedy]]] = [
    (lambda block: block.finding.ended is not None, _for_ended_exceptions),
    (_is_of_a_sample, _for_samples),
    (lambda block: block.finding.is_of_errors, _for_errors),
    (lambda block: block.finding.is_curation, _for_curation),
    (lambda block: isinstance(block.finding.reason, Shrank), _for_small_samples),
    (_is_of(Subject.OWN_PROTOCOL), _for_own_protocol),
    (_is_of(Subject.PROTOCOL), _for_general_protocol),
]
