"""Which items of two real logs are the same, and which logs in a folder make one run."""

import json
import shutil

import logs
import pytest
from logs import FOLDER, check, figures, score
from runs import ROOT


def counts(done):
    """Of the one cell: its missing and its added items."""
    (cell,) = done.json["cells"]
    return cell["missing"], cell["added"]


@pytest.mark.parametrize(
    ("new", "old"),
    [
        ("inspect/old.json", "inspect/old.eval"),
        ("inspect/reordered.eval", "inspect/old.eval"),
        ("inspect/generated-1.eval", "inspect/generated-2.eval"),
        ("inspect/panel.eval", "inspect/panel.eval"),
        ("lm-eval/again", "lm-eval/invocations/*/samples_code_*"),
        ("promptfoo/old.jsonl", "promptfoo/old.json"),
        ("promptfoo/generated-1.json", "promptfoo/generated-2.json"),
        ("promptfoo/generated-1.jsonl", "promptfoo/generated-2.json"),
        ("promptfoo/chained-2.json", "promptfoo/chained-1.json"),
        ("promptfoo/bare.jsonl", "promptfoo/bare.json"),
        ("deepeval/calls", "deepeval/plain"),
        ("deepeval/best", "deepeval/old"),
        ("junit/pytest-old.xml", "junit/pytest-flaky.xml"),
        ("junit/pytest-flaky.xml", "junit/pytest-old.xml"),
    ],
)
def test_the_same_items_pass(project, new, old):
    done = check(project, new, old)
    assert done.code == 0 and all(c["missing"] == c["added"] == 0 for c in done.json["cells"])


@pytest.mark.parametrize(
    ("new", "old", "expected"),
    [
        ("inspect/deleted.eval", "inspect/old.eval", (1, 0)),
        ("inspect/reworded.eval", "inspect/old.eval", (4, 4)),
        ("inspect/pictures-2.eval", "inspect/pictures-1.eval", (4, 1)),  # three are relabelled
        ("lm-eval/deleted", "lm-eval/plain", (1, 0)),
        ("promptfoo/stripped-new.json", "promptfoo/stripped-old.json", (1, 0)),
        ("promptfoo/faults.json", "promptfoo/old.json", (2, 0)),
        ("deepeval/deleted", "deepeval/plain", (1, 0)),
    ],
)
def test_other_items_block_and_are_counted(project, new, old, expected):
    done = check(project, new, old)
    assert (done.code, counts(done)) == (1, expected)


def test_a_reworded_question_can_be_paired_by_the_line_that_the_report_gives(project):
    runs = "inspect/reworded.eval", "inspect/old.eval"
    project.config(
        check(project, *runs, "text").text.split("own ids, set ")[1].split(" for both")[0]
    )
    assert check(project, *runs).code == 0


def test_an_id_that_names_a_sample_is_kept(project):
    def log(name):
        document = logs.document("inspect/old.json")
        for sample in document["samples"]:
            sample |= {
                "id": f"sums/{'abcd'[sample['id'] - 1]}",
                "input": f"{name} {sample['input']}",
            }
        return json.dumps(document | {"reductions": None})

    assert project.check(log("Think."), against=log("Answer.")).code == 0


def test_promptfoo_pairs_on_the_test_whatever_its_place_and_prompt(project):
    found = check(project, "promptfoo/new.json", "promptfoo/old.json").metric("default")
    assert (found["shared"], found["lost"], found["gained"]) == (4, 2, 0)
    old = logs.one("promptfoo/old.json").read_text()
    edited = project.check(old.replace("starts-with", "contains"), against=old)
    assert edited.json["counts"] == {"incomparable": 1}


@pytest.mark.parametrize(("name", "items"), [("repeats", 2), ("redacted", 3), ("bare", 4)])
def test_promptfoo_tells_repeats_from_tests_that_look_alike(project, name, items):
    assert score(project, f"promptfoo/{name}.json").cell("default")["items"] == items


@pytest.mark.parametrize(
    ("new", "old"),
    [
        ("inspect/new.eval", "inspect/old.eval"),
        ("inspect/at-least-new.eval", "inspect/at-least-old.eval"),
        ("inspect/perplexity-new.eval", "inspect/perplexity-old.eval"),
        ("lm-eval/named-new", "lm-eval/named-old"),
        ("lm-eval/named-new/samples_*", "lm-eval/named-old/samples_*"),
        ("lm-eval/named-new/eval_*", "lm-eval/named-old/eval_*"),
        ("promptfoo/named-new.json", "promptfoo/named-old.json"),
        ("deepeval/new", "deepeval/old"),
        ("junit/pytest-failing.xml", "junit/pytest-old.xml"),
        ("junit/pytest-new.xml", "junit/pytest-flaky.xml"),
        ("junit/playwright-small.xml", "junit/playwright-large.xml"),
    ],
)
@pytest.mark.parametrize("with_init", [False, True])
def test_from_a_log_to_a_verdict(project, new, old, with_init):
    new, old, sign = FOLDER / new, FOLDER / old, ("--reason", "x", "--key", project.key)
    assert not with_init or project.run("init", old).code == 0
    assert check(project, old, old).code == 0
    assert check(project, new, old).json["counts"].keys() - {"pass"} == {"regressed"}
    assert project.run("rebase", old, *sign).code == 0
    assert project.run("rebase", "--thresholds-only", *sign).code == 0
    assert [project.run("check", log).code for log in (old, new)] == [0, 1]


def test_a_run_that_skips_more_cannot_look_as_good(project):
    old = logs.one("junit/pytest-new.xml").read_text()
    new = (
        old.replace("failure ", "skipped ")
        .replace("/failure", "/skipped")
        .replace('failures="1"', "")
    )
    assert project.check(new, against=old).json["counts"] == {"incomparable": 1, "pass": 1}


@pytest.mark.parametrize(
    ("pattern", "old", "new", "words"),
    [
        ("inspect/old.json", '"task_version": 0', '"task_version": 1', "sums.version 0 → 1"),
        ("deepeval/old/*.json", "mock judge", "other judge", "judge mock judge → other judge"),
    ],
)
def test_a_logs_settings_are_its_protocol(project, pattern, old, new, words):
    text = json.dumps(logs.document(pattern))
    assert words in project.check(text.replace(old, new), against=text, format="text").text


def test_a_reducer_and_a_judge_are_protocol_too(project):
    done = check(project, "inspect/at-least-old.eval", "inspect/old.eval", "text")
    assert done.code == 1 and "reducer none → at_least_3" in done.text
    old = json.dumps(logs.document("inspect/old.json")).replace('"match"', '"model_graded_qa"')
    new = json.loads(old)
    new["eval"]["model_roles"] = {"grader": [{"model": "a"}, {"model": "b"}]}
    assert "sums.judge" in project.check(json.dumps(new), against=old, format="text").text


@pytest.mark.parametrize(
    ("folder", "expected"),
    [
        ("inspect/set", {"quiz": 0.75}),
        ("inspect/set/eval-set.json", {"quiz": 0.75}),
        ("inspect/shards", {"quiz": 0.75}),
        ("inspect/arguments", {"quiz (language=de)": 0.25, "quiz (language=en)": 0.75}),
        ("inspect/models", {"quiz (model=mockllm/a)": 0.75, "quiz (model=mockllm/b)": 0.75}),
        ("lm-eval/invocations", {"plain": 0.75, "code": 0.75}),
        ("lm-eval/models", {"plain (model=a)": 0.75, "plain (model=b)": 0.25}),
        ("lm-eval/shots", {"plain (shots=0)": 0.75, "plain (shots=1)": 0.75}),
    ],
)
def test_folders_as_the_tools_leave_them(project, folder, expected):
    done = score(project, folder)
    assert {domain: value for (domain, _), value in figures(done).items()} == expected
    assert all(cell["items"] == 4 for cell in done.json["cells"]) and "not read" not in done.out


def test_models_and_arguments_are_columns(project):
    project.config("data: {columns: {capability: model}}")
    assert [c["name"] for c in score(project, "lm-eval/models").json["cells"]] == [
        "plain/a",
        "plain/b",
    ]
    project.config("data: {columns: {domain: args.language}}")
    assert figures(score(project, "inspect/arguments")) == {
        ("de", "match"): 0.25,
        ("en", "match"): 0.75,
    }
    project.config("data: {columns: {run: model}}")
    assert figures(score(project, "lm-eval/models")) == {("plain", "exact_match"): 0.5}


@pytest.mark.parametrize("folder", ["inspect/twice", "lm-eval/twice", "deepeval/twice"])
def test_two_runs_in_a_folder_are_refused_with_a_line_that_averages_them(project, folder):
    done = score(project, folder)
    assert done.refused("several runs")
    project.config(done.err.splitlines()[-1])
    assert score(project, folder).json["cells"][0]["items"] == 4


def test_an_eval_set_must_be_finished(project):
    failed, retried = sorted(logs.copied(project, "inspect/set", "run").glob("*.eval"))
    retried.unlink()
    assert project.run("score", "run").refused('"error"', "eval-retry")
    failed.unlink()
    assert project.run("score", "run").refused("no log: quiz")
    assert score(project, "inspect/invalidated.eval").refused("invalidated")


def test_a_results_file_may_be_renamed(project):
    (results,) = logs.copied(project, "lm-eval/named-old", "run").glob("*.json")
    results.rename(results.with_name("scores.json"))
    assert (
        project.run("score", "run", "--format", "json").metric("own", "rudeness")["better"]
        == "lower"
    )


def test_junit_files_that_share_tests_are_projects(project):
    for name, outcome in (("unit", "old"), ("nightly", "new")):
        project.write(f"run/{name}.xml", logs.one(f"junit/pytest-{outcome}.xml").read_bytes())
    logs.copied(project, "junit/jest.xml", "run/jest.xml")
    done = project.run("score", "run", "--format", "json")
    values = [
        done.cell("suite", name)["metrics"]["accuracy"]["value"] for name in ("unit", "nightly")
    ]
    assert values == [1, 0.75] and done.cell("sums")["capability"] == "default"


@pytest.mark.parametrize(
    ("path", "column", "expected"),
    [
        ("inspect/thinned.eval", "metadata.source.part", {"0": 1, "1": 0.5}),
        ("inspect/old.eval", "metadata.topic", {"even": 1, "odd": 0.5}),
        ("lm-eval/plain", "doc.topic", {"even": 1, "odd": 0.5}),
        ("promptfoo/old.json", "metadata.topic", {"even": 1, "odd": 0.5}),
        ("deepeval/plain", "metadata.topic", {"even": 1, "odd": 0.5}),
    ],
)
def test_a_logs_fields_can_slice_it(project, path, column, expected):
    project.config(f"data: {{columns: {{domain: {column}}}}}")
    assert {
        domain: value for (domain, _), value in figures(score(project, path)).items()
    } == expected


def test_labels_and_manifests_go_by_the_logs_own_ids(project):
    project.write("study.md", "A study.")
    project.write("trained.csv", "id\n2\n")
    project.config("evidence: [{level: L3, record: study.md, training_manifest: trained.csv}]")
    assert "overlaps 1 row" in project.run("score", FOLDER / "inspect/old.eval").text
    project.write("labels.csv", "id,label\n1,ANSWER: 0\n2,ANSWER: 7\n")
    project.config("data: {labels: labels.csv}\nmetrics: [accuracy]")
    assert figures(score(project, "inspect/old.eval")) == {("default", "accuracy"): 0.5}


@pytest.mark.parametrize(("harness", "lost"), [("inspect", 1), ("lm-eval", 2), ("promptfoo", 2)])
def test_a_ledger_of_format_1_still_pairs_with_logs(project, harness, lost):
    made = ROOT / "tests/fixtures/format-1-logs" / harness
    shutil.copytree(made, project.folder, dirs_exist_ok=True)
    assert project.run("check", "old").code == 0
    assert project.run("rebase", "old", "--dry-run", "--reason", "x").code == 0
    worse = project.run("check", "new", "--format", "json")
    (figure,) = worse.json["cells"][0]["metrics"].values()
    assert (worse.code, figure["lost"], figure["missing"]) == (1, lost, 0)


def test_a_copy_with_other_scores_counts_only_under_the_name_that_inspect_gives(project):
    for name in ("log", "log-scored"):
        log = logs.document("inspect/old.json")
        if name != "log":
            log["samples"][0]["scores"]["match"]["value"] = "I"
            log["results"]["scores"][0]["metrics"]["accuracy"]["value"] = 0.5
        project.write(f"run/{name}.json", json.dumps(log))
    assert figures(project.run("score", "run", "--format", "json")) == {("sums", "match"): 0.5}
    (project.folder / "run/log-scored.json").rename("run/reviewed.json")
    assert project.run("score", "run").refused("copies of one log")


def test_choices_may_be_shuffled_but_the_right_one_may_not_change(project):
    def log(choices, target):
        document = logs.document("inspect/old.json")
        for sample in document["samples"]:
            sample |= {"choices": choices, "target": target}
        return json.dumps(document)

    old = log(["few", "many"], "A")
    assert project.check(log(["many", "few"], "B"), against=old).code == 0
    assert "4 relabelled" in project.check(log(["many", "few"], "A"), against=old).out


def test_a_second_reducer_is_another_protocol(project):
    def log(*reducers):
        document = logs.document("inspect/old.json")
        document["eval"]["config"]["epochs_reducer"] = reducers
        return json.dumps(document)

    assert (
        "max → max, mean"
        in project.check(log("mean", "max"), against=log("max"), format="text").text
    )


def suite(*cases, name="s", **attributes):
    """Each case is its class, its name and any child."""
    inner = "".join(
        f"<testcase classname={a!r} name={b!r}>{child}</testcase>" for a, b, child in cases
    )
    stated = " ".join(f'{key}="{value}"' for key, value in attributes.items())
    return (
        f'<testsuites {stated}><testsuite name="{name}" {stated}>{inner}</testsuite></testsuites>'
    )


@pytest.mark.parametrize(
    "hook",
    [
        ("", "TestMain"),
        ("s", "block"),
        ("s", "s"),
        ("", "tearDownClass (u.U)"),
        ('"after all" hook for "a"', 'block "after all" hook for "a"'),
        (" Test execution failure: could be caused by hooks",) * 2,
    ],
)
def test_a_failed_hook_is_no_new_test(project, hook):
    tests = ("s", "block > a", ""), ("s", "b", "")
    assert project.score(suite(*tests, (*hook, "<failure/>"))).refused("outside any test")
    assert project.score(suite(*tests, ("s", "c", "<failure/>"))).code == 0


def test_a_pytest_failure_stands_beside_a_pass_of_the_same_name(project):
    done = project.score(
        suite(("test_a", "test_a", "<failure/>"), ("test_a", "test_a", ""), name="pytest")
    )
    assert figures(done) == {("test_a", "accuracy"): 0}


def test_mocha_leaves_out_skipped_tests_and_puts_titles_for_classes(project):
    done = project.score(suite(("a", "s a", ""), ("b", "s b", ""), tests=3, skipped=1))
    assert figures(done) == {("s", "accuracy"): 1}


def test_tests_that_look_alike_are_no_repeats(project):
    log = logs.document("promptfoo/old.json")
    for row in log["results"]["results"][:3]:
        row["testCase"]["vars"] = {"n": 0}
    run = logs.document("deepeval/plain/*.json")
    for case in run["testCases"][:3]:
        case |= {"input": "Hello", "expectedOutput": "Hi"}
    for each in (log, run):
        done = project.score(json.dumps(each))
        assert (done.cell("default")["items"], done.metric("default")["value"]) == (4, 0.75)


def test_a_promptfoo_file_for_each_provider(project):
    for provider, source in (("large", "old"), ("small", "faults")):
        text = logs.one(f"promptfoo/{source}.jsonl").read_text()
        project.write(f"run/{provider}.jsonl", text.replace('"id":"toy"', f'"id":"{provider}"'))
    found = figures(project.run("score", "run", "--format", "json"))
    assert found == {("large", "accuracy"): 0.75, ("small", "accuracy"): 0.5}


def test_a_skipped_subtest_does_not_hide_the_others(project):
    def run(child):
        return suite(("t", "parts", child), ("t", "other", ""), name="pytest", tests=9)

    assert project.check(run("<skipped/>"), against=run("<skipped/>")).code == 0
    assert project.check(run("<skipped/><failure/>"), against=run("<skipped/>")).code == 1
    without = suite(("t", "parts", ""), ("t", "other", ""), name="pytest", tests=2)
    assert project.check(without, against=run("")).code == 0


def test_a_junit_file_with_no_tests(project):
    project.write("run/empty.xml", suite(tests=0))
    assert project.run("score", "run").refused("no rows")
    logs.copied(project, "junit/surefire.xml", "run/other.xml")
    assert project.run("score", "run").code == 0
