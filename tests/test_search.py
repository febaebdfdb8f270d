"""Metrics of ranked lists and TREC's files, against ir-measures."""

import json

import ir_measures
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from ir_measures import RR, R, nDCG
from runs import answers, close, value

MEASURES = [
    (nDCG, {"kind": "ndcg"}),
    (nDCG @ 5, {"kind": "ndcg", "k": 5}),
    (RR, {"kind": "mrr"}),
    (RR(rel=2), {"kind": "mrr", "min_grade": 2}),
    (R @ 3, {"kind": "recall_at_k", "k": 3}),
    (R(rel=2) @ 10, {"kind": "recall_at_k", "k": 10, "min_grade": 2}),
]
CONFIG = {
    "data": {"labels": "qrels.txt", "private": False},
    "metrics": {str(m): s for m, s in MEASURES},
}


def collection(seed, levels=1000):
    """Grades and scores by query. The last query is not answered, and one that is has no judgements."""
    rng = np.random.default_rng(seed)

    def some(values):
        return dict(zip((f"D{n}" for n in rng.permutation(30)), values.tolist(), strict=False))

    qrels = {f"q{n}": some(rng.integers(-1, 4, rng.integers(1, 9))) for n in range(20)}
    return qrels, {
        f"q{n}": some(rng.integers(levels, size=rng.integers(1, 25)) / 8) for n in (*range(19), 99)
    }


def written(qrels, run, gap=" "):
    judged = [
        gap.join([query, "0", name, str(grade)])
        for query in qrels
        for name, grade in qrels[query].items()
    ]
    found = [
        gap.join([query, "Q0", name, "1", str(score), "mine"])
        for query in run
        for name, score in run[query].items()
    ]
    return "\n".join(judged) + "\n", "\r\n".join(sorted(found, key=len)) + "\r\n\r\n"


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    seed=st.integers(0, 999),
    levels=st.sampled_from([3, 1000]),
    gap=st.sampled_from([" ", "\t", "  "]),
)
def test_trec_files_equal_ir_measures(project, seed, levels, gap):
    qrels, run = written(*collection(seed, levels), gap)
    project.write("qrels.txt", qrels)
    project.config(json.dumps(CONFIG))
    found = project.score(run, name="run.txt").json["cells"][0]["metrics"]
    expected = ir_measures.calc_aggregate(
        [measure for measure, _ in MEASURES],
        ir_measures.read_trec_qrels("qrels.txt"),
        ir_measures.read_trec_run("run.txt"),
    )
    assert {name: each["value"] for name, each in found.items()} == close(
        {str(m): v for m, v in expected.items()}
    )


@pytest.mark.parametrize(("measure", "settings"), [*MEASURES, (RR @ 2, {"kind": "mrr", "k": 2})])
@pytest.mark.parametrize("form", ["objects", "lists", "pairs"])
def test_tables_equal_ir_measures(measure, settings, form):
    qrels, run = collection(1, 10**6)
    scores = [run.get(query, {}) for query in qrels]
    labels = list(qrels.values())
    if form == "lists":
        scores = [sorted(each, key=each.get, reverse=True) for each in scores]
    if form == "pairs":
        labels, scores = ([list(each.items()) for each in side] for side in (labels, scores))
    rows = answers(map(json.dumps, labels), map(json.dumps, scores))
    assert value(rows, **settings) == close(
        ir_measures.calc_aggregate([measure], qrels, run)[measure]
    )


def test_relevant_ids_as_a_list_or_alone():
    rows = answers(
        ["[1, 2]", "d7", "['a']", "a", ""],
        ["[3, 2, 2, 1]", '["d1", "d7"]', "", "Error: 500, again", "[1]"],
    )
    assert value(rows, kind="recall_at_k", k=3) == (0.5 + 1 + 0 + 0) / 4
    assert value(rows, kind="mrr") == (0.5 + 0.5) / 4


@pytest.mark.parametrize(
    ("label", "prediction", "words"),
    [
        ("a,b", "[]", "several ids"),
        ("a", "b|a", "several ids"),
        ('{"a": "high"}', "[]", "ids with grades"),
        ("a", '["a"', "ranked list"),
    ],
)
def test_other_forms_are_refused(project, label, prediction, words):
    project.config("metrics: [mrr]")
    assert project.score(answers([label], [prediction])).refused("line 2", words)


def test_beirs_qrels(project):
    project.write("qrels.txt", 'query-id\tcorpus-id\tscore\n1\td"1\t2\n')
    project.config(json.dumps(CONFIG))
    assert project.score('1 Q0 x 1 2 r\n1 Q0 d"1 2 1 r\n').metric("default", "RR")["value"] == 0.5


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("q Q0 a 4 1 r", "already"),
        ("q Q0 d 4 high r", "no number"),
        ("q Q0 d 4", "not of the form"),
    ],
)
def test_a_faulty_line_is_named(project, line, words):
    project.write("qrels.txt", "q 0 a 1\n")
    project.config(json.dumps(CONFIG))
    assert project.score(f"q Q0 a 1 3 r\nq Q0 b 2 2 r\n\nq Q0 c 3 1 r\n{line}\n").refused(
        "line 5", words
    )


@pytest.mark.parametrize(
    ("label", "prediction"), [("[0, 2, 0]", "[2, 1, 0]"), ("[0, 2, 1]", "[0.1, 0.7, 0.2]")]
)
def test_vectors_of_grades_and_scores_are_not_taken_for_ids(project, label, prediction):
    project.config("metrics: [ndcg]")
    assert project.score(answers([label], [prediction])).refused("list of ids such as")
