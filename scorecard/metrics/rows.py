"""What a metric reads: a batch of rows, a column at a time."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scorecard.common import digests
from scorecard.common.arrays import (
    Digests,
    Floats,
    Indices,
    Mask,
    text_array,
    to_arrow,
    to_numpy,
)
from scorecard.common.errors import InputError, shorten
from scorecard.metrics.kinds import Value
from scorecard.metrics.lists import Lists, has_lists, members
from scorecard.reading import lists, values
from scorecard.reading.source import column_key
from scorecard.reading.table import Batch


@cache
def class_of(name: str) -> np.uint64:
    """The digest that `Rows.classes` gives to a class with this name."""
    return values.classes(text_array([str(name)]))[0]


def classes_of(names: Iterable[str]) -> Digests:
    return np.array([class_of(name) for name in names], np.uint64)


def _no_classes() -> Digests:
    return np.zeros(0, np.uint64)


@dataclass(eq=False)
class Rows:
    """Each method takes a role such as `label`, or a column's name, and returns a value per row."""

    batch: Batch
    roles: Mapping[str, str]
    own: Mapping[str, Any] = field(default_factory=dict)  # the metric's settings
    known: Digests = field(default_factory=_no_classes)  # the classes of the run's labels, sorted

    # What the metric did with the rows:
    read: dict[str, Digests] = field(default_factory=dict)  # by role: digests of what it was given
    label_as_read: Digests | None = None  # if it tells apart labels that are of one class
    asked_classes: bool = False
    doubted: Digests = field(default_factory=_no_classes)  # the classes that were not `known`
    # Per row: a value that helps the figure, and was taken for a real answer on trust. Or else 0.
    trusted: Digests | None = None
    _unknown: list[Mask | Indices] = field(default_factory=list)
    _rescored: list[Mask | Indices] = field(default_factory=list)

    # By column, for all the metrics of a batch:
    _classes: dict[str, Digests] = field(default_factory=dict)
    _members: dict[str, Lists] = field(default_factory=dict)
    _parsed: dict[tuple[str, str], tuple[Any, Digests | None]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.batch)

    def for_metric(self, roles: Mapping[str, str], settings: Mapping[str, Any]) -> Rows:
        return Rows(
            self.batch,
            roles,
            settings,
            _classes=self._classes,
            _members=self._members,
            _parsed=self._parsed,
        )

    def part(self, rows: Indices) -> Rows:
        return Rows(self.batch.take(rows), self.roles, self.own)

    @property
    def meaning(self) -> Value | None:
        """Of a list, if the config gives one."""
        return Value(self.own["lists"]) if "lists" in self.own else None

    def key(self, role: str) -> str:
        name = self.roles.get(role, role)
        return name if name in self.batch.columns else column_key(name)

    def has(self, role: str) -> bool:
        return self.key(role) in self.batch.columns

    def numbers(self, role: str, low: float = -np.inf, high: float = np.inf) -> Floats:
        """NaN where blank. A value outside `low` to `high` is an error."""
        found = self.convert(role, lambda c: values.numbers(c, self.batch.source.decimal_comma))
        span = f"below {low:g}" if high == np.inf else f"outside {low:g} to {high:g}"
        self.refuse(role, (found < low) | (found > high), f"is {span}")
        self.refuse(role, np.abs(found) > 1e60, "is too large to add up. Rescale the column")
        self.read[role] = digests.of_numbers(found)
        return found

    def flags(self, role: str) -> Floats:
        """1 for true, 0 for false, NaN where blank."""
        found = self.convert(role, lambda c: values.flags(c, self.batch.source.decimal_comma))
        self.read[role] = digests.of_numbers(found)
        return found

    def classes(self, role: str) -> Digests:
        """Equal for equal classes, and 0 where blank."""
        key = self.key(role)
        if key not in self._classes:
            comma = self.batch.source.decimal_comma
            self._classes[key] = self.convert(role, lambda c: values.classes(c, comma))
        self.read[role] = self._classes[key]
        return self._classes[key]

    def has_lists(self, role: str) -> bool:
        return self.meaning is not None or self.convert(role, has_lists)

    def members(self, role: str) -> Lists:
        """Each row's classes, as they were written."""
        key = self.key(role)
        if key not in self._members:
            comma = self.batch.source.decimal_comma
            self._members[key] = self.convert(role, lambda column: members(column, comma))
        return self._members[key]

    def class_lists(self, role: str) -> Lists:
        """Each row's classes under the meaning of its list, which by default is a set."""
        self.classes(role)
        found = self.members(role)
        if self.meaning not in (Value.SEQUENCE, Value.MULTI_HOT):
            return found.as_sets()
        self._handed_out(role, found.digest(ordered=True))
        if self.meaning == Value.SEQUENCE:
            return found
        # A vector of another length than its label says nothing about any class.
        fits = found.is_list & (
            found.sizes == self.members("label" if self.has("label") else role).sizes
        )
        return found.keeping(fits[found.row]).as_positions()

    def label_classes(self) -> Digests:
        """The distinct classes of these rows' labels."""
        view = self.for_metric(self.roles, self.own)
        found = (
            view.class_lists("label").classes if self.has_lists("label") else view.classes("label")
        )
        found = np.sort(to_numpy(to_arrow(found).unique()))  # faster than NumPy's
        return found[found != digests.BLANK]

    def in_labels(self, classes: Digests, also: Sequence[str]) -> Mask:
        """Whether each class is that of some label in the run, or is named in `also`."""
        known = np.union1d(self.known, classes_of(also))
        found = np.append(known, digests.BLANK)[known.searchsorted(classes)] == classes
        found &= classes != digests.BLANK
        self.asked_classes, self.doubted = True, np.union1d(self.doubted, classes[~found])
        return found

    def notice_label(self, label: Digests) -> None:
        self.label_as_read = label

    def notice_unknown(self, rows: Mask | Indices) -> None:
        """Their predictions name no class."""
        self._unknown.append(rows)

    def notice_rescored(self, rows: Mask | Indices) -> None:
        """A baseline in ledger format 1 would have scored these rows otherwise."""
        self._rescored.append(rows)

    @property
    def unknown(self) -> Mask:
        return self._marked(self._unknown)

    @property
    def rescored(self) -> Mask:
        return self._marked(self._rescored)

    def text(self, role: str) -> pa.Array:
        """An Arrow array, with "" where blank."""
        found = self.convert(role, values.text)
        self._handed_out(role, digests.of_texts(found))
        return found

    def strings(self, role: str) -> list[str]:
        return self.text(role).to_pylist()

    def lists(self, role: str) -> list[list[Any] | None]:
        """Parsed, with None where blank."""
        self._handed_out(
            role, digests.of_texts(values.tidied(pc.ascii_lower(self.convert(role, values.text))))
        )
        return self.convert(role, lists.parsed)

    def points(self, role: str) -> tuple[Floats, Indices, Indices]:
        """All rows' numbers end to end; and per row, how many numbers and how many inner lists."""
        numbers, sizes, inner = self.convert(role, lists.flattened)
        row = np.repeat(np.arange(len(self)), sizes)
        self._handed_out(
            role, digests.of_members(digests.of_numbers(numbers), row, len(self), ordered=True)
        )
        return numbers, sizes, inner

    def once[T](self, form: str, role: str, parse: Callable[[], T]) -> T:
        """What `parse` makes of a column, which the batch's other metrics then share."""
        key = form, self.key(role)
        if key not in self._parsed:
            self._parsed[key] = parse(), self.read.get(role)
        found, digest = self._parsed[key]
        if digest is not None:
            self._handed_out(role, digest)
        return found

    def convert[T](self, role: str, conversion: Callable[[pa.Array], T]) -> T:
        if not self.has(role):
            raise MissingColumnError(role)
        try:
            return conversion(self.batch.columns[self.key(role)])
        except values.BadValueError as fault:
            raise self.error(role, fault.row, fault.cause) from None

    def refuse(self, role: str, faulty: Mask, cause: str) -> None:
        """Stops with an error that names the first faulty row. `cause` follows its value."""
        if faulty.any():
            raise self.error(role, int(faulty.argmax()), cause)

    def error(self, role: str, row: int, cause: str) -> InputError:
        key, shown = self.key(role), self.quote(role, row)
        message = f'{self.batch.place(row, key)}: {shown} in column "{key}" {cause}.'
        return InputError(message, quotes=[shown])

    def quote(self, role: str, row: int) -> str:
        """A value for a message."""
        value = values.text(self.batch.columns[self.key(role)].slice(row, 1))[0].as_py()
        return f'"{shorten(value)}"'

    def _handed_out(self, role: str, digest: Digests) -> None:
        """For a reading that tells apart more values than `classes` does."""
        self.read[role] = digest
        if role == "label":
            self.notice_label(digest)

    def _marked(self, notes: list[Mask | Indices]) -> Mask:
        marked = np.zeros(len(self), np.bool_)
        for rows in notes:
            marked[rows] = True
        return marked


class MissingColumnError(Exception):
    """Holds the role."""
