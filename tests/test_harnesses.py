import json

import logs
import pytest
from logs import DATE


def values(done):
    assert done.code in (0, 1), done.err
    return {
        (c["domain"], n): m["value"] for c in done.json["cells"] for n, m in c["metrics"].items()
    }


def score(project, path):
    return project.run("score", path, "--format", "json")


def lm_eval_run(project, folder, strict=1, version=3, **results):
    project.write(
        f"{folder}/m/samples_gsm8k_{DATE}.jsonl", logs.lm_eval({"strict": strict, "flexible": 8})
    )
    project.write(
        f"{folder}/m/samples_arc_easy_{DATE}.jsonl", logs.lm_eval({"none": 6}, metric="acc")
    )
    results = {"versions": {"gsm8k": version}, "n-samples": {"gsm8k": {"effective": 10}}} | results
    project.write(f"{folder}/m/results_{DATE}.json", json.dumps(results))
    return folder


def test_lm_eval_tasks_are_domains_and_filters_are_metrics(project):
    expected = {("arc_easy", "acc"): 0.6, ("gsm8k", "exact_match,strict"): 0.1}
    done = score(project, lm_eval_run(project, "old"))
    assert values(done) == expected | {("gsm8k", "exact_match,flexible"): 0.8}
    assert done.json["pooled"][0]["metrics"]["acc"]["unscored"] == 0
    assert score(project, f"old/m/results_{DATE}.json").json == done.json
    project.config("data: {columns: {domain: doc.topic, capability: domain}}")
    assert len(score(project, "old").json["cells"]) == 4


def test_old_lm_eval_logs_keep_their_filters_apart(project):
    done = project.score(
        logs.lm_eval({"a": 1, "b": 8}, named=False), name=f"samples_t_{DATE}.jsonl"
    )
    assert values(done) == {("t", "exact_match"): 0.1, ("t", "exact_match,filter2"): 0.8}


def test_lm_eval_directions_and_scores_that_are_no_means(project):
    lm_eval_run(project, "run", higher_is_better={"arc_easy": {"acc": False}})
    project.write(
        f"run/m/samples_lambada_{DATE}.jsonl", logs.lm_eval({"none": 1}, metric="perplexity")
    )
    done = score(project, "run")
    assert (
        done.metric("arc_easy", "acc")["better"] == "lower"
        and "perplexity" in done.json["notes"][0]
    )


def test_lm_eval_refusals(project):
    file = project.folder / lm_eval_run(project, "run") / f"m/samples_gsm8k_{DATE}.jsonl"
    lines = file.read_text().splitlines(keepends=True)
    for kept, words in (
        (lines[:9], "states 10"),
        (lines[:15], "filter flexible"),
        (lines * 2, "twice"),
    ):
        file.write_text("".join(kept))
        assert score(project, "run").refused(file.name, words)
    file.unlink()
    assert score(project, "run").refused("no samples file: gsm8k")
    project.write("run/m/samples_gsm8k_2027-01-03T00-00-00.jsonl", "".join(lines))
    assert score(project, "run").refused("2 runs", DATE, "2027-01-03")


@pytest.mark.parametrize(
    "pack", [json.dumps, logs.as_eval, lambda log: logs.as_eval(log, zstandard=True)]
)
def test_inspect_epochs_are_runs_and_grades_are_numbers(project, pack):
    done = project.score(pack(logs.inspect("CIPN", "CCP ")), name="log")
    assert values(done) == {("quiz", "graded"): (1 + 0.5 + 0.5 + 0) / 4}
    assert (done.cell("quiz")["items"], done.metric("quiz", "graded")["unscored"]) == (4, 1)
    project.config("data: {columns: {domain: metadata.subject}}")
    assert values(score(project, "log")) == {("a", "graded"): 0.75, ("b", "graded"): 0.25}

    cut = logs.inspect("CCC")
    cut["samples"].pop()
    faults = {"cancelled": logs.inspect("CC", status="cancelled"), "no samples": logs.inspect()}
    for words, log in (faults | {"no scores": logs.inspect("  "), "states 3": cut}).items():
        assert project.score(pack(log), name="log").refused(words)


def test_promptfoo_keeps_providers_and_prompts_apart(project):
    log = logs.promptfoo(
        {("a", "p.txt: Hi"): "yyn", ("a", "q.txt: Yo"): "yne", ("b", "p.txt: Hi"): "nnn"}
    )
    found = {
        c["name"]: c["metrics"]["accuracy"] for c in project.score(json.dumps(log)).json["cells"]
    }
    assert {name: m["value"] for name, m in found.items()} == {
        "a/p.txt": 2 / 3,
        "a/q.txt": 0.5,
        "b/p.txt": 0,
    }
    assert found["a/q.txt"]["unscored"] == 1
    project.config("data: {columns: {domain: vars.n}}")
    assert project.score(json.dumps(log)).refused("twice")
    log["results"]["results"].pop()
    assert project.score(json.dumps(log)).refused("states 9")


def test_promptfoo_pairs_on_the_test_and_not_its_place(project):
    old = json.dumps(logs.promptfoo({("a", "Old prompt"): "yynn"}))
    new = json.dumps(logs.promptfoo({("b", "New prompt"): "ynyn"}, order=-1))
    found = project.check(new, against=old).metric("default")
    assert (found["shared"], found["lost"], found["gained"]) == (4, 1, 1)
    assert project.check(old.replace("equals", "contains"), against=old).json["counts"] == {
        "incomparable": 1
    }


def test_junit_a_run_that_skips_more_cannot_look_as_good(project):
    assert values(project.score(logs.junit("..fes"))) == {("Qa", "accuracy"): 0.5}
    assert project.check(logs.junit("..ss"), against=logs.junit("..ff")).json["counts"] == {
        "incomparable": 1
    }
    assert project.score(logs.junit("...").replace('tests="3"', 'tests="4"')).refused("states 4")
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    bomb = (
        f'<!DOCTYPE x [<!ENTITY e0 "ha">{laughs}]><testsuite><testcase name="&e10;"/></testsuite>'
    )
    assert project.score(bomb).refused("amplification")


def test_the_judge_and_the_task_version_are_the_protocol(project):
    old, new = (json.dumps(logs.inspect("CC", judge=judge)) for judge in ("grader-1", "grader-2"))
    assert (
        "grader-1 → grader-2" in project.check(new, against=old).metric("quiz", "graded")["reason"]
    )
    runs = lm_eval_run(project, "new", version=4), "--against", lm_eval_run(project, "old")
    assert "gsm8k.version 3 → 4" in project.run("check", *runs).text


@pytest.mark.parametrize("with_init", [False, True])
@pytest.mark.parametrize(
    "run",
    [
        lambda p, name, good: lm_eval_run(p, name, strict=good * 5),
        lambda p, name, good: p.write(
            name, logs.as_eval(logs.inspect("CC", "CC" if good else "IC"))
        ),
        lambda p, name, good: p.write(
            name, json.dumps(logs.promptfoo({("a", "p"): "yy" if good else "yn"}))
        ),
        lambda p, name, good: p.write(name, logs.junit(".." if good else ".f")),
    ],
    ids=["lm-eval", "inspect", "promptfoo", "junit"],
)
def test_from_a_log_to_a_verdict(project, run, with_init):
    old, new = run(project, "old", True), run(project, "new", False)
    assert not with_init or project.run("init", old).code == 0
    assert [project.run("check", log, "--against", old).code for log in (old, new)] == [0, 1]
    sign = ("--reason", "x", "--key", project.key)
    assert (
        project.run("rebase", old, *sign).code
        == project.run("rebase", "--thresholds-only", *sign).code
        == 0
    )
    assert [project.run("check", log).code for log in (old, new)] == [0, 1]
