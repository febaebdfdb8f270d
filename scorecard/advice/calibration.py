"""Limits from repeated runs of an unchanged model.

A change between two such runs has noise from single items flipping, which pairing measures well,
and perhaps noise that moves a whole cell, as a training seed does. Only the spread of the runs'
values shows the second, and few runs show it poorly. So it is estimated over all of a metric's
cells together; each cell's own spread is then drawn towards that (Smyth's moderated variance,
2004), and its limit is a t bound on the result.
"""

import math
from itertools import islice
from typing import Any

import numpy as np
from scipy import optimize, special

from scorecard.common.arrays import Floats
from scorecard.common.cells import Cell
from scorecard.common.errors import InputError
from scorecard.gate.decision import Decision
from scorecard.pairing.baseline import of_run
from scorecard.scoring.scored import Scored
from scorecard.stats.changes import Change
from scorecard.stats.distributions import Z

_MOST_PAIRS = 30


def calibrate(runs: list[Scored], rate: float) -> dict[str, Any]:
    # Neighbours first and both ways round, so that every run takes part before the cap is met.
    size = len(runs)
    pairs = (
        (i, (i + step) % size)
        for step in sorted(range(1, size), key=lambda s: min(s, size - s))
        for i in range(size)
    )
    changes: dict[tuple[Cell, str], list[Change]] = {}
    alarms: dict[tuple[Cell, str], int] = {}
    blocked = tried = 0
    for old, new in islice(pairs, max(_MOST_PAIRS, size)):
        decision, alarmed = Decision(runs[new], of_run(runs[old])), False
        for cell, result in decision.cells.items():
            for name, judged in result.metrics.items():
                verdict, change = judged.verdict, judged.case.comparison.change
                if (
                    verdict
                    and verdict.blocks
                    and (
                        verdict.name == "incomparable"
                        or (not result.row.items and judged.case.had_evidence)
                    )
                ):
                    files = (runs[index].run.plan.table.name for index in (old, new))
                    raise InputError(
                        f"{' and '.join(files)} are not runs over the same items: in {cell.name}, "
                        f"{verdict.reason}. Give runs that differ only by chance, or set max_missing."
                    )
                if verdict and change and change.delta is not None:
                    alarm = verdict.blocks and verdict.name in ("regressed", "unproven")
                    alarms[cell, name] = alarms.get((cell, name), 0) + alarm
                    changes.setdefault((cell, name), []).append(change)
                    change.null, alarmed = None, alarmed or alarm
        blocked, tried = blocked + alarmed, tried + 1
    if not changes:
        raise InputError(
            "No cell could be compared between these runs. Check them with `scorecard score`."
        )

    proposed = []
    for name in dict.fromkeys(name for _, name in changes):
        cells = [cell for cell, metric in changes if metric == name]
        noise, limits = _limits(
            [changes[cell, name] for cell in cells], size - 1, rate / len(changes)
        )
        proposed += [
            cell._asdict()
            | {
                "metric": name,
                "noise": float(sd),
                "alarms": alarms[cell, name],
                "max_drop": _rounded_up(limit),
                # No share can fall by more than 1.
                "never_blocks": bool(limit >= 1 and changes[cell, name][0].support),
            }
            for cell, sd, limit in zip(cells, noise, limits, strict=True)
        ]
    facts = {"format": 1, "runs": size, "pairs": tried, "blocked": blocked, "rate": rate}
    return facts | {"false_alarm_rate": blocked / tried, "limits": proposed}


def _limits(checks: list[list[Change]], degrees: int, rate: float) -> tuple[Floats, Floats]:
    """For one metric: each cell's standard deviation of a change, and its limit at `rate`."""
    between = np.array([np.mean([(c.delta or 0) ** 2 for c in check]) for check in checks])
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
