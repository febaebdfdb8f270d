"""What the readers make of a log's free-form fields."""

import json
import re
from collections import Counter
from collections.abc import Hashable, Iterable
from functools import lru_cache
from typing import Any

from scorecard.common import digests
from scorecard.reading.records import PATH_DEPTH, Record, as_text
from scorecard.reading.source import column_key

UUID = r"[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}"
_SHORT, _SHOWN = 80, 200
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")  # as Python prints a function or an image
_SECRET = re.compile(r"(?i)(key|token|secret|password|auth\w*|credentials?|url|headers?)$")
_ENCODER = json.JSONEncoder(sort_keys=True, check_circular=False)
_key = lru_cache(4096)(column_key)


def slim(content: Record, known: set[str], prefix: str = "", depth: int = 1) -> Record:
    """By dotted path: the fields that are asked for, and the short ones, which may name a slice."""
    flat = {}
    for key, value in content.items():
        path = prefix + key
        is_short = (
            len(value) <= _SHORT if isinstance(value, str) else isinstance(value, int | float)
        )
        if is_short or _key(path) in known:
            flat[path] = value
        if isinstance(value, dict) and depth < PATH_DEPTH:
            for inner, found in slim(value, known, f"{path}.", depth + 1).items():
                flat.setdefault(inner, found)  # a key that holds dots itself wins
    return flat


def shown(value: Any) -> str:
    """As much of a question or an answer as a report needs."""
    return as_text(value)[:_SHOWN]


def digest(content: Any) -> str:
    return digests.sha256(_lasting(_ENCODER.encode(content)).encode())[:16]


def numbered(keys: Iterable[str]) -> list[str]:
    """Tells equal keys apart by their turn. The first keeps its key, so adding a twin changes nothing."""
    seen, found = Counter[str](), []
    for key in keys:
        seen[key] += 1
        found.append(key if seen[key] == 1 else f"{key} #{seen[key]}")
    return found


def are_repeats(keys: Iterable[Hashable]) -> bool:
    """Where a log does not say: a run that repeats its items repeats them all alike."""
    return len(set(Counter(keys).values())) == 1


def brief(setting: Any) -> str:
    """A setting goes into the ledger, where templates and credentials do not belong."""
    if isinstance(setting, str | int | float) and len(str(setting)) <= _SHORT:
        return _lasting(str(setting))
    return f"#{digest(setting)[:8]}"


def protocols(of_logs: Iterable[dict[str, Record]]) -> dict[str, dict[str, str]]:
    """By task. Where its logs differ in a setting, all their values."""
    found: dict[str, dict[str, set[str]]] = {}
    for task, settings in (pair for each in of_logs for pair in each.items()):
        own = found.setdefault(task, {})
        for key, value in settings.items():
            if value not in (None, {}, []):
                own.setdefault(key, set()).add(brief(value))
    return {
        task: {key: ", ".join(sorted(values)) for key, values in own.items()}
        for task, own in found.items()
    }


def arguments(prefix: str, given: Any) -> Record:
    """A task's or a model's arguments as columns, without those that may be secret."""
    return {
        f"{prefix}.{key}": brief(value)
        for key, value in (given.items() if isinstance(given, dict) else ())
        if not _SECRET.search(key)
    }


def _lasting(text: str) -> str:
    return _ADDRESS.sub("", text) if " at 0x" in text else text
