"""Metrics of a ranked list against the relevant ids, as trec_eval defines them."""

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow.compute as pc

from scorecard.metrics.forms import Terms, mean
from scorecard.metrics.kinds import Value
from scorecard.metrics.registry import Count, Positive, metric
from scorecard.metrics.rows import Rows
from scorecard.reading import values
from scorecard.reading.records import as_text

Grades = dict[str, float]  # by id
Hits = list[tuple[int, float]]  # the rank, from 1, and the grade of each relevant id that was found
_FORMS = {
    "label": 'is not a list of ids such as ["d1", "d2"], or ids with grades such as {"d1": 2, "d2": 1}',
    "prediction": 'is not a ranked list of ids such as ["d2", "d1"], or ids with scores such as {"d2": 0.9}',
}


@metric("higher", takes=(Value.RANKING,))
def ndcg(rows: Rows, *, k: Count | None = None) -> Terms:
    """Normalized discounted cumulative gain. A relevant id gains its grade."""

    def score(hits: Hits, grades: Grades) -> float:
        ideal = enumerate(sorted(grades.values(), reverse=True)[:k], 1)
        gained, best = (
            sum(grade / math.log2(rank + 1) for rank, grade in each) for each in (hits, ideal)
        )
        return gained / best

    return _per_query(rows, score, k, math.ulp(0))


@metric("higher", takes=(Value.RANKING,))
def mrr(rows: Rows, *, k: Count | None = None, min_grade: Positive = 1.0) -> Terms:
    """The mean reciprocal rank of the first relevant id."""
    return _per_query(rows, lambda hits, _: 1 / hits[0][0], k, min_grade)


@metric("higher", takes=(Value.RANKING,))
def recall_at_k(rows: Rows, *, k: Count, min_grade: Positive = 1.0) -> Terms:
    """The mean share of a query's relevant ids that are among its first k."""
    return _per_query(rows, lambda hits, grades: len(hits) / len(grades), k, min_grade)


def _per_query(
    rows: Rows, score: Callable[[Hits, Grades], float], k: int | None, least: float
) -> Terms:
    """A query with no relevant id, or with no answer, scores 0."""
    labels, rankings = _parsed(rows, "label", _grades), _parsed(rows, "prediction", _ranking)
    scores = np.full(len(rows), np.nan)
    for row, (label, ranking) in enumerate(zip(labels, rankings, strict=True)):
        if label is not None:
            grades, first = (
                {name: grade for name, grade in label.items() if grade >= least},
                (ranking or [])[:k],
            )
            # An id that is listed twice counts once, where it first stands.
            hits = sorted((first.index(name) + 1, grades[name]) for name in grades.keys() & first)
            scores[row] = score(hits, grades) if hits else 0
    return mean(scores, bounds=(0, 1))


def _parsed(rows: Rows, role: str, shape: Callable[[Any], Any]) -> list[Any]:
    """None where blank. A plain value is a list of that one id."""

    def parse() -> list[Any]:
        texts = pc.utf8_trim_whitespace(rows.text(role))
        rows.refuse(role, values.cut_lists(texts), values.CUT_LIST)
        found: list[Any] = []
        for row, text in enumerate(texts.to_pylist()):
            is_nested = text.startswith(("[", "{", "(", "array("))
            if not is_nested and _is_joined(text, role):
                raise rows.error(role, row, "looks like several ids. Write them as a JSON list")
            try:
                found.append(
                    shape(values.parse_nested(text) if is_nested else [text]) if text else None
                )
            except TypeError, ValueError:
                raise rows.error(role, row, _FORMS[role]) from None
        return found

    return rows.once(f"{role} ids", role, parse)


def _is_joined(text: str, role: str) -> bool:
    """A prediction may also be an error's text, which finds nothing."""
    return (
        re.search("[,;|]" if role == "label" else r"^[^\s,;|]+([,;|] ?[^\s,;|]+)+$", text)
        is not None
    )


def _grades(label: Any) -> Grades:
    numbered = _numbered(label)
    if numbered is not None:
        return numbered
    # A vector with a grade for each document, such as [0, 2, 0], must not pass for a list of ids.
    if _are_numbers(label) and len(set(label)) < len(label):
        raise ValueError
    return dict.fromkeys(_ids(label), 1.0)


def _ranking(prediction: Any) -> list[str]:
    """Of equal scores, the id that sorts last comes first."""
    if (scores := _numbered(prediction)) is None:
        return _ids(prediction)
    return sorted(scores, key=lambda name: (scores[name], name), reverse=True)


def _numbered(given: Any) -> dict[str, float] | None:
    """From an object or a list of pairs. None for a plain list."""
    if isinstance(given, list) and not (given and isinstance(given[0], list)):
        return None
    # Parquet gives every row of a column of objects all of their keys.
    pairs = [(name, number) for name, number in dict(given).items() if number is not None]
    numbers = [float(number) for _, number in pairs]
    if not all(map(math.isfinite, numbers)):
        raise ValueError
    return dict(zip(_ids([name for name, _ in pairs]), numbers, strict=True))


def _ids(listed: list[Any]) -> list[str]:
    kinds = set(map(type, listed))
    if kinds & {list, dict} or (
        float in kinds and _are_numbers(listed) and any(each % 1 for each in listed)
    ):
        raise TypeError
    return listed if kinds <= {str} else list(map(as_text, listed))


def _are_numbers(listed: list[Any]) -> bool:
    return all(isinstance(each, int | float) for each in listed)
