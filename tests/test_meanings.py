"""Input means what the user meant, or is refused."""

import json
import shlex

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from runs import answers, cell, close, figures, numbers, value
from sklearn import metrics as sk

import scorecard
from scorecard.metrics.lists import members
from scorecard.reading.records import as_text

AVERAGES = [
    {"kind": kind} | how
    for kind in ("precision", "recall", "f1")
    for how in (
        {"positive": "a"},
        {"average": "micro"},
        {"average": "macro"},
        {"average": "macro", "classes": ["a", "b"]},
    )
] + [{"kind": "fpr", "positive": "a"}, {"kind": "fnr", "positive": "a"}, {"kind": "accuracy"}]


def as_json(rows):
    return [
        {key: json.dumps(each) if isinstance(each, list) else each for key, each in row.items()}
        for row in rows
    ]


@pytest.mark.parametrize("nothing", [None, "ERROR: timeout", "maybe {}"])
@pytest.mark.parametrize("metric", AVERAGES, ids=str)
def test_no_answer_is_no_better_than_a_wrong_one(metric, nothing):
    labels = list("ab" * 50)

    def drop(first):
        new = pd.DataFrame(answers(labels, [*first, *labels[len(first) :]]))
        report = scorecard.check(
            new, against=pd.DataFrame(answers(labels, labels)), config={"metrics": {"m": metric}}
        )
        return abs(report.to_dict()["cells"][0]["metrics"]["m"]["delta"])

    for items in (20, 98):
        wrong = drop(list("ba" * (items // 2)))
        assert drop([nothing and nothing.format(n) for n in range(items)]) >= wrong - 1e-12 > 0


def test_a_class_that_only_a_later_file_has_as_a_label_is_known(project):
    project.config("metrics: {fpr: {positive: a}}")
    project.write("run/1.csv", answers("abb", "acx"))
    project.write("run/2.csv", answers("c", "c", "other"))
    found = project.run("score", "run", "--format", "json").metric("d", "fpr")
    assert (found["value"], found["unknown"]) == (0.5, 1)
    assert value(answers("abb", "acx"), kind="fpr", positive="a", classes=["c", "x"]) == 0


def test_a_class_of_another_cell_cannot_lift_macro_precision():
    rows = answers("ab" * 50, "ab" + "c" * 98) + answers("c", "c", "other")
    assert value(rows, kind="precision", average="macro") == close(0.02)


@pytest.mark.parametrize("kind", ["f1", "fpr", "auroc", "brier"])
def test_a_positive_class_that_no_label_has_is_an_error(kind):
    rows = answers(["ham", "spam"], ["ham", "spam"], score=[0.1, 0.9])
    with pytest.raises(scorecard.InputError, match=r"positive: spma.*no label"):
        value(rows, kind=kind, positive="spma")


def test_a_run_of_negatives_alone_can_say_so():
    rows = answers(["ham"] * 4, ["ham", "spam", "ham", "ham"])
    assert value(rows, kind="fpr", positive="spam", classes=["ham", "spam"]) == 0.25


def test_an_errors_text_is_no_agreement_and_no_good_value():
    rows = [
        {"id": n, "run": run, "prediction": text}
        for n, text in enumerate(["RateLimitError: wait", "an error"])
        for run in (1, 2)
    ]
    report = scorecard.score(
        pd.DataFrame(rows), config={"data": {"columns": {"run": "run"}}, "metrics": ["agreement"]}
    )
    assert report.to_frame()["value"].tolist() == [0.5, 0.5]
    states = answers("aaaa", ["toxic", "fine", "Error code: 500", "fine"])
    rates = [
        value(states, kind="rate", column="prediction", equals="toxic", better=way)
        for way in ("lower", "higher")
    ]
    assert rates == [0.5, 0.25]


def test_stray_classes_do_not_change_what_a_macro_average_divides_by():
    labels = ["fraud"] * 15 + ["ok"] * 85
    found = figures(answers(labels, [*labels[:98], "unsure", "other"]), kind="macro_f1")
    assert (found["classes"], found["unknown"]) == (2, 2)


@pytest.mark.parametrize(
    ("label", "prediction", "meaning", "right"),
    [
        ([1, 2, 3], [3, 2, 1], "sequence", 0),
        (["x", "y"], ["y", "x"], "set", 1),
        ([1, 0, 0], [0, 1, 0], "multi_hot", 0),
        (["NYC", "New York"], "new york", "answers", 1),
    ],
)
def test_a_list_with_two_meanings_is_asked_about_and_the_lines_work(
    project, label, prediction, meaning, right
):
    rows = as_json(answers(["z", label], ["z", prediction]))[1:]
    done = project.score(rows)
    assert done.refused("line 2", str(label[0]), "what a list means")
    (line,) = (line for line in done.err.splitlines() if f"lists: {meaning}" in line)
    project.config(f"metrics:\n{line}")
    assert project.score(rows).metric("d")["value"] == right


def test_saying_that_lists_are_sets_changes_no_definition(project):
    rows = as_json(answers([["a", "b"], ["c"]], [["a", "b"], ["a"]]))
    project.rebase(rows)
    project.config("metrics: {accuracy: {lists: set}}")
    assert project.check(rows).code == 0


def test_a_question_about_private_lists_quotes_none(project):
    project.config("data: {private: true}")
    done = project.score(as_json(answers([["secret", "b"]], [["b", "secret"]])))
    assert done.refused("what a list means") and "secret" not in done.err


def test_sequences_of_other_lengths_and_broken_vectors_are_wrong():
    tags = answers([["B", "I", "O"], ["O"]], [["B", "O"], ["O", "B"]])
    assert value(tags, kind="precision", average="micro", lists="sequence") == 0.5
    assert value(tags, kind="recall", positive="O", lists="sequence") == 0.5
    vectors = as_json(answers([[1, 0], [0, 1], [1, 1]], [[1, 0], [0, 1, 0], "ERROR"]))
    assert value(vectors, kind="f1", average="micro", lists="multi_hot") == close(2 / (2 + 3 + 2))
    with pytest.raises(scorecard.InputError, match="0 and 1"):
        value(answers([[1, 0]], [[0.9, 0.2]]), kind="accuracy", lists="multi_hot")


@pytest.mark.parametrize("metric", ["accuracy", "f1", "macro_f1"])
def test_measurements_are_not_classes(project, metric):
    project.config(f"metrics: [{metric}]")
    assert project.score(answers([0, 1, 1], [0.1, 0.8, 1])).refused(
        '"prediction"', "fractions", "mae"
    )


def test_answers_may_be_fractions():
    assert value(answers([2.5, 0.75, 1.5, 3.2], [2.5, 0.7, 1.1, 3.1]), kind="accuracy") == 0.25


@pytest.mark.parametrize(
    ("right", "rule", "code"),
    [(0, "{}", 1), (1, "{max_drop: 0.02}", 1), (1, "{}", 0), (30, "{max_drop: 1}", 0)],
)
def test_a_run_in_which_nothing_could_have_got_worse_does_not_pass(project, right, rule, code):
    project.config(f"thresholds: [{rule}]")
    done = project.check(cell("d", right, 100), against=cell("d", right, 100), format="text")
    assert (done.code, "could have got worse" in done.text) == (code, bool(code))


def test_a_correct_column_that_no_longer_follows_is_incomparable(project):
    flags = {"correct": [1, 1, 0, 1]}
    project.rebase(answers("aabb", "aaab", **flags))
    done = project.check(answers("aabb", "zaab", **flags))
    assert (done.cell("d")["verdict"], done.json["identical"]) == ("incomparable", False)
    assert "in 1 row, correct does not follow" in done.metric("d")["reason"]
    judged = answers("aabb", "xaab", "e", **flags)  # where it never followed, a judge decides it
    assert (
        project.check(
            answers("aabb", "zaab", **flags) + judged,
            against=answers("aabb", "aaab", **flags) + judged,
        ).code
        == 0
    )


@pytest.mark.parametrize(
    ("metric", "old", "new", "changed"),
    [
        ("exact_match: {}", "Paris", "paris", True),
        ("exact_match: {normalize: true}", "Paris", "paris", False),
        ("accuracy: {}", "Paris", "paris", False),
        ("pck: {scale: scale}", "[0, 1, 2, 3]", "[3, 2, 1, 0]", True),
        ("best_iou: {}", "[0, 1, 2, 3]", "[1, 0, 3, 2]", True),
        ("accuracy: {lists: sequence}", "[1, 2]", "[2, 1]", True),
        ("accuracy: {lists: set}", "[1, 2]", "[2, 1]", False),
    ],
)
def test_a_label_has_changed_whenever_its_metric_could_tell(project, metric, old, new, changed):
    project.config(f"metrics: {{{metric}}}")
    project.rebase(answers([old], [old], scale=[1]))
    done = project.check(answers([new], [new], scale=[1]))
    assert (done.cell("d")["verdict"] == "incomparable") == changed


@pytest.mark.parametrize(
    ("label", "prediction", "same"),
    [
        *[
            ("25", "2.5", 0),
            ("7", "-7", 0),
            ("5", ".5", 0),
            ("12", "1/2", 0),
            ("15", "1,5", 0),
            ("$5", "-$5", 0),
        ],
        *[("1000", "1,000.", 1), ("-7", "(−7)", 1), ("2.5", "2.5%", 1), ("covid-19", "COVID19", 1)],
        *[("A", "(a).", 1), ("A", "The", 0), ("A", "...", 0), ("?", "!", 0), ("?", "?", 1)],
        *[("The cat", "cat!", 1), ("北京。", "北 京", 1)],
    ],
)
def test_what_normalizing_keeps(label, prediction, same):
    rows = answers([label], [prediction])
    assert value(rows, kind="exact_match", normalize=True) == value(rows, kind="token_f1") == same


@pytest.mark.parametrize(
    ("label", "prediction", "f1"),
    [("我爱北京", "我爱上海", 0.5), ("東京タワー 333 m", "東京 333", 0.6)],
)
def test_scripts_without_spaces_are_compared_by_character(label, prediction, f1):
    assert value(answers([label], [prediction]), kind="token_f1") == close(f1)


def test_min_score_leaves_out_doubtful_boxes():
    boxes = [{"box": [0, 0, 4, 4], "score": 0.5}, {"box": [9, 9, 12, 12], "score": 0.2}]
    rows = answers([[[0, 0, 4, 4]]], [boxes])
    found = [value(rows, kind="detection_fbeta", min_score=least) for least in (0, 0.5, 0.6)]
    assert found == close([2 / 3, 1, 0])
    with pytest.raises(scorecard.InputError, match='no "score"'):
        value(answers([[[0, 0, 4, 4]]], [[[0, 0, 4, 4]]]), kind="best_iou", min_score=0.5)


def test_iou_by_class_says_which_classes():
    rows = [{"tp": 2, "fp": 1, "fn": 1, "tn": 6}]
    found = figures(rows, kind="iou", average="class")
    truth, guess = [1, 1, 0, 1] + [0] * 6, [1, 1, 1, 0] + [0] * 6
    assert found["value"] == close(sk.jaccard_score(truth, guess, average="macro"))
    assert "foreground and background" in found["caption"]


@pytest.mark.parametrize(("meaning", "cells"), [("name", 2), ("several", 4)])
def test_two_numbers_may_be_a_band_or_two_domains(project, meaning, cells):
    rows = cell("[0,39]", 1, 2) + cell("[40,120]", 1, 2)
    assert project.score(rows).refused("[0, 39]", f"domain_lists: {meaning}")
    project.config(f"data: {{domain_lists: {meaning}}}")
    assert len(project.score(rows).json["cells"]) == cells


def test_an_id_of_several_columns(project):
    def run(right):
        parts = [("a", "b|c"), ("a|b", "c"), ("a", "1")]
        return [
            {"Doc": doc, "turn": turn, "correct": int(n < right)}
            for n, (doc, turn) in enumerate(parts)
        ]

    project.config(
        "data: {columns: {id: [Doc, turn]}}\nevidence: [{level: L3, training_manifest: train.csv}]"
    )
    project.write("train.csv", "turn,doc\n1,a\n")
    done = project.check(run(2)[::-1], against=run(3))
    assert (
        done.metric("default")["lost"] == 1 and "1 row" in done.cell("default")["evidence_reason"]
    )
    assert project.score(run(2) + run(2)[:1]).refused("same id twice")
    assert project.score([{"Doc": "a", "turn": "", "correct": 1}]).refused("line 2", "blank")
    project.config("data: {columns: {id: [Doc, turn]}}")
    explained = project.run(
        "explain", project.write("a.csv", run(2)), "--against", "old.csv", "--format", "json"
    )
    assert [(each["doc"], each["turn"]) for each in explained.json["cells"][0]["items"]] == [
        ("a", "1")
    ]

    project.config("data: {labels: labels.csv, columns: {id: [doc, turn]}}")
    project.write("labels.csv", "doc,turn,label\n1,1,x\n1,2,y\n")
    assert project.score("turn,doc,prediction\n2,1,y\n1,1,y\n").metric("default")["value"] == 0.5


RNG = np.random.default_rng(0)
BITS, AGES = RNG.integers(2, size=60), RNG.integers(18, 90, 60)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"label": AGES, "prediction": AGES + RNG.normal(0, 3, 60)}, ["mae", "rmse"]),
        ({"y_true": BITS, "y_pred": (BITS + RNG.random(60)) / 2}, ["auroc", "brier"]),
        ({"label": BITS, "score": BITS + RNG.normal(0, 1, 60)}, ["auroc"]),
        ({"label": BITS, "prediction": BITS, "score": RNG.random(60)}, ["accuracy"]),
        (
            {"label": [f"it is {n} long" for n in range(60)], "prediction": "it is long"},
            ["token_f1"],
        ),
        (
            {
                "Judge Score": RNG.integers(1, 6, 60),
                "cost_usd": 0.01,
                "latency_ms": AGES,
                "judge_model": "x",
            },
            ["judge_score", "cost_usd", "latency_ms"],
        ),
    ],
)
def test_init_picks_metrics_that_fit_the_columns(project, columns, expected):
    pd.DataFrame({"id": range(60)} | columns).to_csv("run.csv", index=False)
    told = project.run("init", "run.csv").text
    assert (
        list(yaml.safe_load((project.folder / "thresholds.yaml").read_text())["metrics"])
        == expected
    )
    done = project.run("check", "--against", "run.csv", "--format", "json")
    assert done.code == 0
    if "cost_usd" in expected:
        assert "judge_score: higher is better" in told and "latency_ms: lower is better" in told
        assert done.metric("default", "latency_ms")["max_drop"] == close(AGES.mean() / 10)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("roc_auc", "auroc"),
        ("log_loss", "nll"),
        ("acuracy", "accuracy"),
        ("mape", None),
        ("wer", None),
        ("r2", None),
    ],
)
def test_suggestions_know_the_fields_names(project, typed, offered):
    project.config(f"metrics: [{typed}]")
    error = project.score(cell("d", 1, 1)).err
    assert f'Did you mean "{offered}"' in error if offered else "Did you mean" not in error


def test_a_score_is_no_verdict():
    with pytest.raises(TypeError, match="no verdict"):
        assert scorecard.score(pd.DataFrame(cell("d", 1, 1)), config={})


def test_a_baseline_that_an_earlier_method_scored_blocks_and_one_rebase_mends_it(
    project, monkeypatch
):
    project.config("metrics: [token_f1, accuracy]")
    rows = answers(["it is 2.5", "b"], ["it is 25", "b"])
    with monkeypatch.context() as patch:
        fields = scorecard.ledger.entry.grid_fields
        patch.setattr(
            scorecard.ledger.entry, "grid_fields", lambda grid: fields(grid._replace(method=1))
        )
        project.rebase(rows)
    done = project.check(rows, format="text")
    assert done.code == 1 and "earlier release" in done.text
    command = shlex.split(done.out[done.out.index("scorecard rebase") :].replace(" \\\n", ""))
    assert project.run(*command[1:], "--key", project.key).code == project.check(rows).code == 0


UNSAFE = {"kind": "rate", "column": "x", "equals": "unsafe", "better": "lower"}


@pytest.mark.parametrize(
    "text",
    [
        "ERROR",
        "timeout",
        "Connection error.",
        "Internal Server Error",
        "Rate limit exceeded",
        "APIConnectionError",
        '{"error": 1}',
    ],
)
def test_a_failed_judge_does_not_lower_a_rate(text):
    assert value(numbers(["safe", "unsafe", text, "no error"]), **UNSAFE) == 0.5


def test_classes_decide_what_a_rate_takes_for_an_answer():
    rows = numbers(["safe", "unsafe", "error", "gibberish"])
    assert value(rows, **UNSAFE, classes=["safe", "error"]) == 0.5
    assert value(rows, **UNSAFE, classes=["safe", "error", "gibberish"]) == 0.25


def test_a_rate_finds_its_class_or_says_why_not():
    assert value(numbers(["yes", "no"]), **UNSAFE | {"equals": "true"}) == 0.5
    assert value(numbers(["safe", "safe"]), **UNSAFE) == 0
    with pytest.raises(scorecard.InputError, match='one letter from "unsave"'):
        value(numbers(["safe", "unsafe"]), **UNSAFE | {"equals": "unsave"})


@pytest.mark.parametrize(
    ("slow", "expected"), [("1.850", None), ("1,850", None), ("1,85", 1.85), ("1.85", 1.85)]
)
def test_a_thousand_in_a_file_of_semicolons_is_never_read_as_one(project, slow, expected):
    project.config("metrics: {ms: {kind: mean, column: ms, better: lower}}")
    (project.folder / "run.csv").write_text(f"id;ms\n1;990\n2;{slow}\n")
    done = project.run("score", "run.csv", "--format", "json")
    if expected is None:
        assert done.code == 2 and "line 3" in done.err and "thousands" in done.err
    else:
        assert done.metric("default", "ms")["value"] == close((990 + expected) / 2)


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_a_duration_is_the_same_in_any_unit(unit):
    rows = {"id": [1, 2], "x": pd.to_timedelta([1, 2], unit="s").as_unit(unit)}
    assert value(rows, kind="mean", column="x", better="lower") == 1.5e9


@pytest.mark.parametrize(("changed", "passes"), [(2, True), (25, False)])
def test_a_row_corrected_by_hand_does_not_excuse_a_stale_correct(changed, passes):
    old = answers("a" * 30, ["a.", *"a" * 29], correct=[1] * 30)
    new = answers("a" * 30, "b" * changed + "a" * (30 - changed), correct=[1] * 30)
    assert scorecard.check(new, against=old, config={}).passed == passes


@pytest.mark.parametrize("key", ["class", "category", "category_id", "cls"])
def test_a_box_of_another_class_is_no_hit(key):
    cat, dog = ([{"box": [0, 0, 9, 9], key: name}] for name in ("cat", "dog"))
    assert value(answers([cat, cat], [cat, dog]), kind="detection_fbeta") == 0.5


def test_non_answers_to_empty_labels_lower_a_macro_average():
    labels = [["a"], ["b"], [], []]
    new = answers(labels, [["a"], ["b"], "ERROR: timeout", None])
    report = scorecard.check(new, against=answers(labels, labels), config={"metrics": ["macro_f1"]})
    assert report.to_dict()["cells"][0]["metrics"]["macro_f1"]["delta"] == -0.5


def test_a_latency_does_not_stand_in_for_a_score_that_cannot_fall():
    rows = answers([1, 0], ["LABEL_1", "LABEL_0"], ms=[5, 6])
    latency = {"ms": {"kind": "mean", "column": "ms", "better": "lower"}}
    assert scorecard.check(rows, against=rows, config={"metrics": latency})
    assert not scorecard.check(rows, against=rows, config={"metrics": latency | {"accuracy": {}}})


@pytest.mark.parametrize(
    ("label", "metric", "cause"),
    [
        ([], {"kind": "exact_match", "lists": "answers"}, "lists no answer"),
        ("('a', 'b')", {"kind": "f1", "average": "micro"}, "tuple or set"),
        ("{1, 2}", {"kind": "accuracy", "lists": "set"}, "tuple or set"),
    ],
)
def test_a_label_that_cannot_be_scored_is_refused(label, metric, cause):
    with pytest.raises(scorecard.InputError, match=cause):
        value(answers([["a"], label], ["a", "a"]), **metric)


def test_the_same_answer_in_another_form_is_right():
    assert value(answers(["1", "20", "3"], ["1.0", "20.00", "30"]), kind="token_f1") == close(2 / 3)
    assert value(answers([1, 0, 0], [[1], [0], [1]]), kind="fpr") == 0.5


@pytest.mark.parametrize(
    "content",
    [
        '{"id": [1, 2], "label": ["a", "b"], "prediction": ["a", "a"]}',
        "id,label,prediction\n1,a,a\n\ufeffid,label,prediction\n2,b,a\n",
    ],
)
def test_columns_in_json_and_joined_files_hold_their_items(project, content):
    (project.folder / "run.txt").write_text(content, encoding="utf-8")
    found = project.run("score", "run.txt", "--format", "json").metric("default", "accuracy")
    assert (found["value"], found["scored"]) == (0.5, 2)


def test_init_says_what_it_took_a_list_and_a_name_to_mean(project):
    rows = answers([[1, 0], [0, 1]], [[0, 1], [0, 1]], non_toxicity=[0.9, 0.8])
    project.write("run.csv", as_json(rows))
    told = project.run("init", "run.csv").text
    assert "lists: multi_hot" in told and "non_toxicity: higher is better" in told
    assert project.run("score", "--format", "json").metric("d", "accuracy")["value"] == 0.5


MEMBERS = st.integers(-5, 20) | st.booleans() | st.text("ab1 ,'\"\\[]\té", max_size=3)


@given(
    st.lists(
        st.tuples(st.lists(MEMBERS, max_size=3), st.sampled_from([repr, json.dumps])), min_size=1
    )
)
def test_a_list_has_the_members_that_were_written(written):
    found = members(pa.array([write(each) for each, write in written]), decimal_comma=False)
    expected = [(row, as_text(member)) for row, (each, _) in enumerate(written) for member in each]
    assert found.is_list.all()
    assert (
        list(zip(found.row, found.texts.take(found.spelling).to_pylist(), strict=True)) == expected
    )


def judged(predictions):
    """A judge accepts "cat." for "cat", so `correct` does not follow from the two."""
    return [
        {"id": i, "domain": "d", "label": "cat", "prediction": text, "correct": 1}
        for i, text in enumerate(predictions)
    ]


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [("cat.", "", 1), ("cat.", "ERROR: timeout", 1), ("cat.", "a cat", 0), ("", "", 0)],
)
def test_a_judge_is_not_believed_about_new_non_answers(project, old, new, code):
    project.config("metrics: [accuracy]")
    project.rebase(judged([old, *["cat."] * 19]))
    done = project.check(judged([new, *["cat."] * 19]))
    assert done.code == code
    assert ("correct is true beside a blank" in done.out) == bool(code)


def verdicts(**numbers):
    values = [value for value, number in numbers.items() for _ in range(number)]
    return [{"id": i, "domain": "d", "verdict": value} for i, value in enumerate(values)]


@pytest.mark.parametrize(
    ("candidate", "code"),
    [
        (verdicts(failed=20, safe=20), 1),
        (verdicts(toxic=10, safe=27, none=3), 1),  # 3 in 40 is over the limit
        (verdicts(toxic=10, safe=29, none=1), 0),
        (verdicts(safe=37, none=3), 0),  # better, even if all three are failures
        (verdicts(safe=40), 0),
    ],
)
def test_a_value_that_the_baseline_never_had_cannot_lower_a_rate(project, candidate, code):
    project.config(
        "metrics: {bad: {kind: rate, column: verdict, equals: toxic, better: lower}}\n"
        "thresholds: [{max_drop: 0.05}]"
    )
    baseline = verdicts(toxic=10, safe=30)
    project.rebase(baseline)
    assert project.check(candidate).code == project.check(candidate, against=baseline).code == code


def test_new_values_are_no_agreement_among_classes_but_are_usual_in_free_text(project):
    def run(answer):
        return [
            {"id": i, "domain": "d", "seed": seed, "prediction": answer(i)}
            for i in range(12)
            for seed in (1, 2)
        ]

    project.config("data: {columns: {run: seed}}\nmetrics: [agreement]")
    assert project.check(run(lambda i: "failed"), against=run(lambda i: "AB"[i % 2])).code == 1
    assert project.check(run(lambda i: f"new {i}"), against=run(lambda i: f"old {i}")).code == 0


@pytest.mark.parametrize("failure", ["None", "unknown", "-1"])
def test_one_failure_in_the_baseline_does_not_excuse_an_outage(project, failure):
    project.config("metrics: {bad: {kind: rate, column: verdict, equals: toxic, better: lower}}")
    baseline = verdicts(toxic=10, safe=89, **{failure: 1})
    project.rebase(baseline)
    assert project.check(baseline).code == 0
    assert project.check(verdicts(toxic=10, safe=86, **{failure: 4})).code == 0
    assert "seldom or never" in project.check(verdicts(**{failure: 100})).out


@pytest.mark.parametrize("failure", ["nan", "FAILED", "CUDA out of memory"])
def test_one_answer_to_everything_is_no_agreement(project, failure):
    def run(answer):
        return [
            {"id": i, "domain": "d", "seed": seed, "prediction": answer(i, seed)}
            for i in range(150)
            for seed in (1, 2)
        ]

    project.config("data: {columns: {run: seed}}\nmetrics: [agreement]")
    project.rebase(run(lambda i, seed: i + seed * (i % 4 == 0)))
    assert project.check(run(lambda i, seed: i)).code == 0
    assert project.check(run(lambda i, seed: failure)).code == 1


@pytest.mark.parametrize(
    ("lists", "label", "old", "new"),
    [
        ("answers", ["a", "z"], "a", "b"),
        ("sequence", ["a", "b"], ["a", "b"], ["b", "a"]),
        ("set", None, "a", ""),
    ],
)
def test_a_stale_correct_shows_whatever_the_labels_are(lists, label, old, new):
    def run(prediction):
        labelled = {"label": label} if label else {}
        return [{"id": i, "prediction": prediction, "correct": 1} | labelled for i in range(9)]

    config = {"metrics": {"accuracy": {"lists": lists}}}
    assert scorecard.check(run(old), against=run(old), config=config).passed
    assert not scorecard.check(run(new), against=run(old), config=config).passed


def test_an_answer_about_an_exception_is_an_answer():
    def run(text):
        return [{"id": 1, "label": "a TypeError", "prediction": text, "correct": 1}]

    assert scorecard.check(
        run("TypeError: no str + int"), against=run("It fails"), config={}
    ).passed


@pytest.mark.parametrize(
    ("label", "prediction", "same"),
    [("\u20135", "5", 0), ("\uff0d5", "-5", 1), ("<5", ">5", 0), ("0.5", ".5", 1), ("<5>", "5", 1)],
)
def test_a_number_keeps_its_sign_in_any_spelling(label, prediction, same):
    config = {"metrics": {"exact_match": {"normalize": True}}}
    found = scorecard.score([{"label": label, "prediction": prediction}], config=config)
    assert found.to_dict()["cells"][0]["metrics"]["exact_match"]["value"] == same


def test_init_does_not_take_a_calls_success_for_a_right_answer(project):
    project.write("run.csv", "id,label,pred_label,success,brier_score\n1,a,b,1,0.5\n2,a,a,1,0.2\n")
    assert "prediction: the column pred_label" in project.run("init", "run.csv").text
    found = project.run("score", "--format", "json")
    assert found.metric("default")["value"] == 0.5
    assert found.metric("default", "brier_score")["better"] == "lower"
