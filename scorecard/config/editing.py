"""Adds a threshold rule to the config's file, and leaves every other character as it is."""

from pathlib import Path
from typing import NamedTuple

import yaml
from yaml import CollectionNode, MappingNode, Node, SequenceNode

from scorecard.common.errors import InputError
from scorecard.config.rules import Rule
from scorecard.config.settings import Config, parse_config
from scorecard.config.writing import flow

OPTION = "--add-rule"


class Edited(NamedTuple):
    config: Config
    content: bytes


def with_rules(config: Config, texts: list[str]) -> Edited:
    """Each text is a rule in YAML. Nothing is written yet. Raises InputError."""
    if not config.is_file:
        raise InputError(f"{OPTION} edits the config's file. Put the rule in the dict instead.")
    rules = list(map(_parsed, texts))
    path = Path(config.name)
    text = path.read_bytes().decode(errors="surrogateescape") if config.found else ""
    expected = config.settings | {"thresholds": [*config.settings.get("thresholds", ()), *rules]}
    try:
        for rule in rules:
            text = _inserted(text, flow(rule))
        edited = parse_config(text, config.name, config.folder, numbered=True)
        if edited.settings == expected:
            return Edited(edited, text.encode(errors="surrogateescape"))
    except yaml.YAMLError, InputError:
        pass
    raise InputError(
        f"{config.name} is laid out or encoded in a way that {OPTION} cannot edit. Add this at the "
        "end of its thresholds, and run the command again without that option:",
        [f"- {flow(rule)}" for rule in rules],
    )


def _parsed(text: str) -> Rule:
    braced = text if text.lstrip().startswith("{") else f"{{{text}}}"
    settings = parse_config(f"thresholds: [{braced}]", OPTION, Path(), numbered=False).settings
    if len(settings) != 1 or len(settings["thresholds"]) != 1 or not settings["thresholds"][0]:
        raise InputError(f"{OPTION} takes one rule, such as '{{max_error_rate: 0.02}}'.")
    return settings["thresholds"][0]


def _inserted(text: str, rule: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    text += newline * (text[-1:] not in "\n")
    root = yaml.compose(text, yaml.SafeLoader)
    pairs = root.value if root else []
    key, rules = next((pair for pair in pairs if pair[0].value == "thresholds"), (None, None))

    def at(index: int, addition: str) -> str:
        return text[:index] + addition + text[index:]

    def below(node: Node, line: str) -> str:
        return at(text.index("\n", _end(node) - 1) + 1, line + newline)

    if isinstance(rules, SequenceNode) and not rules.flow_style:
        return below(rules, f"{' ' * rules.start_mark.column}- {rule}")
    if isinstance(rules, SequenceNode):
        return at(_end(rules.value[-1]), f", {rule}") if rules.value else at(_end(rules) - 1, rule)
    if key is not None:
        return below(key, f"  - {rule}")
    if isinstance(root, MappingNode) and root.flow_style:
        return at(root.start_mark.index + 1, f"thresholds: [{rule}], ")
    return f"{text}thresholds:{newline}  - {rule}{newline}"


def _end(node: Node) -> int:
    """Of its last value. YAML ends a block only where the next key starts, after any comments."""
    while isinstance(node, CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
    return node.end_mark.index
