"""Each metric's `check` beside the accuracy check at 1,000,000 items: python benchmarks/metrics.py."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import workload
from timing import gate, race

COLUMN = "column: score, better: higher"
PLAIN = {
    **dict.fromkeys(
        ["f1", "macro_f1", "fpr", "skill", "auroc", "auprc", "brier_skill", "nll", "ece"], ""
    ),
    "recall_at_fpr": "fpr: 0.01",
    "mean": COLUMN,
    "quantile": f"{COLUMN}, q: 0.95",
    "slope": f"{COLUMN}, over: unit",
    "ratio": "numerator: score, denominator: unit, better: lower",
    "rmse": "label: score",
    "iou": "tp: unit, fp: label, fn: prediction",
}
SIZE = 100_000


def structured(rng, noise):
    """Each item has three boxes, 17 keypoints or a dozen words."""
    fixed = np.random.default_rng(0)
    corners = fixed.uniform(0, 500, (SIZE, 3, 2))
    boxes = np.concatenate([corners, corners + 80], axis=2)
    poses = fixed.uniform(0, 500, (SIZE, 17, 2))
    words = fixed.zipf(1.2, (SIZE, 12)) % 50_000
    said = np.where(rng.random(words.shape) < noise / 30, words + 1, words)

    def both(true):
        moved = true + rng.uniform(-noise, noise, true.shape)
        return [list(map(json.dumps, values.round(1).tolist())) for values in (true, moved)]

    sentences = [
        [" ".join(f"w{word}" for word in row) for row in text.tolist()] for text in (words, said)
    ]
    return {"detection_fbeta": both(boxes), "pck": both(poses), "token_f1": sentences}


with tempfile.TemporaryDirectory() as scratch:
    folder = workload.write(Path(scratch), 1_000_000)
    checks = {
        kind: gate(folder, kind, f"metrics: {{{kind}: {{{settings}}}}}")
        for kind, settings in ({"accuracy": ""} | PLAIN).items()
    }
    items = {"id": range(SIZE), "domain": np.arange(SIZE) % 100, "scale": 50}
    for run, noise in (("old", 8), ("new", 9)):
        for kind, (label, prediction) in structured(np.random.default_rng(noise), noise).items():
            frame = pd.DataFrame(items | {"label": label, "prediction": prediction})
            frame.to_csv(folder / f"{kind}-{run}.csv", index=False)
            if run == "new":
                checks[kind] = gate(
                    folder, kind, f"metrics: [{kind}]", f"{kind}-old.csv", f"{kind}-new.csv"
                )
    timings = race(*checks.values(), repeats=int(sys.argv[1]) if sys.argv[1:] else 3)
    for kind, timing in zip(checks, timings, strict=True):
        print(f"| `{kind}` | {timing} | {timing.seconds / timings[0].seconds:.1f} |")
