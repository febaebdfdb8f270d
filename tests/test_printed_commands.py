"""Every command that a report prints works as printed, wherever the files are."""

import re
import shlex
import subprocess
import sys

import pytest
import yaml
from runs import BASELINE, CANDIDATE, cell, needs_posix

import scorecard
from scorecard.common.placeholders import Placeholder

pytestmark = [needs_posix, pytest.mark.usefixtures("own_kinds")]
PLUGIN = "import scorecard\n@scorecard.metric('higher')\ndef mine(rows):\n    return rows.flags('correct')\n"
PLACES = ("--config", "my gate/rules.yaml", "--plugin", "my gate/mine.py")
LEDGER = ("--ledger", "my gate/book")
NEW, OLD = "out dir/new run.csv", "out dir/old run.csv"
FAILING = [row | {"correct": ""} for row in BASELINE[:3]] + BASELINE[3:]
# The rules, and a run that makes a report print commands.
SCENES = {
    "a drop": ([{"max_drop": 0.05}], CANDIDATE),
    "a doubtful drop": ([], BASELINE[:900] + cell("legal", 89, 100)),
    "deleted items": ([], BASELINE[5:]),
    "errors": ([], FAILING),
    "another sample": (
        [],
        cell("retail", 630, 900, start=5000) + cell("legal", 90, 100, start=5000),
    ),
    "a pooled drop": (
        [{"max_drop": 1}, {"pooled": True, "max_drop": 0}],
        cell("retail", 400, 900) + BASELINE[900:],
    ),
    "a new cell": ([], BASELINE + cell("fresh", 5, 9)),
    "a gain": ([], cell("retail", 800, 900) + BASELINE[900:]),
}


def commands(text):
    joined = text.replace("\\\n", " ")
    return [shlex.split(line) for line in re.findall(r"(?m)^[# ]*scorecard (.*)$", joined)]


@pytest.fixture
def gate(project, monkeypatch):
    def start(rules, run):
        config = {"metrics": ["mine"], "thresholds": rules or [{"max_drop": 0}]}
        project.write(PLACES[1], yaml.safe_dump(config))
        project.write(PLACES[3], PLUGIN)
        project.write(OLD, BASELINE)
        project.write(NEW, run)

    monkeypatch.setenv("SCORECARD_SIGNING_KEY", project.key.read_text())
    return start


def run_all(project, text):
    """With only what a person must supply: a reason, and reruns."""
    found = commands(text)
    for words in found:
        words = ["A true reason" if word in set(Placeholder) else word for word in words]
        for name in filter(re.compile(r"RUN\d").fullmatch, words):
            project.write(name, BASELINE)
        done = project.run(*words)
        assert done.code == 0 or (words[0] == "check" and done.code == 1), (words, done.text)
        assert words[0] != "explain" or re.search(r"\d+ items? ", done.out)
    return [words[0] for words in found]


@pytest.mark.parametrize("format", ["text", "markdown"])
@pytest.mark.parametrize("scene", SCENES)
def test_against_a_ledger(project, gate, scene, format):
    gate(*SCENES[scene])
    assert project.run("rebase", OLD, *PLACES, *LEDGER, "--reason", "First").code == 0
    first = project.run("check", NEW, *PLACES, *LEDGER, "--format", format)
    assert run_all(project, first.out) == ["explain", "rebase"][first.code == 0 :]
    assert scene == "a doubtful drop" or project.run("check", NEW, *PLACES, *LEDGER).code == 0


@pytest.mark.parametrize("scene", ["a drop", "a doubtful drop", "deleted items"])
def test_against_a_run(project, gate, scene):
    gate(*SCENES[scene])
    assert "explain" in run_all(project, project.run("check", NEW, "--against", OLD, *PLACES).out)


def test_from_python(project, gate):
    gate(*SCENES["a drop"])
    scorecard.load_plugin(PLACES[3])
    places = {"config": project.folder / PLACES[1], "ledger": LEDGER[1]}
    scorecard.rebase(OLD, reason="First", **places)
    assert run_all(project, scorecard.check(NEW, **places).render()) == ["explain", "rebase"]


def test_of_the_other_commands(project, gate):
    gate(*SCENES["a drop"])
    assert run_all(project, project.run("check", OLD, *PLACES).err) == ["rebase"]
    assert run_all(project, project.run("publish", "my card.md", "--check", *PLACES).out) == [
        "publish"
    ]
    assert run_all(project, project.run("compare", OLD, NEW, *PLACES).out) == ["check"]
    again = project.write("again.csv", BASELINE[:900] + cell("legal", 89, 100))
    assert run_all(project, project.run("calibrate", OLD, again, *PLACES).out) == ["rebase"] * 2
    refused = project.run("rebase", NEW, *PLACES, "--reason", "Worse", "--meta", "run=7")
    assert refused.code == 1 and run_all(project, refused.out) == ["rebase"]
    assert "run=7" in project.run("log", *PLACES).out


def test_pytest_shows_the_whole_report(project):
    project.write("old.csv", BASELINE)
    project.write("new.csv", CANDIDATE)
    project.write(
        "test_gate.py",
        "import scorecard\ndef test_gate():\n"
        "    result = scorecard.check('new.csv', against='old.csv')\n    assert result.passed, result\n",
    )
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True)
    report = scorecard.check("new.csv", against="old.csv").render()
    assert done.returncode == 1 and all(line in done.stdout for line in report.splitlines())
