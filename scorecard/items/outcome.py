"""One metric's numbers for a run's rows, items or buckets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from scorecard.common.arrays import (
    Array,
    Digests,
    Floats,
    Indices,
    Mask,
    joined,
    stable_order,
    sum_by,
    taken,
)
from scorecard.metrics.forms import WEIGHT

# In sums of a plain mean: how many of the values added up were neither 0 nor 1.
GRADED = "graded"


@dataclass(frozen=True, eq=False)
class Outcome:
    """Entries of numbers. An owner has one entry, or several, or (if it is unscored) none.

    `numbers["n"]` is 1 on the first entry of each scored repeat, so that it sums to a count.
    """

    owner: Indices  # per entry: its row, item or bucket
    numbers: dict[str, Array]
    classes: Digests | None = None
    repeat: Digests | None = None
    label: Digests | None = None  # where the metric reads a label column of its own
    aside: Array | None = None  # for `Formula.beside`

    def take(self, entries: Indices | Mask) -> Outcome:
        return Outcome(
            self.owner[entries],
            {name: values[entries] for name, values in self.numbers.items()},
            classes=taken(self.classes, entries),
            repeat=taken(self.repeat, entries),
            label=taken(self.label, entries),
            aside=taken(self.aside, entries),
        )

    def moved(self, new_index: Indices) -> Outcome:
        """With its owners renumbered. Those that go to -1 are dropped."""
        moved = replace(self, owner=new_index.take(self.owner))
        return (
            moved
            if moved.owner.min(initial=0) >= 0
            else moved.take(np.flatnonzero(moved.owner >= 0))
        )

    def shifted(self, offset: int) -> Outcome:
        """For owners that now follow `offset` others."""
        return replace(self, owner=self.owner + offset)

    def in_order(self) -> Outcome:
        """By owner and repeat. The entries of one repeat stay in the order that they had."""
        if self.repeat is not None:
            return self.take(np.lexsort((self.repeat, self.owner)))
        return self.take(stable_order(self.owner))

    @property
    def is_plain(self) -> bool:
        """Whether each entry is one value, so that a cell of zeros and ones is pass/fail."""
        return self.numbers.keys() - {"of", "n", GRADED} == {"total"}

    def graded(self) -> Mask:
        """Per entry of a plain outcome: whether it holds a value that is neither pass nor fail."""
        if GRADED in self.numbers:
            return self.numbers[GRADED] > 0
        total = self.numbers["total"]
        if total.dtype == np.bool_:
            return np.zeros(len(total), np.bool_)
        return (total != 0) & (total != 1)

    def with_graded(self) -> Outcome:
        """With the count of graded values that sums of a plain outcome have."""
        if not self.is_plain:
            return self
        return replace(self, numbers={GRADED: self.graded()} | self.numbers)

    def scored(self, owners: int | None = None) -> Floats:
        """Per row or item: how many of its repeats were scored. Per bucket: its scored items."""
        return sum_by(self.owner, self.numbers["n"], owners)

    def weights(self, owners: int) -> Floats:
        """Per item of a weighted metric: its weight, or 0 if it is unscored."""
        in_all_repeats = sum_by(self.owner, self.numbers[WEIGHT] * self.numbers["n"], owners)
        return in_all_repeats / self.scored(owners).clip(1)

    def labels(self, owners: int) -> Digests:
        """Per owner: the metric's own label, or 0."""
        labels = np.zeros(owners, np.uint64)
        labels[self.owner] = 0 if self.label is None else self.label
        return labels

    def repeats(self) -> Floats:
        """Per entry: how many of its item's repeats were scored."""
        return np.ones(len(self.owner)) if self.repeat is None else self.scored()[self.owner]

    def averaged(self) -> Outcome:
        """With each item's repeats weighted to count as one item."""
        if self.repeat is None:
            return self
        repeats = self.repeats()
        numbers = {name: values / repeats for name, values in self.numbers.items()}
        return replace(self, numbers=numbers, repeat=None)

    @staticmethod
    def concatenate(parts: Sequence[Outcome]) -> Outcome:
        parts = [part for part in parts if len(part.owner)] or parts[:1]
        if len(parts) == 1:
            return parts[0]
        return Outcome(
            np.concatenate([part.owner for part in parts]),
            {name: np.concatenate([p.numbers[name] for p in parts]) for name in parts[0].numbers},
            classes=joined([part.classes for part in parts]),
            repeat=joined([part.repeat for part in parts]),
            label=joined([part.label for part in parts]),
            aside=joined([part.aside for part in parts]),
        )


def end_to_end(parts: Sequence[tuple[int, dict[str, Outcome]]]) -> dict[str, Outcome]:
    """Joins each metric's outcomes. Each part comes with its number of owners."""
    pieces: dict[str, list[Outcome]] = {}
    start = 0
    for owners, outcomes in parts:
        for key, outcome in outcomes.items():
            pieces.setdefault(key, []).append(outcome.shifted(start))
        start += owners
    return {key: Outcome.concatenate(each) for key, each in pieces.items()}
