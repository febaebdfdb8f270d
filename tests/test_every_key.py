"""Every key of the config's schema, edited on a branch. A key that is added later is covered too."""

import copy
import functools
import itertools
import json

import pytest
from runs import cell, in_turn

import scorecard
from scorecard.config import schema
from scorecard.ledger import git
from scorecard.metrics.registry import KINDS
from scorecard.reports import FORMATS

NAMED = object()  # stands for a key that the user names


def keys(node=schema.CONFIG, path=()):
    """Each key's path and its own schema. In a path, 0 is a list's first entry and -1 a new one."""
    if node is schema.METRICS:
        by_key = {}
        for name, kind in KINDS.items():
            for key, own in schema.metric_schema(kind)["properties"].items():
                by_key.setdefault(key, (name, own))
        for key, (name, own) in by_key.items():
            yield from keys(own, (*path, name, key))
    elif node.get("type") == "object":
        for key, own in node.get("properties", {}).items():
            yield from keys(own, (*path, key))
        if isinstance(others := node.get("additionalProperties"), dict):
            yield from keys(others, (*path, NAMED))
    elif node.get("items", {}).get("type") == "object":
        for index in (0, -1):
            yield from keys(node["items"], (*path, index))
    else:
        yield path, node


def values(node, words):
    if "anyOf" in node:
        return [each for form in node["anyOf"] for each in values(form, words[:2])]
    kind = node.get("type", "string")
    if kind == "object":  # bands
        return [{word: [0.5]} for word in words]
    if kind == "array":
        return [[each] for each in values(node["items"], words)]
    if "enum" in node:
        return node["enum"]
    if node.get("format") == "date":
        return ["2001-01-01", "2999-01-01"]
    if not node:  # a protocol's setting
        return [*words, *({"column": word} for word in words)]
    if kind in ("number", "integer"):
        return [node.get("minimum", 0), node.get("maximum", 1000)]
    return [True, False] if kind == "boolean" else words


def edited(config, path, value):
    """With None, the key is removed."""
    config = node = copy.deepcopy(config)
    for step, following in itertools.pairwise(path):
        empty = [] if isinstance(following, int) else {}
        if isinstance(step, int) and (step == -1 or not node):
            node.append(empty)
        node = node[step] if isinstance(step, int) else node.setdefault(step, empty)
    node.pop(path[-1], None)
    if value is not None:
        node[path[-1]] = value
    return config


def edits(config, words, name, turn=None):
    """With `turn`, only some of the keys in the sections that the config lacks, and others in each turn."""
    found = [{}, *({k: v for k, v in config.items() if k != key} for key in config)]
    own, others = (
        [pair for pair in keys() if (pair[0][0] in config) == has] for has in (True, False)
    )
    for path, node in own + (others if turn is None else in_turn(others, turn, 5)):
        path = tuple(name if step is NAMED else step for step in path)
        found += [edited(config, path, value) for value in [None, *values(node, words)]]
    return list(dict.fromkeys(map(json.dumps, found)))


def test_the_walk_reaches_every_part_of_the_schema():
    paths = {path for path, _ in keys()}
    assert {path[0] for path in paths} == set(schema.CONFIG["properties"])
    assert {("thresholds", -1, key) for key in schema.LIMITS | schema.OF_A_RULE} <= paths
    assert {("data", "columns", role) for role in schema.COLUMNS} <= paths
    assert ("capabilities", NAMED, "metrics", "accuracy", "where", NAMED) in paths


def rows(domain, right, items=20, **columns):
    usual = {"capability": "qa", "one": 1, "zero": 0, "synthetic": 0}
    return cell(domain, right, items, **usual | columns)


OLD = rows("old", 18)
L1 = {"evidence": [{"domain": "old", "level": "L1"}], "thresholds": [{"min_evidence": "L1"}]}
FLOOR = {"thresholds": [{"min_value": 0.5}]}
ONES = {"kind": "mean", "column": "one", "better": "higher"}
FAILING = [row | {"correct": ""} for row in OLD[:5]] + OLD[5:]
JUDGED = {"metrics": {"accuracy": {"protocol": {"new": {"column": "one"}}}}}
LAX = {"thresholds": [{"max_drop": 0.5}]}
GAP = LAX | {"gaps": {"new": {"metric": "accuracy", "max_value": 0.1}}}
INDEX = LAX | {"indices": {"new": {"metric": "accuracy", "max_drop": 0.1}}}
# The signed config, what main has added to it since, the baseline, and a run that blocks.
BLOCKED = {
    "a drop": ({"thresholds": [{"max_drop": 0.05}]}, {}, OLD, rows("old", 15)),
    "main's rule": (
        {"thresholds": [{"max_drop": 0.5}]},
        {"thresholds": [{"max_drop": 0.05}]},
        OLD,
        rows("old", 15),
    ),
    "main's metric": (
        FLOOR,
        {"metrics": {"accuracy": {}, "ones": ONES}},
        OLD,
        rows("old", 18, one=0.1),
    ),
    "main's cell": ({}, {"capabilities": {"qa": {"domains": ["old", "more"]}}}, OLD, OLD),
    "a level": (L1, {}, OLD, OLD + rows("new", 18)),
    "synthetic rows": (L1, {}, OLD, rows("old", 18, synthetic=1)),
    "a new capability": (FLOOR, {}, OLD, OLD + rows("old", 2, capability="new")),
    "errors": ({"thresholds": [{"max_error_rate": 0.02}]}, {}, OLD, FAILING),
    "deleted items": ({}, {}, OLD, OLD[:18]),
    "a sample's fall": ({"thresholds": [{"paired": False}]}, {}, OLD, rows("old", 2, start=50)),
    "an ended exception": (
        {"thresholds": [{"warn": True, "until": "2002-02-02"}]},
        {},
        OLD,
        rows("old", 15),
    ),
    "another judge": (JUDGED, {}, OLD, rows("old", 18, one="another")),
    "a gap": (GAP, {}, OLD + rows("other", 18), OLD + rows("other", 12)),
    "an index": (INDEX, {}, OLD, rows("old", 15)),
    "a floor with no ledger": (FLOOR, {}, None, rows("old", 2)),
    "no room to fall": ({"thresholds": [{"max_drop": 0.1}]}, {}, rows("old", 0), rows("old", 0)),
}


def start(project, signed, added, baseline):
    project.git("init")
    project.config(json.dumps(signed))
    if baseline:
        project.rebase(baseline)
    project.config(json.dumps(signed | added))
    project.commit()
    project.git("switch", "--create", "feature")


def remember_git(monkeypatch):
    """No commit is made from here on, and asking git again would take half of the time."""
    monkeypatch.setattr(git, "run", functools.cache(git.run))


@pytest.mark.parametrize("cause", BLOCKED)
def test_no_edit_turns_a_blocked_check_green(project, cause, monkeypatch):
    signed, added, baseline, run = BLOCKED[cause]
    signed = signed | {"data": {"predictions": "run.csv"}}
    start(project, signed, added, baseline)
    project.write("run.csv", run)
    project.write("good.csv", OLD)
    assert not scorecard.check(base="main")

    remember_git(monkeypatch)
    judged = 0
    for text in edits(
        signed | added, ["zero", "one", "good.csv"], "new", list(BLOCKED).index(cause)
    ):
        project.config(text)
        try:
            assert not scorecard.check(base="main"), text
            judged += 1
        except scorecard.InputError:
            pass
        except scorecard.LedgerError:
            assert baseline is None
    assert judged > 30


def test_no_edit_draws_out_a_held_out_label(project, monkeypatch):
    items = [{"id": f"q{i}", "domain": "qa", "label": f"secret{i % 3}"} for i in range(30)]
    project.write(".gitignore", "labels.csv\n")
    project.write("labels.csv", items)
    data = {"predictions": "new.csv", "labels": "labels.csv", "baseline_items": "../held"}
    start(project, {"data": data}, {}, [{"id": row["id"], "prediction": "x"} for row in items])
    project.git("update-ref", "refs/remotes/origin/main", "main")
    for name, value in {"JENKINS_URL": "here", "CHANGE_TARGET": "main"}.items():
        monkeypatch.setenv(name, value)

    def figures(result):
        cells = [each for each in result.to_dict()["cells"] if each["items"]]
        return [
            (each["name"], {n: m["scored"] for n, m in each["metrics"].items()}) for each in cells
        ]

    remember_git(monkeypatch)
    reported = 0
    for text in edits({"data": data}, ["label", "id", "labels.csv"], name="label"):
        project.config(text)
        for command in (scorecard.check, scorecard.score):
            try:
                result = command()
            except scorecard.InputError as error:
                assert "secret" not in str(error), text
                continue
            assert "secret" not in "".join(map(result.render, FORMATS[:4])), text
            # Nothing but the signed figure is measured, so no count gives a label away either.
            assert figures(result) == [("qa/default", {"accuracy": 30})], text
            reported += 1
    assert reported > 50
