"""The three guides, from install to a binding check, on their own commands alone."""

import os
import re
import shutil
import subprocess

import pytest
from runs import ROOT, needs_posix

pytestmark = [needs_posix, pytest.mark.xdist_group("guides")]


def blocks(page):
    return re.findall(
        r"```(sh|yaml)\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL
    )


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The variables that the page on installing leaves in a shell."""
    clone = tmp_path_factory.mktemp("guides") / "clone"
    shutil.copytree(
        ROOT, clone, ignore=shutil.ignore_patterns(".git", ".venv", ".*_cache", "__pycache__")
    )
    ((_, commands),) = blocks("install.md")
    script = f'{commands}\nprintf "\\n%s\\n%s" "$PATH" "$CLONE"'
    # Compiling every module of the dependencies would take most of the time.
    done = subprocess.run(
        ["sh", "-ec", script],
        cwd=clone,
        env=os.environ | {"PIP_NO_COMPILE": "0"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return dict(zip(("PATH", "CLONE"), done.stdout.splitlines()[-2:], strict=True))


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ("judge.md", "answer: I cannot help with that."),
        ("harness.md", "What is"),
        ("tutorial.md", "answered as"),
    ],
)
def test_a_guide_ends_in_a_binding_check(installed, project, page, shown):
    def run(line):
        done = subprocess.run(
            line, shell=True, env=os.environ | installed, capture_output=True, text=True
        )
        assert done.returncode == ("exits 1" in line), line + done.stdout + done.stderr
        return done.stdout

    printed = []
    for language, block in blocks(page):
        if language == "yaml":
            project.config(block)
        else:
            printed += map(run, block.splitlines())
    assert shown in "".join(printed)
    assert "pull_request" in project.git("show", "main:.github/workflows/scorecard.yml")

    # A branch cannot get the worse model through by loosening its config.
    project.git("checkout", "main", "--", "baselines_ledger")
    project.git("clean", "--force", "baselines_ledger")
    config = project.folder / "thresholds.yaml"
    project.config(re.sub(r"max_drop: [\d.]+", "max_drop: 9", config.read_text()))
    assert "not signed" in " ".join(run("scorecard check --base main # exits 1").split())
