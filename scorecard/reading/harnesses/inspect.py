"""Inspect's logs: one JSON document, or a ZIP of them named .eval."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath
from string import ascii_uppercase
from typing import Any

from scorecard.common.errors import InputError, listing
from scorecard.reading.harnesses import fields
from scorecard.reading.harnesses.inspect_scores import add_scores
from scorecard.reading.harnesses.log import (
    CONTENT_ID,
    CONTENT_LABEL,
    Attempt,
    Index,
    Log,
    refuse_truncated,
)
from scorecard.reading.harnesses.registry import LogFile, Reader, register
from scorecard.reading.records import Record, parse_json
from scorecard.reading.source import column_key

# A position, or what a program drew at random. The last is how Inspect itself spells a UUID.
_SAYS_NOTHING = re.compile(
    rf"(?i:q|question|sample|item|id|row|test|case|example|task)?[-_ ]?\d+|.*{fields.UUID}.*"
    r"|(?=.*[A-Z])(?=.*[a-z])[2-9A-HJ-NP-Za-km-z]{22}"
)
_THINNED_INPUT = re.compile(r"\((Image|Audio|Video|Document|Data)\)|.*\(content truncated\)", re.S)
_THINNED_METADATA = ("...", "Key removed from summary (> 1k)")


def read(file: LogFile) -> Log | Index | None:
    document = dict(file.document)
    if file.archive and {"header.json", "_journal/start.json"} & file.archive.members.keys():
        return _from_archive(file)
    if file.has_lines:
        return None
    if _is_header(document):
        return _log(file, document, document.get("samples") or (), document.get("reductions"))
    if {"eval_set_id", "tasks"} <= document.keys():
        return _eval_set(file)
    if document and all(isinstance(each, dict) and _is_header(each) for each in document.values()):
        return Index(file.name, [])  # logs.json, which repeats the headers
    return None


def beside(path: Path) -> list[Path]:
    return list(path.parent.glob("*_*_*.*")) if path.name == "eval-set.json" else []


def _is_header(document: Record) -> bool:
    return isinstance(document.get("eval"), dict) and "task" in document["eval"]


def _eval_set(file: LogFile) -> Index:
    tasks = file.document["tasks"]
    names = [path for path in file.path.parent.iterdir() if path.suffix in (".eval", ".json")]
    logs = [[path for path in names if task["task_id"] in path.name] for task in tasks]
    if lacking := [task["name"] for task, own in zip(tasks, logs, strict=True) if not own]:
        raise InputError(
            f"{file.name} lists tasks that have no log: {listing(lacking)}. Finish the set with "
            "`inspect eval-set`."
        )
    return Index(file.name, sorted(path for own in logs for path in own))


def _from_archive(file: LogFile) -> Log:
    assert file.archive
    archive = file.archive

    def member(name: str) -> Any:
        found = name in archive.members
        return parse_json(archive.read(name), f"{file.name}:{name}") if found else None

    def samples() -> Iterator[Record]:
        # Summaries spare reading every transcript, unless they left out something that matters.
        summaries = member("summaries.json")
        if summaries and not any(_is_thinned(each, file.known) for each in summaries):
            yield from summaries
        else:
            yield from (member(name) for name in archive.members if name.startswith("samples/"))

    # The header is written last.
    header = member("header.json") or (member("_journal/start.json") | {"status": "started"})
    return _log(file, header, samples(), member("reductions.json"))


def _is_thinned(summary: Record, known: set[str]) -> bool:
    if "metadata" not in summary:  # as in old logs
        return True
    for key, value in summary["metadata"].items():
        if isinstance(value, str) and value.endswith(_THINNED_METADATA):
            path = column_key(f"metadata.{key}")
            if any(name == path or name.startswith(f"{path}.") for name in known):
                return True
    return _goes_by_content(summary) and any(map(_THINNED_INPUT.fullmatch, _input(summary)))


def _log(file: LogFile, header: Record, samples: Iterable[Record], reductions: Any) -> Log:
    settings, results = header["eval"], header.get("results") or {}
    try:
        _refuse_unusable(file.name, header)
        log = _of_samples(file, header, samples, reductions or results.get("sample_reductions"))
    except InputError as fault:
        log = Log(file.name, [])
        log.fault = fault
    variant = {"model": settings.get("model")}
    variant |= fields.arguments("args", settings.get("task_args"))
    variant |= {"solver": settings["solver"]} if settings.get("solver") else {}
    variant |= fields.arguments("solver_args", settings.get("solver_args"))
    variant |= fields.arguments("model_args", settings.get("model_args"))
    variant |= fields.arguments("generate", settings.get("model_generate_config"))
    log.of_task(settings["task"], _protocol(settings, results), variant)
    if settings.get("task_id"):
        order = (
            settings.get("created", ""),
            bool(results.get("scores")),
        )  # a retry is created later
        log.attempt = Attempt(settings["task_id"], order)
    return log


def _refuse_unusable(name: str, header: Record) -> None:
    if header.get("status") != "success":
        raise InputError(
            f'{name} has the status "{header.get("status")}", so its figures cover part of a run at '
            "best. Finish it with `inspect eval-retry`."
        )
    if header.get("invalidated"):
        raise InputError(
            f"{name} has invalidated samples. Run them again with `inspect eval-retry`."
        )


def _of_samples(file: LogFile, header: Record, samples: Iterable[Record], reductions: Any) -> Log:
    # A sample that was retried within the run may come twice. The later one counts.
    latest = {(each["id"], each.get("epoch", 1)): _parts(each, file.known) for each in samples}
    in_order = sorted(latest, key=lambda who: (len(str(who[0])), str(who[0]), who[1]))
    records, scores = ([latest[who][part] for who in in_order] for part in (0, 1))
    if not any(scores):
        lack, advice = (
            ("scores", "Score it with `inspect score`") if scores else ("samples", "Log them")
        )
        raise InputError(
            f"{file.name} holds no {lack}, whatever figure it states. {advice}, and try again."
        )
    results = header.get("results") or {}
    stopped = len((results.get("early_stopping") or {}).get("early_stops") or ())
    refuse_truncated(file.name, len(records), results.get("total_samples", 0) - stopped, "samples")

    contents = {record["id"]: record[CONTENT_ID] for record in records}
    distinct = dict(zip(contents, fields.numbered(contents.values()), strict=True))
    costs = {name: [record.pop(name) for record in records] for name in ("cost", "tokens")}
    answers = [record.pop("answer") for record in records]
    log = Log(file.name, records)
    log.has_repeats = log.by_content = True
    log.put(CONTENT_ID, [distinct[record["id"]] for record in records])
    log.add_answers(answers, add_scores(log, scores, header, reductions or []))
    log.add_costs(latency=log.column("total_time"), **costs)
    return log


def _parts(sample: Record, known: set[str]) -> tuple[Record, Record]:
    """Its record, and each scorer's value."""
    facts = {key: sample.get(key) for key in ("metadata", "total_time")}
    scores, usage = sample.get("scores") or {}, (sample.get("model_usage") or {}).values()
    asked, epoch = _input(sample), sample.get("epoch", 1)
    content = [asked, sorted(sample.get("choices") or ())]
    costs = [each["total_cost"] for each in usage if each.get("total_cost") is not None]
    record = fields.slim(facts | {key: sample[key] for key in known & sample.keys()}, known) | {
        "id": sample["id"],
        CONTENT_ID: fields.digest(content) if _goes_by_content(sample) else str(sample["id"]),
        "epoch": epoch,
        "repeat": epoch,
        "label": sample.get("target"),
        CONTENT_LABEL: _right_choices(sample),
        "question": fields.shown(" ".join(each for each in asked if not each.startswith("data:"))),
        "answer": next((fields.shown(each.get("answer")) for each in scores.values()), None),
        "cost": sum(costs) if costs else None,
        "tokens": sum(each.get("total_tokens") or 0 for each in usage) if usage else None,
    }
    return record, {scorer: score.get("value") for scorer, score in scores.items()}


def _right_choices(sample: Record) -> Any:
    """Their texts, since shuffling changes their letters. With no choices, the target."""
    choices, target = (
        dict(zip(ascii_uppercase, sample.get("choices") or (), strict=False)),
        sample.get("target"),
    )
    letters: list[Any] = target if isinstance(target, list) else [target]
    return (
        sorted(map(choices.__getitem__, letters))
        if choices and set(letters) <= choices.keys()
        else target
    )


def _goes_by_content(sample: Record) -> bool:
    return bool(sample.get("input") and _SAYS_NOTHING.fullmatch(str(sample["id"])))


def _input(sample: Record) -> list[str]:
    """Its texts and media. A system message is left out, since it is part of what is tested."""
    given = sample.get("input") or ""
    if isinstance(given, str):
        return [given]
    pieces = []
    for content in (each.get("content") for each in given if each.get("role") != "system"):
        for part in content if isinstance(content, list) else [{"type": "text", "text": content}]:
            piece = str(part.get(part.get("type", "text")) or "")
            piece = (sample.get("attachments") or {}).get(
                piece.removeprefix("attachment://"), piece
            )
            is_path = part.get("type") != "text" and not re.match(r"\w\w+:", piece)
            pieces.append(PurePath(piece).name if is_path else piece)
    return pieces


def _protocol(settings: Record, results: Record) -> Record:
    grader = (settings.get("model_roles") or {}).get("grader") or {}
    protocol = {
        "version": settings.get("task_version"),
        "judge": [each["model"] for each in grader]
        if isinstance(grader, list)
        else grader.get("model"),
    }
    for score in results.get("scores") or ():
        for key, value in (score.get("params") or {}).items():
            protocol[f"{score.get('scorer')}.{key}"] = (
                value.get("model", value) if isinstance(value, dict) else value
            )
    # Unlike a mean, most reducers measure something else with another number of epochs.
    config = settings.get("config") or {}
    if (reducers := sorted(config.get("epochs_reducer") or ())) not in ([], ["mean"]):
        protocol |= {"reducer": ", ".join(reducers), "epochs": config.get("epochs")}
    return protocol


register(Reader(read, beside=beside))
