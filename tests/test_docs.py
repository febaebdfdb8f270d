"""The manual's commands, examples and picture are real."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml
from runs import BASELINE, CANDIDATE, ROOT, needs_posix, needs_ssh

from scorecard.config.settings import parse_config
from scorecard.metrics.registry import KINDS

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.fixture
def two_files(project, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    shutil.copy(ROOT / "scorecard/demo/baseline.csv", "old.csv")
    shutil.copy(ROOT / "scorecard/demo/candidate.csv", "new.csv")
    project.git("init")
    return project


@needs_posix
def test_the_readmes_commands_run_as_written(two_files):
    for line in blocks("README.md", "sh")[1].splitlines():
        done = subprocess.run(line, shell=True, capture_output=True, text=True)
        assert done.returncode == ("exits 1" in line), line + done.stdout + done.stderr


def test_the_python_example(two_files, capsys):
    exec(blocks("docs/commands.md", "python")[0])
    assert "BLOCKED" in capsys.readouterr().out


@needs_posix
@needs_ssh
@pytest.mark.skipif(not shutil.which("jq"), reason="needs jq")
def test_verifying_with_stock_tools(tmp_path):
    ledger = shutil.copytree(ROOT / "tests/fixtures/format-1/baselines_ledger", tmp_path / "ledger")
    command = ["sh", "-c", f"TMPDIR={tmp_path}\n{blocks('docs/trust.md', 'sh')[0]}"]
    assert subprocess.run(command, cwd=ledger).returncode == 0
    (ledger / "000002.entry").unlink()
    assert subprocess.run(command, cwd=ledger).returncode == 1


def test_every_option_that_the_manual_names_exists(project):
    for page in PAGES:
        for command, rest in re.findall(
            r"scorecard ((?:keys )?[a-z]+)((?: [^`\n#]*)?--[^`\n#]*)", page.read_text("utf-8")
        ):
            known = project.run(*command.split(), "--help")
            assert known.code == 0 and all(
                option in known.out for option in re.findall(r"--[a-z-]+", rest)
            )


def test_links_and_the_list_of_metrics():
    for page in PAGES:
        for target, anchor in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            linked = page.parent / (target or page.name)
            assert linked.exists(), (page, target)
            assert not anchor or f"# {anchor}\n" in re.sub(
                r"(?<=\w) ", "-", linked.read_text("utf-8").lower()
            )
    listed = (ROOT / "docs/metrics.md").read_text("utf-8")
    assert all(f"`{kind}`" in listed for kind in KINDS)


def test_the_picture_is_the_demos_output():
    assert runpy.run_path(ROOT / "docs/picture.py")["draw"]() == (
        ROOT / "docs/blocked.svg"
    ).read_text("utf-8")


def as_editors_read(text):
    """In their YAML, a date is text."""
    return json.loads(json.dumps(yaml.safe_load(text), default=str))


@needs_posix
@pytest.mark.parametrize("entries", [1, 3])
def test_merging_a_release_branch(branch, entries):
    branch.git("switch", "--create", "release")
    for _ in range(entries):
        branch.rebase(CANDIDATE, "--accept", "legal")
    branch.commit()
    branch.git("switch", "main")
    branch.rebase(BASELINE)
    branch.commit()
    branch.git("switch", "release")
    assert branch.check(CANDIDATE, "--base", "main").refused("must keep its own", code=3)

    for line in blocks("docs/upkeep.md", "sh")[-1].splitlines():
        assert subprocess.run(line, shell=True, capture_output=True).returncode == 0, line
    assert branch.check(CANDIDATE, "--base", "main").json["blocking"] == ["legal/default"]
    branch.rebase(CANDIDATE, "--accept", "legal")
    assert branch.check(CANDIDATE, "--base", "main").code == 0
    branch.commit()
    branch.git("switch", "release")
    assert branch.run("verify", "--format", "json").json["seq"] == 1 + entries


def test_the_schema_agrees_with_the_reader(project):
    schema = project.run("schema").json
    jsonschema.Draft202012Validator.check_schema(schema)
    valid = jsonschema.Draft202012Validator(schema).is_valid
    good = [
        file.read_text() for file in (ROOT / "thresholds.yaml", *ROOT.glob("examples/*/*.yaml"))
    ]
    for text in [
        *good,
        *blocks("docs/config.md", "yaml"),
        *blocks("docs/upkeep.md", "yaml"),
        *blocks("docs/slicing.md", "yaml"),
        *blocks("docs/reports.md", "yaml"),
        *blocks("docs/recipes.md", "yaml"),
        "capabilities: {a: {domains: [NO, 010]}}",
    ]:
        assert parse_config(text, "example", Path(), True) and valid(as_editors_read(text))
    for text in (
        "thresholds: [{maxdrop: 1}]",
        "thresholds: [{max_drop: -1}]",
        "metrics: {f1: {beta: 2}}",
        "metrics: {m: {kind: mean}}",
    ):
        assert not valid(yaml.safe_load(text))
