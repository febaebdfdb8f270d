"""Binds the config to a table's header: which column plays which role, for which metric."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from scorecard.common import digests
from scorecard.common.arrays import Mask, text_array
from scorecard.common.errors import InputError, ScorecardError
from scorecard.config.schema import COLUMNS, as_list, parameters
from scorecard.config.settings import Config, Definition
from scorecard.metrics import forms
from scorecard.metrics.forms import Formula, Terms
from scorecard.metrics.registry import KINDS, ROLES, Better, Kind
from scorecard.metrics.rows import MissingColumnError, Rows, class_of
from scorecard.reading.source import Source, column_key
from scorecard.reading.table import Batch, Table
from scorecard.runs.manifests import read_manifests

_IDENTITY = ("id", "domain", "capability", "label", "unit", "run", "synthetic")
_BOUND_WHEN_NAMED = ("unit", "run")


@dataclass
class Metric:
    """A configured metric. Two that share a `key` measure the same thing in the same way."""

    kind: Kind  # held here, so that a user's own travels to other machines
    settings: Definition
    roles: dict[str, str]
    columns: dict[str, str]  # by role: what it was seen to read
    formula: Formula

    @property
    def better(self) -> Better:
        return self.kind.better or self.settings["better"]

    @property
    def worse(self) -> int:
        """The sign of a change for the worse."""
        return 1 if self.better == "lower" else -1

    @property
    def definition(self) -> Definition:
        """What the ledger stores. Defaults are left out, so a new parameter disturbs nothing."""
        own = parameters(self.kind)
        given = {
            name: value
            for name, value in self.settings.items()
            if name not in (*ROLES, "pooled_only")
            and not (name in own and own[name].default == value)
        }
        code = self.kind.code
        return (
            given
            | ({"code": code} if code else {})
            | {"better": self.better, "columns": self.columns}
        )

    @cached_property
    def key(self) -> str:
        return digests.of_json(self.definition)[:12]


def evaluate(kind: Kind, settings: Definition, rows: Rows) -> Terms:
    try:
        found = kind.function(rows, **{k: v for k, v in settings.items() if k in parameters(kind)})
        if isinstance(found, Terms):
            return found
        return forms.mean(np.asarray(found, np.float64).reshape(len(rows)))
    except (ScorecardError, MissingColumnError):
        raise
    except Exception as error:
        if kind.code is None:
            raise
        raise InputError(
            f'The metric "{settings["kind"]}" failed on {len(rows):,} rows with {error!r}. It must '
            "return one number per row, for any number of rows."
        ) from error


def wanted_rows(settings: Definition, rows: Rows) -> Mask:
    wanted = np.ones(len(rows), np.bool_)
    for column, values in settings.get("where", {}).items():
        if isinstance(values, dict):
            numbers = rows.numbers(column)
            wanted &= (numbers >= values.get("min", -np.inf)) & (
                numbers < values.get("below", np.inf)
            )
        else:
            wanted &= np.isin(rows.classes(column), [class_of(name) for name in as_list(values)])
    return wanted


class Plan:
    def __init__(self, config: Config, table: Table) -> None:
        self.config, self.table = config, table
        self.named = dict(config.columns)
        self.file_is_run = self.named.get("run") == "file" and not table.has("file")
        if self.file_is_run:
            del self.named["run"]
        elif implied := [log.run_column for log in table.logs if log.run_column]:
            self.named = {"run": implied[0]} | self.named
        for role, columns in self.named.items():
            for column in as_list(columns):
                table.require(
                    column, f"It is named as {role} in {config.place('data', 'columns')}."
                )
        several = self.named.get("domain", ["domain"] * table.has("domain"))
        self.domains = sorted(set(map(column_key, as_list(several))))
        self.named |= {"domain": ", ".join(self.domains)} if self.domains else {}
        self.roles = {
            role: column_key(self.named.get(role, role))
            for role in _IDENTITY
            if role in self.named or (role not in _BOUND_WHEN_NAMED and table.has(role))
        }
        if "run" in config.columns:
            table.require(
                self.roles.get("id", "id"), "Repeats of an item are recognised by its id."
            )
        self._failures: dict[str | None, InputError] = {}
        # By capability; None stands for any that has no metrics of its own.
        self._metrics: dict[str | None, dict[str, Metric]] = {}
        for capability in [None, *config.capabilities]:
            try:
                self._metrics[capability] = {
                    name: self._bind(name, settings)
                    for name, settings in config.metrics(capability or "").items()
                }
            except InputError as error:
                # It matters only if such a capability turns up in the data.
                self._failures[capability] = error
        if not self._metrics:
            raise self._failures[None]
        self.manifests = read_manifests(config, self.roles)

    def metrics(self, capability: str) -> dict[str, Metric]:
        own = capability if capability in self.config.capabilities else None
        if own in self._failures:
            raise self._failures[own]
        return self._metrics[own]

    @property
    def all_metrics(self) -> list[Metric]:
        return [metric for named in self._metrics.values() for metric in named.values()]

    @property
    def columns(self) -> set[str]:
        roles = {column for role, column in self.roles.items() if role != "domain"}
        return roles.union(self.domains, *(metric.columns.values() for metric in self.all_metrics))

    @property
    def foldable(self) -> bool:
        """An item's repeats, or rows with no ids, can be put in order only when all are at hand."""
        return "id" in self.roles and "run" not in self.roles and not self.file_is_run

    @property
    def whole(self) -> set[str]:
        """The keys of the metrics that need every item, and not only sums."""
        return {
            metric.key for metric in self.all_metrics if metric.formula.fit or metric.formula.beside
        }

    def batches(self, sources: Iterable[Source], others: Iterable[str] = ()) -> Iterator[Batch]:
        table = Table(self.table.name, list(sources))
        return filter(len, table.batches(self.columns, [self.roles.get("synthetic", "")], others))

    @property
    def setup(self) -> dict[str, Any]:
        """What must be the same in two runs for any of their cells to be comparable."""
        columns = {k: v for k, v in self.roles.items() if k not in ("run", "synthetic")}
        protocol = self.config.data.get("protocol", {})
        tasks = {task: each for log in self.table.logs for task, each in log.protocol.items()}
        labels = "labels" in self.config.data
        return {"protocol": protocol, "tasks": tasks, "columns": columns, "labels": labels}

    def _bind(self, name: str, settings: Definition) -> Metric:
        """Runs the metric on no rows, to learn which columns it reads."""
        roles = self.named | {role: settings[role] for role in ROLES if role in settings}
        # A `correct` column is the model's own claim, and says nothing about other columns.
        if "labels" in self.config.data or (
            "correct" not in settings and {"label", "prediction"} & set(settings)
        ):
            roles["correct"] = ""
        for role in ROLES:
            if role in settings:
                self.table.require(settings[role], f'The metric "{name}" names it as {role}.')
        empty: dict[str, pa.Array] = {column_key(c): text_array([]) for c in self.table.header}
        empty.pop("", None)
        rows = Rows(Batch(Source(), empty, np.arange(0)), roles, settings.keys() & set(ROLES))
        try:
            wanted_rows(settings, rows)
            formula = evaluate(KINDS[settings["kind"]], settings, rows).formula
        except MissingColumnError as missing:
            role = missing.args[0]
            how = f"data: {{columns: {{{role}: YOURS}}}}" if role in COLUMNS else "its settings"
            other = " or a column of true and false named correct" * (
                settings["kind"] == "accuracy"
            )
            advice = f'The metric "{name}" needs it{other}. Name your column in {self.config.name}'
            self.table.require(roles.get(role, role), f"{advice}, in {how}.")
            raise
        return Metric(
            KINDS[settings["kind"]],
            settings,
            roles,
            {role: rows.key(role) for role in rows.read},
            formula,
        )
