"""A rebase that is killed, finds the disk full or races another loses nothing."""

import errno
import itertools
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from runs import BASELINE, CANDIDATE

import scorecard
from scorecard.ledger import writing

# Dies with no clean-up just before its Nth sync or rename: the points between which a write stands.
KILLED = """
import itertools, os, sys
from scorecard.__main__ import run
steps = itertools.count()
def dying(function):
    return lambda *a, **k: os._exit(9) if next(steps) == int(sys.argv[1]) else function(*a, **k)
os.fsync, os.replace = dying(os.fsync), dying(os.replace)
sys.exit(run(sys.argv[2:]))
"""


def baseline_is(project, rows):
    done = project.check(rows)
    return project.run("verify").code == 0 and done.metric("legal")["delta"] == 0


def test_killed_at_any_step(project):
    project.rebase(BASELINE)
    rebase = ["rebase", project.write("next.csv", CANDIDATE), "--accept=*", "--reason=x"]
    for step in itertools.count():
        command = [sys.executable, "-c", KILLED, str(step), *rebase, f"--key={project.key}"]
        if subprocess.run(command, capture_output=True).returncode != 9:
            break
        assert baseline_is(project, BASELINE)
    assert step >= 6 and baseline_is(project, CANDIDATE)


@pytest.mark.parametrize("step", range(3))
def test_a_full_disk_at_any_step(project, monkeypatch, step):
    project.rebase(BASELINE)
    steps = itertools.count()

    def sync(_):
        if next(steps) == step:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", sync)
        assert project.rebase(CANDIDATE, "--accept", "*", code=2).refused("No space", "as it was")
    assert baseline_is(project, BASELINE) and not list(project.ledger.rglob("*.partial"))
    project.rebase(CANDIDATE, "--accept", "*")


def test_of_two_racing_rebases_one_lands_and_the_other_is_told(project, monkeypatch):
    project.rebase(BASELINE)
    both_ready, append = Barrier(2, timeout=30), writing.append
    monkeypatch.setattr(writing, "append", lambda *given: (both_ready.wait(), append(*given))[1])
    with ThreadPoolExecutor(2) as pool:
        racers = {
            reason: pool.submit(scorecard.rebase, "new.csv", reason=reason, key=project.key)
            for reason in "ab"
        }
    (winner,) = (reason for reason, racer in racers.items() if not racer.exception())
    assert any("meanwhile" in str(racer.exception()) for racer in racers.values())
    assert project.check(BASELINE).json["baseline"]["reason"] == winner
