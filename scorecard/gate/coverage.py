"""Whether a run covers enough of the test set to be compared, and what a changed set did."""

import math
from collections.abc import Iterator

from scorecard.config.limits import Limits, is_past
from scorecard.gate import errors
from scorecard.gate.cases import Case
from scorecard.gate.verdicts import (
    Finding,
    HeavyItems,
    ItemsMissing,
    Shifted,
    Shrank,
    TooManyErrors,
    Verdict,
)
from scorecard.pairing.comparing import Comparison
from scorecard.pairing.partners import CURATED, Cause
from scorecard.pairing.shared import Missing

_SMALLEST_SAMPLE = 0.5  # beside the baseline's
_CLEAR_Z = 3
_USUAL_ERROR_RATE = 0.02


def gaps(
    case: Case, comparison: Comparison, limits: Limits, excess: TooManyErrors | None
) -> Iterator[Finding]:
    """`excess` is what `max_error_rate` finds, if it is set."""
    missing, total = not_errors(comparison, limits), comparison.before.estimate.scored
    allowed = limits.max_missing * total
    # Adding items must not be a way to take a bucket's losses out of the comparison.
    if is_past(sum(missing.values()), allowed) or Cause.BUCKET_GREW in missing:
        others = sum(items for cause, items in missing.items() if cause not in CURATED)
        is_curation = not is_past(others, allowed) and Cause.BUCKET_GREW not in missing
        some_remain = case.change is not None or (
            comparison.is_paired and bool(comparison.obstacles)
        )
        reason = ItemsMissing(missing, total, is_curation and some_remain)
        yield Finding(Verdict.INCOMPARABLE, True, reason, sum(missing.values()) / total)
    elif not excess and is_past(comparison.lost_weight, _allowed_weight(total, limits)):
        yield Finding(
            Verdict.INCOMPARABLE, True, HeavyItems(comparison.lost_weight), comparison.lost_weight
        )
    if case.is_sampled:
        excess = own_errors(case, limits, excess)
        now = case.figure.estimate.scored
        # A far smaller sample could hide any loss in its noise. Small counts halve by chance, though.
        lost = total - now
        if lost > max(_SMALLEST_SAMPLE * total, allowed, _CLEAR_Z * math.sqrt(total + now)):
            yield Finding(Verdict.INCOMPARABLE, True, Shrank(total, now), lost / total)
    if excess:
        yield Finding(Verdict.INCOMPARABLE, True, excess, excess.errors / max(excess.of, 1))


def _allowed_weight(items: int, limits: Limits) -> float:
    """As a share. Errors that fall at random may well strike items of twice the mean weight."""
    failed = errors.allowed(items, limits.max_error_rate, 0.001) if limits.max_error_rate else 0
    return limits.max_missing + 2 * failed / max(items, 1)


def own_errors(case: Case, limits: Limits, excess: TooManyErrors | None) -> TooManyErrors | None:
    """For a figure with no baseline's items to miss. Its wrong answers must not vanish as errors."""
    found = case.errors
    if limits.max_error_rate is not None or found is None:
        return excess
    allowed = limits.max_missing * found.of
    if is_past(found.failed, allowed):
        return TooManyErrors(found.failed, round(found.of), math.floor(allowed + 1e-9))
    return None


def shift(case: Case, limits: Limits) -> Finding | None:
    """Where the figure of all items is past its limit, and the shared items do not account for that.

    It never blocks a check. `blocks` says whether a rebase needs it accepted.
    """
    comparison, change, now = case.comparison, case.change, case.figure.estimate
    if (
        not (comparison and change and case.had_evidence)
        or change.of_samples
        or (comparison.parts and not comparison.added)
    ):
        return None
    before = comparison.before.estimate
    if before.value is None or now.value is None or change.shared == before.scored == now.scored:
        return None
    if not (comparison.added or not_errors(comparison, limits)):
        healed = now.scored - change.shared
        if healed <= errors.allowed(now.scored, limits.max_error_rate or _USUAL_ERROR_RATE, 0.001):
            return None  # only a few errors differ, and those have a rule of their own
    worse = case.sign_of_loss(now.value - before.value)
    drop, shared = worse * (now.value - before.value), max(worse * change.delta, 0)
    limit = limits.allowed_drop(before.value)
    unexplained = drop - shared if is_past(shared, limits.allowed_drop(change.baseline)) else drop
    if not is_past(unexplained, limit + 1e-12 * abs(before.value)):
        return None
    reason = Shifted(before.value, now.value, limit, change.delta)
    return Finding(Verdict.INCOMPARABLE, not limits.warn, reason, drop / max(1, abs(before.value)))


def not_errors(comparison: Comparison, limits: Limits) -> Missing:
    """Without `max_error_rate`, an unscored item is missing like any other."""
    if limits.max_error_rate is None:
        return comparison.missing
    return {cause: items for cause, items in comparison.missing.items() if cause != Cause.UNSCORED}
