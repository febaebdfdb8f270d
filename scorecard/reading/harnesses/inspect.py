"""Inspect's logs: one JSON document, or a ZIP of them named .eval."""

from collections.abc import Iterable
from typing import Any

from scorecard.common.errors import InputError
from scorecard.reading.archives import Archive
from scorecard.reading.harnesses.log import Log, refuse_truncated, slim, with_correct
from scorecard.reading.records import Record, as_text, parse_json

_GRADES = {"C": 1, "P": 0.5, "I": 0, "N": 0}


def is_log(document: Record) -> bool:
    return isinstance(document.get("eval"), dict) and "task" in document["eval"]


def is_archive(archive: Archive) -> bool:
    return bool({"header.json", "_journal/start.json"} & set(archive.members))


def read_archive(archive: Archive, known: set[str]) -> Log:
    def member(name: str) -> Any:
        return parse_json(archive.read(name), f"{archive.name}:{name}")

    # The header is written last. Summaries spare reading every transcript, but old ones lack metadata.
    header = member("header.json") if "header.json" in archive.members else {"status": "started"}
    samples = member("summaries.json") if "summaries.json" in archive.members else []
    if not all("metadata" in sample for sample in samples[:1] or [{}]):
        samples = (member(name) for name in archive.members if name.startswith("samples/"))
    return read(archive.name, header, samples, known)


def read(name: str, header: Record, samples: Iterable[Record], known: set[str]) -> Log:
    if header.get("status") != "success":
        raise InputError(
            f'{name} has the status "{header.get("status")}", so its figures cover part of a run at '
            "best. Finish it with `inspect eval-retry`."
        )
    settings, results = header["eval"], header.get("results") or {}
    task = settings["task"]
    items, scores = {}, dict[str, str]()
    for sample in samples:
        record = slim(
            {k: sample.get(k) for k in ("metadata", "total_time", *known & sample.keys())}, known
        )
        for scorer, score in (sample.get("scores") or {}).items():
            value = score.get("value")
            parts = (
                {f"{scorer}/{k}": v for k, v in value.items()}
                if isinstance(value, dict)
                else {scorer: value}
            )
            record |= {
                key: _GRADES.get(part, part) if isinstance(part, str) else part
                for key, part in parts.items()
            }
            record.setdefault("prediction", as_text(score.get("answer"))[:200])
            scores |= {
                key: "higher" for key, part in parts.items() if part == part and part is not None
            }
        who = {"id": sample["id"], "epoch": sample.get("epoch", 1)}
        items[*who.values()] = (
            record | who | {"domain": task, "task": task, "label": sample.get("target")}
        )
    if not scores:
        lack, advice = (
            ("scores", "Score it with `inspect score`") if items else ("samples", "Log them")
        )
        raise InputError(
            f"{name} holds no {lack}, whatever figure it states. {advice}, and try again."
        )
    refuse_truncated(name, len(items), results.get("total_samples"), "samples")

    protocol = {"version": settings.get("task_version")}
    protocol["judge"] = ((settings.get("model_roles") or {}).get("grader") or {}).get("model")
    for score in results.get("scores") or ():
        for key, value in (score.get("params") or {}).items():
            protocol[f"{score.get('scorer')}.{key}"] = (
                value.get("model", value) if isinstance(value, dict) else value
            )
    with_correct(list(items.values()), scores)
    log = Log(name, list(items.values()), scores, {task: protocol})
    log.run_column = "epoch"
    if set(settings.get("config", {}).get("epochs_reducer") or ()) - {"mean"}:
        log.notes = ("Epochs are averaged, which is not how this Inspect task reduces them.",)
    return log
