"""Noise guards, proof, and what a cell can detect."""

import numpy as np
import pandas as pd
import pytest
import yaml
from runs import BASELINE, CANDIDATE, answers, cell, numbers, without

import scorecard


def check(new, old, *rules, **config):
    config["thresholds"] = list(rules)
    return scorecard.check(pd.DataFrame(new), against=pd.DataFrame(old), config=config)


def metrics(result):
    return {c["domain"]: next(iter(c["metrics"].values())) for c in result.to_dict()["cells"]}


def noisy(rng, cells, items, drop=0):
    """Two runs in which 4% of items flip. Only the first cell truly drops."""
    frame = pd.DataFrame({"id": range(cells * items), "domain": np.repeat(range(cells), items)})
    level = rng.random(len(frame))
    old, new = (np.where(level < 0.08, rng.random(len(frame)) < 0.5, level < 0.8) for _ in range(2))
    new &= (frame["domain"] > 0) | (rng.random(len(frame)) > drop / 0.76)
    return frame.assign(correct=new), frame.assign(correct=old)


def test_the_published_acceptance_rule():
    old = cell("first", 33, 33) + cell("second", 30, 30) + cell("rest", 405, 937)
    new = cell("first", 29, 33) + cell("second", 28, 30) + cell("rest", 906, 937)
    result = check(new, old, {"min_lost": 4, "min_z": 1.96})
    first, second = (metrics(result)[name] for name in ("first", "second"))
    assert result.to_dict()["blocking"] == ["first/default"]
    assert (first["delta"], first["lost"], first["z"]) == pytest.approx(
        (-0.121212, 4, 2.1335), abs=5e-5
    )
    assert (second["verdict"], second["blocks"]) == ("inconclusive", False)
    pooled = result.to_dict()["pooled"][0]["metrics"]["accuracy"]
    assert (pooled["baseline"], pooled["value"]) == (0.468, 0.963)


def test_significance_holds_false_alarms_over_40_cells():
    rng = np.random.default_rng(0)
    trials = [check(*noisy(rng, 40, 250), {"significance": 0.05}) for _ in range(100)]
    # 8 of 100 is 5% plus 1.4 standard errors.
    assert sum(not trial.passed for trial in trials) <= 8
    assert np.mean([min(m["p"] for m in metrics(trial).values()) < 0.05 for trial in trials]) > 0.5


def test_the_adjustment_gains_from_discreteness_and_correlation():
    old, new = cell("a", 8, 50), cell("a", 2, 50)
    tiny = [(cell(f"t{n}", 2, 20), cell(f"t{n}", n % 2 + 1, 20)) for n in range(200)]
    result = check(
        new + [r for _, b in tiny for r in b],
        old + [r for a, _ in tiny for r in a],
        {"significance": 0.05},
    )
    assert metrics(result)["a"]["verdict"] == "regressed"  # Bonferroni would give 201 / 64
    twins = {f"m{n}": {"kind": "accuracy", "where": {"domain": ["a", str(n)]}} for n in range(20)}
    assert not check(new, old, {"significance": 0.05}, metrics=twins).passed


def test_it_can_reject_among_5000_checks():
    new, old = noisy(np.random.default_rng(1), 5000, 40)
    old.loc[old["domain"] == 7, "correct"], new.loc[new["domain"] == 7, "correct"] = (
        True,
        np.arange(40) < 15,
    )
    result = check(new, old, {"significance": 0.01})
    assert result.to_dict()["blocking"] == ["7/default"]


@pytest.mark.parametrize("guard", [{"min_lost": 4}, {"min_z": 100}, {"significance": 0.05}])
@pytest.mark.parametrize("ids", [None, "id"])
def test_all_right_to_all_wrong_blocks_under_every_guard(guard, ids):
    new, old = (run.to_dict("records") for run in noisy(np.random.default_rng(2), 39, 100))
    new, old = without(new + cell("z", 0, 10), ids), without(old + cell("z", 10, 10), ids)
    assert metrics(check(new, old, guard))["z"]["verdict"] == "regressed"


@pytest.mark.parametrize("guard", [{"min_lost": 4}, {"significance": 0.05}])
@pytest.mark.parametrize("right", [2, 3])
def test_a_cell_too_small_for_its_guard_has_no_evidence(guard, right):
    new, old = cell("z", right, 3) + BASELINE, cell("z", 3, 3) + BASELINE
    assert metrics(check(new, old, guard))["z"]["verdict"] == "no_evidence"
    assert not check(new, old, guard, capabilities={"default": {"domains": ["z"]}}).passed
    assert not check(new[:3], old[:3], guard).passed


def test_a_guard_that_cannot_be_computed_counts_as_met():
    result = check(
        answers("aabb", "aaab"), answers("aabb", "aabb"), {"min_lost": 50}, metrics=["macro_f1"]
    )
    assert metrics(result)["d"]["verdict"] == "regressed"


def test_guards_do_not_excuse_an_absolute_limit():
    assert not check(
        cell("d", 89, 100), cell("d", 90, 100), {"min_value": 0.9, "min_lost": 5}
    ).passed


def test_a_guard_is_a_loosening_and_needs_a_signature(project):
    project.rebase(BASELINE)
    project.config("thresholds: [{min_lost: 50}]")
    assert project.check(CANDIDATE).code == 1


@pytest.mark.parametrize(
    ("items", "lost", "verdict"),
    [(30, 0, "unproven"), (1000, 0, "pass"), (1000, 15, "unproven"), (1000, 30, "regressed")],
)
def test_prove(items, lost, verdict):
    result = check(
        cell("d", items - lost, items), cell("d", items, items), {"max_drop": 0.02, "prove": True}
    )
    assert (metrics(result)["d"]["verdict"], result.passed) == (verdict, verdict == "pass")


@pytest.mark.parametrize(("items", "passed"), [(5, False), (50, True)])
def test_prove_on_an_unchanged_score(items, passed):
    mean = {"m": {"kind": "mean", "column": "x", "better": "lower"}}
    assert (
        check(
            numbers(range(items)),
            numbers(range(items)),
            {"prove": True, "max_drop": 1.8},
            metrics=mean,
        ).passed
        == passed
    )


def test_the_detectable_drop_is_caught_about_four_times_in_five():
    rng, rule = np.random.default_rng(3), {"significance": 0.05}
    found = [
        m
        for _ in range(5)
        for m in metrics(check(*noisy(rng, 5, 400), rule | {"max_drop": 0.01})).values()
    ]
    drop, more = (np.mean([m[key] for m in found]) for key in ("detectable_drop", "more_items"))
    for items, planted in ((400, drop), (400 + int(more), 0.01)):
        caught = [
            metrics(check(*noisy(rng, 5, items, planted), rule))["0"]["blocks"] for _ in range(50)
        ]
        assert 0.62 <= np.mean(caught) <= 0.96


def test_a_blocked_report_says_whether_noise_could_explain_it():
    for format in ("text", "markdown"):
        assert "Chance is an unlikely cause" in check(CANDIDATE, BASELINE).render(format)
        unsure = " ".join(
            check(cell("d", 47, 50), cell("d", 49, 50), {"max_drop": 0.02}).render(format).split()
        )
        assert "This could be chance" in unsure


def test_a_clear_gain_suggests_a_rebase_and_moves_nothing(project):
    project.rebase(cell("d", 50, 100))
    assert "rebase" not in project.check(cell("d", 52, 100), format="text").out
    assert "clearly improved" in project.check(cell("d", 80, 100), format="text").out
    assert not (project.ledger / "000002.entry").exists()


def test_calibrate_proposes_limits_that_can_be_pasted(project):
    rng = np.random.default_rng(4)
    level = rng.random(1200)

    def run():
        right = np.where(level < 0.1, rng.random(1200) < 0.5, level < 0.8)
        return [
            {"id": i, "domain": ["a*", "ab", "NO"][i % 3], "correct": r}
            for i, r in enumerate(right)
        ]

    files = [project.write(f"run{n}.csv", run()) for n in range(4)]
    done = project.run("calibrate", *files)
    assert "of 12 comparisons" in done.text and len(yaml.safe_load(done.out)["thresholds"]) == 3
    assert project.run("calibrate", *files, "--format", "json").json["false_alarm_rate"] > 0.5
    project.config(done.out)
    checks = [project.check(run(), against=run()) for _ in range(40)]
    assert sum(done.code for done in checks) <= 4
    # A change has a standard deviation of 0.011, and three one-sided checks need 2.13 of them.
    assert 0.02 < checks[0].metric("ab")["max_drop"] < 0.045


def test_calibrate_on_identical_and_on_unlike_runs(project):
    same = scorecard.calibrate([pd.DataFrame(BASELINE)] * 2)
    assert (same["false_alarm_rate"], [limit["max_drop"] for limit in same["limits"]]) == (
        0,
        [0, 0],
    )
    files = project.write("a.csv", BASELINE), project.write("b.csv", BASELINE[1:])
    assert project.run("calibrate", *files).refused("same items")
    assert project.run("calibrate", files[0]).refused("two runs")


def test_calibrate_proposes_no_limit_that_could_never_block(project):
    files = project.write("a.csv", cell("d", 90, 100)), project.write("b.csv", cell("d", 20, 100))
    done = project.run("calibrate", *files)
    assert yaml.safe_load(done.out) == {"thresholds": None} and "too unlike runs" in done.out
