"""lm-evaluation-harness: samples_TASK_DATE.jsonl, beside results_DATE.json."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

from scorecard.common.errors import InputError, listing
from scorecard.reading.harnesses.log import Log, refuse_truncated, slim, with_correct
from scorecard.reading.jsonlines import parse_lines
from scorecard.reading.records import Record, as_text, parse_json
from scorecard.reading.textfile import TextFile

_DATE = r"\d{4}-\d\d-\d\dT[\d.-]*\d"
_SAMPLES = re.compile(rf"samples_(.+?)(?:_({_DATE}))?\.jsonl?(?:\.gz)?", re.IGNORECASE)
_RESULTS = re.compile(rf"results_({_DATE})\.json")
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


def is_sample(record: Record) -> bool:
    return {"doc_id", "filtered_resps"} <= record.keys()


def one_run(paths: list[Path], where: str, several_runs: bool) -> list[Path]:
    """A results file stands for its samples files. Refuses a mix of runs, or part of one."""
    chosen = []
    for path in paths:
        found = _RESULTS.fullmatch(path.name)
        beside = sorted(path.parent.glob(f"samples_*_{found[1]}.jsonl*")) if found else []
        chosen += beside or [path]
    runs = sorted(
        {(path.parent, m[2]) for path in chosen if (m := _SAMPLES.fullmatch(path.name)) and m[2]}
    )
    if len(runs) > 1 and not several_runs:
        raise InputError(
            f"{where} holds {len(runs)} runs of lm-evaluation-harness. Name one, in quotes: "
            + listing(str(folder / f"*_{date}.jsonl") for folder, date in runs)
        )
    for folder, date in runs:
        if (results := folder / f"results_{date}.json") in paths:
            logged = {
                m[1] for path in chosen if (m := _SAMPLES.fullmatch(path.name)) and m[2] == date
            }
            if lacking := sorted(_results(results).get("n-samples", {}).keys() - logged):
                raise InputError(
                    f"{results} lists tasks that have no samples file: {listing(lacking)}. Use the "
                    "whole output of the run."
                )
    return list(dict.fromkeys(chosen))


def read(file: TextFile, path: Path, known: set[str]) -> Log:
    named = _SAMPLES.fullmatch(path.name)
    task = named[1] if named else "default"
    results_path = path.with_name(f"results_{named[2] if named else ''}.json")
    results = _results(results_path)
    settings = results.get("configs", {}).get(task, {})
    filters = [each["name"] for each in settings.get("filter_list") or ()]
    directions = results.get("higher_is_better", {}).get(task, {})
    # Perplexity, BLEU and the like are logged as their raw material, whose mean is something else.
    not_means = {"perplexity"} | {
        each.get("metric")
        for each in settings.get("metric_list") or ()
        if each.get("aggregation", "mean") != "mean"
    }

    items: dict[Any, Record] = {}
    scores: dict[str, str] = {}
    skipped, repeats, by_filter = set(), Counter[Any](), Counter[str]()
    with file.path.open("rb") as lines:
        for sample in parse_lines(lines, file.name):
            doc = sample["doc_id"]
            if doc not in items:
                items[doc] = slim(
                    {k: v for k, v in sample.items() if k == "doc" or k in known}, known
                )
                answer = (
                    as_text(sample["filtered_resps"][0])
                    if len(sample["filtered_resps"]) == 1
                    else None
                )
                label = as_text(sample.get("target"))
                items[doc] |= {
                    "id": doc,
                    "domain": task,
                    "label": label,
                    "prediction": answer and answer[:200],
                }
            # Old versions do not name the filter, but write one filter's rows after another's.
            turn = repeats[doc]
            name = sample.get("filter") or (
                filters[turn] if turn < len(filters) else f"filter{turn + 1}" if turn else "none"
            )
            repeats[doc] += 1
            by_filter[name] += 1
            for metric in sample.get("metrics") or [
                k for k in sample if k not in _NOT_SCORES and not k.endswith("_hash")
            ]:
                value, column = sample.get(metric), metric if name == "none" else f"{metric},{name}"
                if metric in not_means or isinstance(value, list | dict):
                    skipped.add(metric)
                elif repeats[doc, column]:
                    raise InputError(
                        f"{file.name} has doc_id {doc} twice for {column}. Give one run's log."
                    )
                else:
                    items[doc][column], repeats[doc, column] = value, 1
                    scores[column] = "lower" if directions.get(metric) is False else "higher"

    stated = results.get("n-samples", {}).get(task, {}).get("effective")
    refuse_truncated(file.name, len(items), stated, "documents", results_path.name)
    for name in [*by_filter, *filters]:
        refuse_truncated(
            file.name,
            by_filter[name],
            len(items),
            f"documents for the filter {name}",
            "another filter",
        )
    records = list(items.values())
    with_correct(records, scores)
    protocol = {
        "version": results.get("versions", {}).get(task),
        "shots": results.get("n-shot", {}).get(task),
    }
    log = Log(
        file.name, records, scores, {task: protocol | {"filters": settings.get("filter_list")}}
    )
    if skipped:
        log.notes = (
            f"Not gated, since they are not means over documents: {listing(sorted(skipped))}.",
        )
    return log


def _results(path: Path) -> Record:
    results = parse_json(path.read_bytes(), str(path)) if path.is_file() else {}
    return results if isinstance(results, dict) else {}
