"""`paired: false`, and a test set that changes under a paired comparison."""

import numpy as np
import pandas as pd
import pytest
from runs import cell, numbers
from scipy import stats

import scorecard

ROLLING = "thresholds: [{max_drop: 0.02, paired: false}]\n"
MEAN = {"m": {"kind": "mean", "column": "x", "better": "higher"}}


def month(number, right, items=200, domain="d"):
    return cell(domain, right, items, start=10_000 * number)


def test_a_graded_change_has_welchs_interval():
    rng = np.random.default_rng(0)
    old, new = rng.normal(3, 1, 60), rng.normal(2.6, 1.5, 90)
    later = [row | {"id": f"n{row['id']}"} for row in numbers(new)]
    config = {"metrics": MEAN, "thresholds": [{"paired": False}]}
    found = scorecard.check(later, against=numbers(old), config=config).to_dict()["cells"][0][
        "metrics"
    ]["m"]
    welch = stats.ttest_ind(new, old, equal_var=False, alternative="less")
    interval = stats.ttest_ind(new, old, equal_var=False).confidence_interval()
    assert (found["delta_low"], found["delta_high"]) == pytest.approx(interval, abs=1e-6)
    assert found["p"] >= welch.pvalue * 0.99 and not found["paired"]


@pytest.mark.parametrize(
    ("sizes", "share"), [((200, 200), 0.8), ((40, 500), 0.9), ((300, 200), 0.98)]
)
def test_new_samples_of_an_unchanged_model_seldom_block(sizes, share):
    rng, config = np.random.default_rng(1), {"thresholds": [{"paired": False}]}

    def sample(number):
        size = 5 * sizes[number]
        ids = np.arange(size)
        return {"id": ids + number * 10**6, "domain": ids % 5, "correct": rng.random(size) < share}

    blocked = sum(
        not scorecard.check(sample(1), against=sample(0), config=config) for _ in range(100)
    )
    assert blocked <= 7


def test_a_monthly_set_is_gated(project):
    project.config(ROLLING)
    project.rebase(month(0, 168))
    assert project.check(month(1, 180, 220)).metric("d")["verdict"] == "inconclusive"
    found = project.check(month(1, 127, 220)).metric("d")
    assert found["verdict"] == "regressed" and found["delta"] == pytest.approx(127 / 220 - 0.84)
    project.rebase(month(1, 127, 220), code=1)
    project.config("thresholds: [{max_drop: 0.02, paired: false, significance: off}]")
    assert project.check(month(1, 180, 220)).code == 1


def test_the_anchor_catches_a_slide_over_months(project):
    project.config(ROLLING)
    for number, right in enumerate([180, 172]):
        project.rebase(month(number, right))
    assert project.check(month(2, 163)).code == 0
    assert "since entry 1" in project.rebase(month(2, 163), code=1).text


def test_easy_new_items_do_not_hide_a_loss_on_those_that_stayed(project):
    project.config(ROLLING)
    done = project.check(month(0, 150) + month(1, 200), against=month(0, 170))
    assert done.code == 1 and "in both samples" in done.metric("d")["reason"]


def test_a_sample_cannot_shrink_or_fail_its_way_to_a_pass(project):
    project.config(ROLLING)
    old = month(0, 160)
    assert "shrank" in project.check(month(1, 10, 14), against=old).metric("d")["reason"]
    new = [row | {"correct": row["correct"] or ""} for row in month(1, 130)]
    assert "errors in 70 of 200" in project.check(new, against=old).metric("d")["reason"]
    assert project.check(month(1, 7, 9), against=month(0, 16, 20)).code == 0


def test_a_collapse_blocks_in_a_small_sample(project):
    project.config(ROLLING)
    assert project.check(month(1, 0, 5), against=month(0, 6, 6)).code == 1


@pytest.mark.parametrize("ids", ["new", "none", "row numbers"])
def test_the_command_of_the_first_red_sets_it_up(project, ids):
    def run(number, items):
        rng = np.random.default_rng(number)
        frame = pd.DataFrame({"label": rng.integers(0, 4, items), "id": np.arange(items)})
        frame["prediction"] = frame["label"].mask(frame.index % 5 == 0, 9)
        frame["id"] += 10_000 * number * (ids == "new")
        return frame.drop(columns=["id"] * (ids == "none")).to_dict("records")

    project.config("thresholds: [{max_drop: 0.02}]\n")
    project.rebase(run(0, 200))
    red = project.check(run(1, 230), format="text")
    assert red.code == 1 and red.text.split("scorecard rebase")[0].count("paired: false") == 1
    assert project.follow(red).code == project.check(run(1, 230)).code == 0
    project.rebase(run(1, 230))


def test_a_folded_cell_that_grew(project, folding_early):
    project.config("thresholds: [{max_drop: 0.02}]\n")
    old = cell("big", 1600, 2000) + cell("a", 30, 40) + cell("b", 30, 40)
    project.rebase(old)
    red = project.check(old + cell("big", 400, 500, start=5000), format="text")
    assert red.code == 1 and project.follow(red).code == 0
    assert project.check(old + cell("big", 400, 500, start=5000)).code == 0
    assert project.check(old + cell("big", 100, 500, start=5000)).json["blocking"] == [
        "big/default"
    ]
    assert project.check(old[:-1]).json["blocking"] == ["b/default"]  # which is still paired


def test_explain_has_no_items_to_show_between_two_samples(project):
    project.config(ROLLING)
    project.rebase(month(0, 180))
    assert project.run("explain", project.write("new.csv", month(1, 100))).code == 0


def test_a_fall_on_all_items_is_told_and_needs_accepting(project):
    project.config("thresholds: [{max_drop: 0.02, max_missing: 0.5}]")
    old = month(0, 160)
    project.rebase(old)
    new = old[60:] + month(1, 10, 60)
    done = project.check(new)
    assert done.code == 0 and done.metric("d")["delta"] == 0 and done.metric("d")["accept"]
    for format in ("text", "markdown", "html"):
        assert "0.550 (+0.000 on the shared items)" in project.check(new, format=format).text
    refused = project.rebase(new, code=1)
    assert "0.800 → 0.550" in refused.text and project.follow(refused).code == 0
    assert "other items are scored" in project.run("log").text


def test_a_small_loss_on_the_shared_items_does_not_excuse_the_rest(project):
    project.config("thresholds: [{max_drop: 0.02, significance: 0.001}]")
    old = month(0, 160)
    project.rebase(old)
    project.rebase(month(0, 154) + month(1, 0, 100), code=1)
    project.rebase(month(0, 154) + month(1, 77, 100))
