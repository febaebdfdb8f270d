"""Weights and the fields' metrics must give a worse model no way through."""

import json

import coco
import jiwer
import numpy as np
import pandas as pd
import pytest
from runs import answers, close, value
from sklearn.metrics import log_loss

import scorecard

WEIGHTED = {"data": {"columns": {"weight": "w"}}}


def first(result):
    (found,) = result.to_dict()["cells"][0]["metrics"].values()
    return found


@pytest.mark.parametrize("answer", ["cow", None])
def test_weighted_precision_pays_for_answers_outside_the_cell(answer):
    labels = ["cat", "dog"] * 50
    pets = pd.DataFrame({"domain": "a", "label": labels, "prediction": labels[:20] + [answer] * 80})
    farm = pd.DataFrame({"domain": ["b"], "label": "cow", "prediction": "cow"})
    config = {"metrics": {"precision": {"average": "weighted"}}}
    assert first(scorecard.score(pd.concat([pets, farm]), config=config))["value"] == close(0.2)


@pytest.mark.parametrize("classes", [{}, {"classes": [0, 1]}])
@pytest.mark.parametrize("nothing", [255, -1, 9])
def test_miou_does_not_reward_giving_up(nothing, classes):
    label = json.dumps([0] * 10 + [1] * 10)
    old, new = (
        pd.DataFrame({"id": range(20), "label": label, "prediction": json.dumps(said)})
        for said in (
            [0] * 8 + [1] * 10 + [0] * 2,
            [0] * 7 + [nothing] * 3 + [1] * 8 + [nothing] * 2,
        )
    )
    config = {"metrics": {"miou": {"ignore": 255} | classes}}
    found = first(scorecard.check(new, against=old, config=config))
    assert found["value"] == close(0.75) and found["baseline"] == close(2 / 3)
    assert found["verdict"] == "regressed"


@pytest.mark.parametrize("kind", ["pass_at_k", "pass_all_k"])
def test_reruns_that_repeat_their_attempts_keep_their_figure(kind):
    task, attempt = np.divmod(np.arange(90), 3)
    run = pd.DataFrame({"id": task, "attempt": attempt, "correct": attempt <= task % 3})
    config = {"data": {"columns": {"run": "attempt"}}, "metrics": {kind: {"k": 3}}}
    found = first(scorecard.check(run, against=[run] * 3, config=config))
    assert [found["baseline"], found["value"]] == close([1 if kind == "pass_at_k" else 1 / 3] * 2)


def test_reruns_of_an_agent_turn_the_guard_on():
    def run(seed):
        task, attempt = np.divmod(np.arange(600), 3)
        passed = np.random.default_rng(seed).random(600) < 0.4
        return pd.DataFrame({"id": task, "attempt": attempt, "correct": passed})

    config = {"data": {"columns": {"run": "attempt"}}, "metrics": {"pass_at_k": {"k": 3}}}
    found = [
        first(scorecard.check(run(n), against=list(map(run, range(4))), config=config))
        for n in range(4, 10)
    ]
    assert {each["verdict"] for each in found} == {"pass", "inconclusive"}


def two_heavy():
    return pd.DataFrame(
        {"id": range(200), "correct": [1.0] * 150 + [0] * 50, "w": [200] * 2 + [1] * 198}
    )


@pytest.mark.parametrize("rule", [{"max_error_rate": 0.02}, {"max_missing": 0.02}])
def test_allowances_go_by_weight_too(rule):
    def without(rows):
        new = two_heavy()
        new.loc[rows, "correct"] = np.nan
        return scorecard.check(new, against=two_heavy(), config=WEIGHTED | {"thresholds": [rule]})

    assert without([5, 6])
    assert "hold 66.9% of the baseline's weight" in first(without([0, 1]))["reason"]


@pytest.mark.parametrize("rule", [{}, {"paired": False}])
def test_a_loss_cannot_be_made_lighter(rule):
    old = pd.DataFrame({"id": range(400), "correct": [1] * 320 + [0] * 80, "w": 1.0})
    new = old.assign(correct=[1] * 170 + [0] * 230, w=[1] * 170 + [0.17] * 230)
    result = scorecard.check(new, against=old, config=WEIGHTED | {"thresholds": [rule]})
    assert not result and "230 with another weight" in first(result)["reason"]
    assert "paired: false" not in result.render()


@pytest.mark.parametrize("spoken", ["good morning to you", ""])
def test_words_over_silence_are_errors(spoken):
    true, heard = [spoken, ""], ["good morning to you", "thanks for watching"]
    assert value(answers(true, heard), kind="wer") == close(jiwer.wer(true, heard))


def test_a_class_may_be_negative():
    chances = np.random.default_rng(0).dirichlet([1, 1, 1], 30)
    run = pd.DataFrame(chances, columns=["p_-1", "p_0", "p_1"]).assign(label=[-1, 0, 1] * 10)
    found = first(scorecard.score(run, config={"metrics": {"nll": {"probabilities": "p_*"}}}))
    assert found["value"] == close(log_loss(run["label"], chances))


@pytest.fixture
def detector(project):
    rng = np.random.default_rng(0)
    truth = coco.truth(rng)
    project.write("truth.json", json.dumps(truth))
    project.config("data: {labels: truth.json, private: false}\nmetrics: [map]")
    return truth, json.dumps(coco.results(rng, truth))


def test_the_order_of_the_ground_truth_does_not_matter(project, detector):
    truth, results = detector
    project.rebase(results)
    project.write("truth.json", json.dumps(truth | {"annotations": truth["annotations"][::-1]}))
    assert project.check(results).code == 0


def test_no_results_and_a_misspelt_class_are_named(project, detector):
    assert project.score("[]").refused("new.csv has no rows")
    project.config(
        "data: {labels: truth.json, private: false}\nmetrics: {map: {per_class: [thng 0]}}"
    )
    assert project.score(detector[1]).refused('"thng 0"', '"thing 0"')


def test_a_faulty_first_line_of_a_trec_run_is_named(project):
    project.write("qrels", "q1 0 d1 1\n")
    project.config("data: {labels: qrels, private: false}\nmetrics: [ndcg]")
    assert project.score("q1 Q0 d1 1 nan mine\n").refused("line 1 has no number for its score")


def test_a_gap_past_its_ceiling_is_not_told_to_accept(project):
    def run(right):
        return [{"id": n, "domain": n % 2, "correct": n % 2 or n < right} for n in range(100)]

    project.config("gaps: {g: {metric: accuracy, max_value: 0.1}}\nthresholds: [{max_drop: 1}]")
    project.rebase(run(100))
    done = project.check(run(60), format="text")
    assert done.code == 1 and "--thresholds-only" in done.text and "--accept" not in done.text
