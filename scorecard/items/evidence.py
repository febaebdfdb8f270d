"""Gives each cell its one evidence level: the lowest that any of its items supports."""

from functools import cache
from typing import NamedTuple

import numpy as np

from scorecard import digests
from scorecard.arrays import Digests, Mask
from scorecard.config.rules import Rules
from scorecard.errors import InputError, count
from scorecard.items.run import Run
from scorecard.reading import values
from scorecard.reading.files import open_table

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


def levels(run: Run) -> list[Evidence]:
    """One for each of the run's cells."""
    config, items = run.plan.config, run.items
    rules, bounds = Rules(config, "evidence"), items.bounds()
    leaked = cache(lambda path, place: _leaked(run, path, place))
    recorded = cache(lambda path, place: _record_digest(run, path, place))
    found = []
    for index, cell in enumerate(items.cells):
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
        if "training_manifest" in needs and not run.has_ids:
            level, reason = "L1", "leakage cannot be ruled out with no id column"
        elif "training_manifest" in needs:
            overlap = leaked(rule["training_manifest"], places["training_manifest"])
            if seen := int(overlap[bounds[index] : bounds[index + 1]].sum()):
                level, reason = "L1", f"the training manifest overlaps {count(seen, 'item')}"
        if cell in run.remarks.synthetic and level != "L0":
            level, reason = "L0", "some rows are synthetic"
        found.append(Evidence(level, reason, record))
    return found


def _record_digest(run: Run, path: str, place: str) -> str:
    try:
        return digests.sha256(run.plan.config.path(path).read_bytes())
    except OSError as error:
        message = f"{place}: the record {path} cannot be read: {error.strerror}. Fix the path."
        raise InputError(message) from None


def _leaked(run: Run, path: str, place: str) -> Mask:
    """Marks the items whose id or unit the model was trained on."""
    roles = {role: run.plan.roles[role] for role in ("id", "unit") if role in run.plan.roles}
    overlap = np.zeros(len(run.items), np.bool_)
    try:
        manifest = open_table(run.plan.config.path(path), {*roles, *roles.values()})
        for role, column in roles.items():
            column = role if manifest.has(role) and not manifest.has(column) else column
            manifest.require(column, f"List each training item's {role} there.")
            trained: list[Digests] = [
                values.ids(found)
                for batch in manifest.batches([column])
                for found in batch.columns.values()
            ]
            if not sum(map(len, trained)):
                raise InputError(f"{manifest.name} lists no {role}, so it rules nothing out.")
            overlap |= _among(getattr(run.items, role), np.concatenate(trained))
    except InputError as error:
        raise InputError(f"{place}: the training manifest cannot be used. {error}") from None
    return overlap


def _among(wanted: Digests, known: Digests) -> Mask:
    known.sort()
    return known.take(known.searchsorted(wanted), mode="clip") == wanted
