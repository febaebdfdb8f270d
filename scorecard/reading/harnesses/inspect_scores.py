"""The figures in an Inspect log, each as a mean over its items or else as the log states it."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from scorecard.common.directions import Better
from scorecard.reading.harnesses.log import Log, is_number
from scorecard.reading.records import Record, as_text

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_JUDGED = {"model_graded_qa", "model_graded_fact"}
_HIGHER = {"match", "includes", "pattern", "answer", "choice", "exact", "f1", "math", *_JUDGED}
_LOWER = {"perplexity", "target_perplexity"}
_UNJUDGED = (_HIGHER | _LOWER) - _JUDGED
_METRICS: dict[str, Better] = {
    "perplexity_per_token": "lower",
    "perplexity_per_seq": "lower",
    "krippendorff_alpha": "higher",
}
# These say how certain a figure is, and are no scores.
_SPREADS = {"stderr", "bootstrap_stderr", "bootstrap_std", "std", "var", "ci", "ci_wilson"}
_LONGEST_LIST, _MOST = 20, 0.75


class Figure(NamedTuple):
    """One that the log states."""

    key: str  # among its scorer's
    name: str
    value: Any
    method: str  # the name of the metric that computed it, within any `grouped` or `aggregate`
    is_mean: bool
    part: str  # the scorer, or SCORER/KEY for one key of its values
    reducer: str
    options: Record


class Scorer(NamedTuple):
    name: str
    better: Better
    parts: dict[str, list[Any]]  # by name: each row's scalar, or None
    scored: list[bool]
    reduced: dict[str, dict[str, list[Any]]]  # by reducer: as `parts`, with each item's one value


def add_scores(
    log: Log, values: list[Record], header: Record, reductions: list[Record]
) -> list[str]:
    """`values` has each row's value by scorer. Returns the scores that are a number for each item."""
    declared, numeric = _declared(header["eval"].get("scorers") or []), []
    entries = (header.get("results") or {}).get("scores") or []
    for name in dict.fromkeys(name for row in values for name in row):
        own, spec = [_present(row.get(name)) for row in values], declared.get(name, {"name": name})
        scorer = Scorer(
            name=name,
            better=_direction(spec["name"], spec.get("options") or {}),
            parts=_parts(name, own),
            scored=[each is not None for each in own],
            reduced={
                each.get("reducer") or "mean": _parts(name, _by_row(log, each["samples"], own))
                for each in reductions
                if each["scorer"] == name
            },
        )
        metrics = set(_metric_names([header["eval"].get("metrics"), spec.get("metrics")]))
        figures = [
            _figure(scorer, entry, key, stated, metrics)
            for entry in entries
            if entry.get("scorer", entry.get("name")) == name
            for key, stated in (entry.get("metrics") or {}).items()
        ]
        earlier = set(log.scores)
        numeric += _add_scorer(
            log,
            scorer,
            [each for each in figures if each.method not in _SPREADS and "stderr" not in each.key],
        )
        if spec["name"].rpartition("/")[2] in _UNJUDGED:
            log.unjudged |= log.scores.keys() - earlier
    return numeric


def _add_scorer(log: Log, scorer: Scorer, figures: list[Figure]) -> list[str]:
    reducers = {figure.reducer for figure in figures if figure.method != "frequency"}
    for figure in figures:
        ending = f",{figure.reducer}" if len(reducers) > 1 and figure.reducer != "mean" else ""
        is_paired = _add_share(log, scorer, figure) or _add_mean(log, scorer, figure, ending)
        if not is_paired:
            rows = [figure.value if scored else None for scored in scorer.scored]
            better = _METRICS.get(figure.method, scorer.better if figure.is_mean else "neither")
            log.add_stated(f"{figure.part}/{figure.key}{ending}", rows, better)

    for name, values in scorer.parts.items():
        if name in log.scores:
            continue
        if not all(each is None or _number(each) is not None for each in values):
            log.put_score(name, values)  # text, which may name a slice
        elif any(each is not None for each in values):
            # Where the task sums a value up in its own way, its mean may say nothing.
            optional = scorer.better != "higher" and any(each.part == name for each in figures)
            log.add_mean(name, list(map(_number, values)), scorer.better, optional=optional)
    return [name for name in scorer.parts if name in log.scores]


def _add_share(log: Log, scorer: Scorer, figure: Figure) -> bool:
    if figure.method != "frequency" or figure.part not in scorer.parts:
        return False
    values = [None if each is None else str(each) for each in scorer.parts[figure.part]]
    log.add_categories(figure.part, values, [figure.name])
    total = 1 if figure.options.get("normalize", True) else len(values) - values.count(None)
    log.claim(f"{figure.part}/{figure.name}", figure.value / max(total, 1))
    return True


def _add_mean(log: Log, scorer: Scorer, figure: Figure, ending: str) -> bool:
    values = scorer.parts.get(figure.part)
    if not figure.is_mean or values is None:
        return False
    # A reducer's settings are not logged, but what it made of each item is.
    if figure.reducer != "mean" or any(
        _number(each) is None for each in values if each is not None
    ):
        values = scorer.reduced.get(figure.reducer, {}).get(figure.part)
        if values is None and figure.reducer != "mean":
            return False
    # Inspect takes what it cannot read for 0.
    numbers = [
        None if each is None else _number(each) or 0.0
        for each in values or scorer.parts[figure.part]
    ]

    name, applies, options = figure.part + ending, None, figure.options
    is_whole = figure.name == options.get("all_label", "all") and options.get("all", "samples")
    if "group_key" in options and is_whole != "samples":
        groups = log.column(f"metadata.{options['group_key']}")
        template = options.get("name_template", "{group_name}")
        applies = [template.replace("{group_name}", str(each)) == figure.name for each in groups]
        if is_whole or None in groups or not any(applies):
            return False
        name = f"{figure.part}/{figure.key}{ending}"
    if name not in log.scores:
        log.add_mean(name, numbers, scorer.better, applies)
    log.claim(name, figure.value)
    return True


def _figure(scorer: Scorer, entry: Record, key: str, stated: Record, declared: set[str]) -> Figure:
    options = stated.get("params") or stated.get("options") or {}
    name = str(stated.get("name", key))
    method, own = (stated.get("group") or name).removeprefix("inspect_ai/"), options
    part = f"{scorer.name}/{entry.get('name')}"
    part = part if part in scorer.parts else scorer.name
    inner = options.get("agg" if method == "aggregate" else "metric")
    if isinstance(inner, dict) and (method == "aggregate" or "group_key" in options):
        if method == "aggregate" and f"{scorer.name}/{options.get('key')}" in scorer.parts:
            part = f"{scorer.name}/{options['key']}"
        method, own = inner["name"].removeprefix("inspect_ai/"), inner.get("params") or {}
    elif declared and (method in declared or f"inspect_ai/{method}" not in declared):
        method = f"the task's own {method}"
    converts = "to_float" in options or "to_float" in own or options.get("on_missing") == "zero"
    return Figure(
        key=key,
        name=name,
        value=stated.get("value"),
        method=method,
        is_mean=method in ("accuracy", "mean") and not converts,
        part=part,
        reducer=entry.get("reducer") or "mean",
        options=options,
    )


def _declared(scorers: list[Record]) -> dict[str, Record]:
    """By the name of its scores. The second `match` is `match1`."""
    found, seen = {}, Counter[str]()
    for spec in scorers:
        name = spec.get("score_name") or spec["name"].rpartition("/")[2]
        found[f"{name}{seen[name] or ''}"] = spec
        seen[name] += 1
    return found


def _metric_names(specs: Any) -> Iterator[str]:
    """Those of Inspect's own start with inspect_ai/, which tells them from a task's of the same name."""
    if isinstance(specs, dict) and isinstance(specs.get("name"), str):
        yield specs["name"]
    elif isinstance(specs, dict | list):
        for inner in specs.values() if isinstance(specs, dict) else specs:
            yield from _metric_names(inner)


def _direction(name: str, options: Record) -> Better:
    name = name.removeprefix("inspect_ai/")
    if name in ("multi_scorer", "cascade"):
        members = options.get("scorers") or options.values()
        inner = [each for each in members if isinstance(each, dict) and "name" in each]
        ways = {_direction(each["name"], each.get("params") or {}) for each in inner}
        return ways.pop() if len(ways) == 1 else "neither"
    return "higher" if name in _HIGHER else "lower" if name in _LOWER else "neither"


def _by_row(log: Log, reduced: list[Record], own: list[Any]) -> list[Any]:
    """An epoch that failed stays blank, so that it counts as missing."""
    by_id = {str(each["sample_id"]): _present(each.get("value")) for each in reduced}
    ids = map(str, log.column("id"))
    return [None if value is None else by_id.get(who) for who, value in zip(ids, own, strict=True)]


def _parts(scorer: str, values: list[Any]) -> dict[str, list[Any]]:
    """A dict has a part for each key. A list has its mean; and each place, if most are of one length."""
    lengths = Counter(len(each) for each in values if isinstance(each, list))
    usual = [size for size, lists in lengths.items() if lists >= _MOST * lengths.total()]
    places = usual[0] if usual and usual[0] <= _LONGEST_LIST else 0

    def split(value: Any) -> dict[str, Any]:
        if isinstance(value, list):
            numbers = [each for each in map(_number, value) if each is not None and each == each]
            mean = math.fsum(numbers) / len(numbers) if numbers else None
            value = {"mean": mean} | {str(at): each for at, each in enumerate(value[:places], 1)}
        if isinstance(value, dict):
            return {f"{scorer}/{key}": _present(each) for key, each in value.items()}
        return {} if value is None else {scorer: value}

    rows = list(map(split, values))
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def _present(value: Any) -> Any:
    return None if isinstance(value, float) and math.isnan(value) else value


def _number(value: Any) -> float | None:
    """As Inspect's `value_to_float` has it. None for what that cannot read."""
    if isinstance(value, int | float):
        return float(value)
    text = as_text(value)
    try:
        return float(text) if is_number(float(text)) else None
    except ValueError:
        return _GRADES.get(text, _WORDS.get(text.lower()))
