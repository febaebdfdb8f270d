"""Reasons in words. They are not yet escaped."""

from collections.abc import Iterable
from typing import Any, assert_never

from scorecard.common.errors import count, listing
from scorecard.gate import verdicts
from scorecard.gate.acceptance import Loss
from scorecard.gate.verdicts import Finding, Plain, Reason, Source
from scorecard.items.evidence import Evidence, Lowered
from scorecard.ledger.history import AcceptedLoss
from scorecard.pairing import obstacles
from scorecard.pairing.obstacles import Mismatch, Subject
from scorecard.pairing.partners import Cause
from scorecard.reports.model import Movement, movement_of
from scorecard.scoring import shortfalls
from scorecard.stats.estimates import Estimate, NoInterval

_FIXED: dict[Plain | Mismatch, str] = {
    Plain.WITHIN_LIMITS: "",
    Plain.NO_RULE: "",
    Plain.NOT_IN_BASELINE: "not in the baseline",
    Plain.NO_BOUND: "no floor or ceiling applies, and there is no baseline",
    Plain.UNEVEN_REPEATS: "some items have fewer repeats than others, so its bound may not hold",
    Plain.NOT_IN_ANCHOR: "the figure cannot be found",
    Plain.UNDEFINED_ON_SHARED_ITEMS: "it is undefined on the items that both runs share",
    Plain.NO_INTERVAL_TO_PROVE: "its change has no interval to prove it with",
    Mismatch.METRIC_REMOVED: "the metric was removed",
    Mismatch.LABELS_FILE_ADDED: "data.labels was added",
    Mismatch.LABELS_FILE_REMOVED: "data.labels was removed",
    Mismatch.EARLIER_METHOD: "the baseline was scored by an earlier release, whose method differs here",
    Mismatch.PART_INCOMPARABLE: "one of its cells cannot be compared",
    Mismatch.OTHER_ITEMS: "unpaired runs whose items or labels differ",
    Mismatch.REPEATS_AND_BUCKETS: "one run has repeats, and the other has this cell as buckets",
}
_SUBJECTS = {
    Subject.DEFINITION: "its definition",
    Subject.PROTOCOL: "the protocol",
    Subject.OWN_PROTOCOL: "the protocol",
    Subject.COLUMNS: "a role's column",
}
_SOURCES = {Source.FILE: "", Source.SIGNED: " (signed rule)", Source.BASE: " (the base's rule)"}
_CAUSES = {
    Cause.ABSENT: "absent",
    Cause.RELABELLED: "relabelled",
    Cause.REWEIGHTED: "with another weight",
    Cause.IN_OTHER_UNIT: "in another unit",
    Cause.IN_OTHER_CELL: "in another cell",
    Cause.UNSCORED: "unscored",
    Cause.REPEATS_ABSENT: "items' worth of repeats absent",
    Cause.BUCKET_CHANGED: "in buckets where some item is absent, unscored or relabelled",
    Cause.BUCKET_GREW: "in buckets that gained items, which a folded cell cannot pair",
}


def of_finding(finding: Finding) -> str:
    """Empty for a pass."""
    text = _of_reason(finding.reason)
    return text and text + _SOURCES[finding.source]


def of_loss(loss: Loss) -> AcceptedLoss:
    """As an entry stores it."""
    reason, moved = of_finding(loss.finding), movement_of(loss.case)
    if isinstance(shifted := loss.finding.reason, verdicts.Shifted):
        moved = Movement(shifted.old, shifted.new, None)
    if loss.anchor and loss.finding.verdict == verdicts.Verdict.REGRESSED:
        reason += f", in small steps since entry {loss.anchor}"
    elif loss.anchor:
        reason = f"it cannot be compared with its anchor, entry {loss.anchor}: {reason}"
    return AcceptedLoss(
        cell=loss.cell.name,
        metric=loss.metric,
        verdict=loss.finding.verdict.value,
        baseline=moved.baseline,
        value=moved.value,
        delta=moved.delta,
        reason=reason,
        anchor=loss.anchor,
        ends_checks=loss.ends_checks,
        of_items=loss.finding.is_curation,
    )


def of_differences(differences: Iterable[obstacles.Difference]) -> list[str]:
    return [f"{path} {_setting(old)} → {_setting(new)}" for path, old, new in differences]


def of_level(evidence: Evidence) -> str | None:
    """Why it is lower than declared."""
    match evidence.lowered:
        case Lowered.NO_IDS:
            return "leakage cannot be ruled out with no id column"
        case Lowered.LEAKED:
            return f"the training manifest overlaps {count(evidence.leaked_rows, 'row')}"
        case Lowered.SYNTHETIC:
            return "some rows are synthetic"
        case Lowered.UNSIGNED:
            return "the rule that declares a higher level is not signed"
        case None:
            return None


def of_estimate(estimate: Estimate) -> str | None:
    """Why its value or its interval is absent."""
    if estimate.value is None:
        return estimate.undefined or "no item is scored"
    match estimate.no_interval:
        case NoInterval.NOT_STATED:
            return "no interval is reported"
        case NoInterval.ONE_UNIT:
            return "no interval from a single unit"
        case NoInterval.UNDEFINED_RESAMPLES:
            undefined = estimate.undefined_resamples
            return f"no interval: undefined in {undefined} of {estimate.units} resamples"
        case NoInterval.TOO_FEW_UNITS:
            return f"no interval: it takes {estimate.fewest_units:,} independent units"
        case NoInterval.OF_A_PART:
            return "no interval: one of its cells has none"
        case NoInterval.NO_VARIANCE:
            return "no interval: nothing varies"
        case None:
            return None


def _of_reason(reason: Reason) -> str:
    match reason:
        case Plain() | Mismatch():
            return _FIXED[reason]
        case shortfalls.BelowLevel(evidence, needed):
            why = f" ({of_level(evidence)})" if evidence.lowered else ""
            return f"level {evidence.level}{why}, but min_evidence is {needed}"
        case shortfalls.Undefined(why):
            return f"undefined: {why}"
        case shortfalls.TooFewItems(items=0):
            return "no items"
        case shortfalls.TooFewItems(scored=0):
            return "no item is scored"
        case shortfalls.TooFewItems(_, scored, fewest):
            return f"{scored:,} scored, but min_items is {fewest:,}"
        case obstacles.Changed(subject, differences):
            return f"{_SUBJECTS[subject]} changed: {listing(of_differences(differences), 3)}"
        case obstacles.LevelFell(old_level, evidence):
            why = f": {of_level(evidence)}" if evidence.lowered else ""
            return f"the evidence level fell from {old_level} to {evidence.level}{why}"
        case obstacles.OtherSize(old_size, new_size):
            return f"unpaired runs of {old_size:,} and {new_size:,} scored items"
        case obstacles.OtherRepeats(old_repeats, new_repeats):
            return f"it depends on the number of repeats, which went from {old_repeats} to {new_repeats}"
        case obstacles.StaleCorrect(rows, exceptions):
            but = f" but {exceptions:,}" if exceptions else ""
            return (
                f"in {count(rows, 'row')}, correct does not follow from label and prediction, as it did "
                f"in every row of the baseline{but}"
            )
        case obstacles.HollowCorrect(rows, before):
            return (
                f"in {count(rows, 'row')}, correct is true beside a blank prediction or an error's "
                f"text; the baseline had {before:,}"
            )
        case verdicts.StrangeValues(share):
            return (
                f"{share:.1%} of the rows hold a value that the baseline seldom or never had. If those "
                "are failures, it is past its limit. List the real values under the metric's classes"
            )
        case verdicts.Unread(rows):
            return f"no metric reads {count(rows, 'row')} here"
        case verdicts.ItemsMissing(missing, total):
            causes = ", ".join(f"{items:,} {_CAUSES[cause]}" for cause, items in missing.items())
            return f"of the baseline's {total:,} scored items: {causes}"
        case verdicts.TooManyErrors():
            return _of_errors(reason)
        case verdicts.HeavyItems(share):
            return f"the items that are missing or failed hold {share:.1%} of the baseline's weight"
        case verdicts.Shrank(old_size, new_size):
            return f"the sample shrank from {old_size:,} scored items to {new_size:,}"
        case verdicts.Shifted(old, new, limit):
            moved = "moved by {}, past its limit of {}".format(*_distinctly(abs(new - old), limit))
            return f"other items are scored, and on all of them the figure {moved}"
        case verdicts.PastBound(value, bound, on_shared_items):
            side = "below its min_value" if value < bound else "above its max_value"
            where = " on the baseline's items" if on_shared_items else ""
            found, allowed = _distinctly(value, bound)
            return f"{found}{where} is {side} of {allowed}"
        case verdicts.PastLimit(drop, limit, on_shared_items=True):
            found, allowed = _distinctly(drop, limit)
            return f"clearly worse on the items in both samples: by {found}, past its limit of {allowed}"
        case verdicts.PastLimit(drop, limit, either_way=True):
            moved = "moved by {}, past its limit of {}".format(*_distinctly(drop, limit))
            return f"{moved}; neither way is known to be better"
        case verdicts.PastLimit(drop, limit):
            return "worse by {}, past its limit of {}".format(*_distinctly(drop, limit))
        case verdicts.Excused(past, guard):
            return f"{_of_reason(past)}, but {_of_guard(guard)}"
        case verdicts.Collapsed(drop, hard_limit):
            found, allowed = _distinctly(drop, float(f"{hard_limit:.3g}"))
            return f"worse by {found}, past its hard_drop of {allowed}, which no guard excuses"
        case verdicts.CannotLoseEnough(items, min_lost):
            return f"{count(items, 'item')} cannot meet min_lost {min_lost:,}"
        case verdicts.TooFewUnits(units, fewest, significance, checks):
            return (
                f"{count(units, 'independent unit')}, but significance {significance:g} over "
                f"{count(checks, 'check')} needs {fewest}"
            )
        case verdicts.MayBePastLimit(worst, limit):
            return "it may be worse by up to {}, past its limit of {}".format(
                *_distinctly(worst, limit)
            )
        case _:
            assert_never(reason)


def _of_errors(found: verdicts.TooManyErrors) -> str:
    items = count(found.of, "item")
    if found.on_hard_items:
        items = f"the {items} that the baseline did worst on"
    where = "over all cells, " if found.in_all_cells else ""
    allowed = f"at most {found.allowed:,} may" if found.allowed else "none may"
    return f"{where}errors in {round(found.errors, 1):,.12g} of {items}; {allowed} fail"


def _of_guard(guard: verdicts.UnmetGuard) -> str:
    match guard:
        case verdicts.FewLost(lost, min_lost):
            return f"{lost:,.4g} lost is under min_lost {min_lost:,}"
        case verdicts.LowZ(z, min_z):
            return f"z {z:.4g} is under min_z {min_z:g}"
        case verdicts.HighP(adjusted, significance):
            return f"the adjusted p of {adjusted:.3g} is over significance {significance:g}"


def _setting(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_setting(each)}" for key, each in value.items())
    return "none" if value is None else str(value)


def _distinctly(one: float, other: float) -> tuple[str, str]:
    """With as many digits as it takes to tell them apart."""
    digits = next((n for n in range(3, 17) if f"{one:.{n}g}" != f"{other:.{n}g}"), 3)
    return f"{float(f'{one:.{digits}g}'):.15g}", f"{other:.15g}" if digits > 6 else f"{other:g}"
