"""Metrics of classes, regression, speech and agents, and weights, against their references."""

import itertools
import json
import sys

import jiwer
import numpy as np
import pandas as pd
import pytest
import worlds
from hypothesis import given
from hypothesis import strategies as st
from runs import answers, close, figures, value
from scipy.special import softmax
from sklearn import metrics as sk

import scorecard
from scorecard.metrics.registry import KINDS

NAMES = np.array(["cat", "Hot dog", "owl", "rat"])


def classified(seed, size=150):
    rng = np.random.default_rng(seed)
    label = rng.permutation(
        np.append(np.arange(4), rng.choice(4, size - 4, p=[0.5, 0.3, 0.15, 0.05]))
    )
    chances = softmax((rng.normal(size=(size, 4)) + 1.5 * np.eye(4)[label]).round(1), axis=1)
    frame = pd.DataFrame({"id": range(size), "label": label, "prediction": chances.argmax(axis=1)})
    return frame.assign(
        score=list(map(json.dumps, chances.tolist())),
        first=(label == 0) * 1,
        chance=chances[:, 0],
        true=1e6 + rng.normal(size=size),
        guess=lambda f: f["true"] + rng.normal(0, 0.5, size),
        w=rng.lognormal(3, 1, size),
    ), chances


BINARY, MEASURED = {"label": "first", "score": "chance"}, {"label": "true", "prediction": "guess"}
CUT = BINARY | {"threshold": 0.3}


def of_classes(function, **options):
    return lambda f, p, w: function(f["label"], f["prediction"], sample_weight=w, **options)


def of_chances(function, **options):
    return lambda f, p, w: function(f["label"], p, sample_weight=w, **options)


def of_columns(function, true, said, cut=None, **options):
    return lambda f, p, w: function(
        f[true], f[said] >= cut if cut else f[said], sample_weight=w, **options
    )


REFERENCES = [
    ({"kind": "accuracy"}, of_classes(sk.accuracy_score)),
    ({"kind": "mcc"}, of_classes(sk.matthews_corrcoef)),
    ({"kind": "balanced_accuracy"}, of_classes(sk.balanced_accuracy_score)),
    ({"kind": "macro_f1"}, of_classes(sk.f1_score, average="macro")),
    ({"kind": "f1", "average": "micro"}, of_classes(sk.f1_score, average="micro")),
    ({"kind": "f1", "average": "weighted"}, of_classes(sk.f1_score, average="weighted")),
    (
        {"kind": "precision", "average": "weighted"},
        of_classes(sk.precision_score, average="weighted", zero_division=0),
    ),
    (
        {"kind": "recall", "average": "weighted", "classes": [1, 2]},
        of_classes(sk.recall_score, average="weighted", labels=[1, 2]),
    ),
    ({"kind": "auroc", "average": "macro"}, of_chances(sk.roc_auc_score, multi_class="ovr")),
    (
        {"kind": "auroc", "average": "weighted"},
        of_chances(sk.roc_auc_score, multi_class="ovr", average="weighted"),
    ),
    ({"kind": "nll"}, of_chances(sk.log_loss)),
    ({"kind": "top_k_accuracy", "k": 2}, of_chances(sk.top_k_accuracy_score, k=2)),
    ({"kind": "auroc"} | BINARY, of_columns(sk.roc_auc_score, "first", "chance")),
    ({"kind": "auprc"} | BINARY, of_columns(sk.average_precision_score, "first", "chance")),
    ({"kind": "brier"} | BINARY, of_columns(sk.brier_score_loss, "first", "chance")),
    ({"kind": "accuracy"} | CUT, of_columns(sk.accuracy_score, "first", "chance", 0.3)),
    ({"kind": "precision"} | CUT, of_columns(sk.precision_score, "first", "chance", 0.3)),
    ({"kind": "recall"} | CUT, of_columns(sk.recall_score, "first", "chance", 0.3)),
    ({"kind": "macro_f1"} | CUT, of_columns(sk.f1_score, "first", "chance", 0.3, average="macro")),
    (
        {"kind": "mcc", "positive": 0, "score": "chance", "threshold": 0.3},
        of_columns(sk.matthews_corrcoef, "first", "chance", 0.3),
    ),
    (
        {"kind": "balanced_accuracy"} | CUT,
        of_columns(sk.balanced_accuracy_score, "first", "chance", 0.3),
    ),
    ({"kind": "r2"} | MEASURED, of_columns(sk.r2_score, "true", "guess")),
    ({"kind": "mape"} | MEASURED, of_columns(sk.mean_absolute_percentage_error, "true", "guess")),
    ({"kind": "rmse"} | MEASURED, of_columns(sk.root_mean_squared_error, "true", "guess")),
    (
        {"kind": "quantile", "column": "chance", "q": 0.9, "better": "lower"},
        lambda f, p, w: np.quantile(
            f["chance"], 0.9, weights=w, method="linear" if w is None else "inverted_cdf"
        ),
    ),
]


@pytest.mark.parametrize(("settings", "reference"), REFERENCES)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", [0, 1])
def test_it_equals_its_reference(settings, reference, weighted, seed):
    frame, chances = classified(seed)
    expected = reference(frame, chances, frame["w"] if weighted else None)
    assert value(frame, **settings | ({"weight": "w"} if weighted else {})) == pytest.approx(
        expected, rel=1e-9
    )


@pytest.mark.filterwarnings("ignore")
@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abcx")), min_size=2, max_size=12)
)
def test_mcc_of_any_answers(pairs):
    labels, predictions = zip(*pairs, strict=True)
    expected = sk.matthews_corrcoef(labels, predictions) if len(set(labels)) > 1 else np.nan
    assert value(answers(labels, predictions), kind="mcc") == close(expected)


def test_blanking_wrong_answers_does_not_lift_mcc_past_the_gate():
    labels, config = "a" * 60 + "b" * 40, {"metrics": ["mcc"], "thresholds": [{"max_drop": 0.1}]}
    old = answers(labels, "a" * 60 + "b" * 35 + "a" * 5)
    for wrong in ("a", ""):
        assert not scorecard.check(
            answers(labels, [*"a" * 60, *"b" * 28, *[wrong] * 12]), against=old, config=config
        )


@pytest.mark.parametrize(
    ("header", "settings"),
    [
        ("p_{name}", {"probabilities": "p_*"}),
        ("P({name})", {"probabilities": ["p(*)"]}),
        ("{name}", {"probabilities": list(NAMES)}),
        ("prob_{name}", {"probabilities": [f"prob_{name}" for name in NAMES[::-1]]}),
        ("p{at}", {"probabilities": ["p0", "p1", "p2", "p3"], "classes": list(NAMES)}),
        ("unused {at}", {"classes": list(NAMES)}),
    ],
)
def test_probabilities_in_columns_and_classes_by_name(header, settings):
    frame, chances = classified(0)
    expected = (
        sk.log_loss(frame["label"], chances),
        sk.roc_auc_score(frame["label"], chances, multi_class="ovr"),
    )
    columns = {header.format(name=name, at=at): chances[:, at] for at, name in enumerate(NAMES)}
    frame = frame.assign(label=NAMES[frame["label"]], **columns)
    assert (
        value(frame, kind="nll", **settings),
        value(frame, kind="auroc", average="macro", **settings),
    ) == close(expected)


@pytest.mark.parametrize(
    ("metric", "label", "score", "words"),
    [
        ("nll", 0, "[2.0, -1.0]", "softmax"),
        ("nll", "cat", "[0.5, 0.5]", "`classes`"),
        ("{nll: {classes: [a, b, c]}}", "a", "[0.5, 0.5]", "does not have 3 numbers"),
        ("auroc", 1, "[0.5, 0.5]", "average: macro"),
        ("{top_k_accuracy: {k: 2}}", 1, "[0.5, 0.5]", "all 2 classes"),
        ("{top_k_accuracy: {k: 1}}", 1, "0.5", "not a list"),
        ("{mape: {prediction: score}}", 0, "1", "is 0"),
    ],
)
def test_values_that_do_not_fit_are_refused(project, metric, label, score, words):
    project.config(f"metrics: [{metric}]")
    assert project.score([{"id": 1, "label": label, "score": score}]).refused(words)


texts = st.text("ab É,.\t\u00a0 ", max_size=14)


@given(st.lists(st.tuples(texts.filter(lambda text: "a" in text), texts), min_size=1, max_size=6))
def test_error_rates_equal_jiwer(pairs):
    references, outputs = map(list, zip(*pairs, strict=True))
    rows = answers(references, outputs)
    assert value(rows, kind="wer") == close(jiwer.wer(references, outputs))
    assert value(rows, kind="cer") == close(jiwer.cer(references, outputs))


def test_normalized_words():
    rows = answers(["Hello, big  world!", "It's  here."], ["hello world", "its - here"])
    assert value(rows, kind="wer", normalize=True) == 1 / 5


def test_a_missing_extra_is_named(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidfuzz.process", None)
    project.config("metrics: [wer]")
    assert project.score(answers(["a b"], ["a"])).refused('extra "speech"', "pip install rapidfuzz")


@given(
    st.lists(st.lists(st.booleans(), min_size=3, max_size=6), min_size=1, max_size=5),
    st.integers(1, 3),
)
def test_k_attempts_equal_the_mean_over_every_choice_of_k(items, k):
    rows = [
        {"id": n, "try": at, "correct": ok}
        for n, item in enumerate(items)
        for at, ok in enumerate(item)
    ]
    metrics = {kind: {"k": k} for kind in ("pass_at_k", "pass_all_k")}
    found = scorecard.score(
        rows, config={"data": {"columns": {"run": "try"}}, "metrics": metrics}
    ).to_dict()
    for kind, passes in zip(metrics, (any, all), strict=True):
        expected = np.mean(
            [np.mean(list(map(passes, itertools.combinations(item, k)))) for item in items]
        )
        assert found["cells"][0]["metrics"][kind]["value"] == close(expected)


def test_k_attempts_need_that_many_and_compare_across_numbers_of_them():
    def run(attempts):
        return [{"id": n, "try": at, "correct": n < 8} for n in range(10) for at in range(attempts)]

    config = {"data": {"columns": {"run": "try"}}, "metrics": {"pass_at_k": {"k": 3}}}
    assert scorecard.check(run(3), against=run(5), config=config)
    assert "it needs 3 attempts" in scorecard.check(run(2), against=run(5), config=config).render()


@pytest.mark.parametrize(
    "kind", sorted(KINDS.keys() - {"reported", "stated", "quantile", "agreement", "recall_at_fpr"})
)
def test_a_whole_weight_counts_as_that_many_items(kind):
    rng = np.random.default_rng(0)
    frame = worlds.run(worlds.items(rng, "plain")).assign(domain="a", id=lambda f: f.index)
    frame["w"] = rng.integers(1, 4, len(frame))
    copies = frame.loc[frame.index.repeat(frame["w"])].assign(id=lambda f: range(len(f)))
    settings = worlds.config(kind, "plain", {})["metrics"]["m"]
    weighted = figures(frame, **settings, weight="w")
    assert weighted["value"] == close(value(copies, **settings)) and weighted["scored"] == len(
        frame
    )
    if kind != "bleu":  # which smooths by half a word
        scaled = figures(frame.assign(w=frame["w"] / 1024), **settings, weight="w")
        assert [scaled[key] for key in ("value", "low", "high")] == close(
            [weighted[key] for key in ("value", "low", "high")]
        )


def test_a_few_heavy_items_are_a_small_sample():
    frame = pd.DataFrame(
        {"id": range(1000), "correct": np.arange(1000) % 2, "w": [1e4] * 10 + [1] * 990}
    )
    found = figures(frame, kind="accuracy", weight="w")
    assert found["high"] - found["low"] > 0.5


def test_a_changed_weight_is_a_changed_item(project):
    project.config(
        "data: {columns: {weight: W}}\nmetrics: {accuracy: {}, plain: {kind: accuracy, weight: none}}"
    )
    old = [{"id": n, "correct": int(n > 1), "w": 1 / 3} for n in range(10)]
    project.rebase(old)
    assert project.check([row | {"w": "0.333333333"} for row in old]).code == 0
    lighter = [old[0] | {"w": 0.01}, *old[1:]]
    found = project.check(lighter).json["cells"][0]["metrics"]
    assert (
        found["accuracy"]["missing"],
        found["accuracy"]["verdict"],
        found["plain"]["verdict"],
    ) == (1, "incomparable", "pass")
    project.rebase(lighter, "--accept-items", "*")
    for weight, words in ((-1, "below 0"), ("", "Give every item a weight")):
        assert project.score([old[0] | {"w": weight}, *old[1:]]).refused("line 2", words)


def test_a_column_that_is_only_called_weight_weighs_nothing():
    rows = [{"id": 1, "weight": 1, "correct": 1}, {"id": 2, "weight": 3, "correct": 0}]
    assert (
        value(rows, kind="accuracy"),
        value(rows, kind="mean", column="weight", better="lower"),
    ) == (0.5, 2)
