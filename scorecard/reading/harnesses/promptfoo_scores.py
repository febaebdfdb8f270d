"""promptfoo's named scores and derived metrics, and the figures that its log states."""

import re
from collections.abc import Iterator
from typing import Any

from scorecard.common.directions import Better
from scorecard.reading.harnesses.log import COSTS, Log
from scorecard.reading.records import Record, as_text

_OWN_CODE = re.compile(r"(not-)?(javascript|python|ruby|webhook)")
_UNJUDGED = re.compile(
    r"(not-)?(equals|i?contains(-\w+)?|regex|starts-with|is-(json|sql|xml|html)|levenshtein|rouge-n|bleu|"
    r"gleu|word-count|latency|cost)"
)
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")


def add_scores(log: Log, rows: list[Record], document: Record) -> None:
    for name in dict.fromkeys(name for row in rows for name in row.get("namedScores") or ()):
        _add_named(log, name, rows)
    _add_stated(log, rows, document)
    if _call_no_judge(
        [check for row in rows for check in (row.get("testCase") or {}).get("assert") or ()]
    ):
        log.unjudged |= {"accuracy", "score"}


def _call_no_judge(checks: list[Any]) -> bool:
    return bool(checks) and all(
        isinstance(each, dict)
        and (_UNJUDGED.fullmatch(str(each.get("type"))) or _call_no_judge(each.get("assert") or []))
        for each in checks
    )


def _score_name(name: str) -> str:
    return f"namedScores.{name}" if name in ("accuracy", "score", *COSTS) else name


def _add_named(log: Log, name: str, rows: list[Record]) -> None:
    """promptfoo weighs each test by those of its assertions that have the name."""
    points, weights, checks = list[float | None](), list[float](), list[Record]()
    for row in rows:
        value, grading = (row.get("namedScores") or {}).get(name), row.get("gradingResult")
        own = [] if value is None else list(_named(name, row.get("testCase") or {}))
        checks += own
        weight = ((grading or {}).get("namedScoreWeights") or {}).get(name)
        if not grading:  # which PROMPTFOO_STRIP_GRADING_RESULT takes away
            weight = sum(each.get("weight") or 1 for each in own) or 1
        # Old versions have no weights, and add the assertions' scores up.
        weights.append(max(len(own), 1) if weight is None else weight)
        points.append(value if value is None or weight is None else value * weight)
    applies = [each is not None for each in points]
    parts: dict[str, list[Any]] = {f"{name}.points": points, f"{name}.weight": weights}
    log.add_ratio(_score_name(name), parts, _direction(checks), applies)
    log.also_in(_score_name(name), f"namedScores.{name}")
    if _call_no_judge(checks):
        log.unjudged.add(_score_name(name))


def _named(name: str, case: Record, within: Record | None = None) -> Iterator[Record]:
    """A test's assertions that count towards a named score, also those inside a set."""
    variables = case.get("vars") or {}
    for check in (within or case).get("assert") or ():
        if isinstance(check, dict):
            metric = as_text(check.get("metric"))
            if name in (metric, _VARIABLE.sub(lambda m: as_text(variables.get(m[1])), metric)):
                yield check
            yield from _named(name, case, check)


def _direction(checks: list[Record]) -> Better:
    """promptfoo's own assertions score 1 at best. The user's code may count anything."""
    types = {str(inner.get("type")) for each in checks for inner in each.get("assert") or [each]}
    return "higher" if types and not any(map(_OWN_CODE.fullmatch, types)) else "neither"


def _add_stated(log: Log, rows: list[Record], document: Record) -> None:
    """What the log states of all its results, and of each provider and prompt."""
    results, correct = document.get("results") or {}, log.column("correct")

    def claim_passes(passes: int | None, among: list[int]) -> None:
        scored = sum(correct[row] is not None for row in among)
        if passes is not None and (scored or passes):
            log.claim("accuracy", passes / max(scored, 1), among)

    claim_passes((results.get("stats") or {}).get("successes"), list(range(len(rows))))
    by_number: dict[Any, list[int]] = {}
    for at, row in enumerate(rows):
        by_number.setdefault(row.get("promptIdx"), []).append(at)
    formulas = (document.get("config") or {}).get("derivedMetrics") or ()
    derived = {each["name"]: list[Any]([None] * len(rows)) for each in formulas}
    for number, prompt in enumerate(results.get("prompts") or ()):
        totals, among = prompt.get("metrics") or {}, by_number.get(number, [])
        claim_passes(totals.get("testPassCount"), among)
        for name, total in (totals.get("namedScores") or {}).items():
            weight = (totals.get("namedScoreWeights") or {}).get(name)
            if name in derived or _score_name(name) not in log.scores:
                values = derived.setdefault(name, [None] * len(rows))
                for at in among:
                    values[at] = None if correct[at] is None else total
            elif weight:
                log.claim(_score_name(name), total / weight, among)
    for name, values in derived.items():
        log.add_stated(_score_name(name), values, "neither")
