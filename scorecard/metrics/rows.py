"""What a metric reads: a batch of rows, a column at a time."""

from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from scorecard.common import digests
from scorecard.common.arrays import Digests, Floats, Indices, Mask, text_array
from scorecard.common.errors import InputError, shorten
from scorecard.reading import lists, values
from scorecard.reading.source import column_key
from scorecard.reading.table import Batch

T = TypeVar("T")


@cache
def class_of(name: str) -> np.uint64:
    """The digest that `Rows.classes` gives to a class with this name."""
    return values.classes(text_array([str(name)]))[0]


class Rows:
    """Each method takes a role such as `label`, or a column's name, and returns a value per row."""

    def __init__(self, batch: Batch, roles: Mapping[str, str], own: Collection[str] = ()) -> None:
        self.batch, self.roles = batch, roles
        self.own = own  # the roles that this metric's own settings name
        self.read: dict[str, Digests] = {}  # by role: digests of what was handed out
        self._classes: dict[str, Digests] = {}

    def __len__(self) -> int:
        return len(self.batch)

    def with_roles(self, roles: Mapping[str, str], own: Collection[str]) -> "Rows":
        view = Rows(self.batch, roles, own)
        view._classes = self._classes
        return view

    def key(self, role: str) -> str:
        return column_key(self.roles.get(role, role))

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

    def class_sets(self, role: str) -> tuple[Indices, Digests] | None:
        """Each row's classes, as pairs of row and class. None if no row holds a list."""
        self.classes(role)
        return self.convert(role, lists.class_sets)

    def text(self, role: str) -> pa.Array:
        """An Arrow array, with "" where blank."""
        found = self.convert(role, values.text)
        self.read[role] = digests.of_texts(found)
        return found

    def strings(self, role: str) -> list[str]:
        return self.text(role).to_pylist()

    def lists(self, role: str) -> list[list[Any] | None]:
        """Parsed, with None where blank."""
        self.classes(role)
        return self.convert(role, lists.parsed)

    def points(self, role: str) -> tuple[Floats, Indices, Indices]:
        """All rows' numbers end to end; and per row, how many numbers and how many inner lists."""
        self.classes(role)
        return self.convert(role, lists.flattened)

    def convert(self, role: str, conversion: Callable[[pa.Array], T]) -> T:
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
        key = self.key(role)
        value = shorten(values.text(self.batch.columns[key].slice(row, 1))[0].as_py())
        shown = "the value" if self.batch.source.private else f'"{value}"'
        return InputError(f'{self.batch.place(row, key)}: {shown} in column "{key}" {cause}.')


class MissingColumnError(Exception):
    """Holds the role."""
