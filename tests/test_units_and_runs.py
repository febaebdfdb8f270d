"""Items that are not independent, and repeats of an item."""

import numpy as np
import pandas as pd
import pytest
from runs import answers, cell
from scipy import stats

import scorecard

UNIT, RUN = "data: {columns: {unit: doc}}\n", "data: {columns: {run: seed}}\n"


def in_units(rows, size):
    return [row | {"doc": number // size} for number, row in enumerate(rows)]


def test_copies_of_an_item_are_worth_one_item(project):
    project.config(UNIT)
    copied = project.check(
        in_units(cell("d", 700, 1000), 20), against=in_units(cell("d", 800, 1000), 20)
    )
    found, exact = copied.metric("d"), stats.binomtest(35, 50).proportion_ci(method="wilson")
    assert (found["low"], found["high"]) == pytest.approx(tuple(exact), abs=0.006)
    assert (found["p"], found["lost"]) == (pytest.approx(0.5**5), 100)
    assert found["z"] == pytest.approx(0.1 / (0.09 / 50) ** 0.5)


def test_few_units_give_a_wide_interval_and_one_gives_none(project):
    project.config(UNIT)
    rows = in_units(cell("three", 600, 600), 200) + in_units(cell("one", 90, 100), 100)
    done = project.check(rows, against=rows)
    assert done.metric("three")["low"] < 0.45
    one = done.metric("one")
    assert [one[key] for key in ("value", "low", "delta_low", "p")] == [0.9, None, None, None]
    assert "single unit" in one["note"]


def test_regrouping_the_units_cannot_weaken_a_guard(project):
    project.config(UNIT + "thresholds: [{significance: 0.05}]")
    project.rebase(in_units(cell("d", 90, 100), 1))
    assert project.check(in_units(cell("d", 60, 100), 50)).code == 1


def test_a_shared_unit_is_leakage(project):
    project.config(UNIT + "evidence: [{level: L3, training_manifest: train.csv}]")
    rows = cell("a", 1, 2, doc="seen") + cell("b", 1, 2, doc="unseen")
    project.write("train.csv", "id,doc\nother,seen\n")
    assert [c["evidence"] for c in project.score(rows).json["cells"]] == ["L1", "L3"]
    project.write("train.csv", "id\nother\n")
    assert project.score(rows).refused('no column "doc"')


def test_repeats_are_averaged_and_are_not_more_items(project):
    project.config(RUN)
    rows = cell("d", 2, 4, seed=1) + cell("d", 3, 4, seed=2) + cell("d", 1, 1, seed=3)
    done = project.score(rows)
    found = done.metric("d")
    assert (done.cell("d")["items"], found["value"], found["flaky"], found["runs"]) == (
        4,
        0.625,
        1,
        3,
    )
    assert found["run_spread"] == pytest.approx(np.std([0.5, 0.75, 1], ddof=1))
    assert project.score(rows[::-1]).out == done.out
    assert "Flaky, passing only in some runs: 1 item" in project.run("score", "new.csv").text
    often = project.score([row for seed in range(50) for row in cell("d", 24, 30, seed=seed)])
    assert often.metric("d")["low"] < 0.63


def test_each_file_can_be_a_run(project):
    for seed, right in enumerate((2, 4)):
        project.write(f"runs/{seed}.csv", cell("d", right, 4))
    assert project.run("score", "runs").refused(
        "0.csv, line 2", "1.csv, line 2", "data.columns.run"
    )
    project.config("data: {columns: {run: file}}")
    assert project.run("rebase", "runs", "--reason", "x", "--key", project.key).code == 0
    found = project.check(cell("d", 2, 4)).metric("d")
    assert (found["baseline"], found["delta"], found["lost"]) == (0.75, -0.25, 1)


def test_faults_in_repeats(project):
    project.config(RUN)
    assert project.score(cell("d", 1, 1, seed=1) * 2).refused("line 2", "line 3", "same id and run")
    assert project.score(answers("a", "a", seed=[1]) + answers("b", "b", seed=[2])).refused(
        "two labels"
    )
    assert project.score("seed,correct\n1,1\n").refused('no column "id"')


def test_blanking_the_bad_runs_is_incomparable(project):
    project.config(RUN)
    good = cell("d", 4, 4, seed=1)
    done = project.check(
        good + cell("d", 0, 4, seed=2, correct=""), against=good + cell("d", 0, 4, seed=2)
    )
    assert done.cell("d")["verdict"] == "incomparable"


@pytest.mark.parametrize("metric", ["accuracy", "macro_f1"])
@pytest.mark.parametrize(("old", "new"), [(5, 1), (1, 5)])
def test_unequal_repeats_give_uniform_p_values(metric, old, new):
    rng = np.random.default_rng(0)

    def run(repeats):
        ids = np.tile(np.arange(600 * 80), repeats)
        frame = pd.DataFrame(
            {"id": ids, "domain": ids // 80, "seed": np.arange(len(ids)) // 48_000}
        )
        return frame.assign(label=ids % 2, prediction=(ids + (rng.random(len(ids)) < 0.12)) % 2)

    config = {"data": {"columns": {"run": "seed"}}, "metrics": [metric]}
    p = scorecard.check(run(new), against=run(old), config=config).to_frame()["p"]
    assert 0.01 < (p <= 0.05).mean() < 0.08  # 5% and about three standard errors
