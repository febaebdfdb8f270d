"""No output overwrites an input, and a stream that is closed or full changes no exit code."""

import os
import subprocess
import sys

import logs
import pytest
from runs import BASELINE, CANDIDATE, LIMIT

needs_full = pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs /dev/full")


@pytest.fixture
def files(project):
    project.config(
        LIMIT + "data: {predictions: own.csv}\nevidence: [{level: L2, record: study.md}]"
    )
    for name in ("own.csv", "old.csv", "run/part.csv"):
        project.write(name, BASELINE)
    project.write("study.md", "A study.")
    project.write(f"logs/samples_t_{logs.DATE}.jsonl", logs.lm_eval(1))
    project.write(f"logs/results_{logs.DATE}.json", "{}")
    project.rebase(BASELINE)
    project.write("new.csv", CANDIDATE)
    (project.folder / "link.md").symlink_to("new.csv")
    os.link("old.csv", "twin.txt")
    return project


@pytest.mark.parametrize(
    "command",
    [
        "check new.csv --output new.csv",
        "check new.csv --output run/../new.csv",
        "check new.csv --report link.md",
        "check new.csv --against old.csv --report twin.txt",
        "check --output own.csv",
        "check run --output run/part.csv",
        "check run/*.csv --output run/part.csv",
        "check new.csv --output thresholds.yaml",
        "check new.csv --report study.md",
        "check new.csv --output a.md --report a.md",
        f"score logs/samples_t_{logs.DATE}.jsonl --report logs/results_{logs.DATE}.json",
        "rebase own.csv --reason x --key ../key --output ../key",
        "rebase own.csv --reason x --key ../key --output baselines_ledger/000002.entry",
        "explain new.csv --csv new.csv",
        "calibrate old.csv own.csv --output old.csv",
        "log --output baselines_ledger/000001.entry",
        "verify --output thresholds.yaml",
        "schema --output thresholds.yaml",
        "publish thresholds.yaml",
        "publish old.csv",
        "explain run --csv run/lost.csv",
    ],
)
def test_no_output_overwrites_an_input(files, command):
    def contents():
        return {
            path: path.read_bytes() for path in files.folder.parent.rglob("*") if path.is_file()
        }

    before = contents()
    assert files.run(*command.split()).refused("file")
    assert contents() == before


def test_a_report_may_replace_an_earlier_one_in_the_runs_folder(files):
    for _ in range(2):
        assert (
            files.run("check", "run", "--report", "run/a.json", "--report", "run/a.html").code == 0
        )


def shell(command):
    done = subprocess.run(
        f"{sys.executable} -m scorecard {command}", shell=True, capture_output=True, text=True
    )
    assert "Traceback" not in done.stderr
    return done


@needs_full
@pytest.mark.parametrize("streams", [">&-", "<&- >&- 2>&-", ">/dev/full", ">/dev/full 2>&1"])
def test_the_exit_code_is_the_verdict_whatever_the_streams(files, streams):
    codes = [
        shell(f"check {run} {streams}").returncode for run in ("old.csv", "new.csv", "none.csv")
    ]
    assert codes == [0, 1, 2]


@needs_full
def test_a_report_that_is_the_commands_whole_work_must_arrive(files):
    done = shell("score >/dev/full")
    assert done.returncode == 2 and "standard output: No space" in done.stderr


@needs_full
@pytest.mark.parametrize(
    "output", [">/dev/full", "--output /dev/full", "--format junit --thresholds-only"]
)
def test_a_rebase_that_has_written_its_entry_says_so(files, output):
    done = shell(f"rebase --reason x --key ../key {output}")
    assert done.returncode == 0 and "entry 2 was written" in done.stderr
    assert (files.ledger / "000002.entry").exists()
