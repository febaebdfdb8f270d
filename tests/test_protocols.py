"""A protocol makes only the figures that it bears on incomparable."""

import json
import shutil

import logs
import pytest
from runs import cell

COST = {"kind": "mean", "column": "usd", "better": "lower"}
FROM_COLUMN = {"judge": {"column": "Judge model"}}


def run(judge="a", usd=1, domain="d"):
    return cell(domain, 8, 10, usd=usd, judge_model=judge)


def configure(project, own=None, general=None):
    metrics = {"accuracy": {"protocol": own or {}}, "cost": COST}
    project.config(json.dumps({"data": {"protocol": general or {}}, "metrics": metrics}))


def verdicts(done, domain="d"):
    return [each["verdict"] for each in done.cell(domain)["metrics"].values()]


def test_a_metrics_own_protocol_leaves_the_others_compared(project):
    configure(project, {"judge": "a"})
    project.rebase(run())
    configure(project, {"judge": "b"})
    assert verdicts(project.check(run(usd=3))) == ["incomparable", "regressed"]
    red = project.check(run(), format="text")
    assert "judge a → b" in red.text and project.follow(red).code == project.check(run()).code == 0


def test_a_general_protocol_says_where_a_judge_belongs(project):
    configure(project, general={"judge": "a"})
    project.rebase(run())
    configure(project, general={"judge": "b"})
    red = project.check(run(usd=3), format="text")
    assert red.text.count("`protocol`") == 1 and project.follow(red).refused("placeholder")
    configure(project, {"judge": "b"})
    assert verdicts(project.check(run(usd=3))) == ["incomparable", "regressed"]
    configure(project, FROM_COLUMN)
    project.rebase(run())


@pytest.mark.parametrize("where", ["own", "general"])
def test_a_protocol_is_read_from_a_column_cell_by_cell(project, where):
    configure(project, **{where: FROM_COLUMN})
    other = run("z", domain="e")
    project.rebase(run() + other)
    done = project.check(run("b") + other)
    assert verdicts(done) == ["incomparable", "pass" if where == "own" else "incomparable"]
    assert verdicts(done, "e") == ["pass", "pass"]
    assert (
        "a → a: 0.9, b: 0.1"
        in project.check(run()[:9] + run("b")[9:] + other).metric("d")["reason"]
    )
    assert "a → none" in project.check(run("") + other).metric("d")["reason"]
    assert project.check(run(" A")[:9] + run("")[9:] + other).code == 0


def test_a_column_that_cannot_be_a_protocol_is_refused(project):
    configure(project, {"judge": {"column": "juge_model"}})
    assert project.score(run()).refused('Did you mean "judge_model"')
    configure(project, {"judge": {"column": "id"}})
    assert project.score(cell("d", 50, 60, usd=1)).refused("over 50 values")


@pytest.mark.parametrize("where", ["own", "general"])
def test_a_branch_cannot_read_held_out_labels_as_a_protocol(project, where):
    project.write("labels.csv", [{"id": n, "label": f"secret{n % 2}"} for n in range(9)])
    config = {
        "data": {"labels": "labels.csv", "baseline_items": "none"},
        "metrics": {"accuracy": {}},
    }
    guesses = [{"id": n, "prediction": "secret0"} for n in range(9)]
    project.config(json.dumps(config))
    project.rebase(guesses)
    holder = config["data"] if where == "general" else config["metrics"]["accuracy"]
    holder["protocol"] = {"x": {"column": "label"}}
    project.config(json.dumps(config))
    done = project.check(guesses)
    assert done.refused("only a signed config") and "secret" not in done.text


def log_verdicts(project, pattern, edit, rule):
    project.config(f"thresholds: [{rule}]")
    old = logs.document(pattern)
    new = json.loads(json.dumps(old))
    edit(new)
    (found,) = project.check(json.dumps(new), against=json.dumps(old)).json["cells"]
    return {name: each["verdict"] for name, each in found["metrics"].items()}


def test_a_logs_new_protocol_leaves_its_latency_compared(project):
    def edit(log):
        log["eval"]["task_version"] = 7
        for sample in log["samples"]:
            sample["total_time"] *= 3

    found = log_verdicts(
        project, "inspect/old.json", edit, "{metric: latency, max_relative_drop: 0.2}"
    )
    assert found.pop("latency") == "regressed" and set(found.values()) == {"incomparable"}


def test_one_scores_judge_leaves_another_score_compared(project):
    judged = set()

    def edit(log):
        for case in log["testCases"]:
            case["metricsData"][0]["evaluationModel"] = "another"
            judged.add(case["metricsData"][0]["name"])

    found = log_verdicts(project, "deepeval/old/*.json", edit, "{}")
    assert {name for name, verdict in found.items() if verdict != "pass"} == {"accuracy", *judged}
    assert len(found) > 2


def test_one_tasks_protocol_leaves_another_task_compared(project):
    shutil.copytree(logs.FOLDER / "lm-eval/new", "new")
    (results,) = (project.folder / "new").glob("*/results_*")
    document = json.loads(results.read_text())
    document["n-shot"]["plain"] = document["configs"]["plain"]["num_fewshot"] = 5
    results.write_text(json.dumps(document))
    done = project.run("check", "new", "--against", logs.FOLDER / "lm-eval/new", "--format", "json")
    assert done.json["blocking"] == ["plain/default"]


def test_a_mix_of_judges_is_held_to_its_shares(project):
    def mixed(fallbacks):
        return [
            row | {"judge_model": "ab"[n < fallbacks]}
            for n, row in enumerate(cell("d", 80, 100, usd=1))
        ]

    configure(project, FROM_COLUMN)
    project.rebase(mixed(5))
    assert (project.check(mixed(12)).code, project.check(mixed(95)).code) == (0, 1)


def test_a_judge_leaves_scorers_that_call_none_compared(project):
    def edit(log):
        log["eval"]["model_roles"] = {"grader": {"model": "another"}}

    assert set(log_verdicts(project, "inspect/old.json", edit, "{}").values()) == {"pass"}


def test_a_judge_on_an_assertion_is_protocol_and_no_label(project):
    def run(judge):
        log = logs.document("promptfoo/old.json")
        for row in log["results"]["results"]:
            row["testCase"]["assert"].append(
                {"type": "llm-rubric", "value": "Polite", "provider": judge}
            )
        return json.dumps(log)

    done = project.check(run("b"), against=run("a"), format="text")
    assert "judge a → b" in done.text and "relabelled" not in done.text
