"""What the harnesses' readers share."""

import json
from collections.abc import Iterable
from typing import Any

from scorecard.common import digests
from scorecard.common.errors import InputError
from scorecard.reading.records import Record, Records, field, field_names
from scorecard.reading.source import column_key

_SHORT = 80


class Log(Records):
    """One record per item and run. `scores` maps each score's column to its better direction."""

    is_log = True

    def __init__(
        self, name: str, records: list[Record], scores: dict[str, str], protocol: dict[str, Record]
    ) -> None:
        super().__init__(name, records)
        self.protocol = {
            task: {
                key: _brief(value) for key, value in settings.items() if value not in (None, {}, [])
            }
            for task, settings in protocol.items()
        }
        self.metrics = {
            score: {"kind": "mean", "column": score, "better": better}
            for score, better in scores.items()
        }

    def place(self, row: int, column: str = "") -> str:
        return f"{self.name}, item {self.records[row]['id']}"


def with_correct(records: list[Record], scores: Iterable[str]) -> None:
    """A lone score is also `correct`. With several, `accuracy` must not guess at one."""
    names = list(scores)
    for record in records:
        if len(names) == 1:
            record["correct"] = record.get(names[0])
        else:
            record["answer"] = record.pop("prediction", None)


def slim(content: Record, known: set[str]) -> Record:
    """The fields that are asked for, and the short ones, which may name a slice."""
    values = ((path, field(content, path)) for path in field_names([content]))
    return {
        path: value
        for path, value in values
        if column_key(path) in known
        or (isinstance(value, str | int | float) and len(str(value)) <= _SHORT)
    }


def refuse_truncated(name: str, found: int, stated: Any, what: str, witness: str = "it") -> None:
    if isinstance(stated, int) and found < stated:
        raise InputError(
            f"{name} holds {found:,} {what}, but {witness} states {stated:,}. It was cut off or "
            "filtered: use the whole log, or run the evaluation again."
        )


def _brief(setting: Any) -> str:
    """The protocol goes into the ledger, where templates and credentials do not belong."""
    if isinstance(setting, str | int | float) and len(str(setting)) <= _SHORT:
        return str(setting)
    return f"#{digests.sha256(json.dumps(setting, sort_keys=True).encode())[:8]}"
