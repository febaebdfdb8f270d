"""The verdict on one metric in one cell, under one set of limits."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from scorecard.gate import guards
from scorecard.gate.guards import Limits
from scorecard.pairing.comparing import Comparison
from scorecard.scoring.grid import Figure, Row, below_level, shortfall
from scorecard.stats.family import Family

# A cell takes the first of its metrics' verdicts in this order, blocking ones first.
VERDICTS = ("regressed", "no_evidence", "incomparable", "unproven", "inconclusive", "new", "pass")
COMPARED = ("regressed", "unproven", "inconclusive", "pass")
_TOLERANCE = 1e-9


class Verdict(NamedTuple):
    name: str
    blocks: bool = False
    reason: str | None = None
    excess: float = 0.0  # how far past its limit, to rank the worst first

    @property
    def rank(self) -> tuple[bool, int, float]:
        return not self.blocks, VERDICTS.index(self.name), -self.excess


@dataclass
class Case:
    """All that the rules need to know about one metric in one cell."""

    row: Row
    figure: Figure | None  # None: the metric was removed
    comparison: Comparison
    worse: int

    @property
    def had_evidence(self) -> bool:
        return self.comparison.before is not None and self.comparison.before.has_evidence

    @property
    def clear_gain(self) -> bool:
        """Whether the whole interval of the change is on the better side."""
        change = self.comparison.change
        if change is None or change.delta is None:
            return False
        if change.low is None or change.high is None:
            return change.z is not None and change.z < 0  # every item gained alike
        return max(self.worse * change.low, self.worse * change.high) < 0


def allowed_drop(limits: Limits, baseline: float) -> float:
    drops = [limits["max_drop"]] if "max_drop" in limits else []
    if "max_relative_drop" in limits:
        drops.append(limits["max_relative_drop"] * abs(baseline))
    return min(drops, default=0.0)


def judge(case: Case, limits: Limits, declared: bool, family: Family) -> Verdict:
    return min(_findings(case, limits, declared, family), key=lambda verdict: verdict.rank)


def _findings(case: Case, limits: Limits, declared: bool, family: Family) -> Iterator[Verdict]:
    comparison, change = case.comparison, case.comparison.change
    if comparison.obstacle:
        yield Verdict("incomparable", True, comparison.obstacle)
    if case.figure is None and case.row.items:
        yield Verdict("incomparable", True, "the metric was removed")
        return
    if lack := shortfall(limits, case.row, case.figure or Figure()):
        required = (declared or below_level(limits, case.row)) and not limits.get("optional")
        yield Verdict("no_evidence", case.had_evidence or bool(required), lack)
        return
    assert case.figure is not None and case.figure.estimate.value is not None
    yield from _absolute(case.figure.estimate.value, limits)

    before = comparison.before
    if before is None or before.estimate.value is None:
        yield Verdict("new", False, "not in the baseline")
        return
    missing, total = sum(comparison.missing.values()), before.estimate.scored
    if _past(missing, limits.get("max_missing", 0) * total):
        causes = ", ".join(f"{number:,} {cause}" for cause, number in comparison.missing.items())
        reason = f"of the baseline's {total:,} scored items: {causes}"
        yield Verdict("incomparable", True, reason, missing / total)
    if change is None or change.delta is None or change.baseline is None:
        yield Verdict("incomparable", True, "it is undefined on the items that both runs share", -1)
        return

    drop, limit = case.worse * change.delta, allowed_drop(limits, change.baseline)
    blocks, scale = not limits.get("warn"), max(1, abs(change.baseline))
    if _past(drop, limit):
        shown = _distinctly(drop, limit)
        reason = f"worse by {shown[0]}, past its limit of {shown[1]}"
        if unmet := guards.unmet(change, limits, family):
            yield Verdict("inconclusive", False, f"{reason}, but {unmet}", (drop - limit) / scale)
        else:
            yield Verdict("regressed", blocks, reason, (drop - limit) / scale)
    if lack := guards.out_of_reach(change, limits, family):
        # The baseline was as small, and so no evidence either, unless items have gone since.
        required = declared and not limits.get("optional")
        yield Verdict("no_evidence", required or (case.had_evidence and missing > 0), lack)
    if limits.get("prove"):
        worst = guards.worst_plausible(change, case.worse)
        if worst is None:
            yield Verdict("unproven", blocks, "its change has no interval to prove it with")
        elif _past(worst, limit):
            shown = _distinctly(worst, limit)
            reason = f"it may be worse by up to {shown[0]}, past its limit of {shown[1]}"
            yield Verdict("unproven", blocks, reason, (worst - limit) / scale)
    yield Verdict("pass")


def _absolute(value: float, limits: Limits) -> Iterator[Verdict]:
    for key, sign, side in (("min_value", -1, "below"), ("max_value", 1, "above")):
        if key in limits and _past(sign * value, sign * limits[key]):
            shown = _distinctly(value, limits[key])
            excess = abs(value - limits[key]) / max(1, abs(limits[key]))
            reason = f"{shown[0]} is {side} its {key} of {shown[1]}"
            yield Verdict("regressed", not limits.get("warn"), reason, excess)


def _past(amount: float, limit: float) -> bool:
    """Exactly at the limit passes, even where floats put it a hair over."""
    return amount > limit + _TOLERANCE * abs(limit)


def _distinctly(one: float, other: float) -> tuple[str, str]:
    digits = next((n for n in range(3, 17) if f"{one:.{n}g}" != f"{other:.{n}g}"), 3)
    return f"{float(f'{one:.{digits}g}'):.15g}", f"{other:.15g}" if digits > 6 else f"{other:g}"
