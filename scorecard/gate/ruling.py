"""What one policy finds in the whole grid. Its checks share a false-alarm rate and an error rate."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from scorecard.config.limits import Limits
from scorecard.gate import errors, guards
from scorecard.gate.cases import Case
from scorecard.gate.judging import Context, judge
from scorecard.gate.policy import Policy
from scorecard.gate.verdicts import Finding, Source, TooManyErrors
from scorecard.scoring.grid import FigureKey
from scorecard.scoring.shortfalls import shortfall
from scorecard.stats.family import USUAL_RATE, Family, family_of
from scorecard.stats.permutation import Test


class Ruling(NamedTuple):
    """On one figure."""

    case: Case  # as this policy has it compared
    findings: list[Finding]  # worst first
    limits: Limits
    family: Family
    source: Source


def rule(
    cases: Mapping[FigureKey, Case], policy: Policy, rate_of_reruns: float | None
) -> dict[FigureKey, Ruling]:
    """For the figures that the policy gates."""
    written = {key: limits for key in cases if (limits := policy.limits(*key)) is not None}
    seen = {key: _as_compared(cases[key], limits) for key, limits in written.items()}
    gated = {key: _guarded(seen[key], limits, rate_of_reruns) for key, limits in written.items()}
    tests = [
        (test, limits.significance is not None)
        for key, limits in gated.items()
        for test in _tests(seen[key], limits)
    ]
    of_all = family_of(test for test, _ in tests)
    of_guarded = family_of(test for test, guarded in tests if guarded)
    excesses = errors.excesses(
        {
            key: (found, limits.max_error_rate)
            for key, limits in written.items()
            if limits.max_error_rate is not None and (found := seen[key].errors)
        }
    )

    rulings, lately = {}, policy.as_of_late()
    for key, limits in gated.items():
        case, family = seen[key], of_all if limits.significance is None else of_guarded
        if (
            limits is not written[key]
            and case.change
            and guards.out_of_reach(case.change, limits, family)
        ):
            limits = written[key]  # a guard that nobody asked for takes no evidence away
        context = Context(
            policy.requires(key[0]), family, excesses.get(key), policy.has_no_baseline
        )
        findings = sorted(judge(case, limits, context), key=lambda finding: finding.rank)
        if findings[0].blocks and (
            just_ended := [
                each for each in lately.exceptions(*key) if each.until < policy.rules.day
            ]
        ):
            earlier = _guarded(case, lately.limits(*key) or limits, rate_of_reruns)
            under_it = judge(
                case, earlier, context._replace(too_many_errors=_alone(key, case, earlier))
            )
            findings = [
                each
                if not each.blocks or each.is_among(under_it)
                else each._replace(ended=just_ended[-1])
                for each in findings
            ]
        rulings[key] = Ruling(case, findings, limits, family, policy.source)
    return rulings


def _alone(key: FigureKey, case: Case, limits: Limits) -> TooManyErrors | None:
    if case.errors is None or limits.max_error_rate is None:
        return None
    return errors.excesses({key: (case.errors, limits.max_error_rate)}).get(key)


def _as_compared(case: Case, limits: Limits) -> Case:
    return case if limits.paired else case.as_samples()


def _guarded(case: Case, limits: Limits, rate_of_reruns: float | None) -> Limits:
    """Where a figure is known to vary by chance, `significance` is on by default."""
    parts = case.comparison.parts if case.comparison else ()
    if case.is_sampled or any(part.of_samples for part in parts):
        return limits.guarded_by_default(USUAL_RATE, "paired: false")
    if rate_of_reruns and case.is_noisy:
        return limits.guarded_by_default(rate_of_reruns, "the baseline's reruns")
    return limits


def _tests(case: Case, limits: Limits) -> Iterator[Test]:
    """A figure that is no evidence raises no alarm, so it takes no share of the rate."""
    if case.change and not shortfall(limits, case.scores, case.figure):
        for change in filter(None, [case.change, case.on_shared_items]):
            yield from filter(None, [change.test, change.mirror])
