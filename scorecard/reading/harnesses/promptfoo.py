"""promptfoo's JSON and JSON Lines. Providers are domains and prompts are capabilities."""

import re
from collections import Counter
from typing import Any

from scorecard.common import digests
from scorecard.common.errors import shorten
from scorecard.reading.harnesses import fields
from scorecard.reading.harnesses.log import Log, refuse_truncated
from scorecard.reading.harnesses.promptfoo_scores import add_scores
from scorecard.reading.harnesses.promptfoo_tests import identify
from scorecard.reading.harnesses.registry import LogFile, Reader, register
from scorecard.reading.records import Record, as_text

_PROVIDER_ERROR = 2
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


def gather(logs: list[Log]) -> None:
    """Files that share tests may each be of one provider, or of one prompt."""
    tests = Counter(test for log in logs for test in set(log.column("id")))
    for axis, column in (("domain", "provider"), ("capability", "prompt")):
        if (
            max(tests.values(), default=1) > 1
            and len({x for log in logs for x in log.column(column)}) > 1
        ):
            names = {log: list(log.column(column)) for log in logs}
            short = _short_names({name for each in names.values() for name in each})
            for log in (log for log in logs if len(set(names[log])) == 1):
                log.fill(axis, names[log][0] if axis == "domain" else short[names[log][0]])


def _log(file: LogFile, rows: list[Record], document: Record) -> Log:
    rows.sort(key=lambda row: row.get("testIdx", 0))
    cells, repeats, records = _cells(rows), Counter[Any](), []
    judges = set[str]()
    for row, test in zip(rows, identify(rows, document), strict=True):
        case, cell = row.get("testCase") or {}, cells[_column(row)]
        repeats[cell, test.id] += 1
        facts = {
            key: row.get(key) for key in ("namedScores", "latencyMs", *file.known & row.keys())
        }
        facts |= {key: case.get(key) for key in ("vars", "metadata", "description")}
        checks = [_without_judges(case.get("assert"), judges), case.get("threshold")]
        records.append(
            fields.slim(facts, file.known)
            | {"id": test.id, "question": test.question, "repeat": repeats[cell, test.id]}
            | {"domain": cell[0], "capability": cell[1]}
            | dict(zip(("provider", "prompt"), _column(row), strict=False))
            | {"label": f"assert-{digests.of_json(checks)[:12]}", "expected": _expected(case)}
            | {"prediction": fields.shown((row.get("response") or {}).get("output"))}
            | {"correct": None if _errored(row) else row["success"]}
        )
    log = Log(file.name, records)
    log.has_repeats, log.digests = True, ("id", "label")
    if (default := _judge(rows, document)) not in (None, {}, []):
        judges.add(fields.brief(default))
    log.protocol = {"promptfoo": {"judge": ", ".join(sorted(judges)) or None}}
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
    add_scores(log, rows, document)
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


def _without_judges(checks: Any, judges: set[str]) -> Any:
    """An assertion's own judge is protocol, and no part of the test's label. It is added to `judges`."""
    if isinstance(checks, list):
        return [_without_judges(each, judges) for each in checks]
    if not isinstance(checks, dict):
        return checks
    if checks.get("provider"):
        judges.add(fields.brief(_judge_name(checks["provider"])))
    inner = {"assert": _without_judges(checks["assert"], judges)} if "assert" in checks else {}
    return {key: value for key, value in checks.items() if key != "provider"} | inner


def _judge(rows: list[Record], document: Record) -> Any:
    """The default one. JSON Lines has no config, but each test has the default options."""
    tests = [(document.get("config") or {}).get("defaultTest")]
    if not document:
        tests = [row.get("testCase") for row in rows]
    judges = [
        (each.get("options") or {}).get("provider") for each in tests if isinstance(each, dict)
    ]
    judges = list(map(_judge_name, judges))
    return judges[0] if judges and judges.count(judges[0]) == len(judges) else None


def _judge_name(judge: Any) -> Any:
    if not isinstance(judge, dict) or "id" not in judge:
        return judge
    model = (judge.get("config") or {}).get("model")
    return f"{judge['id']} {model}" if model else judge["id"]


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
    short = _short_names(prompts)
    cells, seen = {}, Counter[Any]()
    for provider, prompt, index in columns:
        seen[provider, prompt] += 1
        domain = provider if len(providers) > 1 else "default"
        if seen[provider, prompt] > 1:  # one provider, set up in two ways
            domain += f" #{seen[provider, prompt]}"
        cells[provider, prompt, index] = domain, short[prompt] if len(prompts) > 1 else "default"
    return cells


def _short_names(prompts: set[str]) -> dict[str, str]:
    """A prompt from a file is labelled "NAME: TEXT", and it is the text that gets edited."""
    short = {label: re.sub(r"(?s)^(\S+\.\w+): .*", r"\1", label) for label in prompts}
    if len(set(short.values())) < len(short) or max(map(len, short.values()), default=0) > 60:
        return {label: f"{shorten(label, 40)} #{digests.of_json(label)[:4]}" for label in prompts}
    return short


register(Reader(read, gather))
