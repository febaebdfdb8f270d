"""Why two runs' figures cannot be compared."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

from scorecard.items.evidence import Evidence
from scorecard.items.plan import Setup


class Mismatch(Enum):
    METRIC_REMOVED = auto()
    LABELS_FILE_ADDED = auto()
    LABELS_FILE_REMOVED = auto()
    EARLIER_METHOD = auto()
    PART_INCOMPARABLE = auto()  # of a gap or an index
    OTHER_ITEMS = auto()  # in runs that cannot be paired
    REPEATS_AND_BUCKETS = auto()  # one run has repeats, and the other has the cell folded


class Subject(Enum):
    DEFINITION = auto()
    PROTOCOL = auto()  # of the whole run
    OWN_PROTOCOL = auto()  # of one metric, or of a log's task
    COLUMNS = auto()


class Difference(NamedTuple):
    path: str
    old: Any
    new: Any


class Changed(NamedTuple):
    """Something that says how the figure is measured."""

    subject: Subject
    differences: tuple[Difference, ...]


class LevelFell(NamedTuple):
    old: str
    new: Evidence


class OtherSize(NamedTuple):
    """Of runs that cannot be paired, in scored items."""

    old: int
    new: int


class OtherRepeats(NamedTuple):
    """For a metric whose meaning depends on their number."""

    old: int
    new: int


class StaleCorrect(NamedTuple):
    """`correct` followed from label and prediction in the baseline, and does not in these rows."""

    rows: int
    before: int  # such rows in the baseline


class HollowCorrect(NamedTuple):
    """`correct` is true beside a non-answer in these rows, as it was in few or none of the baseline's."""

    rows: int
    before: int


Obstacle = Mismatch | StaleCorrect | HollowCorrect | Changed | LevelFell | OtherSize | OtherRepeats


def is_of_protocol(obstacle: Obstacle) -> bool:
    return isinstance(obstacle, Changed) and obstacle.subject in (
        Subject.PROTOCOL,
        Subject.OWN_PROTOCOL,
    )


def between_setups(old: Setup, new: Setup) -> list[Obstacle]:
    found: list[Obstacle] = []
    if old.labels != new.labels:
        found.append(Mismatch.LABELS_FILE_ADDED if new.labels else Mismatch.LABELS_FILE_REMOVED)
    # To start marking synthetic rows can only lower a level.
    roles = {r: c for r, c in new.columns.items() if r != "synthetic" or r in old.columns}
    # Another way to cut the items only adds cells.
    old_axes, new_axes = (set(each.columns.get("domain", "").split(",_")) for each in (old, new))
    if len(old_axes) > 1 and old_axes < new_axes:
        roles["domain"] = old.columns["domain"]
    return found + changed(Subject.COLUMNS, old.columns, roles)


def changed(subject: Subject, old: dict[str, Any], new: dict[str, Any]) -> list[Obstacle]:
    return [] if old == new else [Changed(subject, tuple(differences(old, new)))]


def differences(old: Any, new: Any, path: str = "") -> Iterator[Difference]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in sorted(old | new):
            yield from differences(old.get(key), new.get(key), f"{path}.{key}" if path else key)
    elif old != new:
        yield Difference(path, old, new)
