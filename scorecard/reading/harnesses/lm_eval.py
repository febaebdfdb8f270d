"""lm-evaluation-harness: samples_TASK_DATE.jsonl, beside a results file of the same date."""

import re
from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import Any

from scorecard.common.errors import InputError, listing
from scorecard.reading.harnesses import fields
from scorecard.reading.harnesses.lm_eval_scores import Logged, add_scores
from scorecard.reading.harnesses.log import CONTENT_ID, Index, Log, refuse_truncated
from scorecard.reading.harnesses.registry import LogFile, Reader, register
from scorecard.reading.records import Record, as_text, parse_json

_DATE = r"\d{4}-\d\d-\d\dT[\d.-]*\d"
_SAMPLES = re.compile(rf"samples_(.+?)(?:_({_DATE}))?\.jsonl?(?:\.gz)?", re.IGNORECASE)
_DATED = re.compile(rf".*_({_DATE})\.json")
_NOT_SCORES = {
    "doc_id",
    "doc",
    "target",
    "arguments",
    "resps",
    "filtered_resps",
    "filter",
    "metrics",
}
_QUESTIONS = ("question", "query", "problem", "prompt", "input", "goal", "text", "sentence", "q")


def read(file: LogFile) -> Log | Index | None:
    if {"doc_id", "filtered_resps"} <= file.document.keys():
        return _samples(file)
    return _index(file) if _is_results(dict(file.document)) and not file.has_lines else None


def beside(path: Path) -> list[Path]:
    if not (_SAMPLES.fullmatch(path.name) or path.suffix == ".json"):
        return []
    samples = _samples_in(path.parent)
    is_own = _SAMPLES.fullmatch(path.name) or _DATED.fullmatch(path.name)
    dated = [each for each in path.parent.glob("*.json") if _DATED.fullmatch(each.name)]
    return [*samples, *dated] if samples and is_own else []


def _is_results(document: Any) -> bool:
    keys = document.keys() if isinstance(document, dict) else set()
    return "lm_eval_version" in keys or {"results", "configs", "versions"} <= keys


def _samples_in(folder: Path) -> dict[Path, re.Match[str]]:
    return {path: m for path in sorted(folder.iterdir()) if (m := _SAMPLES.fullmatch(path.name))}


def _index(file: LogFile) -> Index:
    """A results file stands for its samples files."""
    dated, tasks = _DATED.fullmatch(file.path.name), file.document.get("n-samples") or {}
    own = {
        path: named[1]
        for path, named in _samples_in(file.path.parent).items()
        if (named[2] == dated[1] if dated else named[1] in file.document.get("results", ()))
    }
    if not own:
        raise InputError(
            f"{file.name} has only totals. Run lm_eval with --log_samples, and give that folder."
        )
    if lacking := sorted(tasks.keys() - set(own.values())):
        raise InputError(
            f"{file.name} lists tasks that have no samples file: {listing(lacking)}. Use the "
            "whole output of the run."
        )
    return Index(file.name, list(own))


def _results_of(path: Path, task: str, date: str | None) -> tuple[str, Record]:
    """The name and content of a samples file's results. A file that was renamed has no date."""
    others = sorted(path.parent.glob("*.json")) if path.is_file() else []
    of_date = [each for each in others if each.name.endswith(f"_{date}.json")]
    for each in of_date or [each for each in others if not _DATED.fullmatch(each.name)]:
        status = each.stat()
        try:
            results = _parsed(each, status.st_mtime_ns, status.st_size)
        except InputError:
            if of_date:
                raise
            continue
        if _is_results(results) and (of_date or task in results.get("results", ())):
            return each.name, results
    return "", {}


@lru_cache(2)
def _parsed(path: Path, *version: int) -> Any:
    """Thousands of tasks can share one results file."""
    return parse_json(path.read_bytes(), str(path))


def _samples(file: LogFile) -> Log:
    named = _SAMPLES.fullmatch(file.path.name)
    task, date = named.groups() if named else ("default", None)
    witness, results = _results_of(file.path, task, date) if named else ("", {})
    settings = (results.get("configs") or {}).get(task) or {}
    filters = [each["name"] for each in settings.get("filter_list") or ()]

    records: dict[Any, Record] = {}
    logged: dict[Logged, dict[Any, Any]] = {}
    turns, by_filter = Counter[Any](), Counter[str]()
    for sample in file.lines():
        doc = sample["doc_id"]
        if doc not in records:
            records[doc] = _record(sample, file.known)
        # Old versions do not name the filter, but write one filter's rows after another's.
        turn = turns[doc]
        unnamed = filters[turn] if turn < len(filters) else f"filter{turn + 1}" if turn else "none"
        name = sample.get("filter") or unnamed
        turns[doc] += 1
        by_filter[name] += 1
        for metric in sample["metrics"] if "metrics" in sample else _score_keys(sample):
            values = logged.setdefault(Logged(metric, name), {})
            if doc in values:
                raise InputError(
                    f"{file.name} has doc_id {doc} twice for {metric}. Give one run's log."
                )
            values[doc] = sample.get(metric)

    stated = (results.get("n-samples") or {}).get(task, {}).get("effective")
    refuse_truncated(file.name, len(records), stated, "documents", witness)
    for name in [*by_filter, *filters]:
        what = f"documents for the filter {name}"
        refuse_truncated(file.name, by_filter[name], len(records), what, "another filter")

    in_order = [records[doc] for doc in sorted(records, key=lambda doc: (len(str(doc)), str(doc)))]
    answers = [record.pop("answer") for record in in_order]
    log = Log(file.name, in_order)
    log.by_content = True
    log.put(CONTENT_ID, fields.numbered(log.column(CONTENT_ID)))
    shots = (results.get("n-shot") or {}).get(task)
    version = (results.get("versions") or {}).get(task)
    protocol = {"version": version, "shots": shots, "filters": settings.get("filter_list")}
    log.of_task(task, protocol, _variant(results, shots))
    log.add_answers(answers, add_scores(log, logged, results))
    return log


def _score_keys(sample: Record) -> list[str]:
    return [key for key in sample if key not in _NOT_SCORES and not key.endswith("_hash")]


def _record(sample: Record, known: set[str]) -> Record:
    doc, answers = sample.get("doc"), sample["filtered_resps"]
    return fields.slim(
        {"doc": doc} | {key: sample[key] for key in known & sample.keys()}, known
    ) | {
        "id": sample["doc_id"],
        CONTENT_ID: fields.digest(doc) if doc else sample.get("doc_hash") or str(sample["doc_id"]),
        "label": as_text(sample.get("target")),
        "question": fields.shown(_question(doc)),
        "answer": fields.shown(answers[0]) if len(answers) == 1 else None,
    }


def _question(doc: Any) -> Any:
    if not isinstance(doc, dict):
        return doc
    texts = {key.lower(): value for key, value in doc.items() if isinstance(value, str) and value}
    named = (texts[key] for key in _QUESTIONS if key in texts)
    return next(named, None) or max(texts.values(), key=len, default=doc)


def _variant(results: Record, shots: Any) -> Record:
    if not results:
        return {}
    config = results.get("config") or {}
    given = config.get("model_args")
    if isinstance(given, str):  # as old versions write them
        given = dict(pair.split("=", 1) for pair in given.split(",") if "=" in pair)
    variant = {"model": results.get("model_name") or config.get("model"), "shots": shots}
    variant |= fields.arguments("model_args", given)
    return variant | fields.arguments("generate", config.get("gen_kwargs"))


register(Reader(read, beside=beside))
