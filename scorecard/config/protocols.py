"""A protocol's settings are written out, or each is read from a column: `judge: {column: NAME}`."""

from collections.abc import Mapping
from typing import Any


def written(protocol: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in protocol.items() if not _names_a_column(value)}


def columns(protocol: Mapping[str, Any]) -> dict[str, str]:
    """By setting."""
    return {key: value["column"] for key, value in protocol.items() if _names_a_column(value)}


def _names_a_column(value: Any) -> bool:
    return (
        isinstance(value, dict) and list(value) == ["column"] and isinstance(value["column"], str)
    )
