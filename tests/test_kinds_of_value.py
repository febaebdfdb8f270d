"""Every metric against every kind of value: it gives an independent figure, or says why not."""

import json

import ir_measures
import jiwer
import numpy as np
import pandas as pd
import pytest
import sacrebleu
from scipy import stats
from sklearn import metrics as sk
from sklearn.preprocessing import MultiLabelBinarizer

import scorecard
from scorecard.metrics.kinds import Value
from scorecard.metrics.registry import KINDS
from scorecard.reading.records import as_text

SIZE = 60
RNG = np.random.default_rng(0)
RIGHT = RNG.random(SIZE) < 0.6
CHANCE = RNG.uniform(0.05, 0.95, SIZE).round(3)
NAMES = ["ant", "bee", "cat"]


def pair(draw):
    """Labels, and predictions of which some are copies and the others drawn anew."""
    labels = [draw() for _ in range(SIZE)]
    return labels, [label if right else draw() for label, right in zip(labels, RIGHT, strict=True)]


def accepted():
    labels = [list(map(str, RNG.permutation(NAMES)[:2])) for _ in range(SIZE)]
    return labels, [str(RNG.choice(NAMES)) for _ in labels]


def measured():
    labels = RNG.normal(50, 10, SIZE).round(2)
    return list(labels), list((labels + RNG.normal(0, 3, SIZE)).round(3) + 1e-4)


def shapes(make):
    shifts = RNG.choice([0, 1, 2, 3], SIZE)
    return [make(0)] * SIZE, [make(int(shift)) for shift in shifts]


DATA = {
    Value.CLASS: pair(lambda: str(RNG.choice(NAMES))),
    Value.SET: pair(lambda: list(map(str, RNG.permutation(NAMES)[: RNG.integers(1, 4)]))),
    Value.SEQUENCE: pair(lambda: list(map(str, RNG.choice(NAMES, 3)))),
    Value.MULTI_HOT: pair(lambda: RNG.integers(2, size=3).tolist()),
    Value.ANSWERS: accepted(),
    Value.NUMBER: measured(),
    Value.PROBABILITY: (RNG.integers(2, size=SIZE).tolist(), CHANCE.tolist()),
    Value.TEXT: pair(lambda: " ".join(RNG.choice([*NAMES, "dog", "eel"], 4))),
    Value.BOXES: shapes(lambda x: [{"box": [x, 0, x + 4, 4]}]),
    Value.POINTS: shapes(lambda x: [[x, 0], [5, 5]]),
}
# As values these are lists like any other. Only their metrics tell them apart.
ALIKE = {Value.MASKS: Value.MULTI_HOT, Value.RANKING: Value.SET}
LISTS = (Value.SET, Value.SEQUENCE, Value.MULTI_HOT, Value.ANSWERS)
NUMERIC = (Value.NUMBER, Value.PROBABILITY)
OVERLAP = {0: 1, 1: 3 / 5, 2: 2 / 6, 3: 1 / 7}  # of two boxes 4 wide, by their shift


def hits(value):
    labels, predictions = DATA[value]
    same = {Value.SET: lambda a, b: set(a) == set(b), Value.ANSWERS: lambda a, b: b in a}
    return np.array(
        list(map(same.get(value, lambda a, b: a == b), labels, predictions, strict=True))
    )


def for_sklearn(value):
    """Classes, or rows of indicators. A list of accepted answers reads as a set."""
    labels, predictions = DATA[value]
    if value in (Value.SET, Value.ANSWERS):
        sets = (labels, [each if isinstance(each, list) else [each] for each in predictions])
        return [MultiLabelBinarizer(classes=NAMES).fit_transform(each) for each in sets]
    if value == Value.SEQUENCE:
        return np.ravel(labels), np.ravel(predictions)
    if value == Value.POINTS:  # each inner list is one member of a set, as a span of text would be
        sets = [[list(map(str, each)) for each in side] for side in DATA[value]]
        return list(map(MultiLabelBinarizer().fit(sets[0] + sets[1]).transform, sets))
    if value == Value.BOXES:
        return [[json.dumps(each) for each in side] for side in DATA[value]]
    return np.array(labels), np.array(predictions)


def positives(value):
    """The name of a positive class, and whether each label and prediction has it."""
    if value in NUMERIC:
        return ("1" if value == Value.PROBABILITY else "ant"), np.array(DATA[value][0]) == 1, None
    if value == Value.SEQUENCE:
        return "ant", np.array(["ant" in label for label in DATA[value][0]]), None
    labels, predictions = for_sklearn(value)
    if np.ndim(labels) == 2:
        return (
            ("0" if value == Value.MULTI_HOT else "ant"),
            labels[:, 0] == 1,
            predictions[:, 0] == 1,
        )
    name = labels[0] if value == Value.TEXT else "ant"
    actual, predicted = np.array(labels) == name, np.array(predictions) == name
    return name, actual, np.where(np.isin(predictions, labels), predicted, ~actual)


def words(text):
    text = json.dumps(text) if isinstance(text, list) else str(text)
    return [word.strip('[]{},:"') for word in text.split()]


def word_f1(label, prediction):
    label, prediction = words(label), words(prediction)
    shared = sum(min(label.count(word), prediction.count(word)) for word in set(label))
    return 2 * shared / (len(label) + len(prediction))


def of_texts(score):
    def expected(value):
        best = (lambda a, b: max(score(each, b) for each in a)) if value == Value.ANSWERS else score
        return np.mean(list(map(best, *DATA[value], strict=True)))

    return expected


def of_corpus(score):
    def expected(value):
        labels, predictions = DATA[value]
        references = zip(*labels, strict=True) if value == Value.ANSWERS else [labels]
        written = [list(map(as_text, each)) for each in (predictions, *references)]
        return score(written[0], written[1:]).score

    return expected


def calibration_error(value):
    happened, within = positives(value)[1], np.ceil(CHANCE * 15)
    return sum(abs((CHANCE - happened)[within == each].sum()) for each in set(within)) / SIZE


def recall_at_fpr(value):
    rates, recalls, _ = sk.roc_curve(positives(value)[1], CHANCE, drop_intermediate=False)
    return recalls[rates <= 0.3 + 1e-12].max()


def agreement(value):
    """Each item is answered twice: with its prediction, and with the first item's."""
    predictions = DATA[value][1]
    read = set if value == Value.SET else lambda each: each
    return np.mean([read(each) == read(predictions[0]) for each in predictions])


def shift_of(value):
    return np.array(
        [each[0]["box"][0] if value == Value.BOXES else each[0][0] for each in DATA[value][1]]
    )


def column(value):
    return np.array(DATA[value][1], float)


def averaged(score, average, **options):
    def expected(value):
        labels, predictions = for_sklearn(value)
        classes = np.unique(labels) if np.ndim(labels) == 1 else np.flatnonzero(labels.any(axis=0))
        classes = classes if average == "macro" else None
        return score(
            labels, predictions, labels=classes, average=average, zero_division=0, **options
        )

    return {"average": average}, set(DATA) - set(NUMERIC), expected


def scoring(figure, **settings):
    takes = {Value.CLASS, *LISTS, Value.TEXT, Value.PROBABILITY}
    return settings | {"positive": True}, takes, figure


def of_words(score):
    return lambda value: score(*(list(map(as_text, side)) for side in DATA[value]))


def of_rankings(measure):
    def ids(listed):
        """One that is listed again holds its place, and is not found again."""
        names = list(map(as_text, listed if isinstance(listed, list) else [listed]))
        return [f"again {at}" if name in names[:at] else name for at, name in enumerate(names)]

    def expected(value):
        qrels, run = {}, {}
        for query, (label, said) in enumerate(zip(*DATA[value], strict=True)):
            if value == Value.POINTS:  # pairs of an id and a number
                grades, scores = ({str(k): v for k, v in each} for each in (label, said))
            else:
                grades = {name: 1 for name in ids(label) if not name.startswith("again")}
                scores = {name: -at for at, name in enumerate(ids(said))}
            qrels[str(query)], run[str(query)] = grades, scores
        return ir_measures.calc_aggregate([measure], qrels, run)[measure]

    return {"k": 2}, set(DATA) - {Value.MULTI_HOT, Value.BOXES}, expected


def mean_iou(value):
    true, said = map(np.ravel, DATA[value])
    return sk.jaccard_score(true, said, labels=np.unique(true), average="macro")


def average_precision(value):
    """Of one true box and one guess to an image, at an overlap of 0.5."""
    is_hit = (shift_of(value) <= 1)[np.argsort(-CHANCE, kind="stable")]
    precision, recall = is_hit.cumsum() / np.arange(1, SIZE + 1), is_hit.cumsum() / SIZE
    return np.mean([precision[recall >= each].max(initial=0) for each in np.linspace(0, 1, 101)])


def top_one(value):
    _, actual, _ = positives(value)
    return np.mean(actual == (CHANCE >= 0.5))


EVERY = set(DATA)
ANSWERED = EVERY - set(NUMERIC)
BINARY = {Value.CLASS, Value.SET, Value.MULTI_HOT, Value.ANSWERS, Value.TEXT}
HIGHER = {"column": "prediction", "better": "higher"}
# By metric: its settings, the kinds of value that it gives a figure for, and that figure.
EXPECTED = {
    "accuracy": ({}, ANSWERED, lambda v: hits(v).mean()),
    "skill": ({"floor": 0.25}, ANSWERED, lambda v: 100 * (hits(v).mean() - 0.25) / 0.75),
    "agreement": ({}, EVERY, agreement),
    "precision": averaged(sk.precision_score, "micro"),
    "recall": averaged(sk.recall_score, "macro"),
    "f1": averaged(sk.f1_score, "micro"),
    "fbeta": ({"beta": 2, "average": "macro"}, *averaged(sk.fbeta_score, "macro", beta=2)[1:]),
    "macro_f1": ({}, *averaged(sk.f1_score, "macro")[1:]),
    "fpr": (
        {"positive": True},
        BINARY,
        lambda v: 1 - sk.recall_score(*positives(v)[1:], pos_label=0),
    ),
    "fnr": ({"positive": True}, BINARY, lambda v: 1 - sk.recall_score(*positives(v)[1:])),
    "auroc": scoring(lambda v: sk.roc_auc_score(positives(v)[1], CHANCE)),
    "auprc": scoring(lambda v: sk.average_precision_score(positives(v)[1], CHANCE)),
    "recall_at_fpr": scoring(recall_at_fpr, fpr=0.3),
    "brier": scoring(lambda v: sk.brier_score_loss(positives(v)[1], CHANCE)),
    "brier_skill": scoring(lambda v: sk.r2_score(positives(v)[1], CHANCE)),
    "nll": scoring(lambda v: sk.log_loss(positives(v)[1], CHANCE)),
    "ece": scoring(calibration_error),
    "mae": ({}, set(NUMERIC), lambda v: sk.mean_absolute_error(*DATA[v])),
    "rmse": ({}, set(NUMERIC), lambda v: sk.root_mean_squared_error(*DATA[v])),
    "mean": (HIGHER, set(NUMERIC), lambda v: column(v).mean()),
    "quantile": (HIGHER | {"q": 0.3}, set(NUMERIC), lambda v: np.quantile(column(v), 0.3)),
    "slope": (
        HIGHER | {"over": "id"},
        set(NUMERIC),
        lambda v: stats.linregress(range(SIZE), column(v)).slope,
    ),
    "ratio": (
        {"numerator": "prediction", "denominator": "score", "better": "higher"},
        set(NUMERIC),
        lambda v: column(v).sum() / CHANCE.sum(),
    ),
    "reported": (
        {"value": "prediction", "better": "higher"},
        set(NUMERIC),
        lambda v: column(v).mean(),
    ),
    "stated": (HIGHER, set(NUMERIC), lambda v: column(v).mean()),
    "perplexity": (
        {"column": "prediction"},
        set(NUMERIC),
        lambda v: stats.gmean(np.exp(-column(v))),
    ),
    "bleu": ({}, EVERY, of_corpus(sacrebleu.corpus_bleu)),
    "chrf": ({}, EVERY, of_corpus(sacrebleu.corpus_chrf)),
    "iou": (
        {"tp": "prediction", "fp": "score", "fn": "items"},
        set(NUMERIC),
        lambda v: column(v).sum() / (column(v) + CHANCE + 1).sum(),
    ),
    "rate": (
        HIGHER | {"equals": "ant"},
        {Value.CLASS, Value.ANSWERS, Value.TEXT, *NUMERIC},
        lambda v: np.mean([each == "ant" for each in DATA[v][1]]),
    ),
    "exact_match": ({}, EVERY, of_texts(lambda label, prediction: label == prediction)),
    "token_f1": ({}, EVERY, of_texts(word_f1)),
    "best_iou": ({}, {Value.BOXES}, lambda v: np.mean([OVERLAP[each] for each in shift_of(v)])),
    "recall_at_iou": ({}, {Value.BOXES}, lambda v: (shift_of(v) <= 1).mean()),
    "detection_fbeta": ({}, {Value.BOXES}, lambda v: (shift_of(v) <= 1).mean()),
    "pck": (
        {"scale": "items", "alpha": 1.5},
        {Value.POINTS},
        lambda v: (1 + (shift_of(v) <= 1).mean()) / 2,
    ),
    "mcc": (
        {},
        {Value.CLASS, Value.TEXT, Value.BOXES},
        lambda v: None if v == Value.BOXES else sk.matthews_corrcoef(*for_sklearn(v)),
    ),
    "balanced_accuracy": ({}, *averaged(sk.recall_score, "macro")[1:]),
    "top_k_accuracy": ({"k": 1, "probabilities": ["p0", "p1"]}, {Value.PROBABILITY}, top_one),
    "r2": ({}, set(NUMERIC), lambda v: sk.r2_score(*DATA[v])),
    "mape": ({}, {Value.NUMBER}, lambda v: sk.mean_absolute_percentage_error(*DATA[v])),
    "wer": ({}, EVERY, of_words(jiwer.wer)),
    "cer": ({}, EVERY, of_words(jiwer.cer)),
    "ndcg": of_rankings(ir_measures.nDCG @ 2),
    "mrr": of_rankings(ir_measures.RR @ 2),
    "recall_at_k": of_rankings(ir_measures.R @ 2),
    "map": ({"iou": 0.5}, {Value.BOXES}, average_precision),
    "miou": ({}, {Value.MULTI_HOT, Value.POINTS}, mean_iou),
    "pass_at_k": ({"k": 1}, ANSWERED, lambda v: hits(v).mean()),
    "pass_all_k": ({"k": 1}, ANSWERED, lambda v: hits(v).mean()),
}


def scored(kind, value, with_meaning):
    settings = dict(EXPECTED[kind][0], kind=kind)
    if settings.get("positive"):
        settings["positive"] = positives(value)[0]
    if with_meaning and value in LISTS and value in KINDS[kind].takes:
        settings["lists"] = value.value
    labels, predictions = DATA[value]
    if kind == "map" and value == Value.BOXES:
        predictions = [[box | {"score": s}] for (box,), s in zip(predictions, CHANCE, strict=True)]
    frame = pd.DataFrame({"id": range(SIZE), "label": labels, "prediction": predictions})
    frame = frame.assign(p0=1 - CHANCE, p1=CHANCE)
    frame, config = frame.assign(score=CHANCE, items=1), {"metrics": {"m": settings}}
    if kind == "agreement":
        frame = pd.concat(
            [frame.assign(run=1), frame.assign(run=2, prediction=[predictions[0]] * SIZE)]
        )
        config["data"] = {"columns": {"run": "run"}}
    return scorecard.score(frame, config=config).to_dict()["cells"][0]["metrics"]["m"]["value"]


def test_every_metric_declares_what_it_takes_and_is_listed_here():
    assert {*DATA, *ALIKE} == set(Value)
    assert all(kind.takes for kind in KINDS.values()) and EXPECTED.keys() == KINDS.keys()


@pytest.mark.parametrize("value", list(DATA))
@pytest.mark.parametrize("kind", list(EXPECTED))
def test_a_figure_is_right_or_refused(kind, value):
    """With the meaning of its lists given or not, a metric never gives another figure."""
    _, scores, expected = EXPECTED[kind]
    for with_meaning in (True, False):
        try:
            found = scored(kind, value, with_meaning)
        except scorecard.InputError as error:
            asks = "what a list means" in error.message
            assert asks or "column" in error.message
            takes = [ALIKE.get(each, each) for each in KINDS[kind].takes]
            declared = value in takes and value in scores
            assert not declared or (asks and not with_meaning), error
        else:
            assert value in scores and found == pytest.approx(expected(value), abs=1e-9)
