"""The figures of an lm-eval task, each by the harness's method or else as its results state it."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from scorecard.common.directions import Better
from scorecard.common.errors import InputError
from scorecard.reading.harnesses.log import Log, Score
from scorecard.reading.records import Record


class Logged(NamedTuple):
    metric: str
    filter: str

    @property
    def name(self) -> str:
        return self.metric if self.filter == "none" else f"{self.metric},{self.filter}"


class Method(NamedTuple):
    aggregation: str
    better: Better


_MEANS = ("acc", "acc_norm", "acc_bytes", "acc_mutual_info", "acc_all", "exact_match")
# The metrics that lm-eval registers, with what holds unless a task says otherwise.
_BUILT_IN = dict.fromkeys(_MEANS, Method("mean", "higher")) | {
    "perplexity": Method("perplexity", "lower"),
    "word_perplexity": Method("weighted_perplexity", "lower"),
    "byte_perplexity": Method("weighted_perplexity", "lower"),
    "bits_per_byte": Method("bits_per_byte", "lower"),
    "bleu": Method("bleu", "higher"),
    "chrf": Method("chrf", "higher"),
    "chrf++": Method("chrf++", "higher"),
    "ter": Method("ter", "lower"),
    "f1": Method("f1", "higher"),
    "mcc": Method("matthews_corrcoef", "higher"),
    "brier_score": Method("brier_score", "lower"),
}
_TRANSLATION: dict[str, Record] = {
    "bleu": {"kind": "bleu"},
    "chrf": {"kind": "chrf"},
    "chrf++": {"kind": "chrf", "word_order": 2},
}


def add_scores(log: Log, logged: dict[Logged, dict[Any, Any]], results: Record) -> list[str]:
    """`logged` has each score's values by doc_id. Returns the scores that are plain means."""
    stated, docs, means = (results.get("results") or {}).get(log.task) or {}, log.column("id"), []
    for score, by_doc in logged.items():
        if score.metric == "bypass":
            raise InputError(f"{log.name} holds no scores. Run lm_eval without --predict_only.")
        values, applies = [by_doc.get(doc) for doc in docs], [doc in by_doc for doc in docs]
        method = _method(score.metric, list(by_doc.values()), log.task, results)
        figure = stated.get(f"{score.metric},{score.filter}")
        if _add_paired(log, score.name, method, values, applies):
            log.claim(score.name, figure)
            means += [score.name] * (log.scores[score.name].definition["kind"] == "mean")
        elif results:
            for name, value in _numbers(log, score.name, figure):
                log.add_stated(
                    f"{name} (stated)", [value if each else None for each in applies], method.better
                )
            if all(map(_is_scalar, values)):
                log.put_score(score.name, values, applies)
        else:
            raise InputError(
                f"{log.name}: the figure for {score.name} is only in the run's results file, which is "
                "not beside it. Give the folder that lm_eval wrote."
            )
    return means


def _numbers(log: Log, name: str, figure: Any) -> Iterator[tuple[str, float]]:
    """A task's own aggregation may give several, by key or by place."""
    if figure and isinstance(figure, dict | list):
        for key, each in figure.items() if isinstance(figure, dict) else enumerate(figure, 1):
            yield from _numbers(log, f"{name}/{key}", each)
        return
    try:
        yield name, float(figure)  # old versions write some as text
    except TypeError, ValueError:
        raise InputError(
            f"{log.name}: the results file has no number for {name}. Have the task's aggregation "
            "return one."
        ) from None


def _method(metric: str, values: list[Any], task: str | None, results: Record) -> Method:
    declared = ((results.get("configs") or {}).get(task) or {}).get("metric_list")
    entry = next((each for each in declared or () if _name(each.get("metric")) == metric), None)
    usual = _BUILT_IN.get(metric, Method("", "neither"))
    aggregation = (entry or {}).get("aggregation") or usual.aggregation
    if declared and entry is None:
        aggregation = "mean"  # lm-eval's choice for a score that the task does not list
    elif not results and metric != "perplexity" and all(map(_is_scalar, values)):
        aggregation = "mean"
    higher = ((results.get("higher_is_better") or {}).get(task) or {}).get(metric)
    if higher is None:
        higher = (entry or {}).get("higher_is_better")
    return Method(aggregation, usual.better if higher is None else "higher" if higher else "lower")


def _name(metric: Any) -> str:
    """A task's own function is logged as its source."""
    function = re.search(r"(?m)^def (\w+)|^<function (\w+)", str(metric))
    return function[1] or function[2] if function else str(metric)


def _add_paired(
    log: Log, name: str, method: Method, values: list[Any], applies: list[bool]
) -> bool:
    """False if the aggregation is unknown here, or the values are not what it usually gets."""
    aggregation, given = method.aggregation, [each for each in values if each is not None]
    are_scalars = all(map(_is_scalar, given))
    if aggregation in ("mean", "nanmean") and are_scalars:
        log.add_mean(name, values, method.better, applies)
        return True

    columns: dict[str, list[Any]]
    are_pairs = all(isinstance(each, list) and len(each) == 2 for each in given)
    first, second = ([each[at] if are_pairs and each else None for each in values] for at in (0, 1))
    if aggregation == "perplexity" and are_scalars:
        definition, columns = {"kind": "perplexity"}, {"column": values}
    elif aggregation == "weighted_perplexity" and are_pairs:
        definition, columns = {"kind": "perplexity"}, {"column": first, "length": second}
    elif aggregation == "bits_per_byte" and are_pairs:
        bits = [None if each is None else -float(each) / math.log(2) for each in first]
        definition = {"kind": "ratio", "better": method.better}
        columns = {"numerator": bits, "denominator": second}
    elif aggregation in _TRANSLATION and are_pairs and (texts := _texts(first, second)):
        definition, columns = _TRANSLATION[aggregation] | {"lists": "answers"}, texts
    else:
        return False
    named = {key: log.put_score(f"{name}.{key}", each, applies) for key, each in columns.items()}
    log.scores[name] = Score(definition | named, tuple(named.values()))
    return True


def _is_scalar(value: Any) -> bool:
    return not isinstance(value, list | dict)


def _texts(references: list[Any], outputs: list[Any]) -> dict[str, list[Any]] | None:
    lists = [each if isinstance(each, list) else [each] for each in references]
    outputs = [each[0] if isinstance(each, list) and len(each) == 1 else each for each in outputs]
    if not all(isinstance(text, str) for each in [*lists, outputs] for text in each):
        return None
    fewest = min(map(len, lists))  # lm-eval drops the references that not every document has
    if not fewest or not all(text.strip() for each in lists for text in each[:fewest]):
        return None  # a blank reference would leave its row unscored here, and does not there
    return {"label": [json.dumps(each[:fewest]) for each in lists], "prediction": outputs}
