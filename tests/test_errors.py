"""`max_error_rate`: errors that fall at random pass, and those that gather block."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from runs import cell
from scipy import stats

import scorecard
from scorecard.gate.errors import allowed

RULE = {"thresholds": [{"max_error_rate": 0.02}]}
CONFIG = "thresholds: [{max_error_rate: 0.02}]\n"


def grid(cells=10, items=40):
    """The first four fifths of each cell are right."""
    return pd.DataFrame([row for n in range(cells) for row in cell(f"d{n}", items * 0.8, items)])


def failing(run, rows):
    return run.assign(correct=run["correct"].mask(run.index.isin(rows)))


def check(new, old, config=RULE):
    return scorecard.check(new, against=old, config=config).to_dict()


def figure(report, at=0):
    return report["cells"][at]["metrics"]["accuracy"]


@given(
    st.integers(0, 5000), st.sampled_from([0.001, 0.02, 0.3, 0.5]), st.sampled_from([1e-2, 1e-5])
)
def test_the_allowance_is_the_rate_or_the_binomial_point_at_half_of_it(items, rate, chance):
    by_chance = stats.binom.isf(chance, items, rate / 2)
    assert allowed(items, rate, chance) == max(math.floor(rate * items + 1e-9), by_chance)


@pytest.mark.parametrize("cells", [1, 10])
def test_random_errors_seldom_block(cells):
    old, rng = grid(cells), np.random.default_rng(cells)
    runs = (failing(old, np.flatnonzero(rng.random(len(old)) < 0.01)) for _ in range(150))
    assert sum(check(new, old)["passed"] for new in runs) >= 143


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (range(5), "errors in 5 of 40 items; at most 3 may fail"),
        (range(0, 400, 20), "over all cells, errors in 20 of 400 items"),
        (
            range(39, 240, 40),
            "over all cells, errors in 6 of the 80 items that the baseline did worst",
        ),
        (range(37, 40), "errors in 3 of the 8 items that the baseline did worst on"),
    ],
)
def test_errors_that_are_many_or_gather_block(rows, words):
    found = figure(check(failing(grid(), rows), grid()))
    assert (found["verdict"], found["blocks"]) == ("incomparable", True) and words in found[
        "reason"
    ]


def test_the_rate_is_literal_in_a_large_run():
    old = grid(2, 2000)
    assert check(failing(old, range(0, 4000, 50)), old)["passed"]
    assert not check(failing(old, [1, *range(0, 4000, 50)]), old)["passed"]


def test_time_outs_on_the_slowest_items_block():
    old = grid().assign(ms=np.tile(np.arange(40.0), 10))
    config = RULE | {"metrics": {"p50": {"kind": "mean", "column": "ms", "better": "lower"}}}
    for place, passes in ((39, False), (20, True)):
        new = old.assign(ms=old["ms"].mask(old.index.isin(range(place, 240, 40))))
        assert check(new, old, config)["passed"] == passes


def test_it_allows_no_deleted_item_and_max_missing_no_further_error():
    assert not check(grid().drop(0), grid())["passed"]
    lax = {"thresholds": [{"max_error_rate": 0.02, "max_missing": 0.5}]}
    assert check(failing(grid(), [0]).drop(range(1, 9)), grid(), lax)["passed"]
    assert not check(failing(grid(), range(8)), grid(), lax)["passed"]


def test_a_loss_on_the_other_items_still_blocks():
    new = failing(grid(), [0])
    new.loc[1, "correct"] = 0
    assert figure(check(new, grid()))["verdict"] == "regressed"


def test_the_figure_with_errors_counted_as_wrong(project):
    project.config(CONFIG)
    old = grid().to_dict("records")
    new = [row | {"correct": ""} if at in (0, 39) else row for at, row in enumerate(old)]
    found = project.check(new, against=old).metric("d0")
    assert (found["errors"], found["value"], found["value_with_errors"]) == (2, 31 / 38, 31 / 40)
    for format in ("text", "markdown", "html"):
        done = project.check(new, against=old, format=format)
        assert done.code == 0 and "0.775 with its 2 errors counted as wrong" in done.text


@pytest.mark.parametrize(
    ("scores", "better", "expected"),
    [([0.9, 0.6, None], "higher", 0.5), ([5, 2, None], "higher", 3), ([10, 40, None], "lower", 30)],
)
def test_a_graded_error_counts_as_the_worst_score(scores, better, expected):
    config = {"metrics": {"m": {"kind": "mean", "column": "x", "better": better}}}
    report = scorecard.score({"id": [1, 2, 3], "x": scores}, config=config).to_dict()
    assert report["cells"][0]["metrics"]["m"]["value_with_errors"] == pytest.approx(expected)


@pytest.mark.parametrize("fine", ["", "false", "False", "0", "None", "ok"])
def test_a_column_of_errors_leaves_its_rows_out_of_every_metric(project, fine):
    project.config(
        "data: {columns: {error: Failure}}\n"
        "metrics: {accuracy: {}, ms: {kind: mean, column: ms, better: lower}}\n" + CONFIG
    )
    old = [{"id": n, "label": "a", "prediction": "a", "ms": 5, "failure": fine} for n in range(50)]
    new = [old[0] | {"prediction": "", "ms": "timed out", "failure": "HTTP 429"}, *old[1:]]
    done = project.check(new, against=old)
    assert done.code == 0
    assert [each["errors"] for each in done.json["cells"][0]["metrics"].values()] == [1, 1]


def test_a_blank_label_is_no_error():
    run = {"id": [1, 2], "label": ["a", ""], "prediction": ["a", "a"]}
    found = figure(scorecard.score(run, config={}).to_dict())
    assert (found["unscored"], found["errors"]) == (1, 0)


def test_errors_in_repeats_count_by_their_share():
    old = pd.concat([grid().assign(seed=n) for n in range(4)], ignore_index=True)
    config = RULE | {"data": {"columns": {"run": "seed"}}}
    assert check(failing(old, range(0, 400, 25)), old, config)["passed"]  # 1% of the rows
    assert not check(failing(old, range(0, 1600, 25)), old, config)["passed"]


def test_errors_cannot_lift_a_new_cell_over_its_floor():
    new = pd.concat([grid(1), pd.DataFrame(cell("new", 10, 40))], ignore_index=True)
    config = {"thresholds": [{"min_value": 0.5}]}
    assert check(failing(new, range(50, 80)), grid(1), config)["blocking"] == ["new/default"]


def test_errors_cannot_add_up_over_rebases(project):
    project.config(CONFIG)
    old = grid(1, 1000)

    def rows(errors):
        return failing(old, range(errors)).to_dict("records")

    project.rebase(rows(0))
    project.rebase(rows(20))
    assert "anchor" in project.rebase(rows(39), code=1).text


def test_the_report_names_the_setting_once_and_its_command_mends_it(project):
    project.config("# Ours.\nthresholds:\n  - max_drop: 0.01  # why\n")
    project.rebase(grid().to_dict("records"))
    new = failing(grid(), [0, 41, 82, 123]).to_dict("records")
    red = project.check(new, format="text")
    assert red.code == 1 and red.text.split("scorecard rebase")[0].count("max_error_rate") == 1
    assert project.follow(red).code == project.check(new).code == 0
    assert (
        (project.folder / "thresholds.yaml")
        .read_text()
        .endswith("why\n  - {max_error_rate: 0.02}\n")
    )


def test_no_command_is_offered_for_errors_that_gather(project):
    project.rebase(grid().to_dict("records"))
    red = project.check(failing(grid(), range(20)).to_dict("records"), format="text")
    assert (
        red.code == 1 and "evaluate them again" in red.text and "scorecard rebase" not in red.text
    )


def test_the_command_covers_a_gated_pooled_figure_and_gates_no_other(project):
    project.config(
        "metrics: {accuracy: {}, ms: {kind: mean, column: ms, better: lower}}\n"
        "thresholds: [{metric: ms, max_drop: 5}, {pooled: true, metric: accuracy}]"
    )
    project.rebase(grid().assign(ms=1).to_dict("records"))
    new = failing(grid(), [0]).assign(ms=2).to_dict("records")
    assert project.follow(project.check(new, format="text")).code == project.check(new).code == 0


def test_errors_on_added_items_and_in_new_cells_count():
    old = grid(1, 200)
    for domain in ("d0", "new"):
        more = pd.DataFrame(cell(domain, 100, 100, start=500))
        new = pd.concat([old, more], ignore_index=True)
        assert check(failing(new, [250]), old)["passed"]
        assert check(failing(new, range(210, 300)), old)["blocking"] == [f"{domain}/default"]


def test_rows_that_never_have_a_score_are_no_errors_of_the_run(project):
    project.config(CONFIG)
    old, new = (
        failing(grid(1, items), range(0, items, 4)).to_dict("records") for items in (200, 300)
    )
    project.rebase(old)
    assert project.check(old).code == project.check(new).code == 0


def test_a_new_judge_must_still_score_the_items(project):
    project.config("metrics: {accuracy: {protocol: {judge: {column: judge}}}}\n" + CONFIG)
    project.rebase(grid().assign(judge="a").to_dict("records"))
    red = project.check(
        failing(grid(), range(32, 40)).assign(judge="b").to_dict("records"), format="text"
    )
    assert "errors in 8 of 40" in red.text and "scorecard rebase" not in red.text


def test_between_samples_errors_on_shared_hard_items_block():
    old, config = grid(1, 1000), {"thresholds": [{"paired": False, "max_error_rate": 0.02}]}
    report = check(failing(old, range(980, 1000)), old, config)
    assert "did worst on" in figure(report)["reason"] and not report["improved"]


def test_the_command_leaves_a_stricter_rule_as_it_is(project):
    project.config("thresholds: [{domain: d0, max_error_rate: 0}]")
    project.rebase(grid().to_dict("records"))
    in_d0, in_d1 = (failing(grid(), [row]).to_dict("records") for row in (0, 40))
    assert project.follow(project.check(in_d1, format="text")).code == 0
    assert (project.check(in_d1).code, project.check(in_d0).code) == (0, 1)


def test_a_rate_that_is_only_unsigned_is_signed_first(project):
    project.rebase(grid().to_dict("records"))
    project.config(CONFIG)
    new = failing(grid(), [0])
    new.loc[50, "correct"] = 0
    assert project.follow(project.check(new.to_dict("records"), format="text")).code == 0
    assert project.check(new.to_dict("records")).json["blocking"] == ["d1/default"]


def test_a_run_without_the_baselines_few_errors_needs_no_acceptance(project):
    project.rebase(failing(grid(), [39, 79]).to_dict("records"))
    project.rebase(grid().to_dict("records"))


def test_with_no_ids_one_command_allows_the_errors(project):
    project.rebase(grid().drop(columns="id").to_dict("records"))
    new = failing(grid(), [0, 50]).drop(columns="id").to_dict("records")
    red = project.check(new, format="text")
    assert "1 unscored" in red.text and project.follow(red).code == project.check(new).code == 0
