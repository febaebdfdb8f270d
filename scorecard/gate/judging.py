"""What one set of limits finds in one figure."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from scorecard.config.limits import Limits, is_past
from scorecard.gate import coverage, guards
from scorecard.gate.cases import Case
from scorecard.gate.collapse import hard_limit
from scorecard.gate.verdicts import (
    Collapsed,
    Excused,
    Finding,
    MayBePastLimit,
    PastBound,
    PastLimit,
    Plain,
    Reason,
    StrangeValues,
    TooManyErrors,
    Unread,
    Verdict,
)
from scorecard.scoring.grid import Figure
from scorecard.scoring.shortfalls import BelowLevel, Shortfall, shortfall
from scorecard.stats.changes import Change
from scorecard.stats.family import USUAL_RATE, Family


class Context(NamedTuple):
    """What the rest of the grid and the config mean for a figure."""

    declared: bool
    family: Family
    too_many_errors: TooManyErrors | None  # by `max_error_rate`
    has_no_baseline: bool  # so that its floor or ceiling is all that it is held to


def judge(case: Case, limits: Limits, context: Context) -> list[Finding]:
    """Every finding, and at least one. Only what was held to a limit can be a pass."""
    declared, family = context.declared, context.family
    comparison, found = case.comparison, list[Finding]()
    if comparison:
        found += [Finding(Verdict.INCOMPARABLE, True, each) for each in comparison.obstacles]
    if case.scores.unread:
        found.append(Finding(Verdict.NO_EVIDENCE, not limits.optional, Unread(case.scores.unread)))
    if lack := shortfall(limits, case.scores, case.figure):
        return found + _no_evidence(case, limits, declared, lack)

    value, change = case.figure.estimate.value, case.change
    assert value is not None
    found += _past_bounds(value, limits, on_shared_items=False)
    if comparison is None or comparison.before.estimate.value is None:
        return found + _new(case, limits, context)

    found += coverage.gaps(case, comparison, limits, context.too_many_errors)
    if change is None:
        if not any(each.verdict == Verdict.INCOMPARABLE for each in found):
            found.append(Finding(Verdict.INCOMPARABLE, True, Plain.UNDEFINED_ON_SHARED_ITEMS))
        return found

    # Otherwise easy new items could lift the baseline's own items over a floor.
    if change.shared < case.figure.estimate.scored:
        found += _past_bounds(change.baseline + change.delta, limits, on_shared_items=True)
    found += _past_limit(case, change, comparison.before, limits, family)
    if not any(each.verdict == Verdict.REGRESSED for each in found):
        found += _on_shared_items(case, limits, family)
    drop, limit = case.worse * change.delta, limits.allowed_drop(change.baseline)
    if comparison.strange and is_past(drop + comparison.strange, limit):
        reason_to_doubt = StrangeValues(comparison.strange)
        found.append(Finding(Verdict.INCOMPARABLE, not limits.warn, reason_to_doubt))
    if reach := guards.out_of_reach(change, limits, family):
        # The baseline was as small, and so no evidence either, unless items have gone since.
        shrank = bool(comparison.missing) or change.shared < comparison.before.estimate.scored
        blocks = (declared and not limits.optional) or (case.had_evidence and shrank)
        found.append(Finding(Verdict.NO_EVIDENCE, blocks, reach))
    if limits.prove:
        found += _unproven(change, comparison.before, limits, case.worse)
    return found or [Finding(Verdict.PASS, False, Plain.WITHIN_LIMITS)]


def _new(case: Case, limits: Limits, context: Context) -> list[Finding]:
    """A figure with no baseline must not meet its floor by leaving its failures out."""
    doubts, repeats = list[Reason](), case.figure.estimate.repeats
    is_held = limits.bounded or limits.max_error_rate is not None
    if is_held and (errors := coverage.own_errors(case, limits, context.too_many_errors)):
        doubts.append(errors)
    elif limits.bounded and repeats and repeats.uneven and not _errors_explain(case, limits):
        doubts.append(Plain.UNEVEN_REPEATS)
    found = [Finding(Verdict.NO_EVIDENCE, not limits.optional, each) for each in doubts]
    if not context.has_no_baseline:
        return [*found, Finding(Verdict.NEW, False, Plain.NOT_IN_BASELINE)]
    if limits.bounded:
        return [*found, Finding(Verdict.PASS, False, Plain.WITHIN_LIMITS)]
    return [*found, Finding(Verdict.NEW, False, Plain.NO_BOUND)]


def _errors_explain(case: Case, limits: Limits) -> bool:
    """Whether every attempt has a row, so that only the allowed errors make the repeats uneven."""
    failed, estimate = case.figure.failed, case.figure.estimate
    if failed is None or estimate.repeats is None or limits.max_error_rate is None:
        return False
    return failed.attempts >= estimate.scored * estimate.repeats.number


def _no_evidence(case: Case, limits: Limits, declared: bool, lack: Shortfall) -> list[Finding]:
    removed = case.scores.items and case.figure.definition is None
    if removed and case.comparison and case.comparison.obstacles:
        return []  # the obstacle says it
    if case.scores.unread and not case.had_evidence and not isinstance(lack, BelowLevel):
        return []
    # A new figure has no baseline to be held to, so it must not escape its floor by being absent.
    escapes = limits.bounded and case.comparison is None and case.figure.estimate.value is None
    vanished = case.comparison is not None and case.comparison.vanished
    required = declared or escapes or vanished or isinstance(lack, BelowLevel)
    return [
        Finding(Verdict.NO_EVIDENCE, case.had_evidence or (required and not limits.optional), lack)
    ]


def _past_bounds(value: float, limits: Limits, on_shared_items: bool) -> Iterator[Finding]:
    for bound, worse in ((limits.min_value, -1), (limits.max_value, 1)):
        if bound is not None and is_past(worse * value, worse * bound):
            excess = abs(value - bound) / max(1, abs(bound))
            reason = PastBound(value, bound, on_shared_items)
            yield Finding(Verdict.REGRESSED, not limits.warn, reason, excess)


def _past_limit(
    case: Case, change: Change, before: Figure, limits: Limits, family: Family
) -> Iterator[Finding]:
    drop, limit = case.worse * change.delta, limits.allowed_drop(change.baseline)
    excess = (drop - limit) / max(1, abs(change.baseline))
    past, guard = PastLimit(drop, limit, limits.drop_places, case.better == "neither"), None
    if is_past(drop, limit):
        guard = guards.unmet(change, limits, family)
        if guard is None:
            yield Finding(Verdict.REGRESSED, not limits.warn, past, excess)
            return
    elif limits.hard_drop is None:
        return

    error = before.estimate.error
    if error and change.of_samples:  # a smaller sample is noisier than the baseline
        error *= math.sqrt(max(before.estimate.scored / change.shared, 1))
    hard = hard_limit(change, error, limits, case.worse)
    if is_past(drop, hard):
        yield Finding(Verdict.REGRESSED, not limits.warn, Collapsed(drop, hard), excess)
    elif guard is not None:
        yield Finding(Verdict.INCONCLUSIVE, False, Excused(past, guard), excess)


def _on_shared_items(case: Case, limits: Limits, family: Family) -> Iterator[Finding]:
    """Of two samples. Easy new items must not hide a clear loss on the items that stayed."""
    if (change := case.on_shared_items) and change.test:
        drop = case.sign_of_loss(change.delta) * change.delta
        limit = limits.allowed_drop(change.baseline)
        is_clear = family.adjusted(change.test) <= (limits.significance or USUAL_RATE)
        if is_past(drop, limit) and is_clear:
            past = PastLimit(drop, limit, limits.drop_places, on_shared_items=True)
            excess = (drop - limit) / max(1, abs(change.baseline))
            yield Finding(Verdict.REGRESSED, not limits.warn, past, excess)


def _unproven(change: Change, before: Figure, limits: Limits, worse: int) -> Iterator[Finding]:
    worst = guards.worst_plausible(change, before.estimate.error, worse)
    limit = limits.allowed_drop(change.baseline)
    if worst is None:
        yield Finding(Verdict.UNPROVEN, not limits.warn, Plain.NO_INTERVAL_TO_PROVE)
    elif is_past(worst, limit):
        excess = (worst - limit) / max(1, abs(change.baseline))
        yield Finding(Verdict.UNPROVEN, not limits.warn, MayBePastLimit(worst, limit), excess)
