"""Which test each of promptfoo's results is of. Its own ids are positions, or random."""

import re
from collections import Counter
from typing import Any, NamedTuple

from scorecard.common import digests
from scorecard.reading.harnesses import fields
from scorecard.reading.records import Record, as_text

_REDACTED = "[REDACTED]"
_STRIPPED = "[prompt stripped]"
_GENERATED = re.compile(
    rf"{fields.UUID}|\d{{4}}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{{3}}Z|1\d{{12}}(?!\d)"
)


class Test(NamedTuple):
    id: str
    question: str


def identify(rows: list[Record], document: Record) -> list[Test]:
    """A test is its variables; or, where tests share those, its description and assertions too.

    Tests that are alike in all of these go by their turn. The rows are in the order of their tests.
    """
    cases = [row.get("testCase") or {} for row in rows]
    declared = _declared(document.get("config") or {})
    variables = [_variables(row, case, declared) for row, case in zip(rows, cases, strict=True)]
    contents = list(map(_content, rows, cases, variables, strict=True))
    keys = list(map(digests.of_json, contents))
    if len(set(keys)) < len(keys):
        whole = [
            digests.of_json([key, case.get("description"), case.get("assert")])
            for key, case in zip(keys, cases, strict=True)
        ]
        sharing = Counter(key for key, _ in set(zip(keys, whole, strict=True)))
        keys = [key if sharing[key] == 1 else other for key, other in zip(keys, whole, strict=True)]
    ids = _by_turn([key[:12] for key in keys], rows, document, all_visible=contents == variables)
    return list(map(Test, ids, map(_question, rows, cases, variables, strict=True), strict=True))


def _content(row: Record, case: Record, variables: Record | None) -> Any:
    """The prompt is the last resort, since it may be the very thing that is changed."""
    if variables is None:
        return [case.get("description") or _prompt(row)]
    return [variables, case.get("description")] if _REDACTED in str(variables) else variables


def _by_turn(keys: list[str], rows: list[Record], document: Record, all_visible: bool) -> list[str]:
    """Repeats of a test keep one id. New versions mark them, and some old ones state their number."""
    alike = [(row.get("promptIdx"), key) for row, key in zip(rows, keys, strict=True)]
    repeat = (document.get("runtimeOptions") or {}).get("repeat")
    is_marked = repeat or any("repeatGroupId" in row for row in rows)
    if not is_marked and all_visible and fields.are_repeats(alike):
        return keys
    turns, ids = dict[tuple[Any, str], dict[Any, int]](), []
    for at, (row, who) in enumerate(zip(rows, alike, strict=True)):
        test = row.get("repeatGroupId") or row.get("testIdx", at) // (repeat or 1)
        turn = turns.setdefault(who, {}).setdefault(test, len(turns[who]) + 1)
        ids.append(f"{who[1]} #{turn}" if turn > 1 else who[1])
    return ids


def _declared(config: Record) -> set[str] | None:
    """The variables' names, if the config lists its tests itself."""
    tests, default = config.get("tests"), config.get("defaultTest") or {}
    if config.get("scenarios") or not isinstance(tests, list) or not tests:
        return None
    given: list[Any] = [each.get("vars") if isinstance(each, dict) else None for each in tests]
    if not all(isinstance(each, dict) for each in given):
        return None
    usual = default.get("vars") if isinstance(default, dict) else None
    return set().union(*given, usual if isinstance(usual, dict) else ())


def _variables(row: Record, case: Record, declared: set[str] | None) -> Record | None:
    """Without those that `transformVars` made up for this run. None if they were stripped."""
    variables = case.get("vars", row.get("vars"))
    if case and "vars" not in case and not variables:
        return None
    if not (variables and (case.get("options") or {}).get("transformVars")):
        return variables
    if declared is not None:
        variables = {name: value for name, value in variables.items() if name in declared}
    lasting = {name: _GENERATED.sub("", as_text(value)) for name, value in variables.items()}
    return {
        name: value if lasting[name] == as_text(value) else lasting[name]
        for name, value in variables.items()
        if lasting[name] or not as_text(value)
    }


def _prompt(row: Record) -> str | None:
    text = as_text((row.get("prompt") or {}).get("raw"))
    return None if text == _STRIPPED else text


def _question(row: Record, case: Record, variables: Record | None) -> str:
    pairs = ", ".join(f"{name}={fields.shown(value)}" for name, value in (variables or {}).items())
    text = pairs or case.get("description") or _prompt(row) or f"test {row.get('testIdx')}"
    return fields.shown(text)
