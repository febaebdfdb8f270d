"""Limits from repeated runs of an unchanged model, by the same model of noise as the gate's."""

import math
import statistics
from collections import Counter
from itertools import islice
from typing import NamedTuple

from scorecard.common.cells import Cell
from scorecard.common.errors import InputError
from scorecard.config.rules import Rules
from scorecard.gate.decision import Judgement, decide
from scorecard.gate.policy import asks_for_samples, policies
from scorecard.gate.verdicts import Finding, Verdict
from scorecard.pairing import noise
from scorecard.pairing.baseline import of_run
from scorecard.pairing.comparing import compare_runs
from scorecard.scoring.grid import FigureKey
from scorecard.scoring.scored import Scored
from scorecard.stats.changes import Change
from scorecard.stats.distributions import normal_tail
from scorecard.stats.noise import FEWEST_UNITS, Noise

_MOST_PAIRS = 30
_ONE_RUN_EACH = 2  # the variance of a change between two single runs, over that of one


class Proposed(NamedTuple):
    domain: str | None
    capability: str
    metric: str
    noise: float  # the standard deviation of a change
    alarms: int
    max_drop: float
    max_relative_drop: float | None  # where the config sets one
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
        applying = policies(new.config, new.grid, baseline)
        comparisons = compare_runs(new, baseline, asks_for_samples(applying))
        decision = decide(new.grid, comparisons, applying)
        alarmed = set()
        for key, judgement in decision.judgements.items():
            if _is_unlike(judgement):
                files = old.run.plan.table.name, new.run.plan.table.name
                return UnlikeRuns(files, key[0], judgement.finding)
            if (
                (change := judgement.case.change)
                and judgement.verdict != Verdict.UNGATED
                and not key[0].combined
            ):
                changes.setdefault(key, []).append(change._replace(test=None))  # which is large
                if judgement.blocks and judgement.verdict in (Verdict.REGRESSED, Verdict.UNPROVEN):
                    alarmed.add(key)
        alarms.update(alarmed)
        blocked += bool(alarmed)
    if not changes:
        raise InputError(
            "No cell could be compared between these runs. Check them with `scorecard score`."
        )

    grid, proposed = runs[0].grid, []
    measured = {key: _noise(runs, key, check) for key, check in changes.items()}
    # A limit has no test of items beside it, so it always allows for cells that move as a whole.
    spreads = noise.spreads(grid.with_noises(measured), paired=())
    rules = Rules(runs[0].config, "thresholds")
    for (cell, name), check in changes.items():
        spread, values = spreads[cell, name], measured[cell, name].values
        limit = deviation = 0.0
        value, better = statistics.fmean(values), grid.better(grid.scores(cell).figures[name])
        room = {"higher": value, "lower": 1 - value}.get(better or "", 1)  # if it is a share
        if not spread.steady:
            signs = {"higher": [-1], "lower": [1]}.get(better or "", [-1, 1])
            limit, deviation = (
                max(spread.reach(value, sign, chance, _ONE_RUN_EACH) for sign in signs)
                for chance in (rate / len(changes) / len(signs), normal_tail(1))
            )
        limit, smallest = _rounded_up(limit), min(map(abs, values))
        is_relative = rules.limits(cell, name).max_relative_drop is not None and smallest > 0
        proposed.append(
            Proposed(
                domain=cell.domain,
                capability=cell.capability,
                metric=name,
                noise=deviation,
                alarms=alarms[cell, name],
                max_drop=limit,
                # The tighter of the two applies, so the config's own has to give way.
                max_relative_drop=_rounded_up(limit / smallest) if is_relative else None,
                never_blocks=bool(check[0].support and limit >= max(room, 1e-9)),
            )
        )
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


def _noise(runs: list[Scored], key: FigureKey, check: list[Change]) -> Noise:
    figures = (run.grid.scores(key[0]).figures.get(key[1]) for run in runs)
    values = [each.estimate.value for each in figures if each and each.estimate.value is not None]
    of_items = statistics.fmean(change.variance or 0 for change in check) / 2
    first, units = runs[0], check[0].units
    metric = first.run.plan.metrics(key[0].capability)[key[1]]
    is_paired = first.run.plan.has_ids and not metric.formula.stated
    if check[0].lost is None:
        flaky = units if of_items > 0 or len(set(values)) > 1 else 0
    else:
        flaky = math.ceil(max((each.lost or 0) + (each.gained or 0) for each in check))
    return Noise(
        values=tuple(values),
        of_items=of_items if is_paired and units >= FEWEST_UNITS else None,
        flaky=flaky,
        units=units,
        items=check[0].shared,
        support=check[0].scale.share_of,
    )


def _rounded_up(limit: float) -> float:
    if limit <= 0:
        return 0.0
    step = 10.0 ** (math.floor(math.log10(limit)) - 1)
    return float(f"{math.ceil(limit / step) * step:.2g}")
