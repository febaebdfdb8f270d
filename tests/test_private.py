"""What is private stays out of reports, errors and git."""

import gzip
import io
import json
import shlex
import shutil

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from runs import BASELINE, answers

import scorecard
from scorecard.metrics import registry

HELD_OUT = "data: {labels: labels.csv, baseline_items: ../held}\n"
LEAKY = "data: {labels: labels.csv, baseline_items: ../held, columns: {domain: label}}\n"
LABELS = [{"id": f"q{i}", "domain": "qa", "label": f"secret{i % 3}"} for i in range(30)]
GUESSES = [{"id": row["id"], "prediction": "secret0"} for row in LABELS]
RUN = answers("abab" * 5, "abaa" * 5)
BASE = ("--base", "main")


@pytest.fixture
def held_out(project):
    project.git("init")
    project.write(".gitignore", "*.csv\n")
    project.write("labels.csv", LABELS)
    project.config(HELD_OUT)
    project.commit()
    project.git("tag", "before")
    project.rebase(GUESSES)
    project.commit()
    project.git("update-ref", "refs/remotes/origin/main", "main")
    project.git("switch", "--create", "feature")
    return project


def test_a_changed_reading_is_refused_before_anything_is_read(held_out):
    held_out.config(HELD_OUT + "metrics: [accuracy, macro_f1]")
    shutil.move("labels.csv", "../labels.csv")
    shutil.move("../held", "../away")
    for command in ("check", "explain"):
        done = held_out.run(command, "new.csv", *BASE)
        assert done.refused("only a signed config", "in metrics", "scorecard rebase new.csv")
    shutil.move("../labels.csv", "labels.csv")
    shutil.move("../away", "../held")
    assert held_out.run("score", "new.csv").code == 0  # a maintainer's own terminal
    held_out.rebase(GUESSES)
    assert held_out.check(GUESSES, *BASE).code == 0


def test_a_branch_may_still_tighten_a_limit(held_out):
    held_out.config(HELD_OUT + "thresholds: [{min_value: 0.9}]")
    assert held_out.check(GUESSES, *BASE).code == 1


@pytest.mark.parametrize(
    "command",
    ["score", "check --against new.csv", "calibrate new.csv", "rebase --dry-run --reason x"],
)
@pytest.mark.parametrize("keeps_ledger", [True, False])
def test_in_ci_no_command_reads_by_an_unsigned_config(held_out, monkeypatch, command, keeps_ledger):
    monkeypatch.setenv("JENKINS_URL", "here")
    monkeypatch.setenv("CHANGE_TARGET", "main")
    assert held_out.run(*command.split(), "new.csv").code == 0
    held_out.write("new.csv", [row | {"correct": 1} for row in LABELS])
    held_out.config("data: {columns: {domain: label}}")
    if not keeps_ledger:
        shutil.rmtree(held_out.ledger)
    done = held_out.run(*command.split(), "new.csv")
    assert done.code == (2 if keeps_ledger else 3) and "secret" not in done.text


@pytest.mark.parametrize("clone", ["whole", "shallow"])
def test_a_job_with_no_base_goes_by_the_default_branch(held_out, monkeypatch, clone):
    shutil.rmtree(held_out.ledger)
    held_out.config(LEAKY)
    held_out.rebase(GUESSES)
    if clone == "shallow":
        held_out.git("update-ref", "-d", "refs/remotes/origin/main")
        held_out.git("clone", "--bare", "--branch", "main", ".", "../origin.git")
        held_out.git("remote", "add", "origin", "../origin.git")
    monkeypatch.setenv("CI", "true")
    for done in (held_out.score(GUESSES), held_out.check(GUESSES)):
        assert done.code == 3 and "secret" not in done.text


def test_a_first_ledger_cannot_vouch_for_another_reading(held_out):
    assert held_out.check(GUESSES, "--base", "before").code == 0
    shutil.rmtree(held_out.ledger)
    held_out.config(LEAKY)
    held_out.rebase(GUESSES)
    assert held_out.check(GUESSES, "--base", "before").refused("no ledger to vouch")


def saved(suffix):
    frame, file = pd.DataFrame(LABELS).assign(id=lambda f: "secret" + f["id"]), io.BytesIO()
    frame = frame.assign(domain="secretdomain")
    if suffix == "parquet":
        frame.to_parquet(file, compression=None)
    elif suffix.startswith("json"):
        frame.to_json(file, orient="records", lines=suffix == "jsonl")
    else:
        frame.to_csv(file, index=False)
    return gzip.compress(file.getvalue(), 0, mtime=0) if suffix.endswith("gz") else file.getvalue()


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_no_error_quotes_a_damaged_private_file(project, data):
    suffix = data.draw(st.sampled_from(["csv", "jsonl", "json", "parquet", "csv.gz"]))
    content = saved(suffix)
    start = data.draw(st.integers(0, len(content)))
    end = start + data.draw(st.integers(0, 40))
    put = data.draw(st.sampled_from([b"", b'"', b",", b"\n", b"\xff", b"\0", b"[", b"S", content]))
    project.write(f"labels.{suffix}", content[:start] + put + content[end:])
    metric = data.draw(st.sampled_from(["accuracy", "f1", "mae", "iou"]))
    project.config(f"data: {{labels: labels.{suffix}}}\nmetrics: [{metric}]")
    done = project.score([row | {"id": "secret" + row["id"]} for row in GUESSES])
    assert done.code in (0, 2) and "ecret" not in done.err, done.err


@pytest.mark.parametrize(
    "content",
    [
        "q1,qa,secret\nq2,qa,secret\n",
        "id,domain,label\nq1,secret,a\nq2,SECRET,a\n",
        "id,domain,label\nq1,secret,a\nq1,secret,b\n",
    ],
)
def test_nor_its_first_row_or_its_names(project, content):
    project.write("labels.csv", content)
    project.config(HELD_OUT)
    done = project.score(GUESSES)
    assert done.refused("labels.csv", "[private]") and "secret" not in done.err.lower()


def test_nor_does_a_plugin_or_a_crash(held_out, monkeypatch):
    monkeypatch.delenv("SCORECARD_DEBUG")

    @scorecard.metric(better="higher")
    def as_number(rows):
        return [float(label) for label in rows.text("label").to_pylist()]

    try:
        held_out.config(HELD_OUT + "metrics: [as_number]")
        done = held_out.score(GUESSES)
    finally:
        del registry.KINDS["as_number"]
    assert done.refused("as_number") and "secret" not in done.err

    monkeypatch.setattr("scorecard.api.stages.score_run", lambda *_: {}["secret"])
    held_out.config(HELD_OUT)
    done = held_out.score(GUESSES)
    assert done.refused("KeyError", code=4) and "secret" not in done.err


@pytest.fixture
def repository(project):
    project.git("init")
    return project


@pytest.mark.parametrize(("choice", "in_git"), [(1, True), (2, False)])
def test_untracked_labels_wait_for_either_line(repository, choice, in_git):
    done = repository.rebase(RUN, code=2)
    assert not repository.ledger.exists()
    repository.config(done.err.splitlines()[choice].strip())
    repository.rebase(RUN)
    assert (repository.ledger / "items").exists() == in_git


def test_in_a_terminal_it_asks_once(repository):
    def rebase(answer):
        asked = []
        repository.write("run.csv", RUN)
        options = {"reason": "x", "key": repository.key}
        scorecard.rebase("run.csv", **options, ask=lambda text: asked.append(text) or answer)
        return asked

    with pytest.raises(scorecard.InputError, match="private: false"):
        rebase(False)
    assert "run.csv" in rebase(True)[0]
    assert rebase(False) == []


def test_it_does_not_ask_where_nothing_new_would_enter(repository):
    repository.rebase(BASELINE, "--ledger", "no-labels")
    repository.rebase(RUN, "--ledger", "../outside")
    repository.rebase(RUN, "--dry-run")
    repository.commit()
    repository.rebase(RUN)


@pytest.mark.parametrize("how", ["encrypted", "linked", "in part", "metric's own", "later"])
def test_labels_that_only_look_tracked(repository, how):
    rows, run = RUN, "runs"
    if how == "metric's own":
        repository.config("metrics: {accuracy: {label: truth}}")
        rows = [{"id": r["id"], "truth": r["label"], "prediction": r["prediction"]} for r in RUN]
    if how == "later":
        repository.rebase([{"id": row["id"], "domain": "d", "correct": 1} for row in RUN])
    repository.write("runs/a.csv", rows[:10])
    if how == "encrypted":
        repository.write(".gitattributes", "*.csv filter=crypt\n")
    if how == "linked":
        shutil.move("runs/a.csv", "../a.csv")
        (repository.folder / "runs/a.csv").symlink_to("../../a.csv")
    repository.commit()
    if how not in ("encrypted", "linked"):
        repository.write("runs/b.csv", rows[10:])
    accept = ["--accept", "*"] if how == "later" else []
    done = repository.run("rebase", run, "--reason", "x", "--key", repository.key, *accept)
    assert done.refused("private: false")


@pytest.mark.parametrize("place", ["../held", "none"])
def test_going_private_says_how_to_remove_the_old_items(repository, place):
    def run(wrong):
        return answers("a" * 100, "b" * wrong + "a" * (100 - wrong))

    def config(data):
        repository.config(json.dumps({"data": data, "thresholds": [{"max_drop": 0.025}]}))

    config({"private": False})
    repository.rebase(run(0))
    config({"private": True, "baseline_items": place})
    done = repository.rebase(run(2))
    assert "still holds 2 item files" in done.text and "history" in done.text
    for line in done.out.splitlines()[-2:]:
        repository.git(*shlex.split(line)[1:])
    assert "items" not in repository.git("ls-files") and not (repository.ledger / "items").exists()

    assert repository.run("verify").code == repository.check(run(2)).code == 0
    assert "since entry 1" in repository.rebase(run(4), code=1).text  # the anchor still holds
    assert "still holds" not in repository.rebase(run(2)).text


@pytest.mark.parametrize("command", ["check", "explain", "rebase --dry-run --reason x"])
def test_a_job_with_no_base_keeps_what_only_main_calls_private(branch, monkeypatch, command):
    branch.git("switch", "main")
    branch.config("data: {private: true, baseline_items: none}")
    branch.commit()
    branch.git("update-ref", "refs/remotes/origin/main", "main")
    branch.git("switch", "feature")
    branch.write("new.csv", [*BASELINE, {"id": "x", "domain": "legal", "correct": "secret"}])
    monkeypatch.setenv("CI", "true")
    done = branch.run(*command.split(), "new.csv")
    assert done.refused("[private]") and "secret" not in done.text
