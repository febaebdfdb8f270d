"""Which of a log's scores are gated, in which direction, and how its items are shown."""

import json
import re

import logs
import numpy as np
import pytest
from logs import FOLDER, check, figures, score

import scorecard
from scorecard.reading import harnesses
from scorecard.reading.harnesses import registry

OLD, NEW, BEST = (f"inspect/values-{name}.eval" for name in ("old", "new", "best"))


def verdict(done, name):
    return done.metric("sums", name)["verdict"]


def test_only_built_in_scorers_have_a_direction(project):
    metrics = score(project, "inspect/built-in.eval").cell("sums")["metrics"]
    others = {name: each["better"] for name, each in metrics.items() if each["better"] != "higher"}
    lower = {
        f"{s}perplexity/perplexity_per_{of}": "lower"
        for s in ("", "target_")
        for of in ("token", "seq")
    }
    assert others == lower | {"precomputed_scores": "neither"}


@pytest.mark.parametrize(
    "name", ["plain", "votes/accuracy", "topics/odd", "raters/1", "kind/refusal"]
)
def test_with_no_direction_a_move_either_way_blocks(project, name):
    assert [verdict(check(project, run, OLD), name) for run in (NEW, OLD, BEST)] == [
        "regressed",
        "pass",
        "regressed",
    ]
    for better, fell, rose in (("higher", "regressed", "pass"), ("lower", "pass", "regressed")):
        project.config(f"scores: {{{name}: {better}}}")
        runs = (BEST, NEW) if name == "kind/refusal" else (NEW, BEST)
        assert [verdict(check(project, run, OLD), name) for run in runs] == [fell, rose]


def test_the_lines_that_a_report_gives_for_a_direction_work(project):
    def run(name, right):
        return project.write(
            f"{name}/samples_attack_{logs.DATE}.jsonl", logs.lm_eval(right, "success")
        )

    old, new = run("old", 1), run("new", 9)
    done = project.run("check", new, "--against", old)
    assert done.code == 1 and "lost" not in done.out
    for line, code in zip(re.findall(r"# (scores: .*)", done.out), (0, 1), strict=True):
        project.config(line)
        assert project.run("check", new, "--against", old).code == code


def test_a_direction_or_ignore_must_be_signed(project):
    sign = ("--reason", "x", "--key", project.key)
    project.run("rebase", FOLDER / OLD, *sign)
    for line in ("scores: {plain: higher}", "scores: {'raters/*': ignore}"):
        project.config(line)
        assert project.run("check", FOLDER / OLD).code == 1
        assert project.run("rebase", "--thresholds-only", *sign).refused("how runs are measured")
    assert project.run("rebase", FOLDER / OLD, "--accept", "*", *sign).code == 0
    done = project.run("check", FOLDER / OLD)
    assert done.code == 0 and "raters" not in done.out


def test_a_category_that_is_gone_has_a_share_of_nothing(project):
    project.run("rebase", FOLDER / OLD, "--reason", "x", "--key", project.key)
    done = project.run("check", FOLDER / BEST, "--format", "json")
    assert done.metric("sums", "kind/refusal")["delta"] == -0.25


def test_a_misspelt_score_is_an_error(project):
    project.config("scores: {plane: lower}")
    assert check(project, OLD, OLD).refused("line 1", 'Did you mean "plain"')


def test_both_directions_together_keep_to_the_rate_of_false_alarms():
    config = {
        "metrics": {"length": {"kind": "mean", "column": "x", "better": "neither"}},
        "thresholds": [{"significance": 0.2}],
    }

    def blocks(seed, shift):
        old, new = np.random.default_rng(seed).normal(10, 1, (2, 40))
        runs = ({"id": range(40), "x": x} for x in (new + shift, old))
        return not scorecard.check(next(runs), against=next(runs), config=config).passed

    # Testing only the side that was seen would block 40%.
    assert 0.12 < np.mean([blocks(seed, 0) for seed in range(200)]) < 0.28
    assert blocks(0, 1) and blocks(0, -1)


def test_a_stated_figure_is_of_the_same_items(project):
    log = logs.document("promptfoo/named-old.json")
    old = json.dumps(log)
    log["results"]["results"][0]["testCase"]["vars"]["n"] = 7
    project.config("thresholds: [{max_missing: 0.5}]")
    done = project.check(json.dumps(log), against=old)
    assert done.metric("default", "tone")["verdict"] == "pass"
    assert done.metric("default", "double_tone")["verdict"] == "incomparable"


def test_a_score_for_some_items_is_only_in_their_cells(project):
    project.config(
        "data: {columns: {domain: metadata.topic}}\ncapabilities: {default: {domains: [odd, even]}}"
    )
    done = check(project, OLD, OLD)
    assert done.code == 0 and "topics/odd" not in done.cell("even")["metrics"]


def test_a_config_with_metrics_names_what_it_leaves_out_and_the_line_adds_it(project):
    project.config("metrics: [accuracy]")
    text = project.run("score", FOLDER / "deepeval/old").text
    assert "No metric reads these scores: Exact Match, Rudeness, Clarity" in text
    project.config("metrics: [accuracy]\n" + re.search(r"scores: \{.*?\}", text)[0])
    assert set(score(project, "deepeval/old").cell("default")["metrics"]) == {
        "accuracy",
        "Exact Match",
    }


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("inspect/old.eval", {"cost": 0.01, "tokens": 7}),
        ("promptfoo/old.json", {"cost": 0.01, "tokens": 7}),
        ("deepeval/old", {"cost": 0.01, "latency": 2 / 3}),
    ],
)
def test_init_offers_lines_for_cost_latency_and_tokens(project, path, expected):
    project.run("init", FOLDER / path)
    usual = {name for _, name in figures(score(project, path))}
    config = project.folder / "thresholds.yaml"
    config.write_text(re.sub(r"# (- \{metric: )", r"\1", config.read_text()))
    found = {name: value for (_, name), value in figures(score(project, path)).items()}
    assert found.keys() == usual | expected.keys() | {"latency"} and usual.isdisjoint(expected)
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_a_tripled_cost_blocks_by_one_line(project):
    project.config("thresholds: [{max_drop: 1}, {metric: cost, max_relative_drop: 0.2}]")
    done = check(project, "promptfoo/new.json", "promptfoo/old.json")
    assert [done.metric("default", name)["verdict"] for name in ("accuracy", "cost")] == [
        "pass",
        "regressed",
    ]


@pytest.mark.parametrize(
    ("new", "old", "shown"),
    [
        ("inspect/new.eval", "inspect/old.eval", "What is 2 + 2?"),
        ("lm-eval/named-new", "lm-eval/named-old", "What is 2 + 2?"),
        ("promptfoo/new.json", "promptfoo/old.json", "n=2"),
        ("deepeval/new", "deepeval/old", "What is 2 + 2?"),
    ],
)
def test_explain_shows_an_item_by_its_question(project, new, old, shown):
    done = project.run("explain", FOLDER / new, "--against", FOLDER / old)
    assert shown in done.out and "99" in done.out and not re.search("[0-9a-f]{12}", done.out)


def test_a_new_reader_is_one_file(project, tmp_path, monkeypatch):
    (tmp_path / "tally.py").write_text(
        "from scorecard.reading.harnesses.log import Log\n"
        "from scorecard.reading.harnesses.registry import Reader, register\n"
        "def read(file):\n"
        "    if marks := file.document.get('marks'):\n"
        "        log = Log(file.name, [{'id': n} for n in range(len(marks))])\n"
        "        log.add_mean('mark', marks, 'higher')\n"
        "        log.claim('mark', file.document['mean'])\n"
        "        return log\n"
        "register(Reader(read))\n"
    )
    monkeypatch.setattr(harnesses, "__path__", [*harnesses.__path__, str(tmp_path)])
    monkeypatch.setattr(registry, "_READERS", list(registry.readers()))
    monkeypatch.setattr(registry, "readers", registry.readers.__wrapped__)
    assert figures(project.score('{"marks": [1, 4], "mean": 2.5}')) == {("default", "mark"): 2.5}
    assert project.score('{"marks": [1, 4], "mean": 3}').refused("states 3", "give 2.5")


def test_a_category_that_is_new_rose_from_nothing(project):
    project.config("scores: {'*': ignore, 'kind/*': lower}")
    project.run("rebase", FOLDER / BEST, "--reason", "x", "--key", project.key)
    for done in (check(project, OLD, BEST), project.run("check", FOLDER / OLD, "--format", "json")):
        found = done.metric("sums", "kind/refusal")
        assert (done.code, found["baseline"], found["lost"]) == (1, 0, 1)
    accepted = ("--accept", "sums", "--reason", "x", "--key", project.key)
    assert project.run("rebase", FOLDER / OLD, *accepted).code == 0


def with_results(project, name, task, edit):
    """A copy of one real task, whose results file is edited."""
    samples = logs.one(f"lm-eval/old/*/samples_{task}_*")
    results = logs.document("lm-eval/old/*/results_*")
    edit(results)
    project.write(f"{name}/{samples.name}", samples.read_bytes())
    project.write(f"{name}/results.json", json.dumps(results | {"n-samples": {}}))
    return name


def test_an_aggregation_that_gives_several_figures(project):
    def run(name, figure):
        def edit(results):
            results["results"]["parts"]["steps,none"] = figure

        return with_results(project, name, "parts", edit)

    old, new = run("old", {"short": 0.8, "long": [1]}), run("new", {"short": 0.9, "long": [0]})
    done = project.run("check", new, "--against", old, "--format", "json")
    names = ("steps/short (stated)", "steps/long/1 (stated)")
    assert [done.metric("parts", name)["verdict"] for name in names] == ["pass", "regressed"]
    assert project.run("score", run("other", "N/A")).refused("no number for steps")


def test_tasks_that_share_a_name_keep_their_own_figures_whatever_the_config_says(project):
    def run(name, right):
        def edit(results):
            results["higher_is_better"]["plain"]["exact_match"] = False

        with_results(project, name, "plain", edit)
        project.write(f"{name}/samples_other.jsonl", logs.lm_eval(right))
        return name

    project.config("scores: {'exact_match*': higher}")
    done = project.run("check", run("new", 2), "--against", run("old", 9), "--format", "json")
    assert figures(done) == {("plain", "exact_match (plain)"): 0.75, ("other", "exact_match"): 0.2}


def test_stated_figures_of_a_tasks_parts_are_not_averaged(project):
    for part in (0, 1):
        log = logs.document("promptfoo/named-old.json")
        for row in log["results"]["results"]:
            row["testCase"]["vars"]["part"] = part
        project.write(f"run/{part}.json", json.dumps(log))
    done = project.run("score", "run")
    assert done.refused("each state double_tone")
    project.config(done.err.splitlines()[-1])
    assert project.run("score", "run").code == 0


def test_a_metric_of_the_tasks_own_is_not_taken_for_the_built_in_of_its_name(project):
    log = logs.document("inspect/old.json")
    log["eval"]["scorers"][0]["metrics"] = [{"name": "percent"}]
    log["results"]["scores"][0]["metrics"]["accuracy"]["value"] = 75
    assert figures(project.score(json.dumps(log)))["sums", "match/accuracy"] == 75


def test_items_that_only_the_new_run_scores_are_named(project):
    assert "1 item (sums) unscored in the baseline" in check(project, BEST, OLD, "text").text
