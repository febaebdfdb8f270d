"""Which test each of promptfoo's results is of. Its own ids are positions, or random."""

import json
import re
from collections import Counter
from typing import Any, NamedTuple

from scorecard.common import digests
from scorecard.reading.harnesses import fields
from scorecard.reading.records import Record, as_text

_REDACTED = "[REDACTED]"
_STRIPPED = "[prompt stripped]"
_GENERATED = re.compile(rf"{fields.UUID}|\d{{4}}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{{3}}Z|\b1\d{{12}}\b")


class Test(NamedTuple):
    id: str
    question: str


def identify(rows: list[Record], document: Record) -> list[Test]:
    """A test is its variables; or, where tests share those, its description and assertions too.

    Tests that are alike in all of these are repeats of one. The rows are in the order of their tests.
    """
    cases = [row.get("testCase") or {} for row in rows]
    declared = _declared(document.get("config") or {})
    variables = [_variables(row, case, declared) for row, case in zip(rows, cases, strict=True)]
    contents = _with_hidden(rows, cases, variables, document)
    plain = list(map(digests.of_json, contents))
    is_alone = len(set(plain)) == len(plain)
    whole = (
        plain
        if is_alone
        else [
            digests.of_json([key, case.get("description"), case.get("assert")])
            for key, case in zip(plain, cases, strict=True)
        ]
    )
    sharing = Counter(key for key, _ in set(zip(plain, whole, strict=True)))
    return [
        Test((key if sharing[key] == 1 else other)[:12], _question(row, case, own))
        for key, other, row, case, own in zip(plain, whole, rows, cases, variables, strict=True)
    ]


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


def _with_hidden(
    rows: list[Record], cases: list[Record], variables: list[Record | None], document: Record
) -> list[Any]:
    """Each row's variables. Where some cannot be seen, with whatever else tells its test apart."""
    repeat = (document.get("runtimeOptions") or {}).get("repeat") or 1
    contents, turns = list[Any](), dict[tuple[Any, str], dict[Any, int]]()
    for at, (row, case, own) in enumerate(zip(rows, cases, variables, strict=True)):
        if own is not None and _REDACTED not in str(own):
            contents.append(own)
            continue
        # The prompt comes last, since it may be the very thing that is changed.
        visible = [own, case.get("description") or (None if own else _prompt(row))]
        test = row.get("repeatGroupId") or row.get("testIdx", at) // repeat
        alike = turns.setdefault(
            (row.get("promptIdx"), json.dumps([visible, case.get("assert")])), {}
        )
        turn = alike.setdefault(test, len(alike))
        contents.append([*visible, turn] if turn or not own else own)
    return contents


def _prompt(row: Record) -> str | None:
    text = as_text((row.get("prompt") or {}).get("raw"))
    return None if text == _STRIPPED else text


def _question(row: Record, case: Record, variables: Record | None) -> str:
    pairs = ", ".join(f"{name}={fields.shown(value)}" for name, value in (variables or {}).items())
    text = pairs or case.get("description") or _prompt(row) or f"test {row.get('testIdx')}"
    return fields.shown(text)
