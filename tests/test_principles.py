"""Nothing vanishes, worse never helps, and a run's size decides nothing: for every metric."""

import tempfile
import zlib

import logs
import numpy as np
import pandas as pd
import pytest
import worlds
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from runs import in_turn

import scorecard
from scorecard.metrics.registry import KINDS

GUARDS = [{}, {"significance": 0.05}, {"min_z": 1.96}, {"min_lost": 4}]
CASES = [
    (kind, design)
    for turn, kind in enumerate(KINDS)
    for design in (["repeats"] if kind == "agreement" else in_turn(list(worlds.COLUMNS), turn, 2))
]
every_case = pytest.mark.parametrize(("kind", "design"), CASES)
# Each case draws its own guard and its own kind of baseline, so one example of each covers them all.
few = settings(
    max_examples=max(settings().max_examples // 40, 1),
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
seeds = given(seed=st.integers(0, 2**32))


class Trial:
    """A baseline, in a file or a ledger, under a rule with or without a guard."""

    def __init__(self, project, request, kind, design, seed):
        if design == "folded":
            request.getfixturevalue("folding_early")
        self.rng = np.random.default_rng([seed, zlib.crc32(f"{kind} {design}".encode())])
        self.old, self.guard = worlds.items(self.rng, design), self.rng.choice(GUARDS)
        if kind == "agreement":  # answers that turn wrong in every repeat would agree again
            self.old.loc[self.old["seed"] == 0, "fault"] = 0
        self.free = (self.old["seed"] > 0) | (kind != "agreement")
        self.options = {"config": worlds.config(kind, design, dict(self.guard))}
        if self.rng.random() < 0.5:
            self.options["against"] = worlds.run(self.old)
        else:
            self.options["ledger"] = tempfile.mkdtemp(dir=project.folder)
            scorecard.rebase(worlds.run(self.old), reason="x", key=project.key, **self.options)

    def check(self, frame):
        """The report, and each cell's figure."""
        report = scorecard.check(worlds.run(frame), **self.options).to_dict()
        return report, {cell["domain"]: cell["metrics"].get("m") for cell in report["cells"]}

    def some(self, share, domain="a"):
        """Marks about that share of a cell's rows, and at least one."""
        own = (self.old["domain"] == domain) & self.free
        chosen = own & (self.rng.random(len(own)) < share)
        chosen[self.rng.choice(np.flatnonzero(own))] = True
        return chosen

    def worsened(self, frame, rows, amount):
        return frame.assign(fault=frame["fault"] + rows * amount * self.rng.random(len(frame)))


@every_case
@few
@seeds
def test_nothing_vanishes(project, request, kind, design, seed):
    trial = Trial(project, request, kind, design, seed)
    old = trial.old
    for what, new in {
        "a cell": old[old["domain"] != "a"],
        "some rows": old[~trial.some(0.05)],
        "a cell's answers": old.assign(blank=old["domain"] == "a"),
    }.items():
        report, figures = trial.check(new)
        assert all(figures[domain]["verdict"] for domain in "ab"), what
        assert figures["a"]["blocks"] and not report["passed"], what

    unscored = worlds.run(pd.concat([old, old[old["domain"] == "b"].assign(domain="c")]))
    unread = [*worlds.OUTPUTS, "label", "true_shape", "reference", "relevant", "true_mask"]
    unscored[unread] = unscored[unread].astype(object).mask(unscored["domain"] == "c", None)
    # To these, a blank is an answer that agrees with none, or a silence.
    if kind not in ("agreement", "wer", "cer"):
        assert scorecard.check(unscored, **trial.options).to_dict()["blocking"] == ["c/default"]


@every_case
@few
@seeds
def test_worse_never_helps(project, request, kind, design, seed):
    trial = Trial(project, request, kind, design, seed)
    # The mildest of ever larger losses that blocks, since that is the easiest to turn green.
    red = trial.old
    for share in (0.02, 0.05, 0.1, 0.2, 0.4, 1, 1, 1):
        red = trial.worsened(red, trial.some(share), 0.7)
        if (before := trial.check(red)[1]["a"])["blocks"]:
            break
    assert before["blocks"]

    easy = worlds.items(trial.rng, design, start=10_000).assign(fault=0.0)
    worse = {
        "more are wrong": trial.worsened(red, trial.some(0.1), 1),
        "one is far slower": red.assign(slowness=trial.some(0) * 10.0 ** trial.rng.integers(3, 20)),
        "right ones are blank": red.assign(blank=trial.some(0.2) & (red["fault"] < 0.5)),
        "the worst are deleted": red[~(trial.some(0.9) & (red["fault"] > 0.4))],
        "easy ones are added": pd.concat([red, easy], ignore_index=True),
    }
    if "significance" not in trial.guard:  # which corrects for the other cells
        worse["another cell changes"] = red.assign(
            fault=red["fault"].mask(trial.some(0.5, "b"), 0.5)
        )
    for what, new in worse.items():
        after = trial.check(new)[1]["a"]
        # Wrong answers can make a model better calibrated.
        recalibrated = kind == "ece" and after["value"] < before["value"]
        assert after["blocks"] or recalibrated, (what, trial.guard, before, after)


@pytest.mark.parametrize("kind", sorted(KINDS.keys() - {"agreement"}))
@few
@seeds
def test_the_size_of_the_run_decides_nothing(project, request, kind, seed):
    trial = Trial(project, request, kind, "folded", seed)
    new = trial.worsened(trial.old, trial.some(0.03) | trial.some(0.2, "b"), 1)
    new = trial.worsened(new, trial.some(0.03), -1)
    _, folded = trial.check(new)
    trial.options = {"config": trial.options["config"], "against": worlds.run(trial.old)}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("scorecard.runs.scan.MAX_ROWS", 10**9)
        _, whole = trial.check(new)

    assert folded["b"] == whole["b"] | {
        key: folded["b"][key]
        for key in ("rules", "detectable_drop", "more_items", "p_adjusted", "reason")
    }
    keys = ["value", "baseline", "delta", "delta_low", "z", "p_adjusted"]
    assert [folded["a"][key] for key in keys] == pytest.approx(
        [whole["a"][key] for key in keys], abs=1e-9
    )
    if (
        "min_lost" in trial.guard
    ):  # buckets do not show single losses, so this guard excuses nothing
        assert folded["a"]["blocks"] >= whole["a"]["blocks"]
    else:
        assert folded["a"]["verdict"] == whole["a"]["verdict"]


tasks = st.dictionaries(st.sampled_from("pqrs"), st.sampled_from(["acc", "em", "f1"]), min_size=1)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(old=tasks, new=tasks, after_init=st.booleans(), signed=st.booleans())
def test_every_task_of_both_runs_is_judged(project, old, new, after_init, signed):
    """Each task logs one score, which other tasks may or may not have."""
    folder = tempfile.mkdtemp(dir=project.folder)
    for name, run in (("old", old), ("new", new)):
        for task, score in run.items():
            path = f"{folder}/{name}/samples_{task}_{logs.DATE}.jsonl"
            project.write(path, logs.lm_eval(7, score))
    gated = {*old.values()} if after_init else {*old.values(), *new.values()}
    metrics = {name: {"kind": "mean", "column": name, "better": "higher"} for name in gated}
    options = {"config": {"metrics": metrics} if after_init else {}}
    if signed:
        options["ledger"] = f"{folder}/ledger"
        scorecard.rebase(f"{folder}/old", reason="x", key=project.key, **options)
    else:
        options["against"] = f"{folder}/old"
    if not gated <= {*new.values()} and after_init:
        with pytest.raises(scorecard.InputError, match="no column"):
            scorecard.check(f"{folder}/new", **options)
        return

    report = scorecard.check(f"{folder}/new", **options).to_dict()
    verdicts = {cell["domain"]: cell["verdict"] for cell in report["cells"]}
    assert verdicts.keys() == {*old, *new} and all(verdicts.values())
    assert report["passed"] == (old.items() <= new.items() and {*new.values()} <= gated)
