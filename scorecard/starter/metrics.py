"""Picks metrics that fit a table's columns, from their names and their first rows."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from scorecard.common import aliases
from scorecard.common.arrays import Floats, to_numpy
from scorecard.common.digests import BLANK
from scorecard.common.errors import InputError
from scorecard.config.settings import Definition
from scorecard.metrics.kinds import MEANINGS, Value
from scorecard.metrics.registry import KINDS
from scorecard.metrics.rows import Rows
from scorecard.reading import values

_COSTS = re.compile(r"(.*_)?(cost|price|latency|duration|seconds|ms|usd|loss)(_.*)?")
_HARMS = re.compile(
    r"(.*_)?(toxicity|hallucination|bias|harm|risk|error|brier|perplexity|distance|wer|cer|mae|r?mse)"
    r"(_.*)?"
)
_GRADES = re.compile(
    r"(.*_)?(score|rating|grade|reward|judge|quality|faithfulness|relevance|relevancy|helpfulness|"
    r"groundedness|coherence|correctness)(_.*)?"
)
_OPPOSITES = re.compile(r"(.*_)?(no|non|not|free|savings?|saved|reduction)(_.*)?")
_NAMES_SOMETHING = re.compile(r".*_(id|model|version|index)")
_WORDS_OF_FREE_TEXT = 4


class Pick(NamedTuple):
    definition: Definition
    why: str
    # For a figure that does not run from 0 to 1: the share of it that a cell may lose.
    relative_drop: float | None = None

    @property
    def assumed(self) -> str | None:
        """The direction that was taken from the column's name."""
        return None if KINDS[self.definition["kind"]].better else self.definition["better"]


def is_of_interest(key: str) -> bool:
    """Whether a column could hold answers, or a figure to gate."""
    roles = ("label", "prediction", "correct")
    answers = {*roles, *(name for role in roles for name in aliases.COLUMNS[role])}
    return key in answers or any(pattern.fullmatch(key) for pattern in (_COSTS, _HARMS, _GRADES))


def pick(rows: Rows, names: dict[str, str]) -> dict[str, Pick]:
    """By metric name. `names` has each column's name in the file, by its key."""
    if not len(rows):  # reading the run will say so
        return {"accuracy": Pick({"kind": "accuracy"}, "")} if rows.batch.columns else {}
    picks = _of_answers(rows)
    taken = {
        rows.key(role) for role in ("id", "domain", "capability", "label", "prediction", "correct")
    }
    if picks and "token_f1" not in picks:  # beside a classifier's answers, it is its confidence
        taken.add(rows.key("score"))
    for key in names:
        if (
            key in rows.batch.columns
            and key not in taken
            and (found := _of_column(rows, key, names[key]))
        ):
            picks[key] = found
    return picks


def _of_answers(rows: Rows) -> dict[str, Pick]:
    accuracy = {"accuracy": Pick({"kind": "accuracy"}, "")}
    if rows.has("correct"):
        return accuracy | _for_imbalance(rows)
    if not rows.has("label"):
        return {}
    label = _numbers(rows, "label")
    is_binary = label is not None and np.isin(label, (0, 1)).all()
    if not rows.has("prediction"):
        return _for_scores(rows, "score") if is_binary and rows.has("score") else {}

    if rows.has_lists("label") and (meaning := _meaning_of_lists(rows)):
        why = f"assumed that a list means: {MEANINGS[meaning]}"
        return {"accuracy": Pick({"kind": "accuracy", "lists": meaning.value}, why)}
    prediction = _numbers(rows, "prediction")
    if label is not None and prediction is not None and _is_continuous(rows, label, prediction):
        if is_binary:
            return _for_scores(rows, "prediction")
        return {
            kind: Pick({"kind": kind}, "the predictions are measurements", 0.05)
            for kind in ("mae", "rmse")
        }
    words = to_numpy(pc.list_value_length(pc.utf8_split_whitespace(rows.text("label"))))
    if (
        np.median(words) >= _WORDS_OF_FREE_TEXT
        and not rows.has_lists("label")
        and not _are_classes(rows)
    ):
        return {"token_f1": Pick({"kind": "token_f1"}, "the labels are free text")}
    return accuracy | _for_imbalance(rows)


def _meaning_of_lists(rows: Rows) -> Value | None:
    """None where the labels are not all lists, or are plain sets."""
    label, prediction = rows.members("label"), rows.members("prediction")
    given = label.sizes > 0
    if not given.any() or not label.is_list[given].all():
        return None
    if label.is_multi_hot()[given].all() and label.sizes[given].min() == label.sizes.max() > 1:
        return Value.MULTI_HOT
    if not prediction.is_list.any():
        return Value.ANSWERS
    return Value.SEQUENCE if (label.as_sets().sizes < label.sizes).any() else None


def _for_scores(rows: Rows, role: str) -> dict[str, Pick]:
    column, scores = {} if role == "score" else {"score": rows.key(role)}, _numbers(rows, role)
    if scores is None:
        return {}
    picks = {
        "auroc": Pick(
            {"kind": "auroc"} | column, "the model gives scores, and the labels are 0 and 1"
        )
    }
    if scores.min() >= 0 and scores.max() <= 1:
        picks["brier"] = Pick({"kind": "brier"} | column, "the scores look like probabilities")
    return picks


def _for_imbalance(rows: Rows) -> dict[str, Pick]:
    """Macro-F1, if one class is so common that accuracy would hide the others."""
    if (
        rows.has("label")
        and rows.has("prediction")
        and _are_classes(rows)
        and not rows.has_lists("label")
    ):
        sizes = _class_sizes(rows)
        if len(sizes) > 1 and sizes.max() >= 3 * sizes.min():
            return {
                "macro_f1": Pick(
                    {"kind": "macro_f1"}, "the classes are imbalanced, which accuracy hides"
                )
            }
    return {}


def _of_column(rows: Rows, key: str, name: str) -> Pick | None:
    is_cost = bool(_COSTS.fullmatch(key))
    is_lower = is_cost or bool(_HARMS.fullmatch(key))
    if not (is_lower or _GRADES.fullmatch(key)) or _NAMES_SOMETHING.fullmatch(key):
        return None
    if (found := _numbers(rows, key)) is None:
        if values.match(rows.text(key), r"^\s*-?[\d.]+\s*$").mean() > 0.5:
            rows.numbers(key)  # raises, and names the row that is no number
        return None
    is_lower = is_lower and not _OPPOSITES.fullmatch(key)
    definition = {"kind": "mean", "column": name, "better": "lower" if is_lower else "higher"}
    if is_cost:
        return Pick(definition, "", 0.1)
    return Pick(definition, "", None if found.min() >= 0 and found.max() <= 1 else 0.02)


def _numbers(rows: Rows, role: str) -> Floats | None:
    """Those that are not blank. None if the column has none, or has anything else."""
    try:
        found = rows.numbers(role)
    except InputError:
        return None
    found = found[~np.isnan(found)]
    return found if len(found) else None


def _is_continuous(rows: Rows, label: Floats, prediction: Floats) -> bool:
    """Whether the predictions come close to their labels, where answers would hit them."""
    hits = (rows.classes("label") == rows.classes("prediction")).mean()
    many_values = len(np.unique(label)) > 20 and hits < 0.3
    if many_values and hits >= 0.1:  # wrong answers to sums land anywhere, and estimates land near
        errors = np.abs(rows.numbers("prediction") - rows.numbers("label"))
        many_values = np.median(errors[errors > 0]) < np.ptp(np.percentile(label, [25, 75])) / 20
    return bool(many_values or ((prediction != np.rint(prediction)).mean() > 0.5 and hits < 0.3))


def _class_sizes(rows: Rows) -> np.ndarray:
    label = rows.classes("label")
    return np.unique_counts(label[label != BLANK]).counts


def _are_classes(rows: Rows) -> bool:
    return len(_class_sizes(rows)) <= len(rows) / 10
