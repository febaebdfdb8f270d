"""A baseline of several runs knows its own noise."""

import itertools
import json
import math
import shlex

import logs
import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from runs import answers, cell
from scipy import stats
from sklearn.metrics import roc_auc_score

import scorecard
from scorecard.stats.distributions import normal_tails

LIMIT = {"thresholds": [{"max_drop": 0.02}]}
COST = {"m": {"kind": "mean", "column": "x", "better": "lower"}}
CELLS, ITEMS = 6, 200
DOMAIN = np.arange(CELLS * ITEMS) // ITEMS
PLACE = np.arange(CELLS * ITEMS) % ITEMS


def table(**columns):
    return pd.DataFrame({"id": PLACE, "domain": DOMAIN} | columns)


def flaky(seed, broken=0):
    """In each cell 60 items are a coin toss. In the first, `broken` of the others now fail."""
    toss = np.random.default_rng(seed).random(len(PLACE)) < 0.5
    return table(correct=np.where(PLACE < 60, toss, (DOMAIN > 0) | (60 + broken <= PLACE)))


def retrained(seed, drop=0.0):
    """Each cell's share moves as a whole, by about 0.05."""
    share = np.random.default_rng(seed).normal(0.7, 0.05, CELLS) - drop * (np.arange(CELLS) == 0)
    return table(correct=share[DOMAIN] * ITEMS > PLACE)


def several(make, runs=4, start=100):
    return [make(start + seed) for seed in range(runs)]


def first(result, name="accuracy"):
    return result.to_dict()["cells"][0]["metrics"][name]


def saved(project, runs, stem="run"):
    return [project.write(f"{stem}{n}.csv", run.to_csv(index=False)) for n, run in enumerate(runs)]


def sign(project, *arguments):
    return project.run("rebase", *arguments, "--reason", "x", "--key", project.key)


@pytest.mark.parametrize("make", [flaky, retrained])
def test_reruns_quieten_an_unchanged_model(make):
    def blocked(runs):
        return sum(
            not scorecard.check(
                make(seed), against=several(make, runs, 100 + 9 * seed), config=LIMIT
            )
            for seed in range(40)
        )

    assert blocked(4) <= 5 and blocked(1) >= 25


def test_a_few_steady_items_that_break_are_strong_evidence():
    old = several(flaky)
    results = [
        scorecard.check(flaky(seed, broken=12), against=old, config=LIMIT) for seed in range(20)
    ]
    past_limit = [first(each) for each in results if first(each)["delta"] < -0.021]
    # The coin tosses alone move the cell by 0.02, so its plain sum is seldom clear.
    assert sum(each["blocks"] for each in past_limit) >= len(past_limit) - 1 >= 14
    assert not any(each["moves"] for each in past_limit)


def test_a_cell_that_moves_as_a_whole_still_blocks_past_its_noise():
    old = several(retrained, 5)
    found = first(scorecard.check(retrained(1, drop=0.33), against=old, config=LIMIT))
    assert found["blocks"] and found["moves"] and "past its limit" in found["reason"]
    # Bonferroni's t bound with the true deviation, and 24 degrees of freedom.
    assert 0.7 < found["noise"] / (stats.t.isf(0.05 / CELLS, 24) * 0.05 * math.sqrt(1.2)) < 1.6


@pytest.mark.parametrize(("old", "new", "lost"), [(4, 1, 3), (2, 1, 5), (3, 2, 2), (3, 3, 2)])
def test_the_p_of_steady_items_is_the_chance_of_that_deal(old, new, lost):
    runs = [[cell("d", right, 50)] * number for right, number in ((50 - lost, new), (50, old))]
    found = first(scorecard.check(runs[0], against=runs[1], config={}))
    assert found["p"] == pytest.approx(math.comb(old + new, new) ** -lost, rel=0.25)


def test_the_test_of_items_is_exact():
    """Over all the ways to deal these items' runs, no more than a share p have so small a p."""
    items = [[0, 1, 1], [0, 1, 1], [0, 0, 1], [0, 0, 1]]
    steady, found = [[1, 1, 1]] * 2, []
    for turns in itertools.product(range(3), repeat=len(items)):
        right = np.array([*map(np.roll, items, turns, strict=True), *steady])
        *old, new = (pd.DataFrame({"id": range(len(right)), "correct": run}) for run in right.T)
        found.append(first(scorecard.check(new, against=old, config={}))["p"])
    assert min(found) < 0.15
    assert all(np.mean(np.array(found) <= p) <= p + 0.03 for p in found)


def test_reruns_that_never_differ_excuse_nothing():
    old, new = [cell("d", 90, 100)] * 4, cell("d", 87, 100)
    result = scorecard.check(new, against=[list(run) for run in old], config=LIMIT)
    assert not result and "never differed" in result.render()


def test_nor_do_they_in_one_steady_cell_beside_noisy_ones():
    def with_steady(run, right):
        return pd.concat([run, pd.DataFrame(cell("steady", right, 100))])

    old = [with_steady(run, 90) for run in several(flaky)]
    result = scorecard.check(with_steady(flaky(1), 89), against=old, config={})
    assert result.to_dict()["blocking"] == ["steady/default"]


@pytest.mark.parametrize(
    ("rule", "guarded"),
    [
        ({}, True),
        ({"significance": "off"}, False),
        ({"significance": False}, False),
        ({"min_lost": 1}, False),
    ],
)
def test_the_config_may_say_otherwise(rule, guarded):
    config = {"thresholds": [{"max_drop": 0} | rule]}
    assert scorecard.check(flaky(1), against=several(flaky), config=config).passed == guarded


def test_a_collapse_blocks_however_noisy_the_cell():
    old = several(retrained, 2)
    assert first(scorecard.check(retrained(1, drop=0.68), against=old, config=LIMIT))["blocks"]
    tiny = [cell("d", right, 3) for right in (3, 3, 2, 3)]
    assert not scorecard.check(cell("d", 0, 3), against=tiny, config={})


def test_the_candidates_own_spread_excuses_nothing():
    wild = [flaky(1, broken=60), flaky(2), flaky(3, broken=30)]
    assert first(scorecard.check(wild, against=several(flaky), config=LIMIT))["blocks"]


@given(st.integers(0, 50), st.integers(1, 30), st.sampled_from([flaky, retrained]))
def test_a_worse_run_is_never_greener(seed, more, make):
    old, run = several(make), flaky(seed, 9) if make is flaky else retrained(seed, 0.18)
    worse = run.copy()
    right = np.flatnonzero(run["correct"] & (DOMAIN == 0))
    worse.loc[np.random.default_rng(seed).choice(right, more, replace=False), "correct"] = False
    blocks = [
        first(scorecard.check(each, against=old, config=LIMIT))["blocks"] for each in (run, worse)
    ]
    assert blocks[1] >= blocks[0]


def test_a_cost_with_cold_starts():
    def run(seed, slower=0):
        rng = np.random.default_rng(seed)
        machine = rng.lognormal(0, 0.05, CELLS)[DOMAIN] * (1 + slower * (DOMAIN == 0))
        return table(
            x=machine * rng.normal(200, 20, len(PLACE)) + 3000 * (rng.random(len(PLACE)) < 0.04)
        )

    p95 = {"m": COST["m"] | {"kind": "quantile", "q": 0.95}}
    for metrics in (COST, p95):
        old, config = several(run, 5), {"metrics": metrics}
        unchanged = (
            scorecard.check(run(s), against=several(run, 5, 99 + 5 * s), config=config)
            for s in range(40)
        )
        assert sum(not each for each in unchanged) <= 5
        assert first(scorecard.check(run(1, slower=20), against=old, config=config), "m")["blocks"]


def test_epochs_of_one_run_are_not_taken_for_reruns():
    """Each run's three epochs agree, so they are worth one run."""

    def with_epochs(run):
        return pd.concat(run.assign(epoch=epoch) for epoch in range(3))

    config = LIMIT | {"data": {"columns": {"run": "epoch"}}}
    plain = first(scorecard.check(flaky(1, 6), against=several(flaky), config=LIMIT))
    old = list(map(with_epochs, several(flaky)))
    found = first(scorecard.check(with_epochs(flaky(1, 6)), against=old, config=config))
    assert (found["p"], found["noise"]) == pytest.approx((plain["p"], plain["noise"]))


@pytest.mark.parametrize("kept", ["no ids", "no items", "figures"])
def test_runs_that_cannot_be_paired(project, kept):
    def shaped(run):
        if kept == "figures":
            return run.groupby("domain")["correct"].agg(value="mean", items="size").reset_index()
        return run.drop(columns="id") if kept == "no ids" else run

    config = {
        "no items": {"data": {"private": True, "baseline_items": "none"}},
        "figures": {"metrics": {"accuracy": {"kind": "reported", "better": "higher"}}},
    }
    options = {"config": LIMIT | config.get(kept, {})}
    scorecard.rebase(
        list(map(shaped, several(retrained, 5))), reason="x", key=project.key, **options
    )
    assert sum(not scorecard.check(shaped(retrained(seed)), **options) for seed in range(20)) <= 2
    assert first(scorecard.check(shaped(retrained(1, drop=0.4)), **options))["blocks"]


def test_the_recipe(project):
    files = saved(project, several(retrained, 5))
    assert f"scorecard rebase {' '.join(files)} --reason" in project.run("init", *files).out
    assert sign(project, *files).code == 0
    entry = json.loads((project.ledger / "000001.entry").read_text())
    assert entry["significance"] == 0.05
    shares = [run["correct"][:ITEMS].mean() for run in several(retrained, 5)]
    assert entry["grid"][0]["metrics"]["accuracy"]["noise"]["values"] == pytest.approx(shares)

    (new,) = saved(project, [retrained(1, drop=0.1)], "new")
    done = project.run("check", new)
    assert done.code == 0 and "limit 0.02; noise may reach 0." in done.text
    assert "would settle it" in done.text
    against = [f"--against={file}" for file in files]
    figures = [
        project.run("check", new, *more, "--format", "json").metric("0") for more in ([], against)
    ]
    assert figures[0]["p"] == pytest.approx(figures[1]["p"])
    assert figures[0]["rules"]["significance"] == {"value": 0.05, "from": "the baseline's reruns"}


def test_more_runs_settle_a_doubtful_drop():
    def run(seed):
        return table(
            correct=np.random.default_rng(seed).random(len(PLACE))
            < 0.7 - 0.07 * (seed < 100) * (DOMAIN == 0)
        )

    doubtful = next(
        found
        for seed in range(20)
        if -0.08
        < (found := first(scorecard.check(run(seed), against=several(run), config=LIMIT)))["delta"]
        < -0.06
    )
    assert doubtful["verdict"] == "inconclusive"
    runs = 1 + doubtful["more_runs"], 4 + doubtful["more_baseline_runs"]
    more = scorecard.check(several(run, runs[0], 0), against=several(run, runs[1]), config=LIMIT)
    assert first(more)["noise"] == pytest.approx(-doubtful["delta"], rel=0.25)


def test_a_doubtful_block_is_mended_by_signing_reruns(project):
    project.config(yaml.safe_dump(LIMIT))
    lucky = flaky(1)
    wrong, right = (np.flatnonzero(lucky["correct"] == side) for side in (False, True))
    lucky.loc[wrong[:9], "correct"], lucky.loc[right[:3], "correct"] = True, False
    sign(project, *saved(project, [lucky], "lucky"))
    (new,) = saved(project, [flaky(1)], "new")
    done = project.run("check", new)
    assert done.code == 1 and "Reruns would show" in done.text
    command = done.out[done.out.index("scorecard rebase") :]
    for number, file in enumerate(saved(project, several(flaky)), 1):
        command = command.replace(f"RUN{number}", file)
    assert project.run(*shlex.split(command)[1:], "--key", project.key).code == 0
    assert project.run("check", new).code == 0


def test_a_later_rebase_from_one_run_keeps_the_noise(project):
    project.config(yaml.safe_dump(LIMIT))
    sign(project, *saved(project, several(retrained, 5)))
    before = scorecard.check(retrained(2))
    assert sign(project, *saved(project, [retrained(1)], "one")).code == 0
    assert sign(project, "--thresholds-only").code == 0
    after = scorecard.check(retrained(2))
    assert after and first(after)["noise"] > first(before)["noise"]
    assert not scorecard.check(retrained(2, drop=0.45))


def test_a_rebase_of_reruns_still_refuses_a_real_loss(project):
    project.config(yaml.safe_dump(LIMIT))
    sign(project, *saved(project, [flaky(0)], "one"))
    assert sign(project, *saved(project, [flaky(seed, 25) for seed in range(1, 5)])).code == 1


def test_reruns_of_logs_and_of_held_out_labels(project):
    for number, right in enumerate((6, 7, 8)):
        project.write(f"r{number}/samples_quiz_{logs.DATE}.jsonl", logs.lm_eval(right, "acc"))
    assert project.run("score", "r0", "r1", "r2", "--format", "json").metric("quiz", "acc")[
        "value"
    ] == pytest.approx(0.7)

    project.config("data: {labels: labels.csv}")
    project.write("labels.csv", [{"id": i, "domain": "d", "label": "a"} for i in range(4)])
    files = [project.write(f"{text}.csv", answers("zzzz", text)) for text in ("aaab", "abbb")]
    assert project.run("score", *files, "--format", "json").metric("d")["value"] == 0.5


def test_what_is_not_a_set_of_reruns_is_refused(project):
    parts = [project.write(f"{name}.csv", cell(name, 5, 10)) for name in "ab"]
    assert project.run("score", *parts).refused("a.csv has 10 rows", "glob in quotes")
    assert project.run("score", "a.csv", "./a.csv").refused("twice")
    files = saved(project, several(flaky))
    assert project.run("check", files[0], "--against", *files[1:]).refused(
        "run2.csv", "--against before"
    )
    assert project.run("check", "--against", files[0], files[1]).code in (0, 1)
    project.write("empty.csv", "id,domain,correct\n")
    assert project.run("score", files[0], "empty.csv").refused("empty.csv")


@pytest.mark.parametrize("crash", ["all", "half", "one cell", "blank"])
def test_a_crashed_run_is_not_signed_as_noise(project, crash):
    runs = several(flaky)
    failed = {"half": PLACE % 2 == 0, "one cell": DOMAIN == 3}.get(crash, PLACE >= 0)
    runs[2]["correct"] = np.where(failed, None if crash == "blank" else False, runs[2]["correct"])
    named = "3 of these 4 runs" if crash == "blank" else "run2.csv has accuracy"
    assert sign(project, *saved(project, runs)).refused(named)
    with pytest.raises(scorecard.InputError):
        scorecard.check(flaky(1), against=runs, config={})


@pytest.mark.parametrize("shares", [(62, 40), (55, 40, 25)])
def test_reruns_do_not_excuse_their_own_collapse(project, shares):
    project.rebase(cell("d", 170, 200))
    files = [project.write(f"{share}.csv", cell("d", 2 * share, 200)) for share in shares]
    assert sign(project, *files).code == 1


def test_the_noise_of_a_small_cell_is_not_kept_for_a_large_one(project):
    sign(project, *(project.write(f"{right}.csv", cell("d", right, 20)) for right in (12, 15, 18)))
    project.rebase(cell("d", 1800, 2000))
    assert project.check(cell("d", 1700, 2000)).code == 1


def test_a_steady_cell_is_not_excused_by_neighbours_that_move():
    def run(seed, right=500):
        return pd.concat([retrained(seed), pd.DataFrame(cell("safety", right, 500))])

    result = scorecard.check(run(1, 480), against=several(run), config=LIMIT)
    assert result.to_dict()["blocking"] == ["safety/default"]


def test_the_figure_of_reruns_is_the_mean_of_their_own():
    def run(shift, blur=0.0):
        rng = np.random.default_rng(abs(int(10 * shift)))
        logit = base["score"] - 1 + shift + rng.normal(0, 0.1 + blur, len(base))
        return base.assign(score=1 / (1 + np.exp(-logit)))

    base = scores(np.random.default_rng(2))
    old = [run(shift) for shift in (-2, -0.7, 0.9, 2.1)]
    config = LIMIT | {"metrics": ["auroc", "ece"]}
    together = scorecard.score(old, config=config)
    areas = [roc_auc_score(each["label"], each["score"]) for each in old]
    assert first(together, "auroc")["value"] == pytest.approx(np.mean(areas))
    errors = [first(scorecard.score(each, config=config), "ece")["value"] for each in old]
    assert first(together, "ece")["value"] == pytest.approx(np.mean(errors))
    assert first(scorecard.check(run(0, blur=1), against=old, config=config), "auroc")["blocks"]
    calibrated = [run(shift) for shift in (-0.5, -0.4, -0.6, -0.7)]
    assert first(scorecard.check([run(-3), run(1.5)], against=calibrated, config=config), "ece")[
        "blocks"
    ]


def test_tied_scores_of_reruns_raise_no_false_alarms():
    def run(seed):
        label = PLACE < 15
        return table(label=label, score=np.rint(np.random.default_rng(seed).normal(2 * label, 1)))

    config = {"metrics": ["auroc"]}
    checks = (
        scorecard.check(run(s), against=several(run, 4, 99 + 4 * s), config=config)
        for s in range(30)
    )
    assert sum(not each for each in checks) <= 4


def test_reruns_as_dicts_of_columns():
    runs = [{"id": [1, 2], "correct": np.array(right)} for right in ([1, 0], [1, 1])]
    assert first(scorecard.score(runs, config={}))["value"] == 0.75


def test_calibrates_advice_works_beside_a_relative_limit(project):
    rules = [{"max_relative_drop": 0.01}]
    project.config(yaml.safe_dump({"thresholds": rules}))
    advice = yaml.safe_load(project.run("calibrate", *saved(project, several(flaky, 5))).out)
    config = {"thresholds": rules + advice["thresholds"]}
    assert (
        sum(not scorecard.check(flaky(s), against=flaky(s + 50), config=config) for s in range(20))
        <= 2
    )


def scores(rng, size=400):
    label = rng.random(size) < 0.3
    return pd.DataFrame({"id": range(size), "label": label, "score": rng.normal(2 * label, 1)})


def test_a_rank_metric_in_which_three_rows_differ():
    old = scores(np.random.default_rng(0)).assign(label=lambda run: run["id"] < 3)
    old.loc[:2, "score"] = 9.0
    new = old.assign(score=np.where(old["label"], -9, old["score"]))
    assert first(scorecard.check(new, against=old, config={"metrics": ["auroc"]}), "auroc")[
        "p"
    ] == pytest.approx(1 / 8)


@pytest.mark.parametrize("rescale", [lambda x: x, lambda x: x + 50, lambda x: (x - 0.6) / 100])
def test_another_scale_of_scores_hides_no_loss(rescale):
    rng = np.random.default_rng(1)
    old = scores(rng)
    new = old.assign(score=rescale(old["score"] + rng.normal(0, 0.8, len(old))))
    assert (
        first(scorecard.check(new, against=old, config={"metrics": ["auroc"]}), "auroc")["p"]
        < 0.002
    )


@pytest.mark.parametrize(("right", "limit"), [(1600, 0.02), (20, 0.02), (1600, 0.9)])
def test_the_detectable_drop_is_past_the_limit_and_within_the_range(right, limit):
    run, config = cell("d", right, 2000), {"thresholds": [{"max_drop": limit}]}
    drop = first(scorecard.check(run, against=run, config=config))["detectable_drop"]
    assert min(limit, right / 2000) <= drop <= right / 2000


def test_the_table_of_normal_tails():
    z = np.linspace(0, 30, 1000)
    assert normal_tails(z) == pytest.approx(stats.norm.sf(z), rel=1e-4)
