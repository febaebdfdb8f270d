"""Values against scikit-learn, SciPy and arithmetic by hand."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from runs import answers, numbers
from sklearn import metrics as sk

import scorecard


def figures(rows, **settings):
    result = scorecard.score(pd.DataFrame(rows), config={"metrics": {"m": settings}})
    return result.to_dict()["cells"][0]["metrics"]["m"]


def value(rows, **settings):
    found = figures(rows, **settings)["value"]
    return np.nan if found is None else found


def close(expected):
    return pytest.approx(expected, abs=1e-9, nan_ok=True)


def pairs(classes):
    pair = st.tuples(st.sampled_from(classes), st.sampled_from(classes))
    return st.lists(pair, min_size=1, max_size=40).map(lambda rows: list(zip(*rows, strict=True)))


SCORES = {"precision": sk.precision_score, "recall": sk.recall_score, "f1": sk.f1_score}


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(pairs([0, 1]))
def test_binary_metrics(drawn):
    rows = answers(*drawn)
    for kind, score in SCORES.items():
        assert value(rows, kind=kind) == close(score(*drawn, zero_division=np.nan))
    for kind, positive in (("fnr", 1), ("fpr", 0)):
        found = sk.recall_score(*drawn, pos_label=positive, zero_division=np.nan)
        assert value(rows, kind=kind) == close(1 - found)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(pairs("abcde"))
def test_metrics_over_many_classes(drawn):
    rows = answers(*drawn)
    assert value(rows, kind="accuracy") == close(sk.accuracy_score(*drawn))
    macro = figures(rows, kind="macro_f1")
    assert macro["value"] == close(sk.f1_score(*drawn, average="macro"))
    assert macro["classes"] == len({*drawn[0], *drawn[1]})
    for kind, score in SCORES.items():
        for average in ("micro", "macro"):
            expected = score(*drawn, average=average, zero_division=0)
            assert value(rows, kind=kind, average=average) == close(expected)
        (expected,) = score(*drawn, labels=["a"], average=None, zero_division=np.nan)
        assert value(rows, kind=kind, positive="a") == close(expected)


def test_large_cells_and_pooled_figures():
    rng = np.random.default_rng(0)
    size = 50_000
    frame = pd.DataFrame({"id": range(size), "label": rng.integers(300, size=size)})
    frame["domain"] = rng.choice(list("abc"), size, p=[0.9, 0.09, 0.01])
    frame["prediction"] = np.where(
        rng.random(size) < 0.7, frame["label"], rng.integers(320, size=size)
    )
    grid = scorecard.score(frame, config={"metrics": ["macro_f1"]}).to_dict()
    groups = [rows for _, rows in frame.groupby("domain")] + [frame]
    for row, rows in zip(grid["cells"] + grid["pooled"], groups, strict=True):
        expected = sk.f1_score(rows["label"], rows["prediction"], average="macro")
        assert row["metrics"]["macro_f1"]["value"] == close(expected)


@pytest.mark.parametrize(
    ("label", "prediction", "right"),
    [
        ("Cat ", "cAT", 1),
        ("1", "1.0", 1),
        ("TRUE", "1", 1),
        ("0", "-0.0", 1),
        ("1000", "1e3", 1),
        ("Straße", "STRASSE", 1),
        ("é", "e\u0301", 1),
        ("12345678901234567890", "12345678901234567891", 0),
        ("12345678901234567890", "012345678901234567890.0", 1),
        ("nan", "None", 0),
        ("a", "", 0),
    ],
)
def test_how_classes_compare(label, prediction, right):
    assert value(answers([label], [prediction]), kind="accuracy") == right


def test_a_blank_prediction_is_wrong_and_a_blank_label_is_unscored():
    rows = answers([1, 1, 0, 0, None], [1, None, 0, None, 1])
    found = figures(rows, kind="accuracy")
    assert (found["value"], found["blank"], found["unscored"]) == (0.5, 2, 1)
    assert value(rows, kind="fpr") == value(rows, kind="fnr") == 0.5
    assert value(rows, kind="macro_f1") == close(2 / 3)


def test_a_positive_class_must_be_named_unless_labels_are_binary():
    with pytest.raises(scorecard.InputError, match=r'row 1: "spam".*positive'):
        value(answers(["spam"], ["spam"]), kind="f1")
    assert value(answers(["yes", "no"], ["Yes", "yes"]), kind="precision") == 0.5


def test_mean_and_where():
    rows = [row | {"state": s} for row, s in zip(numbers([1, 2, None, 9]), "aAab", strict=True)]
    assert value(rows, kind="mean", column="x", better="lower") == 4
    found = figures(rows, kind="mean", column="x", better="lower", where={"state": "a"})
    assert (found["value"], found["scored"], found["unscored"]) == (1.5, 2, 1)


@pytest.mark.parametrize("bad", ["inf", "fast", "1e200"])
def test_a_value_that_is_no_number_is_an_error(bad):
    with pytest.raises(scorecard.InputError, match=f'row 2: "{bad}" in column "x"'):
        value(numbers(["1", bad]), kind="mean", column="x", better="lower")
