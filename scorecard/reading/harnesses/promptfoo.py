"""promptfoo's JSON and JSON Lines. Providers are domains and prompts are capabilities."""

import re
from collections import Counter
from typing import Any

from scorecard.common import digests
from scorecard.common.errors import shorten
from scorecard.reading.harnesses import fields
from scorecard.reading.harnesses.log import COSTS, Better, Log, Score, refuse_truncated
from scorecard.reading.harnesses.promptfoo_tests import identify
from scorecard.reading.harnesses.registry import LogFile, Reader, register
from scorecard.reading.records import Record, as_text

_PROVIDER_ERROR = 2
_OWN_CODE = re.compile(r"(not-)?(javascript|python|ruby|webhook)")
Column = tuple[str, str, Any]  # a provider, a prompt, and their number


def read(file: LogFile) -> Log | None:
    document, results = dict(file.document), file.document.get("results")
    if {"promptIdx", "testIdx", "success"} <= document.keys():
        return _log(file, list(file.lines()), {})
    if isinstance(results, dict) and {"results", "stats"} <= results.keys():
        stated = sum(results["stats"].get(key) or 0 for key in ("successes", "failures", "errors"))
        refuse_truncated(file.name, len(results["results"]), stated, "results")
        return _log(file, results["results"], document)
    return None


def _log(file: LogFile, rows: list[Record], document: Record) -> Log:
    rows.sort(key=lambda row: row.get("testIdx", 0))
    cells, repeats, records = _cells(rows), Counter[Any](), []
    for row, test in zip(rows, identify(rows, document), strict=True):
        case, cell = row.get("testCase") or {}, cells[_column(row)]
        repeats[cell, test.id] += 1
        facts = {
            key: row.get(key) for key in ("namedScores", "latencyMs", *file.known & row.keys())
        }
        facts |= {key: case.get(key) for key in ("vars", "metadata", "description")}
        checks = [case.get("assert"), case.get("threshold")]
        records.append(
            fields.slim(facts, file.known)
            | {"id": test.id, "question": test.question, "repeat": repeats[cell, test.id]}
            | {"domain": cell[0], "capability": cell[1]}
            | {"label": f"assert-{digests.of_json(checks)[:12]}", "expected": _expected(case)}
            | {"prediction": fields.shown((row.get("response") or {}).get("output"))}
            | {"correct": None if _errored(row) else row["success"]}
        )
    log = Log(file.name, records)
    log.has_repeats, log.digests = True, ("id", "label")
    log.protocol = {"promptfoo": {"judge": _judge(rows, document)}}
    log.add_accuracy()
    log.add_mean(
        "score",
        [None if _errored(row) else row.get("score") for row in rows],
        "higher",
        optional=True,
    )
    log.add_costs(
        cost=[row.get("cost") for row in rows],
        latency=[row.get("latencyMs") for row in rows],
        tokens=[((row.get("response") or {}).get("tokenUsage") or {}).get("total") for row in rows],
    )
    for name in dict.fromkeys(name for row in rows for name in row.get("namedScores") or ()):
        _add_named(log, name, rows)
    _add_stated(log, rows, document)
    return log


def _errored(row: Record) -> bool:
    if "failureReason" in row:
        return row["failureReason"] == _PROVIDER_ERROR
    # A failed assertion fills `error` too. Old versions tell the two apart only by the grading.
    return bool(row.get("error")) and not row.get("gradingResult")


def _expected(case: Record) -> str:
    checks = [each for each in case.get("assert") or () if isinstance(each, dict)]
    return fields.shown(
        "; ".join(f"{c.get('type')} {as_text(c.get('value'))}".strip() for c in checks)
    )


def _judge(rows: list[Record], document: Record) -> Any:
    """The default one. JSON Lines has no config, but each test has the default options."""
    tests = [(document.get("config") or {}).get("defaultTest")]
    if not document:
        tests = [row.get("testCase") for row in rows]
    judges = [
        (each.get("options") or {}).get("provider") for each in tests if isinstance(each, dict)
    ]
    judges = [each.get("id", each) if isinstance(each, dict) else each for each in judges]
    return judges[0] if judges and judges.count(judges[0]) == len(judges) else None


def _score_name(name: str) -> str:
    return f"namedScores.{name}" if name in ("accuracy", "score", *COSTS) else name


def _add_named(log: Log, name: str, rows: list[Record]) -> None:
    """promptfoo weighs each test by those of its assertions that have the name."""
    points, weights = list[float | None](), list[float | None]()
    for row in rows:
        value, grading = (row.get("namedScores") or {}).get(name), row.get("gradingResult") or {}
        weight = (grading.get("namedScoreWeights") or {}).get(name)
        if weight is None:  # old versions add the assertions' scores up
            parts = [each.get("assertion") or {} for each in grading.get("componentResults") or ()]
            weights.append(max(sum(each.get("metric") == name for each in parts), 1))
            points.append(value)
        else:
            weights.append(weight)
            points.append(None if value is None else value * weight)
    applies = [each is not None for each in points]
    definition = {
        "kind": "ratio",
        "numerator": log.put_score(f"{name}.points", points, applies),
        "denominator": log.put_score(f"{name}.weight", weights, applies),
        "better": _direction(name, rows),
    }
    log.scores[_score_name(name)] = Score(
        definition, (definition["numerator"], f"namedScores.{name}")
    )


def _direction(name: str, rows: list[Record]) -> Better:
    """promptfoo's own assertions score 1 at best. The user's code may count anything."""
    checks = [each for row in rows for each in (row.get("testCase") or {}).get("assert") or ()]
    own = [each for each in checks if isinstance(each, dict) and each.get("metric") == name]
    types = {str(inner.get("type")) for each in own for inner in each.get("assert") or [each]}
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
            # PROMPTFOO_STRIP_GRADING_RESULT takes the tests' weights away.
            elif weight and any(rows[row].get("gradingResult") for row in among):
                log.claim(_score_name(name), total / weight, among)
    for name, values in derived.items():
        log.add_stated(_score_name(name), values, "neither")


def _column(row: Record) -> Column:
    provider, prompt = row.get("provider") or {}, row.get("prompt") or {}
    return (
        provider.get("label") or provider.get("id", ""),
        prompt.get("label", ""),
        row.get("promptIdx"),
    )


def _cells(rows: list[Record]) -> dict[Column, tuple[str, str]]:
    """A lone provider or prompt is `default`, so that it can be the thing that changes."""
    columns = sorted(set(map(_column, rows)), key=lambda column: column[2] or 0)
    providers, prompts = ({column[axis] for column in columns} for axis in (0, 1))
    # A prompt from a file is labelled "NAME: TEXT", and it is the text that gets edited.
    short = {label: re.sub(r"(?s)^(\S+\.\w+): .*", r"\1", label) for label in prompts}
    if len(set(short.values())) < len(short) or max(map(len, short.values()), default=0) > 60:
        short = {label: f"{shorten(label, 40)} #{digests.of_json(label)[:4]}" for label in prompts}
    cells, seen = {}, Counter[Any]()
    for provider, prompt, index in columns:
        seen[provider, prompt] += 1
        domain = provider if len(providers) > 1 else "default"
        if seen[provider, prompt] > 1:  # one provider, set up in two ways
            domain += f" #{seen[provider, prompt]}"
        cells[provider, prompt, index] = domain, short[prompt] if len(prompts) > 1 else "default"
    return cells


register(Reader(read))
