import csv
import functools
import gc
import json
import os
import shlex
import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import typer
from hypothesis import settings
from runs import BASELINE, LIMIT

from scorecard.__main__ import run
from scorecard.ledger.keys import new_key
from scorecard.metrics import registry

# The tests run in several processes, in which OpenBLAS's own threads would only fight.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Building the parser anew would take a third of each small command.
typer.main.get_command = functools.cache(typer.main.get_command)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.register_profile("thorough", settings.get_profile("seeded"), max_examples=400)
settings.load_profile("seeded")


OTHERS = ("GITHUB_", "GITLAB_", "CI_", "JENKINS_", "CHANGE_", "GIT_", "SSH_")


@dataclass
class Done:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def text(self):
        """All that was printed, with line breaks undone."""
        return " ".join((self.out + self.err).split())

    def cell(self, domain, capability=None):
        (found,) = (
            cell
            for cell in self.json["cells"]
            if cell["domain"] == domain and capability in (None, cell["capability"])
        )
        return found

    def metric(self, domain, name="accuracy"):
        return self.cell(domain)["metrics"][name]

    def refused(self, *words, code=2):
        assert self.code == code, self.text
        for word in words:
            assert word in self.err
        return True


class Project:
    """A user's folder, with the command line run in this process."""

    def __init__(self, folder, capsys):
        self.folder, self.capsys = folder, capsys
        self.key = folder.parent / "key"
        new_key(self.key, "tester")
        self.ledger = folder / "baselines_ledger"

    def write(self, name, content):
        """Text, bytes, or rows as dictionaries."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str | bytes):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        else:
            with path.open("w", newline="", encoding="utf-8") as file:
                writer = csv.DictWriter(file, list(content[0]))
                writer.writeheader()
                writer.writerows(content)
        return name

    def config(self, text):
        self.write("thresholds.yaml", text)

    def run(self, *arguments):
        self.capsys.readouterr()
        code = run([str(argument) for argument in arguments])
        return Done(code, *self.capsys.readouterr())

    def score(self, rows, *arguments, name="new.csv"):
        return self.run("score", self.write(name, rows), "--format", "json", *arguments)

    def check(self, rows, *arguments, against=None, format="json"):
        if against is not None:
            arguments = (*arguments, "--against", self.write("old.csv", against))
        return self.run("check", self.write("new.csv", rows), "--format", format, *arguments)

    def rebase(self, rows, *arguments, code=0, key=None):
        options = ("--reason", "for a test", "--key", key or self.key, *arguments)
        done = self.run("rebase", self.write("new.csv", rows), *options)
        assert done.code == code, done.text
        return done

    def follow(self, done):
        """Runs the command that ends a report in text, as it was printed."""
        printed = done.out[done.out.rindex("\n  scorecard ") :].replace("\\\n", " ")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SCORECARD_SIGNING_KEY", self.key.read_text())
            return self.run(*shlex.split(printed)[1:])

    def git(self, *arguments, folder=None):
        done = subprocess.run(
            ["git", *map(str, arguments)], cwd=folder or self.folder, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", "A change")


@pytest.fixture(autouse=True)
def clean_environment(tmp_path, monkeypatch):
    for name in list(os.environ):
        ours = name.startswith("SCORECARD_") and name != "SCORECARD_REFERENCE_DATA"
        if ours or name.startswith(OTHERS) or name in ("CI", "PROOF_SEED"):
            monkeypatch.delenv(name)
    home = tmp_path / "home"
    home.mkdir()
    (home / ".gitconfig").write_text(
        "[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n"
    )
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("SCORECARD_DEBUG", "1")


@pytest.fixture
def project(tmp_path, monkeypatch, capsys):
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return Project(folder, capsys)


@pytest.fixture
def folding_early(monkeypatch):
    """Cells of over 500 items are folded."""
    monkeypatch.setattr("scorecard.runs.scan.MAX_ROWS", 1000)
    monkeypatch.setattr("scorecard.tallies.folding.SMALL_CELL", 500)


@pytest.fixture
def later(monkeypatch):
    """Moves the clock on by some days, and returns the new day."""

    class Clock(datetime):
        ahead = timedelta()

        @classmethod
        def now(cls, tz=None):
            return start + cls.ahead

    def move(days):
        Clock.ahead += timedelta(days)
        return Clock.now().date()

    start = datetime.now(UTC)
    for module in ("config.dates", "ledger.writing", "reports.phrases"):
        monkeypatch.setattr(f"scorecard.{module}.datetime", Clock)
    return move


@pytest.fixture
def reference():
    if "SCORECARD_REFERENCE_DATA" not in os.environ:
        pytest.skip("SCORECARD_REFERENCE_DATA is not set")
    return Path(os.environ["SCORECARD_REFERENCE_DATA"])


@pytest.fixture
def branch(project):
    """A branch off a main whose ledger has one entry."""
    project.git("init")
    project.write(".gitignore", "new.csv\n")
    project.config(LIMIT)
    project.rebase(BASELINE)
    project.commit()
    project.git("switch", "--create", "feature")
    return project


@pytest.fixture
def own_kinds():
    before = dict(registry.KINDS)
    registry.load_plugins.cache_clear()
    yield
    registry.KINDS.clear()
    registry.KINDS.update(before)


def pytest_collection_finish():
    """Or else the collector would search the libraries and the tests themselves, again and again."""
    gc.freeze()
