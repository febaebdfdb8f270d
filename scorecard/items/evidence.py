"""Gives each cell its one evidence level: the lowest that any of its items supports."""

from functools import cache
from typing import NamedTuple

from scorecard.common import digests
from scorecard.common.cells import Cell
from scorecard.common.errors import InputError, count
from scorecard.config.rules import Rules
from scorecard.config.settings import Config
from scorecard.items.batch import Remarks

_NEEDS = {
    "L2": ["record"],
    "L3": ["training_manifest"],
    "L4": ["training_manifest", "record"],
    "L5": ["training_manifest", "record"],
}


class Evidence(NamedTuple):
    level: str
    reason: str | None = None  # why it is lower than declared
    record: str | None = None  # the SHA-256 of the study's record


def levels(cells: list[Cell], config: Config, remarks: Remarks, has_ids: bool) -> list[Evidence]:
    rules = Rules(config, "evidence")
    recorded = cache(lambda path, place: _record_digest(config, path, place))
    found = []
    for cell in cells:
        rule, places = rules.resolve(cell, config.metrics(cell.capability))
        level, reason, record = rule.get("level", "L0"), None, None
        needs = _NEEDS.get(level, [])
        if lacking := [key for key in needs if key not in rule]:
            raise InputError(
                f"{places['level']}: level {level} needs {' and '.join(lacking)}. Add it to the "
                "rule, or declare L1."
            )
        if "record" in needs:
            record = recorded(rule["record"], places["record"])
        if "training_manifest" in needs and not has_ids:
            level, reason = "L1", "leakage cannot be ruled out with no id column"
        elif "training_manifest" in needs and (
            seen := remarks.counts["leaked", rule["training_manifest"], cell]
        ):
            level, reason = "L1", f"the training manifest overlaps {count(seen, 'row')}"
        if cell in remarks.synthetic and level != "L0":
            level, reason = "L0", "some rows are synthetic"
        found.append(Evidence(level, reason, record))
    return found


def _record_digest(config: Config, path: str, place: str) -> str:
    try:
        return digests.sha256(config.path(path).read_bytes())
    except OSError as error:
        message = f"{place}: the record {path} cannot be read: {error.strerror}. Fix the path."
        raise InputError(message) from None
