"""Which column of a table plays which role, for which metric."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from scorecard.common import digests
from scorecard.common.arrays import Digests, Indices, Mask
from scorecard.common.cells import Cell
from scorecard.common.directions import Better
from scorecard.common.errors import InputError, ScorecardError, listing
from scorecard.config import protocols
from scorecard.config.axes import Axis
from scorecard.config.schema import as_list, parameters
from scorecard.config.settings import Config, Definition
from scorecard.items.ids import with_joined_id
from scorecard.metrics import forms
from scorecard.metrics.forms import Formula, Terms, Totals, UndefinedError
from scorecard.metrics.kinds import CLASSES, Value, meanings
from scorecard.metrics.registry import ROLES, Kind
from scorecard.metrics.rows import MissingColumnError, Rows, classes_of
from scorecard.reading.harnesses import fields
from scorecard.reading.harnesses.log import CONTENT_ID, Log, Score
from scorecard.reading.source import Source, column_key
from scorecard.reading.table import Batch, Table

Manifest = dict[str, Digests]  # by role: the sorted digests that a model was trained on


@dataclass(frozen=True, eq=False)
class Metric:
    """A configured metric. Two that share a `key` measure the same thing in the same way."""

    name: str
    kind: Kind  # held here, so that a user's own travels to other machines
    settings: Definition
    roles: dict[str, str]
    columns: dict[str, str]  # by role: what it was seen to read
    formula: Formula
    needs_classes: bool  # those of all the run's labels
    refines_labels: bool  # whether it tells apart labels that are of one class
    is_weighted: bool
    is_a_score: bool  # whether it comes from a log, and not from the config

    @property
    def better(self) -> Better:
        return self.kind.better or self.settings["better"]

    @property
    def worse(self) -> int:
        """The sign of a change for the worse. Where neither way is better, that of a fall."""
        return 1 if self.better == "lower" else -1

    @property
    def losing_signs(self) -> tuple[int, ...]:
        """Those of the changes that count as a loss. Each is a check, with resamples of its own."""
        return (-1, 1) if self.better == "neither" else (self.worse,)

    @property
    def definition(self) -> Definition:
        """What the ledger stores. Defaults are left out, so a new parameter disturbs nothing."""
        own = parameters(self.kind)
        given = {
            name: value
            for name, value in self.settings.items()
            if (name in own or name not in (*ROLES, "pooled_only", "protocol"))
            and not (name in own and own[name].default == value)
            and (name != "lists" or value not in meanings(self.kind.takes)[:1])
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

    def logged_in(self, log: Log, rows: Indices) -> Mask:
        """The rows that it is for. Tasks have their own scores, and a score may be for some items."""
        found = np.ones(len(rows), np.bool_)
        has_columns = not set(map(column_key, log.header)).isdisjoint(self.columns.values())
        if not (self.name in log.scores if self.is_a_score else has_columns):
            return ~found
        for column in log.applies.keys() & self.columns.values():
            found &= np.array(log.applies[column])[rows]
        return found


class Setup(NamedTuple):
    """What must be the same in two runs for any of their cells to be comparable."""

    protocol: dict[str, Any]
    tasks: dict[str, dict[str, str]]  # each logged task's own protocol
    columns: dict[str, str]  # by role
    labels: bool  # whether data.labels is used


def _blamed(formula: Formula, kind: str) -> Formula:
    """A fault in a user's own formula is bad input, and not a crash."""

    def guarded[T](function: Callable[[Totals], T]) -> Callable[[Totals], T]:
        def call(totals: Totals) -> T:
            try:
                return function(totals)
            except UndefinedError:
                raise
            except Exception as error:
                raise InputError(
                    f'The formula of the metric "{kind}" failed with {error!r}. It is given arrays '
                    f"named {listing(totals)}, so use NumPy's functions on them."
                ) from error

        return call

    value = formula.value if formula.is_mean else guarded(formula.value)
    return replace(formula, value=value, fit=formula.fit and guarded(formula.fit))


def evaluate(kind: Kind, settings: Definition, rows: Rows) -> Terms:
    try:
        found = kind.function(rows, **{k: v for k, v in settings.items() if k in parameters(kind)})
        if isinstance(found, Terms):
            return (
                found
                if kind.code is None
                else replace(found, formula=_blamed(found.formula, settings["kind"]))
            )
        return forms.mean(np.asarray(found, np.float64).reshape(len(rows)))
    except ScorecardError, MissingColumnError:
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
            wanted &= np.isin(rows.classes(column), classes_of(as_list(values)))
    return wanted


@dataclass(frozen=True, eq=False)
class Plan:
    """How to read one table under one config. `binding.bind` makes it."""

    config: Config
    table: Table
    named: dict[str, Any]  # by role: the column that the config or a log names
    ids: list[str]  # the columns that make up an item's id
    axes: list[Axis]
    roles: dict[str, str]  # by role: the column, for the roles that say who an item is
    file_is_run: bool
    # By capability; None stands for any that has no metrics of its own. A metric that does not
    # fit the table matters only if such a capability turns up in the data.
    bound: dict[str | None, dict[str, Metric] | InputError]
    manifests: dict[str, Manifest] = field(default_factory=dict)  # by path
    classes: dict[str, Digests] = field(default_factory=dict)  # by metric key, once they are known

    def metrics(self, capability: str) -> dict[str, Metric]:
        """By name. Raises InputError if the table lacks a column that one needs."""
        found = self.bound[capability if capability in self.config.capabilities else None]
        if isinstance(found, InputError):
            raise found
        return found

    def metrics_in(self, cell: Cell) -> dict[str, Metric]:
        named = self.config.metrics_in(cell)
        return {name: m for name, m in self.metrics(cell.capability).items() if name in named}

    @property
    def all_metrics(self) -> list[Metric]:
        fitting = (named for named in self.bound.values() if isinstance(named, dict))
        return [metric for named in fitting for metric in named.values()]

    @property
    def domains(self) -> list[str]:
        """The columns that make up the domains."""
        return sorted({column for axis in self.axes for column in axis.columns})

    @property
    def has_ids(self) -> bool:
        return "id" in self.roles

    @property
    def listed_ids(self) -> list[str]:
        """The columns by which other files, such as a training manifest, name an item."""
        return ["id"] if self.ids == [CONTENT_ID] else self.ids

    @cached_property
    def protocol_columns(self) -> list[str]:
        holders = [self.config.data, *(metric.settings for metric in self.all_metrics)]
        named = (protocols.columns(each.get("protocol", {})).values() for each in holders)
        return sorted({column_key(column) for columns in named for column in columns})

    @cached_property
    def columns(self) -> set[str]:
        roles = {column for role, column in self.roles.items() if role not in ("id", "domain")}
        return roles.union(
            self.ids,
            self.listed_ids,
            self.domains,
            self.protocol_columns,
            *(metric.columns.values() for metric in self.all_metrics),
        )

    @property
    def foldable(self) -> bool:
        """An item's repeats, or rows with no ids, can be put in order only when all are at hand."""
        has_repeats = "run" in self.roles or self.file_is_run or bool(self.table.runs)
        return self.has_ids and not has_repeats

    @property
    def whole(self) -> set[str]:
        """The keys of the metrics that need every item, and not only sums."""
        return {m.key for m in self.all_metrics if m.formula.fit or m.formula.beside}

    def takes_as_sets(self, metric: Metric) -> bool:
        """Whether a metric that counts classes takes the same columns' lists as sets."""
        return any(
            other.kind.takes == CLASSES
            and other.columns.items() <= metric.columns.items()
            and other.settings.get("lists", Value.SET) == Value.SET
            for other in self.all_metrics
        )

    def can_verify_correct(self, metric: Metric) -> bool:
        """Whether it reads `correct` beside a prediction. A harness is taken at its word."""
        own = {"label", "prediction"} & metric.settings.keys()
        return "correct" in metric.columns and not own and bool(self._answers)

    @cached_property
    def _answers(self) -> set[str]:
        """The column of predictions, and that of labels, if every file has them."""
        label, prediction = (
            column_key(self.named.get(role, role)) for role in ("label", "prediction")
        )
        headers = [set(map(column_key, source.header)) for source in self.table.sources]
        found = {label, prediction}.intersection(*headers)
        return found if prediction in found and not self.table.logs else set()

    def batches(self, sources: Iterable[Source], others: Iterable[str] = ()) -> Iterator[Batch]:
        table, riding = Table(self.table.name, list(sources)), set(others)
        if any(map(self.can_verify_correct, self.all_metrics)):
            riding.update(self._answers - self.columns)
        for batch in table.batches(self.columns, [self.roles.get("synthetic", "")], riding):
            if len(batch):
                yield with_joined_id(batch, self.ids)

    @property
    def setup(self) -> Setup:
        return Setup(
            protocol=protocols.written(self.config.data.get("protocol", {})),
            tasks=fields.protocols(log.protocol for log in self.table.logs),
            columns={k: v for k, v in self.roles.items() if k not in ("run", "error")},
            labels="labels" in self.config.data,
        )

    def reads(self, score: Score) -> bool:
        return not self.columns.isdisjoint(map(column_key, score.columns))

    @property
    def unread_scores(self) -> dict[str, Definition]:
        """The scores in the run's logs that are left out, although the config does not ignore them."""
        return {
            name: score.definition
            for name, score in self.table.scores.items()
            if not (score.optional or self.reads(score) or self.config.said_of(name) == "ignore")
        }
