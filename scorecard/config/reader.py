"""Reads YAML by the schema, keeping line numbers.

The schema decides what a scalar means, and YAML's own guesses play no part: the domain `NO` stays
text, `1e-3` is a number, and `yes` is not one.
"""

import math
import operator
import re
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from scorecard.common.errors import InputError, shorten, suggest
from scorecard.config import dates
from scorecard.config.schema import CONFIG, LIMITS, METRICS, OFF, Schema, metric_schema
from scorecard.metrics.registry import KINDS, load_plugins

KeyPath = tuple[str | int, ...]

MAX_DEPTH = 20
MAX_VALUES = 200_000  # with aliases expanded
_SHAPES = {"object": MappingNode, "array": SequenceNode}
_EXPECTED = {"object": "keys with values", "array": "a list", "boolean": "true or false"}
_EXPECTED |= {"string": "a name", "number": "a finite number", "integer": "a whole number"}
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_RANGES = {
    "minimum": (operator.ge, "at least"),
    "maximum": (operator.le, "at most"),
    "exclusiveMinimum": (operator.gt, "above"),
    "exclusiveMaximum": (operator.lt, "below"),
}


class Reader:
    def __init__(self, name: str, numbered: bool) -> None:
        self.name, self.numbered = name, numbered
        self.places: dict[KeyPath, str] = {}
        self._values = 0

    def read(self, text: str) -> dict[str, Any]:
        try:
            root = yaml.compose(text, yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            advice = 'Put names that hold * : # [ or { in quotes, as in "*-unseen".'
            raise InputError(
                f"{self.name}, line {mark.line + 1 if mark else 1}: not valid YAML "
                f"({error.problem}). Indent with spaces. {advice}"
            ) from None
        except yaml.YAMLError as error:
            raise InputError(f"{self.name} is not YAML text: {error}") from None
        except RecursionError:
            raise InputError(f"{self.name} is nested over {MAX_DEPTH} levels deep.") from None
        return {} if root is None else self._read(root, CONFIG, ())

    def _place(self, node: Node) -> str:
        return f"{self.name}, line {node.start_mark.line + 1}" if self.numbered else self.name

    def _error(self, node: Node, message: str) -> InputError:
        return InputError(f"{self._place(node)}: {message}")

    def _visit(self, node: Node, depth: int) -> None:
        self._values += 1
        if depth > MAX_DEPTH:
            raise self._error(node, f"nested over {MAX_DEPTH} levels deep. Flatten it.")
        if self._values > MAX_VALUES:
            raise self._error(node, f"over {MAX_VALUES:,} values. Use fewer aliases, or globs.")

    def _read(self, node: Node, schema: Schema, path: KeyPath) -> Any:
        self._visit(node, len(path))
        self.places[path] = self._place(node)
        if schema is METRICS:
            return self._metrics(node, path)
        shape = next((name for name, cls in _SHAPES.items() if isinstance(node, cls)), "string")
        is_no = shape == "string" and _BOOLEANS.get(node.value.strip().lower()) is False
        if is_no and OFF in schema.get("anyOf", ()):
            return "off"
        if "anyOf" in schema:
            schema = next(
                (one for one in schema["anyOf"] if one.get("type") == shape), schema["anyOf"][0]
            )
        kind = schema.get("type", shape)
        key = next((step for step in reversed(path) if isinstance(step, str)), "the config")
        if kind in _SHAPES and _is_empty(node):
            node = _SHAPES[kind]("", [], node.start_mark)
        if not isinstance(node, _SHAPES.get(kind, ScalarNode)):
            dash = ' Start each entry with "- ".' if kind == "array" else ""
            raise self._error(node, f"{key} takes {_EXPECTED[kind]}.{dash}")
        if kind == "object":
            return self._object(node, schema, path)
        if kind == "array":
            if not node.value and "minItems" in schema:
                raise self._error(node, f"{key} is an empty list. Fill it or remove it.")
            if len(node.value) != (size := schema.get("maxItems", len(node.value))):
                raise self._error(node, f"each entry of {key} takes exactly {size} values.")
            items = schema.get("items", {})
            return [self._read(item, items, (*path, at)) for at, item in enumerate(node.value)]
        return self._scalar(node, schema, key) if schema else node.value

    def _pairs(self, node: Node, depth: int = 0) -> dict[str, tuple[Node, Node]]:
        self._visit(node, depth)
        if not isinstance(node, MappingNode):
            raise self._error(node, "expected keys with values.")
        pairs: dict[str, tuple[Node, Node]] = {}
        merged: dict[str, tuple[Node, Node]] = {}
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                raise self._error(key, "a key must be a name.")
            if key.value == "<<":
                for source in value.value if isinstance(value, SequenceNode) else [value]:
                    merged = self._pairs(source, depth + 1) | merged
            elif key.value in pairs:
                first = pairs[key.value][0].start_mark.line + 1
                raise self._error(key, f'"{key.value}" is also given on line {first}. Keep one.')
            else:
                pairs[key.value] = key, value
        return merged | pairs

    def _object(self, node: Node, schema: Schema, path: KeyPath) -> dict[str, Any]:
        known, result = schema.get("properties", {}), {}
        for name, (key, value) in self._pairs(node).items():
            inner = known.get(name, schema.get("additionalProperties", {}))
            if inner is False:
                is_misplaced = name in LIMITS and not known.keys() >= LIMITS.keys()
                advice = (
                    "Put it in a rule under thresholds." if is_misplaced else suggest(name, known)
                )
                raise self._error(key, f'unknown key "{shorten(name)}". {advice}')
            result[name] = self._read(value, inner, (*path, name))
        for name in schema.get("required", ()):
            if name not in result:
                choices = " or ".join(known[name].get("enum", ["..."]))
                raise self._error(node, f'{path[-1]} needs the key "{name}". Add {name}: {choices}')
        return result

    def _scalar(self, node: Node, schema: Schema, key: str) -> Any:
        text, kind = node.value.strip(), schema["type"]
        value: Any = text or None
        if kind == "boolean":
            value = _BOOLEANS.get(text.lower())
        elif kind != "string":
            value = _number(text, kind)
        if value is None:
            raise self._error(node, f'{key} takes {_EXPECTED[kind]}, not "{shorten(text)}".')
        if schema.get("format") == "date":
            if (day := dates.parse(text)) is None:
                advice = "Write the year, the month and the day, as in 2030-03-31."
                raise self._error(node, f'{key} takes a date, not "{shorten(text)}". {advice}')
            return day.isoformat()
        if "enum" in schema:
            choices = {choice.lower(): choice for choice in schema["enum"]}
            if text.lower() not in choices:
                raise self._error(
                    node, f'{key} cannot be "{text}". {suggest(text, schema["enum"])}'
                )
            return choices[text.lower()]
        for name, (holds, words) in _RANGES.items():
            if name in schema and not holds(value, schema[name]):
                raise self._error(node, f"{key} must be {words} {schema[name]}, not {text}.")
        return value

    def _metrics(self, node: Node, path: KeyPath) -> dict[str, Any]:
        """Names and `name: settings` pairs, in a list or a mapping."""
        metrics: dict[str, Any] = {}
        for item in node.value if isinstance(node, SequenceNode) else [node]:
            if isinstance(item, ScalarNode):
                pairs = [(item, MappingNode("", [], item.start_mark))] if item.value else []
            else:
                pairs = list(self._pairs(item).values())  # type: ignore[arg-type]
            for key, settings in pairs:
                if key.value in metrics:
                    first = self.places[*path, key.value]
                    raise self._error(key, f'the metric "{key.value}" is also at {first}.')
                metrics[key.value] = own = self._metric(key, settings, (*path, key.value))
                for name in own.pop("per_class", ()):
                    metrics[f"{key.value}/{name}"] = own | {"classes": [name]}
                    self.places[*path, f"{key.value}/{name}"] = self._place(key)
        if not metrics:
            raise self._error(node, "metrics is empty. Name at least one, such as accuracy.")
        return metrics

    def _metric(self, name: Node, settings: Node, path: KeyPath) -> dict[str, Any]:
        pairs = {} if _is_empty(settings) else self._pairs(settings)
        node = pairs["kind"][1] if "kind" in pairs else name
        kind = self._read(node, {"type": "string"}, (*path, "kind"))
        if kind not in KINDS:
            load_plugins()
        if kind not in KINDS:
            advice = f"{suggest(kind, KINDS)} For one of your own, pass --plugin FILE."
            raise self._error(node, f'unknown metric "{shorten(kind)}". {advice}')
        return {"kind": kind} | self._read(settings, metric_schema(KINDS[kind]), path)


def _is_empty(node: Node) -> bool:
    return isinstance(node, ScalarNode) and node.tag.endswith(":null")


def _number(text: str, kind: str) -> float | None:
    if not re.fullmatch(r"[+-]?(\d+(_\d+)*\.?\d*|\.\d+)([eE][+-]?\d+)?", text):
        return None
    number = float(text)
    if not math.isfinite(number) or (kind == "integer" and not number.is_integer()):
        return None
    return int(number) if kind == "integer" else number
