"""What must hold for every registered metric."""

import importlib
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from runs import BASELINE, CANDIDATE, ROOT, answers, cell

import scorecard
from scorecard.metrics import registry

COLUMN = {"column": "score", "better": "higher"}
SETTINGS = {
    "fbeta": {"beta": 2, "average": "macro"},
    "recall_at_fpr": {"fpr": 0.2},
    "mean": COLUMN,
    "quantile": COLUMN | {"q": 0.5},
    "slope": COLUMN | {"over": "tp"},
    "rate": COLUMN | {"column": "prediction"},
    "ratio": {"numerator": "fp", "denominator": "tp", "better": "lower"},
    "reported": {"value": "score", "better": "higher"},
    "stated": COLUMN,
    "perplexity": {"column": "score", "length": "tp"},
    "bleu": {"label": "true_shape", "prediction": "shape"},
    "chrf": {"label": "true_shape", "prediction": "shape"},
    "mape": {"label": "tp", "prediction": "score"},
    "top_k_accuracy": {"k": 1, "score": "chances"},
    "recall_at_k": {"k": 1},
    "map": {"label": "true_shape", "prediction": "detection"},
    "miou": {"label": "true_mask", "prediction": "mask"},
    "pass_at_k": {"k": 1},
    "pass_all_k": {"k": 1},
    "pck": {"label": "true_shape", "prediction": "shape", "scale": "tp"},
} | {
    kind: {"label": "true_shape", "prediction": "shape"}
    for kind in ("best_iou", "recall_at_iou", "detection_fbeta")
}


def sample(seed, size=120):
    label, rng = np.arange(size) % 3 == 0, np.random.default_rng(seed)
    score = (rng.normal(0.3 + 0.4 * label, 0.25)).clip(0.01, 0.99)
    return pd.DataFrame(
        {"id": range(size), "domain": np.arange(size) % 2, "label": label * 1, "score": score}
        | {"prediction": (score > 0.5) * 1, "items": 10, "seed": 1}
        | {name: rng.integers(1, 9, size) for name in ("tp", "fp", "fn")}
        | {"true_shape": "[0, 0, 4, 4]", "shape": [f"[{3 * s}, 0, {4 + s}, 4]" for s in score]}
        | {"detection": [f'[{{"box": [{2 * s}, 0, 4, 4], "score": {s}}}]' for s in score]}
        | {"chances": [f"[{1 - s}, {s}]" for s in score]}
        | {"true_mask": "[0, 1, 1]", "mask": [f"[0, 1, {s:.0f}]" for s in score]}
    )


def with_repeats(frame):
    return pd.concat([frame, frame.assign(seed=2, prediction=frame["label"])])


def config(kind):
    runs = {"data": {"columns": {"run": "seed"}}} if kind == "agreement" else {}
    return {"metrics": {"m": {"kind": kind} | SETTINGS.get(kind, {})}} | runs


def checked(kind, new, old):
    if kind == "agreement":
        new, old = with_repeats(new), with_repeats(old)
    result = scorecard.check(new, against=old, config=config(kind))
    for format in scorecard.reports.FORMATS:
        assert "nan" not in result.render(format).lower().replace("provenance", "").split()
    for row in result.to_dict()["cells"] + result.to_dict()["pooled"]:
        found = row["metrics"]["m"]
        assert (found["value"] is None or found["low"] is None) == bool(found["note"])
        for low, middle, high in (("low", "value", "high"), ("delta_low", "delta", "delta_high")):
            if found[low] is not None:
                assert found[low] <= found[middle] <= found[high] and found[low] < found[high]
    return result


def values(result, part):
    return [row["metrics"]["m"]["value"] for row in result.to_dict()[part]]


@pytest.mark.parametrize("kind", list(registry.KINDS))
def test_invariants(kind, project):
    old, new = sample(0), sample(1)
    result = checked(kind, new, old)
    assert None not in values(result, "cells")
    assert (
        kind in ("reported", "stated")
        or result.to_dict()["cells"][0]["metrics"]["m"]["p"] is not None
    )

    shuffled = checked(kind, new.sample(frac=1, random_state=0), old[::-1])
    assert shuffled.to_dict() == result.to_dict()
    merged = checked(kind, new.assign(domain="both"), old.assign(domain="both"))
    assert values(merged, "cells") == pytest.approx(values(result, "pooled"), abs=1e-12)
    assert values(checked(kind, new[:1], old[:1]), "cells") == values(
        checked(kind, new[:1], old[:1]), "pooled"
    )

    checked(kind, new.assign(label=0), old.assign(label=0))
    checked(kind, new.assign(score=new["score"].round(), tp=2), old.assign(score=0.5))
    outputs = ["prediction", "score", "shape", "fp", "chances", "detection", "mask"]
    blank = new.astype(dict.fromkeys(outputs, object))
    blank.loc[:80, outputs] = None
    # A blank is wrong or missing. Either way it cannot pass for no change.
    assert not checked(kind, blank, new).passed
    blank[outputs] = None
    assert not checked(kind, blank, new).passed

    run = with_repeats(new) if kind == "agreement" else new
    scorecard.rebase(run, config=config(kind), reason="x", key=project.key)
    same = scorecard.check(run, config=config(kind))
    assert same.passed and {c["metrics"]["m"]["delta"] for c in same.to_dict()["cells"]} == {0}


@pytest.mark.parametrize("kind", sorted(registry.KINDS.keys() - {"agreement", "quantile"}))
def test_identical_repeats_change_nothing(kind):
    old, new = sample(0), sample(1)
    repeated = config(kind) | {"data": {"columns": {"run": "seed"}}}
    found = scorecard.check(pd.concat([new, new.assign(seed=2)]), against=old, config=repeated)
    assert values(found, "cells") == pytest.approx(values(checked(kind, new, old), "cells"))


def test_a_metric_that_is_added_later_is_new_and_disturbs_no_other(project):
    rows = answers("1100", "1000", score=[0.9, 0.4, 0.5, 0.1])
    project.rebase(rows)
    before = project.check(rows).metric("d")
    project.config("metrics: [auroc, accuracy]")
    done = project.check(rows)
    assert (done.code, done.metric("d", "auroc")["verdict"], done.metric("d")) == (0, "new", before)


def test_the_documented_metric_works_through_an_entry_point(project, own_kinds, monkeypatch):
    page = (ROOT / "docs/metrics.md").read_text().partition("## Your own metric")[2]
    source = page.split("```python\n")[1].partition("```")[0]
    project.write("site/late_metrics.py", source)
    project.write("site/late-1.dist-info/METADATA", "Name: late\nVersion: 1\n")
    project.write(
        "site/late-1.dist-info/entry_points.txt", "[scorecard.metrics]\nlate = late_metrics\n"
    )
    monkeypatch.syspath_prepend(project.folder / "site")
    project.config("metrics: {lateness: {grace: 1}}")
    rows = answers([10, 10, 10], [14, 10.5, 7])
    project.rebase(rows)
    found = project.check(answers([10, 10, 10], [17, 10.5, 7])).metric("d", "lateness")
    assert (found["baseline"], found["value"], found["verdict"]) == (1, 2, "regressed")

    project.write("site/edited.py", source.replace("- grace", "- 9 * grace"))
    importlib.invalidate_caches()
    importlib.import_module("edited")
    assert "code" in project.check(rows).metric("d", "lateness")["reason"]
    del sys.modules["late_metrics"], sys.modules["edited"]


def test_faults_in_a_metric_of_ones_own(own_kinds):
    @scorecard.metric("higher")
    def short(rows):
        return rows.numbers("correct")[1:]

    with pytest.raises(scorecard.InputError, match="one number per row"):
        scorecard.score(pd.DataFrame(BASELINE), config={"metrics": ["short"]})


def test_an_index_is_the_mean_of_its_cells(project):
    project.config("indices: {overall: {capability: '*'}}")
    done = project.check(CANDIDATE, against=BASELINE)
    (index,) = done.json["indices"]
    assert (index["baseline"], index["value"], index["delta"]) == pytest.approx((0.8, 0.7, -0.1))
    assert (index["high"] - index["low"]) / 2 == pytest.approx(
        1.96 * (0.24 / 100 + 0.16 / 900) ** 0.5 / 2, rel=0.03
    )
    assert "index overall" in project.check(CANDIDATE, against=BASELINE, format="text").text
    assert (
        project.check(cell("retail", 720, 900), against=BASELINE).json["indices"][0]["value"]
        is None
    )
    project.config("metrics: [accuracy, f1]\nindices: {overall: {}}")
    assert project.score(answers("10", "10")).refused("line 2", "one metric")


@pytest.mark.parametrize(("labels", "proposed"), [("a" * 36 + "b" * 4, True), ("ab" * 20, False)])
def test_init_proposes_macro_f1_for_imbalanced_classes(project, labels, proposed):
    project.run("init", project.write("run.csv", answers(labels, labels)))
    assert ("macro_f1" in project.run("score").out) == proposed


@pytest.mark.parametrize(
    ("example", "blocking"),
    [("sensing", ["stationary-10m/presence"]), ("harmful_prompts", ["role-play/default"])],
)
def test_the_examples(project, example, blocking):
    folder = ROOT / "examples" / example
    assert subprocess.run([sys.executable, folder / "generate.py", "."]).returncode == 0
    options = ("--config", folder / "thresholds.yaml", "--format", "json")
    report = json.loads(
        project.run("check", "candidate.csv", "--against", "baseline.csv", *options).out
    )
    assert report["blocking"] == blocking
    assert {cell["evidence"] for cell in report["cells"]} <= {"L0", "none"}
