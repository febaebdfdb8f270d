"""promptfoo's JSON output. Providers are domains and prompts are capabilities."""

import re
from collections import Counter
from typing import Any

from scorecard.common import digests
from scorecard.common.errors import shorten
from scorecard.reading.harnesses.log import Log, refuse_truncated, slim
from scorecard.reading.records import Record, as_text

_PROVIDER_ERROR = 2


def is_log(document: Record) -> bool:
    results = document.get("results")
    return isinstance(results, dict) and {"results", "stats"} <= results.keys()


def read(name: str, document: Record, known: set[str]) -> Log:
    rows, stats = document["results"]["results"], document["results"]["stats"]
    stated = sum(stats.get(key) or 0 for key in ("successes", "failures", "errors"))
    refuse_truncated(name, len(rows), stated, "results")
    cells, ids = _cells(rows), _test_ids(rows)
    records, repeats = [], Counter[Any]()
    for row, test_id in sorted(
        zip(rows, ids, strict=True), key=lambda pair: pair[0].get("testIdx", 0)
    ):
        test, cell = row.get("testCase") or {}, cells[_column(row)]
        # A failed assertion fills `error` too. Old versions tell the two apart only by the grading.
        errored = row.get("failureReason") == _PROVIDER_ERROR or (
            row.get("error") and not row.get("gradingResult")
        )
        repeats[cell, test_id] += 1
        facts = {
            key: row.get(key) for key in ("namedScores", "latencyMs", "cost", *known & row.keys())
        }
        records.append(
            slim(
                facts | {key: test.get(key) for key in ("vars", "metadata", "description")},
                known,
            )
            | {
                "id": test_id,
                "domain": cell[0],
                "capability": cell[1],
                "repeat": repeats[cell, test_id],
            }
            | {
                "label": "assert-"
                + digests.of_json([test.get("assert"), test.get("threshold")])[:12]
            }
            | {"prediction": as_text((row.get("response") or {}).get("output"))[:200]}
            | {
                "correct": None if errored else row["success"],
                "score": None if errored else row.get("score"),
            }
        )
    default = (document.get("config") or {}).get("defaultTest")
    judge = (default.get("options") or {}).get("provider") if isinstance(default, dict) else None
    log = Log(
        name,
        records,
        {},
        {"promptfoo": {"judge": judge.get("id", judge) if isinstance(judge, dict) else judge}},
    )
    log.run_column = "repeat"
    return log


def _column(row: Record) -> tuple[str, str, Any]:
    provider, prompt = row.get("provider") or {}, row.get("prompt") or {}
    return (
        provider.get("label") or provider.get("id", ""),
        prompt.get("label", ""),
        row.get("promptIdx"),
    )


def _cells(rows: list[Record]) -> dict[tuple[str, str, Any], tuple[str, str]]:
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


def _test_ids(rows: list[Record]) -> list[str]:
    """A test is its variables; or, where tests share those, its description and assertions too."""
    tests = [row.get("testCase") or {} for row in rows]
    by_vars = [
        digests.of_json(test.get("vars", row.get("vars")))
        for row, test in zip(rows, tests, strict=True)
    ]
    whole = [
        digests.of_json([key, t.get("description"), t.get("assert")])
        for key, t in zip(by_vars, tests, strict=True)
    ]
    sharing = Counter(key for key, _ in set(zip(by_vars, whole, strict=True)))
    return [
        (key if sharing[key] == 1 else other)[:12]
        for key, other in zip(by_vars, whole, strict=True)
    ]
