import csv

import numpy as np
import pandas as pd
import pytest
import yaml
from runs import BASELINE, CANDIDATE, HOSTILE, answers, without

import scorecard


def planted(seed, loss_inside, loss_everywhere=0.0, size=2000):
    """Two runs. The slice, long prompts in German, is 8% of the items."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {"id": range(size), "language": rng.choice(["de", "en", "es", "fr", "ja"], size)}
    )
    frame = frame.assign(
        length=rng.integers(1000, size=size), topic=rng.choice(list("abcdefgh"), size)
    )
    inside = (frame["language"] == "de") & (frame["length"] >= 600)
    level = rng.random(size)
    old, new = (np.where(level < 0.08, rng.random(size) < 0.5, level < 0.85) for _ in range(2))
    new &= rng.random(size) > loss_inside * inside + loss_everywhere
    return frame.assign(correct=new), frame.assign(correct=old)


def slices(new, old, **config):
    return scorecard.explain(new, against=old, config=config)["slices"]


def test_it_finds_a_planted_slice_and_invents_none():
    found = [slices(*planted(seed, 0.4)) for seed in range(30)]
    right = [f[0] for f in found if f and f[0]["where"].keys() == {"language", "length"}]
    assert len(right) >= 27 and np.median([f["share"] for f in right]) == pytest.approx(
        0.08, abs=0.01
    )
    assert sum(len(f) > 1 for f in found) <= 3
    assert sum(bool(slices(*planted(seed, 0, 0.04))) for seed in range(40)) <= 2


def test_whole_units_that_flip_are_not_a_slice():
    def run(seed):
        new, old = planted(seed, 0, 0.1, size=100)
        return [
            pd.concat([r] * 20).assign(doc=lambda r: r["id"], id=range(2000)) for r in (new, old)
        ]

    assert (
        sum(bool(slices(*run(seed), data={"columns": {"unit": "doc"}})) for seed in range(20)) <= 1
    )


def test_the_suggested_lines_gate_a_slice_of_a_passing_cell(project):
    new, old = (run.to_csv(index=False) for run in planted(0, 0.4))
    project.config("thresholds: [{max_drop: 0.1}]")
    assert project.check(new, against=old).code == 0
    text = project.run("explain", "new.csv", "--against", "old.csv").out
    (found,) = project.run("explain", "new.csv", "--against", "old.csv", "--format", "json").json[
        "slices"
    ]
    assert "No cell blocks" in text and "language = de and length ≥" in text
    lines = yaml.safe_load(text.partition("config:\n")[2])
    project.config(
        yaml.safe_dump(lines | {"thresholds": [{"max_drop": 0.1}, *lines["thresholds"]]})
    )
    gated = project.check(new, against=old).metric("default", "accuracy_language_length")
    assert (gated["verdict"], gated["shared"]) == ("regressed", found["items"])
    assert gated["delta"] == pytest.approx(found["delta"])


@pytest.mark.parametrize("metric", ["accuracy", "macro_f1"])
def test_lost_items_and_commonest_changes(project, metric):
    project.config(f"metrics: [{metric}]")
    prompts = ["=cmd()", HOSTILE, "-1.5", "+SUM(A1)", "x" * 5000, "y"]
    project.rebase(answers("aaabbb", "aaabba"))
    project.write("new.csv", answers("aaabbb", "bbcabb", prompt=prompts)[::-1])
    done = project.run("explain", "--show", "prompt", "--csv", "lost.csv", "new.csv")
    assert done.code == 0 and "4 items got worse" in done.out and "2 × a answered as b" in done.out
    assert "\x1b" not in done.out and "##[" not in done.out
    with (project.folder / "lost.csv").open(encoding="utf-8-sig", newline="") as file:
        saved = {row["id"]: row["prompt"] for row in csv.DictReader(file)}
    assert saved == {"0": "'=cmd()", "1": HOSTILE, "2": "-1.5", "3": "'+SUM(A1)"}


def test_a_rank_metric_names_the_item_that_fell():
    old = pd.DataFrame({"id": range(40), "label": np.arange(40) >= 20, "score": np.arange(40.0)})
    new = old.assign(score=np.where(old["id"] == 30, -1, old["score"]))
    (cell,) = scorecard.explain(new, against=old, config={"metrics": ["auroc"]})["cells"]
    assert cell["items"][0]["id"] == "30"


def test_what_explain_cannot_do(project):
    project.rebase(without(BASELINE, "id"))
    assert project.run("explain", "new.csv").refused("id column")
    runs = project.write("a.csv", CANDIDATE[:900]), "--against", project.write("b.csv", BASELINE)
    assert "legal/default: no evidence" in project.run("explain", *runs).out
    assert project.run("explain", *runs, "--show", "corect").refused('"correct"?')


def test_private_data_shows_no_items_in_ci(project, monkeypatch):
    project.config("data: {private: true, baseline_items: ../vault}")
    project.rebase(BASELINE)
    project.write("new.csv", CANDIDATE)
    monkeypatch.delenv("CI", raising=False)
    assert "legal-60" in project.run("explain", "new.csv").out
    monkeypatch.setenv("CI", "true")
    shown = project.run("explain", "new.csv", "--csv", "lost.csv", "--format", "json").out
    shown += "".join(project.check(CANDIDATE, format=f).out for f in scorecard.reports.FORMATS)
    assert "legal-" not in shown + (project.folder / "lost.csv").read_text()


def test_a_slice_that_merely_improved_less_is_no_finding():
    old = pd.DataFrame(
        {"id": range(2000), "kind": np.arange(2000) // 400, "correct": np.arange(2000) % 2 == 0}
    )
    new = old.assign(correct=(old["correct"] | (old["kind"] > 0)) & (old["id"] > 0))
    assert slices(new, old) == []
