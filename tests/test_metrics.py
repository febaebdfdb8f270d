"""Values against scikit-learn, SciPy and arithmetic by hand."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from runs import answers, cell, close, figures, numbers, value
from scipy import stats
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve
from sklearn.preprocessing import MultiLabelBinarizer

import scorecard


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
    labelled = sorted(set(drawn[0]))
    macro = figures(rows, kind="macro_f1")
    assert macro["value"] == close(sk.f1_score(*drawn, labels=labelled, average="macro"))
    assert macro["classes"] == len(labelled)
    # Precision and binary metrics count a class that no label has as a wrong answer of their own.
    drawn = drawn[0], [answer if answer in labelled else labelled[0] for answer in drawn[1]]
    rows = answers(*drawn)
    for kind, score in SCORES.items():
        for average in ("micro", "macro"):
            expected = score(*drawn, average=average, zero_division=0)
            assert value(rows, kind=kind, average=average) == close(expected)
        (expected,) = score(*drawn, labels=labelled[:1], average=None, zero_division=np.nan)
        assert value(rows, kind=kind, positive=labelled[0]) == close(expected)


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
        expected = sk.f1_score(
            rows["label"], rows["prediction"], labels=rows["label"].unique(), average="macro"
        )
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


@given(pairs("abcd"), st.sampled_from([0.5, 2]), st.sampled_from(["micro", "macro"]))
def test_fbeta_over_declared_classes(drawn, beta, average):
    expected = sk.fbeta_score(
        *drawn, beta=beta, labels=list("abxy"), average=average, zero_division=0
    )
    found = value(answers(*drawn), kind="fbeta", beta=beta, average=average, classes=list("abxy"))
    assert np.nan_to_num(found) == close(expected)


def test_the_published_macro_f1_over_19_declared_classes():
    # Eight classes are perfect and five wholly missed. The last has 2 tp / (2 tp + fn) = 0.249056.
    labels = [*range(13), *[13] * 232]
    predictions = [*range(8), *[None] * 5, *[13] * 33, *[None] * 199]
    declared = figures(answers(labels, predictions), kind="macro_f1", classes=list(range(19)))
    assert declared["value"] == pytest.approx(0.434161, abs=1e-6)
    assert declared["caption"] == "the mean over 19 declared classes"
    assert value(answers(labels, predictions), kind="macro_f1") == pytest.approx(0.589218, abs=1e-6)


SETS = st.lists(st.sampled_from("abcd"), max_size=4)


@given(st.lists(st.tuples(SETS, SETS), min_size=1, max_size=20))
def test_several_labels_to_an_item(drawn):
    labels, predictions = zip(*drawn, strict=True)
    rows = answers(labels, predictions)
    binary = [
        MultiLabelBinarizer(classes=list("abcd")).fit_transform(s) for s in (labels, predictions)
    ]
    for kind, score in SCORES.items():
        for average in ("micro", "macro"):
            found = value(rows, kind=kind, average=average, classes=list("abcd"), lists="set")
            assert np.nan_to_num(found) == close(score(*binary, average=average, zero_division=0))
    assert figures(rows, kind="f1", average="micro", lists="set")["scored"] == len(rows)
    as_pandas_saves = answers(map(str, labels), map(str, predictions))
    micro = {"kind": "f1", "average": "micro", "lists": "set"}
    assert value(as_pandas_saves, **micro) == close(value(rows, **micro))
    assert value(rows, kind="accuracy", lists="set") == close(sk.accuracy_score(*binary))


@pytest.mark.parametrize(
    ("label", "prediction", "f1"),
    [
        ("a", "b", 1),
        ("b", "a", 1),
        ("a", "c", 0),  # no chaining through b
        (["a", "b"], ["b"], 2 / 3),  # one to one
        (["a", "b"], ["b", "c"], 0.5),  # exact first, though a-b and b-c would match both
        (["b", "d"], ["a", "c"], 1),  # as many as can be
    ],
)
def test_accepted_pairs(label, prediction, f1):
    accepted = [["a", "b"], ["b", "c"], ["d", "a"]]
    rows = answers([label], [prediction])
    assert value(rows, kind="f1", average="micro", equivalent=accepted) == close(f1)


def test_the_published_segmentation_counts():
    rows = [{"tp": 5_978_000, "fp": 523_000, "fn": 858_000, "tn": 126_856_000}]
    rows.append({"tp": 997, "fp": 658, "fn": 407, "tn": 666})
    published = {"iou": 0.8122, "f1": 0.8964, "precision": 0.9195, "recall": 0.8745}
    assert {kind: value(rows, kind=kind) for kind in published} == pytest.approx(
        published, abs=5e-5
    )
    assert value(rows, kind="iou", average="class") == pytest.approx(0.9007, abs=5e-5)
    each = [{"tp": 1, "fp": 1, "fn": 2}, {"tp": 0, "fp": 0, "fn": 0}]
    assert value(each, kind="iou", average="item") == 0.625


def test_skill():
    published = figures(cell("d", 5536, 10_000), kind="skill", floor=0.2575)
    assert published["value"] == pytest.approx(39.9, abs=0.05)
    rows = answers("aaaaabbbcc", "aaaabbbbca", guess="aaaaabbaaa")
    assert value(rows, kind="skill") == close(100 * (0.8 - 0.5) / 0.5)
    shortcut = figures(rows, kind="skill", shortcuts=["guess"])
    assert (shortcut["value"], shortcut["strategy"]) == (close(100 * 0.1 / 0.3), "guess")
    assert value(answers("aaab", "bbbb"), kind="skill") == close(-200)


SCORED = st.lists(
    st.tuples(st.booleans(), st.integers(0, 20).map(lambda n: n / 20)), min_size=8, max_size=60
)


@given(SCORED.filter(lambda rows: 4 <= sum(not label for label, _ in rows) < len(rows)))
def test_ranking_and_calibration(drawn):
    label, score = map(np.array, zip(*drawn, strict=True))
    rows = {"label": label, "score": score}
    brier = sk.brier_score_loss(label, score)
    expected = {"auroc": sk.roc_auc_score, "auprc": sk.average_precision_score, "nll": sk.log_loss}
    expected = {kind: function(label, score) for kind, function in expected.items()}
    expected |= {"brier": brier, "brier_skill": 1 - brier / label.var()}
    assert {kind: value(rows, kind=kind) for kind in expected} == close(expected)
    fpr, tpr, _ = sk.roc_curve(label, score, drop_intermediate=False)
    assert value(rows, kind="recall_at_fpr", fpr=0.5) == close(tpr[fpr <= 0.5].max())
    observed, predicted = calibration_curve(label, score, n_bins=7)
    sizes = np.unique_counts(np.ceil(score * 7).clip(1)).counts
    assert value(rows, kind="ece", bins=7) == close(
        np.average(abs(observed - predicted), weights=sizes)
    )


def test_calibration_of_a_confidence():
    rows = answers("abc", "abx", p=[0.9, 0.7, 0.4])
    assert value(rows, kind="brier", confidence="p") == close((0.01 + 0.09 + 0.16) / 3)
    assert value({"correct": [1, 0], "score": [0.9, 0.9]}, kind="ece") == close(0.4)


def test_recall_at_a_low_fpr_needs_enough_negatives():
    def found(negatives):
        label = np.arange(negatives + 500) < 500
        score = np.random.default_rng(0).normal(3 * label)
        return figures({"label": label, "score": score}, kind="recall_at_fpr", fpr=0.001)

    assert found(1054)["value"] is None and "needs 2,000 negatives" in found(1054)["note"]
    ample = found(16_000)
    assert ample["low"] < stats.norm.sf(stats.norm.isf(0.001) - 3) < ample["high"]
    assert (
        ample["half_width"] == close((ample["high"] - ample["low"]) / 2) and not ample["unstable"]
    )
    # The 0.1% quantile of 16,000 normals has a standard error of 0.074.
    assert 0.03 < ample["threshold_spread"] < 0.15 and ample["no_false_positive"] == 0
    separated = {"label": np.arange(300) < 100, "score": -np.arange(300)}
    assert figures(separated, kind="recall_at_fpr", fpr=0.01)["no_false_positive"] == 1
    chance = {"label": np.arange(300) % 3 == 0, "score": -np.arange(300)}
    assert figures(chance, kind="recall_at_fpr", fpr=0.01)["unstable"]


def test_auroc_with_one_class_or_one_positive():
    assert (
        figures({"label": [0] * 40, "score": range(40)}, kind="auroc")["note"]
        == "no label is positive"
    )
    lone = figures({"label": [0] * 39 + [1], "score": range(40)}, kind="auroc")
    assert (lone["value"], lone["undefined_resamples"]) == (1, 1) and 0 < lone["low"] < 0.3


@given(st.lists(st.integers(-50, 50), min_size=3, max_size=40), st.sampled_from([0.05, 0.5, 0.95]))
def test_regression_quantiles_ratios_and_slopes(drawn, q):
    label, x = np.arange(len(drawn)) * 1.5, np.array(drawn) / 4
    rows = {"label": label, "prediction": x, "time": 1.8e9 + label}
    column = {"column": "prediction", "better": "lower"}
    assert value(rows, kind="mae") == close(sk.mean_absolute_error(label, x))
    assert value(rows, kind="rmse") == close(sk.root_mean_squared_error(label, x))
    assert value(rows, kind="quantile", q=q, **column) == close(np.quantile(x, q))
    assert value(rows, kind="slope", over="time", **column) == close(
        stats.linregress(label, x).slope
    )
    ratio = value(rows, kind="ratio", numerator="prediction", denominator="label", better="lower")
    assert ratio == close(x.sum() / label.sum())


def test_a_high_quantile_of_few_items_has_no_interval():
    few, enough = (
        figures(numbers(range(n)), kind="quantile", q=0.95, column="x", better="lower")
        for n in (30, 200)
    )
    assert (few["low"], few["note"]) == (None, "no interval: it takes 72 independent units")
    exact = stats.quantile_test(range(200), p=0.95).confidence_interval()
    assert (enough["low"], enough["high"]) == pytest.approx(tuple(exact), abs=1.5)


def test_rate():
    rows = {
        "state": ["KNOWN", "unknown", "DEGRADED", "UNKNOWN"],
        "known": [True, True, True, False],
    }
    rate = {"kind": "rate", "column": "state", "better": "lower"}
    assert value(rows, equals="UNKNOWN", where={"known": True}, **rate) == close(1 / 3)
    assert value(rows, equals=["unknown", "degraded"], **rate) == 0.75
    assert value(rows, kind="rate", column="known", better="higher") == 0.75


def test_text():
    rows = answers(["The cat sat.", "a b b", "Paris", "the"], ["cat  sat", "b c", "Paris", ""])
    assert value(rows, kind="exact_match") == 0.25
    assert value(rows, kind="exact_match", normalize=True) == 0.5
    assert value(rows, kind="token_f1") == close((1 + 0.5 + 1 + 0) / 4)
    assert value(answers(["x y"], ["y x"]), kind="exact_match", normalize=True) == 0


def test_boxes():
    def box(x, name="cat", score=0):
        return {"box": [x, 0, x + 4, 4], "class": name, "score": score}

    # Shifts of 0, 1 and 2 overlap by 1, 0.6 and 1/3.
    labels = [[box(0), box(10, "dog")], [box(0)], []]
    rows = answers(labels, [[box(0), box(1, score=0.9), box(10, "wolf")], None, [box(0)]])
    assert value(rows, kind="best_iou") == close(0.6 / 3)
    assert value(rows, kind="best_iou", top_k=3) == close(2 / 3)
    assert value(rows, kind="recall_at_iou", iou=0.6, top_k=1) == close(1 / 3)
    assert value(rows, kind="detection_fbeta") == close(
        2 / (2 + 4 + 2)
    )  # the blank is a false alarm
    assert value(rows, kind="detection_fbeta", beta=2, equivalent=[["dog", "wolf"]]) == close(
        10 / (10 + 4 + 3)
    )
    crossed = answers([[[1, 0, 5, 4], [0, 0, 4, 4]]], [[[1, 0, 5, 4], [2, 0, 6, 4]]])
    assert value(crossed, kind="detection_fbeta") == 1


def test_pck_is_shown_beside_the_mean_pose():
    labels = [[[0, 0, 1], [10, 0, 1]], [[0, 2, 1], [30, 0, 1]], [[0, 1, 1], [99, 99, 0]]]
    found = figures(
        answers(labels, [[[3, 4], [10, 0]], [[3, 7], [30, 0]], None], scale=[25] * 3), kind="pck"
    )
    assert (found["value"], found["mean_pose"], found["blank"]) == (0.6, 0.6, 1)
    assert "mean pose scores 0.600" in found["caption"]


def test_agreement(project):
    project.config("metrics: [agreement]\ndata: {columns: {run: seed}}")
    first, second = answers("aaaa", "abc ", seed=[1] * 4), answers("aaaa", "aBx ", seed=[2] * 4)
    assert project.score(first + second).metric("d", "agreement")["value"] == 0.5
    assert "two runs" in project.score(first).metric("d", "agreement")["note"]


def test_reported_figures(project):
    project.config(
        "metrics: {bleu: {kind: reported, better: higher}}\nthresholds: [{max_drop: 1, min_items: 50}]"
    )
    text = "domain,value,items,low,high\nde,{},100,25,33\nfr,40,{},,\n"
    project.rebase(text.format(30, 300))
    done = project.check(text.format(28.5, 300))
    de = done.metric("de", "bleu")
    assert (de["low"], de["high"], de["delta"], de["verdict"]) == (25, 33, -1.5, "regressed")
    assert (done.cell("fr")["items"], done.cell("fr")["verdict"]) == (300, "pass")
    assert done.json["pooled"][0]["metrics"]["bleu"]["value"] == (28.5 + 3 * 40) / 4
    assert project.check(text.format(30, 299)).cell("fr")["verdict"] == "incomparable"


@pytest.mark.parametrize(
    ("rows", "settings", "words"),
    [
        (
            {"label": [1], "score": [1.7]},
            {"kind": "brier"},
            '"1.7" in column "score" is outside 0 to 1',
        ),
        ({"tp": [1], "fp": [-1], "fn": [0]}, {"kind": "iou"}, "below 0"),
        (answers(["[[0,0,4]]"], ["[]"]), {"kind": "best_iou"}, "not a list of boxes"),
        (answers(["[]"], ["[[4,0,0,4]]"]), {"kind": "best_iou"}, "not past"),
        (answers(["[]"], ["[[4,0,"]), {"kind": "best_iou"}, "not a list"),
        (answers(["[1,2,3]"], ["[1,2]"], scale=[1]), {"kind": "pck"}, "2 coordinates"),
        (answers(["[1,2,3,4]"], ["[1,2]"], scale=[1]), {"kind": "pck"}, "as many points"),
        (
            {"value": [2], "items": [5], "high": [1]},
            {"kind": "reported", "better": "lower"},
            "own low",
        ),
        (answers("a", "a"), {"kind": "recall_at_fpr", "fpr": 5}, "below 1"),
        (answers("a", "a"), {"kind": "f1", "classes": ["a"]}, "average"),
        (answers("a", "a"), {"kind": "accuracy", "equivalent": [["a"]]}, "exactly 2"),
    ],
)
def test_a_value_out_of_range_is_an_error(rows, settings, words):
    with pytest.raises(scorecard.InputError, match=words):
        figures(rows, **settings)
