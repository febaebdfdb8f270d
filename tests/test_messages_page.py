"""The page of messages quotes what the code prints."""

import ast
import re

from runs import ROOT

from scorecard.gate.verdicts import Verdict
from scorecard.reports.phrases import words

VERDICTS = {words(verdict) for verdict in Verdict if verdict != Verdict.UNGATED}


def quoted():
    """What stands in backticks in the first column of a table."""
    page = (ROOT / "docs/messages.md").read_text("utf-8")
    cells = re.findall(r"^\|([^|]*)\|", page, re.MULTILINE)
    return {fragment for cell in cells for fragment in re.findall(r"`([^`]+)`", cell)}


def strings_in(file):
    """Without docstrings. The parser has joined the strings that are split over lines."""
    nodes = list(ast.walk(ast.parse(file.read_text("utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if (
            isinstance(node, ast.Constant)
            and isinstance(node.value, str)
            and node not in docstrings
        ):
            yield node.value


def test_every_quoted_fragment_is_in_the_source():
    files = (ROOT / "scorecard").rglob("*.py")
    source = "\n".join(text for file in files for text in strings_in(file))
    fragments = quoted() - VERDICTS
    assert fragments
    assert sorted(each for each in fragments if each not in source) == []


def test_every_verdict_is_on_the_page():
    assert VERDICTS - quoted() == set()
