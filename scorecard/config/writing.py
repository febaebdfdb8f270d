"""YAML for people to keep or to paste."""

import glob
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from scorecard.common.cells import Cell


def flow(value: Any) -> str:
    """YAML on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(key)}: {flow(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    if (
        isinstance(value, str)
        and re.fullmatch(r"[A-Za-z_][\w./-]*", value)
        and value.lower() != "null"
    ):
        return value
    return json.dumps(value, ensure_ascii=not str(value).isprintable()).replace("##[", "##\\x5b")


def block(settings: dict[str, Any], indent: str = "") -> Iterator[str]:
    """YAML with each rule and each metric on a line of its own."""
    for key, value in settings.items():
        if isinstance(value, dict) and "kind" in value:
            yield f"{indent}{flow(key)}: {flow(value)}"
        else:
            yield f"{indent}{flow(key)}:"
            if isinstance(value, list):
                yield from (f"{indent}  - {flow(rule)}" for rule in value)
            else:
                yield from block(value, indent + "  ")


def directions(scores: Iterable[str], better: str) -> str:
    """The line that says which way is better for a log's scores."""
    return f"scores: {flow(dict.fromkeys(scores, better))}"


def selector(cell: Cell, metric: str | None = None) -> dict[str, Any]:
    """The keys of a rule that selects this one cell, or one figure in it."""
    keys: dict[str, Any] = (
        {"pooled": True} if cell.domain is None else {"domain": glob.escape(cell.domain)}
    )
    keys["capability"] = glob.escape(cell.capability)
    return keys if metric is None else keys | {"metric": glob.escape(metric)}
