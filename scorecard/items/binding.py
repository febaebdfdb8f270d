"""Binds the config to a table's header."""

from typing import Any

import numpy as np

from scorecard.common.arrays import text_array
from scorecard.common.errors import InputError
from scorecard.config import axes, protocols
from scorecard.config.schema import COLUMNS, as_list, own_roles
from scorecard.config.settings import Config, Definition
from scorecard.items.ids import joined_name
from scorecard.items.plan import Metric, Plan, evaluate, wanted_rows
from scorecard.metrics import weights
from scorecard.metrics.registry import KINDS
from scorecard.metrics.rows import MissingColumnError, Rows
from scorecard.reading.harnesses.log import CONTENT_ID, CONTENT_LABEL
from scorecard.reading.source import Source, column_key
from scorecard.reading.table import Batch, Table

_IDENTITY = ("id", "domain", "capability", "label", "unit", "run", "synthetic", "error")
_BOUND_WHEN_NAMED = ("unit", "run", "error")


def bind(config: Config, table: Table) -> Plan:
    """Raises InputError if the table lacks a column that the config needs."""
    named = dict(config.columns)
    file_is_run = named.get("run") == "file" and not table.has("file")
    if file_is_run:
        del named["run"]
    if any(log.has_repeats for log in table.logs):
        named = {"run": "repeat"} | named
    if any(log.by_content for log in table.logs):
        named = {"id": CONTENT_ID} | named
    for role, columns in named.items():
        for column in axes.columns(columns):
            table.require(column, f"It is named as {role} in {config.place('data', 'columns')}.")
    for column in protocols.columns(config.data.get("protocol", {})).values():
        table.require(column, f"It is named in {config.place('data', 'protocol')}.")

    several = named.get("domain", ["domain"] if table.has("domain") else [])
    if cuts := axes.parse(several, config.place("data", "columns", "domain")):
        named["domain"] = ", ".join(sorted(axis.name for axis in cuts))
    if ids := sorted(
        set(map(column_key, as_list(named.get("id", ["id"] if table.has("id") else []))))
    ):
        named["id"] = joined_name(ids)
    roles = {
        role: named[role] if role == "id" else column_key(named.get(role, role))
        for role in _IDENTITY
        if role in named or (role not in _BOUND_WHEN_NAMED and table.has(role))
    }
    if "label" in roles and "label" not in named and any(log.by_content for log in table.logs):
        roles["label"] = CONTENT_LABEL
    if "run" in config.columns and not ids:
        table.require("id", "Repeats of an item are recognised by its id.")

    bound: dict[str | None, dict[str, Metric] | InputError] = {}
    for capability in [None, *config.capabilities]:
        try:
            bound[capability] = {
                name: _bind_metric(name, settings, named, config, table)
                for name, settings in config.metrics(capability or "").items()
            }
        except InputError as error:
            bound[capability] = error
    failures = [error for error in bound.values() if isinstance(error, InputError)]
    if len(failures) == len(bound):
        raise failures[0]
    return Plan(config, table, named, ids, cuts, roles, file_is_run, bound)


def _bind_metric(
    name: str, settings: Definition, named: dict[str, Any], config: Config, table: Table
) -> Metric:
    """Runs the metric on no rows, to learn which columns it reads."""
    own = own_roles(settings)
    is_unweighted = own.get("weight", "").lower() == "none"
    for role, column in own.items():
        if role != "weight" or not is_unweighted:
            table.require(column, f'The metric "{name}" names it as {role}.')
    for column in protocols.columns(settings.get("protocol", {})).values():
        table.require(column, f'The metric "{name}" reads its protocol from it.')
    roles = named | own
    if is_unweighted:
        del roles["weight"]
    # A `correct` column is the model's own claim, and says nothing about other columns.
    if "labels" in config.data or ("correct" not in own and {"label", "prediction"} & set(own)):
        roles["correct"] = ""

    empty = {key: text_array([]) for key in map(column_key, table.header) if key}
    rows, kind = (
        Rows(Batch(Source(), empty, np.arange(0)), roles, settings),
        KINDS[settings["kind"]],
    )
    try:
        wanted_rows(settings, rows)
        formula = evaluate(kind, settings, rows).formula
        # A figure from elsewhere has its own weights.
        if is_weighted := "weight" in roles and not formula.stated:
            rows.numbers("weight")
            formula = weights.weighted(formula)
    except MissingColumnError as missing:
        role = missing.args[0]
        needs = f'The metric "{name}" needs it'
        if settings["kind"] == "accuracy":
            needs += " or a column of true and false named correct"
        how = f"data: {{columns: {{{role}: YOURS}}}}" if role in COLUMNS else "its settings"
        table.require(
            roles.get(role, role), f"{needs}. Name your column in {config.name}, in {how}."
        )
        raise
    has_positive = bool(kind.takes) and "positive" in settings and "label" in rows.read
    return Metric(
        name=name,
        kind=kind,
        settings=settings,
        roles=roles,
        columns={role: rows.key(role) for role in rows.read},
        formula=formula,
        needs_classes=rows.asked_classes or has_positive,
        refines_labels=rows.label_as_read is not None,
        is_weighted=is_weighted,
        is_a_score=settings is config.implied.get(name),
    )
