"""The classes of a run's labels, by which a metric tells an unknown answer from a wrong one.

A batch knows only its own labels. If it doubted a class that another batch has as a label, the run
is read once more with all of them known.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from scorecard.common.arrays import Digests


class Classes(NamedTuple):
    """For one metric. Both are sorted and distinct."""

    labelled: Digests
    doubted: Digests  # predicted, and not known where they were met


def united(parts: Iterable[Mapping[str, Classes]]) -> dict[str, Classes]:
    """By metric key."""
    pieces: dict[str, list[Classes]] = {}
    for part in parts:
        for key, classes in part.items():
            pieces.setdefault(key, []).append(classes)
    return {
        key: Classes(*(np.unique(np.concatenate(column)) for column in zip(*each, strict=True)))
        for key, each in pieces.items()
    }


def wrongly_doubted(classes: Mapping[str, Classes]) -> bool:
    return any(np.isin(each.doubted, each.labelled).any() for each in classes.values())
