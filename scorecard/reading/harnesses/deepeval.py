"""DeepEval's test_run_*.json. Its own names for test cases are mostly positions."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from scorecard.common.directions import Better
from scorecard.reading.harnesses import fields
from scorecard.reading.harnesses.log import (
    COSTS,
    Log,
    is_number,
    refuse_other_figure,
    refuse_truncated,
)
from scorecard.reading.harnesses.registry import LogFile, Reader, register
from scorecard.reading.records import Record

_POSITION = re.compile(r"^(conversational_)?test_case_\d+$|\[.*\]$")


def read(file: LogFile) -> Log | None:
    run = file.document.get("testRunData", file.document)
    if (
        file.has_lines
        or not isinstance(run, dict)
        or not {"testCases", "metricsScores"} <= run.keys()
    ):
        return None
    cases = [*run["testCases"], *(run.get("conversationalTestCases") or ())]
    cases.sort(key=lambda case: case.get("order") or 0)
    passed, failed = run.get("testPassed") or 0, run.get("testFailed") or 0
    refuse_truncated(file.name, len(cases), passed + failed, "test cases")

    log = Log(file.name, _records(cases, file.known))
    log.has_repeats, log.digests = True, ("id",)
    if any(case.get("success") is not None for case in cases):
        log.add_accuracy()
    if passed + failed:
        log.claim("accuracy", passed / (passed + failed))
    own = [case.get("metricsData") or [] for case in cases]
    of_spans = [list(_of_spans(case)) for case in cases]
    _add_metrics(log, own, "")
    _add_metrics(log, of_spans, " (spans)")
    _reconcile(
        file.name, [each for case in (*own, *of_spans) for each in case], run["metricsScores"]
    )
    counts = [[case.get(f"{side}TokenCount") for side in ("input", "output")] for case in cases]
    log.add_costs(
        cost=[case.get("tokenCost") for case in cases],
        latency=[case.get("completionTime") for case in cases],
        tokens=[None if each == [None, None] else sum(filter(None, each)) for each in counts],
    )
    return log


def _records(cases: list[Record], known: set[str]) -> list[Record]:
    """Cases that are alike are repeats of one, if all come equally often. Otherwise they go by turn."""
    records = [_record(case, known) for case in cases]
    ids = [record["id"] for record in records]
    if not fields.are_repeats(ids) or len({(each["id"], each["label"]) for each in records}) > len(
        {*ids}
    ):
        ids = fields.numbered(ids)
    repeats = Counter[str]()
    for record, who in zip(records, ids, strict=True):
        repeats[who] += 1
        record |= {"id": who, "repeat": repeats[who]}
    return records


def _record(case: Record, known: set[str]) -> Record:
    turns = case.get("turns") or ()
    said = " ".join(each["content"] for each in turns if each.get("role") == "user")
    question = case.get("input") or case.get("scenario") or said
    facts = {key: case.get(key) for key in ("name", "metadata", "tags", *known & case.keys())}
    return fields.slim(facts, known) | {
        "id": fields.digest([_POSITION.sub("", case["name"]), question, case.get("context")]),
        "question": fields.shown(question),
        "label": case.get("expectedOutput") or case.get("expectedOutcome"),
        "prediction": fields.shown(turns[-1]["content"] if turns else case.get("actualOutput")),
        "correct": case.get("success"),
    }


def _of_spans(case: Record) -> Iterator[Record]:
    for key, spans in (case.get("trace") or {}).items():
        if key.endswith("Spans"):
            yield from (each for span in spans or () for each in span.get("metricsData") or ())


def _add_metrics(log: Log, measured: list[list[Record]], ending: str) -> None:
    """`measured` has each case's results. One that failed leaves its case unscored."""
    for metric in dict.fromkeys(each["name"] for case in measured for each in case):
        results = [[each for each in case if each["name"] == metric] for case in measured]
        flat, applies = [each for case in results for each in case], list(map(bool, results))
        scores = [[each.get("score") for each in case] for case in results]
        totals = [None if None in each or not each else math.fsum(each) for each in scores]  # type: ignore[arg-type]
        name = f"scores.{metric}" if metric in ("accuracy", *COSTS) else metric + ending
        better = _direction(flat)
        if ending:  # a case may have any number of spans, and DeepEval counts each alike
            parts: dict[str, list[Any]] = {
                f"{name}.total": totals,
                f"{name}.count": list(map(len, scores)),
            }
            log.add_ratio(name, parts, better, applies)
        else:
            means = [
                total and total / len(each) for total, each in zip(totals, scores, strict=True)
            ]
            log.add_mean(name, means, better, applies)
        judges = sorted({each["evaluationModel"] for each in flat if each.get("evaluationModel")})
        log.protocol[name] = {"judge": ", ".join(judges) or None}


def _direction(results: list[Record]) -> Better:
    """The side of its threshold on which a score passes."""
    judged = [
        (each["score"], each["threshold"], each["success"])
        for each in results
        if all(is_number(each.get(key)) for key in ("score", "threshold", "success"))
    ]
    ways: set[Better] = {
        "higher" if (score > threshold) == success else "lower"
        for score, threshold, success in judged
        if score != threshold
    }
    # If all scores are on their threshold, it can still be the best that they could be.
    thresholds = {threshold for _, threshold, _ in judged}
    if not ways and thresholds in ({0}, {1}):
        return "higher" if thresholds == {1} else "lower"
    if thresholds == {0} and ways == {"higher"}:  # where any score passes
        return "neither"
    return ways.pop() if len(ways) == 1 else "neither"


def _reconcile(name: str, results: list[Record], stated: list[Record]) -> None:
    """DeepEval states each metric's scores together, whether they are of cases or of spans."""
    for summary in stated:
        if theirs := list(filter(is_number, summary.get("scores") or ())):
            own = [each for each in results if each["name"] == summary["metric"]]
            ours = [
                each["score"] for each in own if is_number(each.get("score")) and "success" in each
            ]
            found = math.fsum(ours) / len(ours) if ours else math.nan
            refuse_other_figure(name, summary["metric"], found, math.fsum(theirs) / len(theirs))


register(Reader(read))
