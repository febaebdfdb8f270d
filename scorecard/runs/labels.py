"""`data.labels`: a file that alone decides the items, labels and cells, joined to predictions."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scorecard.common import digests
from scorecard.common.arrays import Digests, Indices, spans, text_array, to_arrow
from scorecard.common.errors import InputError, suggest
from scorecard.config import axes
from scorecard.config.schema import own_roles
from scorecard.config.settings import Config, Definition
from scorecard.reading import coco, values
from scorecard.reading.files import open_table
from scorecard.reading.source import Columns, Source, column_key
from scorecard.reading.table import Table
from scorecard.reading.trec import Trec
from scorecard.runs.file_names import add_name_columns


def with_labels(predictions: Table, config: Config) -> Table:
    try:
        labels = open_table(
            config.location(config.data["labels"]),
            config.known_columns(),
            encoding=config.data.get("encoding"),
        )
    except InputError as error:
        raise InputError(
            f"{config.place('data', 'labels')}: the labels cannot be reached. {error} If they "
            "are held back from forks and laptops, a maintainer must run this check where they are."
        ) from None
    add_name_columns(labels, config)
    truths = [each for each in labels.sources if isinstance(each, coco.Truth)]
    categories = {key: name for each in truths for key, name in each.categories.items()}
    for source in predictions.sources:
        if isinstance(source, coco.Results):
            source.categories = categories
    if truths:
        _refuse_unknown_classes(list(categories.values()), labels.name, config)
    if not predictions.header:
        raise InputError(
            f"{predictions.name} has no rows. Check that the evaluation wrote its results."
        )
    name, passed_over = f"{predictions.name} with {labels.name}", predictions.passed_over
    return Table(
        name,
        [_Joined(labels, predictions, config)],
        [*passed_over, *labels.passed_over],
        {**predictions.recoded, **labels.recoded},
    )


def _metrics(config: Config) -> list[Definition]:
    return [each for name in ["", *config.capabilities] for each in config.metrics(name).values()]


def _refuse_unknown_classes(categories: list[str], truth: str, config: Config) -> None:
    """A misspelt class would have no evidence in either run, and so would never be gated."""
    known = {name.strip().casefold() for name in categories}
    for name in (each for metric in _metrics(config) for each in metric.get("classes", ())):
        if name.strip().casefold() not in known:
            raise InputError(
                f'{config.name} names the class "{name}", which is not among the categories of {truth}. '
                + suggest(name, categories)
            )


def own_predictions(table: Table) -> Table:
    """Before any labels were joined to them, so with the rows that no label is for."""
    parts = [
        each.predictions.sources if isinstance(each, _Joined) else [each] for each in table.sources
    ]
    return Table(table.name, [source for part in parts for source in part])


def refuse_without_labels(table: Table, config: Config) -> None:
    for source in table.sources:
        is_a_trec_run = isinstance(source, Trec) and "prediction" in source.header
        if is_a_trec_run or isinstance(source, coco.Results):
            what, metrics = (
                ("a TREC run", "{ndcg: {k: 10}}") if is_a_trec_run else ("COCO's results", "[map]")
            )
            raise InputError(
                f"{source.name} holds {what}, which {config.name} must name the ground truth for, as in:",
                ["data: {labels: PATH, private: false}", f"metrics: {metrics}"],
            )


def _whole(parts: list[pa.Array]) -> pa.Array:
    if len(parts) == 1 and pa.types.is_list(parts[0].type):
        return parts[0]
    return pa.concat_arrays([text_array([]), *map(values.text, parts)])


class _Side:
    """Some columns of a table, whole and as text."""

    def __init__(self, table: Table, keys: set[str]) -> None:
        self.batches = list(table.batches(keys))
        self.columns = {key: _whole([batch.columns[key] for batch in self.batches]) for key in keys}

    def key(self, columns: list[str]) -> Digests:
        key = values.ids(self.columns[columns[0]])
        for column in columns[1:]:
            key = digests.mix(key) ^ values.ids(self.columns[column])
        return key

    def place(self, row: int) -> str:
        for batch in self.batches:
            if row < len(batch):
                break
            row -= len(batch)
        return batch.place(row)


class _Joined(Source):
    def __init__(self, labels: Table, predictions: Table, config: Config) -> None:
        if config.columns.get("run") == "file" and not predictions.has("file"):
            raise InputError("With data.labels, repeats need a run column, and not `run: file`.")
        self.run = column_key(config.columns.get("run", ""))
        self.labels, self.predictions, self.name = labels, predictions, labels.name
        self.decimal_comma = any(s.decimal_comma for s in labels.sources + predictions.sources)

        def columns(*roles: str) -> list[str]:
            return [
                column_key(name)
                for role in roles
                for name in axes.columns(config.columns.get(role, role))
            ]

        self.ids, self.cell = columns("id"), columns("domain", "capability")
        for table, column in product((labels, predictions), self.ids):
            table.require(column, "With data.labels, both files need it: they are joined on it.")
        metrics = _metrics(config)
        truth = {*self.ids, *self.cell, *columns("label", "unit"), coco.TRUE_SEGMENTS}
        roles = (config.columns, *map(own_roles, metrics))
        truth |= {column_key(each["weight"]) for each in roles if "weight" in each}
        truth |= {column_key(m["label"]) for m in metrics if "label" in m}
        filters = {column_key(column) for m in metrics for column in m.get("where", ())}
        given, claimed = (set(map(column_key, table.header)) for table in (labels, predictions))
        # What the model's output says about itself never stands in for the truth, nor the reverse.
        self.from_predictions = claimed - truth - (given & {*filters, *columns("synthetic")})
        self.header = sorted(self.from_predictions | (given - set(columns("prediction", "score"))))

    def batches(self, names: list[str]) -> Iterator[Columns]:
        cell = [key for key in self.cell if self.labels.has(key)]
        stated = [key for key in cell if self.predictions.has(key)]
        self._truth = _Side(self.labels, {*self.ids, *cell, *names} - self.from_predictions)
        self._output = _Side(
            self.predictions, {*self.ids, *stated, *self.from_predictions & {*names}}
        )
        on = list(self.ids)
        # Ids are unique only within a cell, so repeated ones need the cell to tell them apart.
        if len(np.unique(self._truth.key(on))) < len(np.unique(self._truth.key(on + cell))):
            on += stated
            if len(np.unique(self._truth.key(on))) < len(np.unique(self._truth.key(on + cell))):
                raise InputError(
                    f"{self.labels.name} uses one id in several cells. Give "
                    f"{self.predictions.name} the columns {' and '.join(cell)} too."
                )
        self._label_row, self._output_row = _left_join(self._truth.key(on), self._output.key(on))
        answered = self._output_row >= 0
        if not answered.any():
            raise InputError(
                f"No id in {self.predictions.name} is in {self.labels.name}. Check that they "
                "belong together and spell their ids alike."
            )
        label_row, output_row = to_arrow(self._label_row), to_arrow(self._output_row, answered)
        joined = {
            name: self._output.columns[name].take(output_row)
            if name in self.from_predictions
            else self._truth.columns[name].take(label_row)
            for name in names
        }
        if self.run in joined:  # an item with no prediction is one blank run
            joined[self.run] = pc.coalesce(joined[self.run], text_array(["none"])[0])
        yield joined

    def place(self, row: int, column: str = "") -> str:
        label = self._truth.place(self._label_row[row])
        if self._output_row[row] < 0 or (column and column not in self.from_predictions):
            return label
        output = self._output.place(self._output_row[row])
        return output if column else f"{output} ({label})"


def _left_join(left: Digests, right: Digests) -> tuple[Indices, Indices]:
    """Row pairs with equal keys. A left row with no partner appears once, with -1."""
    order = right.argsort(kind="stable")
    first, last = right[order].searchsorted(left), right[order].searchsorted(left, "right")
    left_row, at = spans(first, np.maximum(last - first, 1))
    return left_row, np.append(order, -1)[np.where((last > first)[left_row], at, -1)]
