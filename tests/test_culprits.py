"""The items behind a verdict, in `explain`, the comment and the page."""

import csv

import numpy as np
import pandas as pd
import pytest
from runs import BASELINE, CANDIDATE, HOSTILE, answers, cell

import scorecard

JUDGE = {"quality": {"kind": "mean", "column": "grade", "better": "higher"}}
LATENCY = {"latency": {"kind": "quantile", "q": 0.5, "column": "ms", "better": "lower"}}


def judged(grades, ms=100, **columns):
    size = len(grades)
    texts = {
        "prompt": [f"ask {n} " + "x" * 200 for n in range(size)],
        "output": [f"said {g}" for g in grades],
    }
    return pd.DataFrame(
        {"id": [f"q{n}" for n in range(size)], "grade": grades, "ms": ms} | texts | columns
    )


def groups(new, old, **config):
    cells = scorecard.explain(new, against=old, config=config)["cells"]
    return {(each["trouble"], each["metric"]): each["items"] for each in cells[0]["groups"]}


def scores(items):
    return [(each["id"], each["old_item_score"], each["new_item_score"]) for each in items]


def test_each_blocking_metric_has_its_items_with_their_scores_and_texts():
    old, new = judged([5, 4, 3, 2]), judged([4, 1, 3, 3], ms=[100, 300, 200, 900])
    found = groups(new, old, metrics=JUDGE | LATENCY)
    assert scores(found["worsened", "quality"]) == [("q1", 4, 1), ("q0", 5, 4)]
    assert ("q3", 100, 900) in scores(found["worsened", "latency"])
    worst = found["worsened", "quality"][0]
    assert (worst["prompt"][:5], worst["old_output"], worst["output"]) == (
        "ask 1",
        "said 4",
        "said 1",
    )


def test_a_metric_that_passes_has_no_list():
    old, new = judged([5, 4, 3, 2]), judged([4, 5, 3, 2], ms=500)
    assert list(groups(new, old, metrics=JUDGE | LATENCY)) == [("worsened", "latency")]


def test_repeats_are_averaged_and_each_answer_is_shown():
    old, new = [judged([5, 5])] * 2, [judged([5, 5]), judged([1, 5])]
    (item,) = groups(new, old, metrics=JUDGE)["worsened", "quality"]
    assert (item["new_item_score"], item["output"]) == (3, "said 5 | said 1")


def test_an_incomparable_cell_lists_only_the_items_that_could_not_be_compared():
    old = pd.DataFrame(answers("aaaaaa", "aaaaaa")).assign(failure=None)
    new = old.assign(
        label=list("abaaaa"),
        prediction=list("aaaaba"),
        failure=[None, None, "timeout", *[None] * 3],
    )
    found = groups(
        new[:5], old, data={"columns": {"error": "failure"}}, thresholds=[{"max_drop": 0.9}]
    )
    ids = {trouble: [each["id"] for each in items] for (trouble, _), items in found.items()}
    assert ids == {"absent": ["5"], "relabelled": ["1"], "unscored": ["2"]}
    (relabelled,), (unscored,) = found["relabelled", "accuracy"], found["unscored", "accuracy"]
    assert (relabelled["old_label"], relabelled["label"], unscored["failure"]) == (
        "a",
        "b",
        "timeout",
    )


def test_against_a_ledger_absent_items_are_described(project):
    project.rebase(cell("d", 16, 20))
    project.write("new.csv", cell("d", 16, 20)[:15])
    for command in (["explain"], ["check", "--format", "markdown"]):
        text = project.run(*command, "new.csv").text
        assert (
            "5 items of the baseline are absent" in text
            and "was 0.2." in text
            and "d-1" not in text
        )


def test_a_changed_judge_blames_no_item():
    config = {"metrics": {"quality": JUDGE["quality"] | {"protocol": {"judge": {"column": "by"}}}}}
    new, old = judged([1, 1], by="b"), judged([5, 5], by="a")
    assert groups(new, old, **config) == {}
    assert "explain" not in scorecard.check(new, against=old, config=config).render()


def test_under_a_floor_the_worst_items_are_listed():
    run = judged([5, 1, 2, 5])
    found = groups(run, run, metrics=JUDGE, thresholds=[{"min_value": 4}])
    assert scores(found["furthest", "quality"]) == [("q1", None, 1), ("q2", None, 2)]


@pytest.mark.parametrize(
    "config",
    [
        {"thresholds": [{"max_drop": 1}, {"pooled": True, "max_drop": 0}]},
        {"thresholds": [{"max_drop": 1}], "gaps": {"g": {"max_drop": 0}}},
    ],
)
def test_a_figure_of_several_cells_names_each_items_domain(config):
    old, new = (pd.DataFrame(cell("a", 9, 9) + cell("b", right, 9)) for right in (9, 8))
    ((item,),) = groups(new, old, **config).values()
    assert (item["id"], item["domain"]) == ("b-8", "b")


def test_no_rule_is_suggested_that_could_not_fire():
    kind = np.array(["harmless"] * 16 + ["threat", "fraud", "spam", "abuse"])[np.arange(2000) % 20]
    label = kind != "harmless"
    score = 3 * label + np.random.default_rng(0).normal(size=2000)
    old = pd.DataFrame({"id": range(2000), "label": label, "kind": kind, "score": score})
    new = old.assign(score=score - 4 * (kind == "fraud"))
    found = scorecard.explain(new, against=old, config={"metrics": ["auroc"]})["slices"][0]
    assert found["where"] == {"kind": "fraud"} and found["config"] is None


def test_the_csv_has_every_list(project):
    old = answers("aaaa", "aaaa")
    project.check(answers("aaa", "aba"), against=old)
    project.run("explain", "new.csv", "--against", "old.csv", "--csv", "lost.csv")
    with (project.folder / "lost.csv").open(encoding="utf-8-sig") as file:
        assert {row["id"]: row["trouble"] for row in csv.DictReader(file)} == {
            "1": "worsened",
            "3": "absent",
        }


@pytest.mark.parametrize("format", ["markdown", "html"])
def test_shared_reports_have_ids_and_scores_and_only_the_text_that_is_named(format):
    def shown(**config):
        new, old = judged([1] * 7 + [5]), judged([5, 4, 4, 4, 4, 3, 2, 5])
        return scorecard.check(new, against=old, config={"metrics": JUDGE} | config).render(format)

    plain = shown().encode().decode("unicode_escape" if format == "html" else "utf-8")
    assert "q0" in plain and "5 → 1" in plain and "q4" in plain
    assert not any(each in plain for each in ("q5", "said 1", "ask 0"))
    named = shown(report={"show": "output", "items": 6})
    assert "said 1" in named and "q5" in named and "ask 0" not in named
    assert "q0" not in shown(report={"items": 0})
    assert "q0" not in shown(report={"show": "output"}, data={"private": True})


def test_an_items_text_stays_text_in_the_comment():
    new, old = judged([1, 5], output=f"a | b\n</details> @all {HOSTILE}"), judged([5, 5])
    comment = scorecard.check(
        new, against=old, config={"metrics": JUDGE, "report": {"show": "output"}}
    )
    (row,) = (line for line in comment.render("markdown").splitlines() if "q0" in line)
    assert "a \\| b </details> @all" in row and "\x1b" not in row and row.endswith("` |")


def test_what_is_shown_needs_no_rebase_and_must_exist(project):
    project.rebase(BASELINE)
    digest = project.check(CANDIDATE).json["digest"]
    project.config("report: {show: [correct]}")
    assert project.check(CANDIDATE).json["digest"] == digest and project.check(BASELINE).code == 0
    project.config("report: {show: [promt]}")
    assert project.check(CANDIDATE).refused('"promt"', "thresholds.yaml, line 1")


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_shared_items_and_all_items_are_labelled(format):
    old, new = cell("d", 80, 100), cell("d", 60, 100) + cell("d", 300, 300, start=100)
    report = scorecard.check(new, against=old, config={}).render(format)
    assert "0.800 → 0.600 on 100 shared items" in report and "0.900 on all 400 items" in report
    assert "0.900 -0.200" not in report


@pytest.mark.parametrize(
    "metric", [{"kind": "auroc"}, LATENCY["latency"] | {"q": 0.95, "column": "score"}]
)
def test_a_rank_metric_blames_only_items_that_changed(metric):
    label = np.arange(200) % 2
    old = pd.DataFrame({"id": range(200), "label": label, "score": label + np.linspace(0, 2, 200)})
    new = old.assign(score=old["score"] + 9 * old["id"].isin(range(0, 30, 2)))
    assert {
        int(each["id"]) for each in groups(new, old, metrics={"m": metric})["worsened", "m"]
    } == {*range(0, 30, 2)}


def test_the_items_that_broke_a_bound_or_widened_a_gap_may_have_improved():
    length = {"m": {"kind": "mean", "column": "grade", "better": "lower"}}
    found = groups(
        judged([1, 53, 50]), judged([50] * 3), metrics=length, thresholds=[{"min_value": 45}]
    )
    assert scores(found["moved", "m"]) == [("q0", 50, 1)]

    old, new = (pd.DataFrame(cell("a", right, 9) + cell("b", 7, 9)) for right in (7, 9))
    found = groups(new, old, gaps={"g": {"max_value": 0.1}})
    assert [each["id"] for each in found["moved", "accuracy"]] == ["a-7", "a-8"]


def test_floors_alone_and_warnings_are_explained(project):
    project.write("new.csv", cell("d", 8, 10))
    project.config("thresholds: [{min_value: 0.9}]")
    assert "scorecard explain new.csv" in project.run("check", "new.csv").out
    assert "d-9" in project.run("explain", "new.csv").out
    project.config("thresholds: [{warn: true}]")
    shown = project.run(
        "explain", "new.csv", "--against", project.write("old.csv", cell("d", 9, 10))
    ).out
    assert "(warning only)" in shown and "d-8" in shown


def test_a_column_that_changes_between_runs_gets_no_rule(project):
    old = [row | {"finish_reason": "stop"} for row in cell("d", 400, 400)]
    new = old[:360] + [row | {"correct": 0, "finish_reason": "length"} for row in old[360:]]
    project.rebase(old)
    for against in (None, old):
        (found,) = scorecard.explain(new, against=against)["slices"]
        assert found["where"] == {"finish_reason": "length"} and found["config"] is None


def test_close_scores_blank_answers_and_taken_names_stay_apart(project):
    assert "0.91234 → 0.91231" in scorecard.check(
        judged([0.91231]), against=judged([0.91234]), config={"metrics": JUDGE}
    ).render("markdown")
    project.config("report: {show: [cell]}")
    assert project.check(answers("y", [""], cell=["HeLa"]), against=answers("y", "y")).code == 1
    assert (
        "(blank)"
        in project.run("explain", "new.csv", "--against", "old.csv", "--csv", "lost.csv").out
    )
    with (project.folder / "lost.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert (row["cell"], row["cell (column)"]) == ("d/default", "HeLa")
