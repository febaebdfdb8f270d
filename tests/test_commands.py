"""The commands and the Python API, as a newcomer meets them."""

import shutil
import subprocess
import sys

import pandas as pd
import pytest
from runs import BASELINE, CANDIDATE, LIMIT, ROOT, cell

import scorecard


def test_the_demo_blocks_one_cell_and_leaves_nothing(project):
    done = project.run("demo")
    assert done.code == 0 and "BLOCKED by 1 of 4 cells" in done.out and "✗ faint/digit" in done.out
    assert not list(project.folder.iterdir())


def test_the_repositorys_own_gate(project):
    for name in ("thresholds.yaml", "baselines_ledger"):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, name)
    for model, code in (("baseline", 0), ("candidate", 1)):
        subprocess.run([sys.executable, ROOT / "examples/digits/evaluate.py", model], check=True)
        assert project.run("check").code == code
        shipped = pd.read_csv(ROOT / f"scorecard/demo/{model}.csv")["prediction"]
        assert (pd.read_csv("out/predictions.csv")["prediction"] == shipped).mean() > 0.99


def test_init_writes_a_config_that_works_and_overwrites_nothing(project):
    names = ["NO", "a: b", "1.10", "null", "né"]
    rows = [{"Question ID": 1, "subject": name, "y_true": 1, "y_pred": 1} for name in names * 1]
    assert project.run("init", project.write("out/run.csv", rows)).code == 0
    assert project.run("rebase", "--reason", "x", "--key", project.key).code == 0
    done = project.run("check", "--format", "json")
    assert (done.code, done.json["paired"], done.json["counts"]) == (0, True, {"pass": 5})
    project.config(LIMIT)
    assert "Kept" in project.run("init", "out/run.csv").out
    assert (project.folder / "thresholds.yaml").read_text() == LIMIT


def test_init_with_no_file_and_with_nothing_to_score(project):
    assert project.run("init", project.write("a.csv", "id,text\n1,x\n")).refused("nothing to score")
    assert project.run("init").code == project.score(BASELINE).code == 0


def test_the_python_api(project):
    old, new = pd.DataFrame(BASELINE), pd.DataFrame(CANDIDATE)
    result = scorecard.check(new, against=old, config={"thresholds": [{"max_drop": 0.05}]})
    assert not result.passed and not result
    frame = result.to_frame()
    assert frame[frame["pooled"]]["value"].tolist() == [0.78]
    verdicts = frame[~frame["pooled"]].set_index("domain")["verdict"].to_dict()
    assert verdicts == {"legal": "regressed", "retail": "pass"}
    assert "verdict" not in scorecard.score(new).to_frame()
    assert scorecard.rebase(old, reason="x", key=project.key).passed
    assert scorecard.check(new).to_dict() == project.check(CANDIDATE).json


@pytest.mark.parametrize("fault", [ZeroDivisionError, MemoryError, KeyboardInterrupt, EOFError])
def test_a_crash_is_never_a_verdict(project, monkeypatch, fault):
    def crash(*arguments, **options):
        raise fault

    monkeypatch.delenv("SCORECARD_DEBUG")
    monkeypatch.setattr("scorecard.api.commands.check", crash)
    done = project.check(BASELINE)
    assert done.code not in (0, 1) and "Traceback" not in done.err


def test_bad_usage_exits_2(project):
    assert project.run("check", "--nonsense").code == project.run("rebase").code == 2


def test_a_check_imports_only_what_it_needs(project):
    project.config("metrics: [accuracy, {m: {kind: mean, column: correct, better: higher}}]")
    project.rebase(cell("d", 1, 2))
    script = (
        "import sys; from scorecard.__main__ import run; run(['--help']);"
        "assert 'numpy' not in sys.modules; assert run(['check', 'new.csv']) == 0;"
        "assert not {'pandas', 'scipy', 'rich', 'scorecard.ci.github'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_shell_completion(project, monkeypatch):
    for name, value in {
        "_SCORECARD_COMPLETE": "complete_bash",
        "COMP_WORDS": "scorecard reb",
        "COMP_CWORD": "1",
    }.items():
        monkeypatch.setenv(name, value)
    assert project.run().out.split() == ["rebase"]


def test_an_empty_path_is_not_the_current_folder(project):
    assert project.check(BASELINE, "--against", "").refused("is empty")
