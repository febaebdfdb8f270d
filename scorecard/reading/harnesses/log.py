"""A harness's log: a row for each attempt at an item, its scores, and the figures that it states."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from scorecard.common.arrays import text_array
from scorecard.common.directions import Better
from scorecard.common.errors import InputError
from scorecard.reading.records import BATCH_ROWS, Record, as_text
from scorecard.reading.source import Columns, Source, column_key

# What an item is, and what is right for it, wherever it stands and however its choices are ordered.
CONTENT_ID, CONTENT_LABEL = "content_id", "content_label"
COSTS = ("cost", "latency", "tokens")
SHOWN = ("question", "expected", "output")  # kept for reports, however long they are
_OF_THE_WORK = ("namedScores", "latencyMs", "total_time", "time")
# A score of such a name goes in the column `scores.NAME`.
_RESERVED = {
    *("id", CONTENT_ID, CONTENT_LABEL, "domain", "capability", "label", "prediction", "synthetic"),
    *("task", "model", "question", "output", "epoch", "repeat"),
}


class Score(NamedTuple):
    definition: dict[str, Any]  # the metric that gives the harness's figure
    columns: tuple[str, ...]  # a metric that reads any of these gates the score
    optional: bool = False  # gated only if the config names it
    category_of: str | None = None  # for a category's share: how its siblings' names start


class Claim(NamedTuple):
    """A figure that the log states, and that a score's metric must give."""

    score: Score
    name: str
    value: float
    rows: Sequence[int] | None = None  # unless it is of all


class Attempt(NamedTuple):
    """Of several logs that are attempts at one thing, only the latest counts."""

    at: str
    order: tuple[str | int, ...]


class Index(Source):
    """A file with no items of its own, which stands for the logs beside it."""

    def __init__(self, name: str, logs: list[Path]) -> None:
        self.name, self.header, self.logs = name, [], logs


class Log(Source):
    """`records` are flat, and have at least an `id`. A reader then adds columns and scores."""

    sparse = True

    def __init__(self, name: str, records: list[Record]) -> None:
        self.name, self.records = name, records
        self.header = list(dict.fromkeys(chain.from_iterable(records)))
        self.scores: dict[str, Score] = {}  # by the metric's name
        self.claims: list[Claim] = []
        self.protocol: dict[str, Record] = {}  # by task
        self.unjudged: set[str] = set()  # the scores that are known to call no judge
        self.task: str | None = None  # if it is of one, which is then its domain
        self.variant: Record = {}  # by column: what may tell it from another log of its task
        self.has_repeats = False
        self.by_content = False  # whether `content_id` identifies its items better than `id`
        self.digests: tuple[str, ...] = ()  # columns that mean nothing to a reader of reports
        self.attempt: Attempt | None = None
        self.fault: InputError | None = None  # raised unless a later attempt takes its place
        self.gather: Callable[[list[Log]], Any] | None = None
        # By column key, for a score that is only for some items: which rows those are.
        self.applies: dict[str, list[bool]] = {}
        self.on_request: dict[str, Sequence[Any]] = {}  # means that should be high; see `offer`
        self._added: dict[str, Sequence[Any]] = {}
        self._scored: list[str] = []
        self._categorical: dict[str, list[str | None]] = {}
        if "repeat" not in self.header:
            self.fill("repeat", 1)
        if CONTENT_ID not in self.header:
            self.put(CONTENT_ID, self.column("id"))
        if CONTENT_LABEL not in self.header:
            self.put(CONTENT_LABEL, self.column("label"))

    @property
    def outputs(self) -> list[str]:
        """The columns that tell of the model's work or of nothing, and so explain no loss."""
        told = [name for name in self.header if name.startswith(_OF_THE_WORK)]
        own = [CONTENT_ID, CONTENT_LABEL, "repeat", "epoch"]
        return [*SHOWN, *own, *self.digests, *self._scored, *told]

    def column(self, name: str) -> Sequence[Any]:
        if name in self._added:
            return self._added[name]
        return [record.get(name) for record in self.records]

    def batches(self, names: list[str]) -> Iterator[Columns]:
        columns = {name: self.column(name) for name in names}
        for start in range(0, len(self.records), BATCH_ROWS):
            yield {
                name: text_array(list(map(as_text, values[start : start + BATCH_ROWS])))
                for name, values in columns.items()
            }

    def place(self, row: int, column: str = "") -> str:
        return f"{self.name}, item {self.records[row]['id']}"

    def put(self, column: str, values: Sequence[Any]) -> None:
        if self.records and column not in self.header:  # an empty log has no header
            self.header.append(column)
        self._added[column] = values

    def fill(self, column: str, value: Any) -> None:
        self.put(column, [value] * len(self.records))

    def of_task(self, task: str, protocol: Record, variant: Record) -> None:
        self.task, self.protocol, self.variant = task, {task: protocol}, variant
        for column, value in ({"domain": task, "task": task} | variant).items():
            self.fill(column, value)

    def unaffected_by(self, task: str, setting: str) -> dict[str, Score]:
        """The scores that a setting of the protocol has no part in: costs, and another scorer's."""
        # A protocol is a task's, in which a scorer's options start with its name, or one score's.
        scorer = setting.partition(".")[0] if "." in setting else None
        scorer = task if self.task is None and task in self.scores else scorer
        return {
            name: score
            for name, score in self.scores.items()
            if (score.optional and name in COSTS)
            or (setting == "judge" and name in self.unjudged)
            or (scorer and scorer not in name and name != "accuracy")
        }

    def put_score(self, name: str, values: Sequence[Any], applies: list[bool] | None = None) -> str:
        """Returns the column, which has that name unless the name is taken."""
        column, taken = name, _RESERVED.union(map(column_key, self._added))
        while column_key(column) in taken:
            column = f"scores.{column}"
        self.put(column, values)
        self._scored.append(column)
        if applies is not None and not all(applies):
            self.applies[column_key(column)] = applies
        return column

    def add_mean(
        self,
        name: str,
        values: Sequence[Any],
        better: Better,
        applies: list[bool] | None = None,
        optional: bool = False,
    ) -> None:
        column = self.put_score(name, values, applies)
        definition = {"kind": "mean", "column": column, "better": better}
        self.scores[name] = Score(definition, (column,), optional)

    def add_ratio(
        self, name: str, parts: Mapping[str, Sequence[Any]], better: Better, applies: list[bool]
    ) -> None:
        """`parts` are the numerator and the denominator, by the names of their columns."""
        above, below = (self.put_score(column, each, applies) for column, each in parts.items())
        definition = {"kind": "ratio", "numerator": above, "denominator": below, "better": better}
        self.scores[name] = Score(definition, (above,))

    def also_in(self, name: str, column: str) -> None:
        """A metric that reads this other column gates the score too."""
        self.scores[name] = self.scores[name]._replace(columns=(*self.scores[name].columns, column))

    def add_stated(self, name: str, values: Sequence[Any], better: Better) -> None:
        """A figure whose method is not known. `values` has it in each row that it rests on."""
        finite = [each if is_number(each) else None for each in values]
        column = self.put_score(f"stated.{name}", finite)
        self.scores[name] = Score({"kind": "stated", "column": column, "better": better}, (column,))

    def add_accuracy(self) -> None:
        self.scores["accuracy"] = Score({"kind": "accuracy"}, ("correct",))

    def add_costs(self, **columns: Sequence[Any]) -> None:
        """Those of `COSTS` that the log records, unless a score has the name."""
        for name, values in columns.items():
            if name not in self.scores and any(each is not None for each in values):
                self.add_mean(name, values, "lower", optional=True)

    def add_categories(self, name: str, values: list[str | None], stated: Iterable[str]) -> None:
        """The share of each category is a score, named `NAME/CATEGORY`."""
        self._categorical[f"{name}/"] = values
        self.offer(f"{name}/{category}" for category in stated)

    def offer(self, names: Iterable[str]) -> None:
        """Adds those that it can of the scores that a config or a baseline has.

        A category that no item fell in has a share too.
        """
        for name in names:
            if name in self.on_request and name not in self.scores:
                self.add_mean(name, self.on_request[name], "higher")
            for start, values in self._categorical.items():
                if name.startswith(start) and name not in self.scores:
                    category = name.removeprefix(start)
                    hits = [None if each is None else int(each == category) for each in values]
                    self.add_mean(name, hits, "neither")
                    self.scores[name] = self.scores[name]._replace(category_of=start)

    def add_answers(self, answers: Sequence[Any], scores: list[str]) -> None:
        """A lone score is also `correct`. With several, `accuracy` must not guess at one."""
        taken = set(map(column_key, self._added))
        self.put("output", answers)
        if len(scores) == 1:
            lone = self.scores[scores[0]]
            if "correct" not in taken:
                self.put("correct", self.column(lone.columns[0]))
            self.also_in(scores[0], "correct")
            self.put("prediction", answers)
        elif "answer" not in taken:
            self.put("answer", answers)

    def claim(self, name: str, value: Any, rows: Sequence[int] | None = None) -> None:
        if is_number(value):
            self.claims.append(Claim(self.scores[name], name, value, rows))


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def refuse_truncated(name: str, found: int, stated: Any, what: str, witness: str = "it") -> None:
    if isinstance(stated, int) and found < stated:
        raise InputError(
            f"{name} holds {found:,} {what}, but {witness} states {stated:,}. It was cut off or "
            "filtered: use the whole log, or run the evaluation again."
        )


def is_close(found: float, stated: float) -> bool:
    """A harness may add up in single precision."""
    return math.isclose(found, stated, rel_tol=1e-5, abs_tol=1e-7)


def refuse_other_figure(name: str, score: str, found: float, stated: float) -> None:
    if not is_close(found, stated):
        ours = f"give {found:.6g}" if math.isfinite(found) else "give no figure"
        raise InputError(
            f"{name}: the harness states {stated:.6g} for {score}, but the items {ours}. If scores "
            "were edited, have the harness compute its figures again. Otherwise run the evaluation "
            "again."
        )
