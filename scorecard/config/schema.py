"""The one definition of the config, as JSON Schema. The reader validates by it."""

import inspect
import types
import typing
from collections.abc import Iterable
from functools import cache
from typing import Annotated, Any, Literal, get_args

from scorecard.common.cells import LEVELS
from scorecard.common.directions import Better
from scorecard.config import protocols
from scorecard.metrics.kinds import Value, meanings
from scorecard.metrics.registry import KINDS, ROLES, Column, Columns, Kind

Schema = dict[str, Any]


def _key(kind: str, description: str, **more: Any) -> Schema:
    return {"type": kind, "description": description, **more}


def _record(description: str, properties: Schema, **more: Any) -> Schema:
    return _key("object", description, properties=properties, additionalProperties=False, **more)


def _names(description: str) -> Schema:
    """One name, or a list of them."""
    several = {"type": "array", "items": {"type": "string"}, "minItems": 1}
    return {"description": description, "anyOf": [{"type": "string"}, several]}


def as_list(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _level(description: str) -> Schema:
    return _key("string", description, enum=list(LEVELS))


# The reader knows this one by identity: which keys a metric takes depends on its kind.
METRICS: Schema = {"$ref": "#/$defs/metrics"}


def _list_of(choices: list[Schema]) -> Schema:
    return {"type": "array", "items": {"anyOf": choices}, "minItems": 1}


_BANDS = {"type": "object", "additionalProperties": _list_of([{"type": "number"}])}
_PART: list[Schema] = [{"type": "string"}, _BANDS]

COLUMNS = {
    "id": _names("Identifies an item within its cell, so that runs can be paired."),
    "domain": {
        "description": "The grid's rows: a column, bands such as {age: [40, 60]}, or a list of those. A "
        "list within the list is a cross. With file or folder, its name is the domain.",
        "anyOf": [*_PART, _list_of([*_PART, _list_of(_PART)])],
    },
    "capability": _key("string", "The grid's columns."),
    "label": _key("string", "The right answer."),
    "prediction": _key("string", "The model's answer."),
    "score": _key("string", "The model's probability or ranking score."),
    "correct": _key("string", "Whether the answer was right."),
    "synthetic": _key("string", "True for simulated input, which makes the cell L0."),
    "unit": _key("string", "Groups items that are not independent: a document, subject or task."),
    "run": _key("string", "Tells repeats of an item apart. With file, each file is one run."),
    "weight": _key("string", "How much each item counts."),
    "error": _key("string", "Holds a message, or true, in the rows that could not be evaluated."),
}

SELECTOR = {
    "domain": _names("Domains to select: names or globs."),
    "capability": _names("Capabilities to select: names or globs."),
    "metric": _names("Metrics to select: names or globs."),
}

OFF: Schema = {"enum": ["off", False]}

LIMITS = {
    "max_drop": _key("number", "Largest allowed worsening, in the metric's units.", minimum=0),
    "max_relative_drop": _key("number", "The same, as a share of the baseline.", minimum=0),
    "hard_drop": _key(
        "number", "A worsening past this blocks, whatever the guards say.", minimum=0
    ),
    "min_value": _key("number", "Lowest allowed value."),
    "max_value": _key("number", "Highest allowed value."),
    "min_items": _key("integer", "With fewer scored items, there is no evidence.", minimum=1),
    "min_evidence": _level("Below this level, there is no evidence."),
    "max_missing": _key(
        "number",
        "Share of the baseline's scored items that may be absent, unscored or relabelled.",
        minimum=0,
        maximum=1,
    ),
    "max_error_rate": _key(
        "number",
        "Share of the items that a run may fail to score, if the errors fall at random.",
        minimum=0,
        maximum=0.5,
    ),
    "paired": _key("boolean", "False if each run is another sample of one population."),
    "optional": _key(
        "boolean", "A cell that never had evidence, or that no metric reads, does not block."
    ),
    "warn": _key("boolean", "Report a regression without blocking."),
    "min_lost": _key("integer", "Guard: a regression loses at least this many items.", minimum=1),
    "min_z": _key("number", "Guard: a regression is this many standard errors.", minimum=0),
    "significance": {
        "description": "Guard: the false-alarm rate of the whole grid. Reruns turn it on, unless it is off.",
        "anyOf": [{"type": "number", "minimum": 0.001, "maximum": 0.5}, OFF],
    },
    "prove": _key("boolean", "Pass only if the change's whole interval is inside the limit."),
    "owner": _names("Whom a report names when one of the selected cells blocks."),
}

# These are about the rule itself, and not about the cells that it selects.
OF_A_RULE = {
    "until": _key("string", "The last day on which the rule applies, in UTC.", format="date"),
    "reason": _key("string", "Why the rule is there."),
}


_OF_ANY_FIGURE = ("max_drop", "max_relative_drop", "hard_drop", "min_value", "max_value")
COMBINED_LIMITS = {key: LIMITS[key] for key in (*_OF_ANY_FIGURE, "significance", "warn", "owner")}
_ACROSS = {
    "across": _names("The column of data.columns.domain, or the cross, whose cells are compared.")
}


def _protocol(description: str) -> Schema:
    from_column = "A setting that is {column: NAME} is read from that column."
    return _key("object", f"{description} {from_column}", additionalProperties={})


_DATA = {
    "predictions": _key("string", "A file, folder or glob. The command's argument overrides it."),
    "labels": _key("string", "Labels kept apart from the predictions, joined on id."),
    "encoding": _key("string", "Of text files that are not UTF-8. By default it is detected."),
    "columns": _record("Your column for each role.", COLUMNS),
    "domain_lists": _key(
        "string",
        "Whether a list in the domain column is several domains, or one name such as [0, 39].",
        enum=["several", "name"],
    ),
    "protocol": _protocol("Runs that differ here are not comparable."),
    "private": _key(
        "boolean", "Keep items out of the repository and out of reports. False lets labels into it."
    ),
    "baseline_items": _key("string", "For private data: a folder outside git, or none."),
}

_CAPABILITY = {
    "domains": _key("array", "Declared domains: each needs evidence.", items={"type": "string"}),
    "metrics": METRICS,
}

_EVIDENCE = {
    "level": _level("What the selected cells were scored on."),
    "record": _key("string", "A file that describes the study. L2, L4 and L5 need it."),
    "training_manifest": _key("string", "A table of training ids. L3 and up need it."),
}

_REPORT = {
    "show": _names(
        "Columns to show beside each item's id and scores, such as its input and output."
    ),
    "items": _key(
        "integer",
        "How many items to show for each cell that blocks. Default 5.",
        minimum=0,
        maximum=50,
    ),
}

_POOLED = {"pooled": _key("boolean", "Select a capability's pooled figure, not its cells.")}

CONFIG = _record(
    "Settings for the scorecard gate.",
    {
        "data": _record("Where the predictions are, and how to read them.", _DATA),
        "report": _record("What the comment and the HTML page show of single items.", _REPORT),
        "metrics": METRICS,
        "scores": _key(
            "object",
            "For a harness's scores, by name or glob: which way is better, or ignore.",
            additionalProperties=_key("string", "", enum=[*get_args(Better), "ignore"]),
        ),
        "capabilities": _key(
            "object",
            "Declared capabilities, with their domains and their own metrics.",
            additionalProperties=_record("A capability.", _CAPABILITY),
        ),
        "indices": _key(
            "object",
            "Named means over cells. One that has a limit is gated.",
            additionalProperties=_record(
                "The figures to average, one in each cell.", SELECTOR | COMBINED_LIMITS
            ),
        ),
        "gaps": _key(
            "object",
            "Named spreads of a metric: its highest figure over some domains, less its lowest.",
            additionalProperties=_record(
                "The figures to compare.", SELECTOR | _ACROSS | COMBINED_LIMITS
            ),
        ),
        "evidence": _key(
            "array",
            "Evidence levels. Later rules override earlier ones.",
            items=_record("An evidence rule.", SELECTOR | _EVIDENCE),
        ),
        "thresholds": _key(
            "array",
            "Limits. Later rules override earlier ones, key by key.",
            items=_record("A threshold rule.", SELECTOR | _POOLED | LIMITS | OF_A_RULE),
        ),
    },
)

_RANGE = _record(
    "A range of numbers.",
    {"min": _key("number", "At least this."), "below": _key("number", "Under this.")},
)
_EVERY_METRIC = {
    "kind": _key("string", "Which metric this is. Defaults to its name."),
    "where": _key(
        "object",
        "Count only rows with these values.",
        additionalProperties={"anyOf": [*_names("")["anyOf"], _RANGE]},
    ),
    "protocol": _protocol("Runs that differ here are not comparable in this metric."),
    "pooled_only": _key("boolean", "Leave the metric out of the cells."),
    **{role: _key("string", f"The column to read as {role}.") for role in ROLES},
}


@cache
def parameters(kind: Kind) -> dict[str, inspect.Parameter]:
    _, *own = inspect.signature(kind.function, eval_str=True).parameters.values()
    return {p.name: p for p in own if p.name not in getattr(kind.function, "keywords", ())}


def own_roles(definition: dict[str, Any]) -> dict[str, str]:
    """The roles that a metric points at other columns. A parameter of a role's name is no role."""
    taken = parameters(KINDS[definition["kind"]])
    return {role: definition[role] for role in ROLES if role in definition and role not in taken}


def named_columns(definition: dict[str, Any]) -> set[str]:
    """Every column that a metric's settings name."""
    named = set(own_roles(definition).values())
    for name, parameter in parameters(KINDS[definition["kind"]]).items():
        if parameter.annotation in (Column, Column | None, list[Column] | None, Columns):
            named.update(as_list(definition.get(name, parameter.default) or ()))
    named.update(protocols.columns(definition.get("protocol", {})).values())
    return named | set(definition.get("where", ()))


def metric_schema(kind: Kind) -> Schema:
    """A kind's keys are its function's keyword parameters."""
    own = parameters(kind)
    keys = _EVERY_METRIC | {name: _of_type(p.annotation, p.default) for name, p in own.items()}
    required = [name for name, parameter in own.items() if parameter.default is parameter.empty]
    if choices := [each.value for each in meanings(kind.takes)]:
        keys["lists"] = _key("string", "What a list in a label or prediction means.", enum=choices)
    if "classes" in own and {Value.BOXES, Value.MASKS} & set(kind.takes):
        keys["per_class"] = {
            "description": "Classes that each get a metric too, named METRIC/CLASS."
        } | _list_of([{"type": "string"}])
    if kind.better is None:
        keys["better"] = _key("string", "Say which way is better.", enum=list(get_args(Better)))
        required.append("better")
    return _record(kind.summary, keys, required=required)


def _of_type(annotation: Any, default: Any = None) -> Schema:
    origin, arguments = typing.get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _of_type(arguments[0]) | getattr(arguments[1], "keywords", {})
    if origin is Literal:
        return {"type": "string", "enum": list(arguments)}
    if origin in (types.UnionType, typing.Union) and {list[str], list[Column]} & {*arguments[1:]}:
        return _names("")
    if origin in (types.UnionType, typing.Union):
        return _of_type(arguments[0])  # `X | None`
    if origin is list:
        return {"type": "array", "items": _of_type(arguments[0]), "minItems": 1}
    if annotation is inspect.Parameter.empty:
        annotation = type(default)
    return {"type": {float: "number", int: "integer", bool: "boolean"}.get(annotation, "string")}


def for_editors() -> Schema:
    """The whole definition as one JSON Schema."""
    kinds = {name: metric_schema(kind) for name, kind in KINDS.items()}
    by_kind = [
        {
            "if": {"required": ["kind"], "properties": {"kind": {"const": name}}},
            "then": {"$ref": f"#/$defs/{name}"},
        }
        for name in kinds
    ]
    # A kind that is not listed may be a plugin's, so names are offered and not enforced.
    name = {"type": "string", "examples": list(kinds)}
    settings = {"type": "object", "properties": {"kind": name}, "allOf": by_kind}
    own = {
        n: {
            "if": {"type": "object", "required": ["kind"]},
            "then": settings,
            "else": {"$ref": f"#/$defs/{n}"},
        }
        for n in kinds
    }
    named = {
        "type": "object",
        "properties": own,
        "additionalProperties": {"type": "object", "if": {"type": "null"}, "else": settings},
    }
    metrics = {"anyOf": [name, named, {"type": "array", "items": {"anyOf": [name, named]}}]}
    whole = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | CONFIG
    return _as_yaml_types(whole | {"$defs": kinds | {"metrics": metrics}})


def _as_yaml_types(schema: Any) -> Any:
    """Editors take `010` for a number and an empty value for null, where the reader does not."""
    if isinstance(schema, list):
        return list(map(_as_yaml_types, schema))
    if not isinstance(schema, dict):
        return schema
    wider = {
        "string": ["string", "number", "boolean"],
        "object": ["object", "null"],
        "array": ["array", "null"],
    }
    kept = "required" in schema and "additionalProperties" not in schema  # a condition
    return {
        key: wider.get(value, value) if key == "type" and not kept else _as_yaml_types(value)
        for key, value in schema.items()
    }
