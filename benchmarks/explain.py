"""How often `explain` finds a planted slice, how often it invents one, and how long it takes."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import workload
from timing import gate, race

import scorecard


def extra_columns(rng, size):
    named = {f"tag{n}": rng.choice([f"v{v}" for v in range(n + 2)], size) for n in range(6)}
    return named | {f"size{n}": rng.lognormal(3, 1, size).round(2) for n in range(4)}


def findings(seed, planted, size=2000):
    """The slice is a fifth of the items by one column, and two fifths of those by another."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"id": range(size)} | extra_columns(rng, size))
    inside = (frame["tag3"] == "v1") & (frame["size2"] > np.exp(3.253))
    level = rng.random(size)
    old, new = (np.where(level < 0.08, rng.random(size) < 0.5, level < 0.85) for _ in range(2))
    new &= rng.random(size) > (0.3 * inside if planted else 0.3 * 0.08)
    return scorecard.explain(
        frame.assign(correct=new), against=frame.assign(correct=old), config={}
    )["slices"]


def is_planted(found):
    return (
        bool(found)
        and found[0]["where"].keys() == {"tag3", "size2"}
        and found[0]["where"]["tag3"] == "v1"
    )


print(f"Found first: {np.mean([is_planted(findings(seed, True)) for seed in range(200)]):.1%}")
print(f"Invented: {np.mean([bool(findings(seed, False)) for seed in range(200)]):.1%}")
with tempfile.TemporaryDirectory() as scratch:
    folder = workload.write(Path(scratch), 1_000_000)
    frame = pd.read_csv(folder / "candidate.csv").drop(columns="unit")
    frame.assign(**extra_columns(np.random.default_rng(0), len(frame))).to_csv(
        folder / "candidate.csv", index=False
    )
    check = gate(folder, "counts", "metrics: [accuracy, macro_f1]")
    checked, explained = race(
        check, ["explain" if part == "check" else part for part in check], repeats=3
    )
    print(f"check: {checked}; explain: {explained}; {explained.seconds / checked.seconds:.1f}×")
