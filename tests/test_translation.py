"""BLEU and chrF against sacreBLEU."""

import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st

import scorecard

PIECES = [
    *"ab. ,-1(\n\t'é猫\u00a0",
    " the ",
    " cat",
    "sat ",
    "3.5",
    "1,000",
    "&amp;",
    "-\n",
    "<skipped>",
]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
METRICS = {"bleu": {}, "chrf": {}, "chrf++": {"kind": "chrf", "word_order": 2}}


def scored(rows, **options):
    config = {"metrics": {name: own | options for name, own in METRICS.items()}}
    (cell,) = scorecard.score(rows, config=config).to_dict()["cells"]
    return [cell["metrics"][name]["value"] for name in METRICS]


@settings(max_examples=settings().max_examples * 4)
@given(
    st.lists(
        st.tuples(texts, st.lists(texts.filter(str.strip), min_size=1, max_size=3)),
        min_size=1,
        max_size=5,
    )
)
def test_any_texts_and_references(pairs):
    pairs += [("the cat sat on the mat", ["the cat sat on a mat"])]
    outputs = [output for output, _ in pairs]
    references = [[own[n] if n < len(own) else None for _, own in pairs] for n in range(3)]
    expected = [
        sacrebleu.corpus_bleu(outputs, references).score,
        sacrebleu.corpus_chrf(outputs, references).score,
        sacrebleu.corpus_chrf(outputs, references, word_order=2).score,
    ]
    rows = [{"id": n, "label": own, "prediction": output} for n, (output, own) in enumerate(pairs)]
    assert scored(rows, lists="answers") == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("kind", ["bleu", "chrf"])
def test_a_wordy_model_does_not_gain_by_saying_nothing(kind):
    def run(silent):
        label = "the cat sat on the mat"
        said = [f"{label} and then went on and on and on" * 3] * 18 + [f"{label}, {'z ' * 300}"] * 2
        return [
            {"id": n, "label": label, "prediction": "" if n < silent else text}
            for n, text in enumerate(said)
        ]

    assert not scorecard.check(run(4), against=run(0), config={"metrics": [kind]}).passed
