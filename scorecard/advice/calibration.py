"""Limits from repeated runs of an unchanged model.

A change between two such runs has noise from single items flipping, which pairing measures well,
and perhaps noise that moves a whole cell, as a training seed does. Only the spread of the runs'
values shows the second, and few runs show it poorly. So it is estimated over all of a metric's
cells together; each cell's own spread is then drawn towards that (Smyth's moderated variance,
2004), and its limit is a t bound on the result.
"""

import math
from collections import Counter
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from scorecard.common.arrays import Floats
from scorecard.common.cells import Cell
from scorecard.common.errors import InputError
from scorecard.gate.decision import Judgement, decide
from scorecard.gate.policy import policies
from scorecard.gate.verdicts import Finding, Verdict
from scorecard.pairing.baseline import of_run
from scorecard.pairing.comparing import compare_runs
from scorecard.scoring.grid import FigureKey
from scorecard.scoring.scored import Scored
from scorecard.stats.changes import Change
from scorecard.stats.distributions import Z

_MOST_PAIRS = 30


class Proposed(NamedTuple):
    domain: str | None
    capability: str
    metric: str
    noise: float  # the standard deviation of a change
    alarms: int
    max_drop: float
    never_blocks: bool


class Calibration(NamedTuple):
    runs: int
    pairs: int
    blocked: int
    rate: float
    false_alarm_rate: float
    limits: list[Proposed]


class UnlikeRuns(NamedTuple):
    """Two runs that do not hold the same items, and so cannot calibrate anything."""

    files: tuple[str, str]
    cell: Cell
    finding: Finding


def calibrate(runs: list[Scored], rate: float) -> Calibration | UnlikeRuns:
    changes, alarms = dict[FigureKey, list[Change]](), Counter[FigureKey]()
    pairs, blocked = _pairs(runs), 0
    for old, new in pairs:
        baseline = of_run(old)
        decision = decide(
            new.grid, compare_runs(new, baseline), policies(new.config, new.grid, baseline)
        )
        alarmed = set()
        for key, judgement in decision.judgements.items():
            if _is_unlike(judgement):
                files = old.run.plan.table.name, new.run.plan.table.name
                return UnlikeRuns(files, key[0], judgement.finding)
            if (change := judgement.case.change) and judgement.verdict != Verdict.UNGATED:
                changes.setdefault(key, []).append(change._replace(test=None))  # which is large
                if judgement.blocks and judgement.verdict in (Verdict.REGRESSED, Verdict.UNPROVEN):
                    alarmed.add(key)
        alarms.update(alarmed)
        blocked += bool(alarmed)
    if not changes:
        raise InputError(
            "No cell could be compared between these runs. Check them with `scorecard score`."
        )

    proposed = []
    for name in dict.fromkeys(name for _, name in changes):
        cells = [cell for cell, metric in changes if metric == name]
        checks = [changes[cell, name] for cell in cells]
        noise, limits = _limits(checks, len(runs) - 1, rate / len(changes))
        proposed += [
            Proposed(
                domain=cell.domain,
                capability=cell.capability,
                metric=name,
                noise=float(deviation),
                alarms=alarms[cell, name],
                max_drop=_rounded_up(limit),
                # No share can fall by more than 1.
                never_blocks=bool(limit >= 1 and changes[cell, name][0].support),
            )
            for cell, deviation, limit in zip(cells, noise, limits, strict=True)
        ]
    return Calibration(len(runs), len(pairs), blocked, rate, blocked / len(pairs), proposed)


def _pairs(runs: list[Scored]) -> list[tuple[Scored, Scored]]:
    """Neighbours first and both ways round, so that every run takes part before the cap is met."""
    size = len(runs)
    steps = sorted(range(1, size), key=lambda step: min(step, size - step))
    pairs = ((runs[at], runs[(at + step) % size]) for step in steps for at in range(size))
    return list(islice(pairs, max(_MOST_PAIRS, size)))


def _is_unlike(judgement: Judgement) -> bool:
    vanished = judgement.case.had_evidence and not judgement.case.scores.items
    return judgement.blocks and (judgement.verdict == Verdict.INCOMPARABLE or vanished)


def _limits(checks: list[list[Change]], degrees: int, rate: float) -> tuple[Floats, Floats]:
    """For one metric: each cell's standard deviation of a change, and its limit at `rate`."""
    between = np.array([np.mean([c.delta**2 for c in check]) for check in checks])
    within = np.array([np.mean([c.variance or 0 for c in check]) for check in checks])
    if not between.any() and not within.any():  # the model is deterministic
        return between, between
    # No flip in a few runs does not show that a share will never flip.
    floor = np.array([(Z / (check[0].support or np.inf)) ** 2 / degrees for check in checks])
    units = np.array([check[0].units for check in checks])

    variance, freedom = between + floor, np.where(between > 0, degrees, np.inf)
    if (known := within > 0).any():
        expected, peers = _with_whole_cell_noise(between[known], within[known] + floor[known])
        ratio, pooled_freedom = _moderated(between[known] / expected, degrees, peers)
        variance[known] = np.maximum(ratio, 1) * expected
        freedom[known] = np.minimum(pooled_freedom, np.maximum(units[known] - 1, 1) * degrees)
    noise = np.sqrt(variance)
    return noise, -special.stdtrit(freedom.clip(1, 1e6), rate) * noise


def _with_whole_cell_noise(between: Floats, within: Floats) -> tuple[Floats, float]:
    """Adds the variance that all cells share, and says how many cells in effect measured it."""
    shared = 0.0
    for _ in range(10):
        weight = (within.min() / (within + shared)) ** 2
        shared = max(float(np.average(between - within, weights=weight)), 0)
    return within + shared, weight.sum() ** 2 / (weight**2).sum()


def _moderated(ratios: Floats, degrees: int, peers: float) -> tuple[Floats, float]:
    """The ratios drawn towards their common value, and the degrees of freedom that this earns."""
    # Runs that happen to tie give a ratio of zero, which says little.
    logs = np.log(np.maximum(ratios, 0.3 / degrees**2))
    excess = logs.var(ddof=1) - special.polygamma(1, degrees / 2) if len(ratios) > 1 else 0
    prior, common = (peers - 1) * degrees, ratios.mean()
    if prior > 0.01 and excess > special.polygamma(1, prior / 2):
        prior = 2 * optimize.brentq(lambda half: special.polygamma(1, half) - excess, 1e-6, prior)
    return (prior * common + degrees * ratios) / (prior + degrees), prior + degrees


def _rounded_up(limit: float) -> float:
    if limit <= 0:
        return 0.0
    step = 10.0 ** (math.floor(math.log10(limit)) - 1)
    return float(f"{math.ceil(limit / step) * step:.2g}")
