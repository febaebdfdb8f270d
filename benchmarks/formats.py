"""JSON Lines beside CSV, and the memory that a large lm-eval folder takes."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import workload
from timing import SCORECARD, gate, race

with tempfile.TemporaryDirectory() as scratch:
    folder = workload.write(Path(scratch), 1_000_000)
    frame = pd.read_csv(folder / "candidate.csv")
    frame.to_json(folder / "candidate.jsonl", orient="records", lines=True)
    frame.to_parquet(folder / "candidate.parquet")
    check = gate(folder, "counts", "metrics: [accuracy, macro_f1]")
    names = [f"candidate.{suffix}" for suffix in ("csv", "jsonl", "parquet")]
    timings = race(
        *(
            [folder / name if part == folder / names[0] else part for part in check]
            for name in names
        )
    )
    for name, timing in zip(names, timings, strict=True):
        print(f"{name}: {timing}; {timing.seconds / timings[0].seconds:.2f}×")

    logs, rng = folder / "lm-eval", np.random.default_rng(0)
    logs.mkdir()
    for task in range(50):
        with (logs / f"samples_task{task}_2027-01-01T00-00-00.000000.jsonl").open("w") as file:
            for doc in range(2000):
                sample = {
                    "doc_id": doc,
                    "doc": {"question": "word " * 200, "subject": "law"},
                    "target": "A",
                }
                sample |= {
                    "arguments": {"gen_args_0": {"arg_0": "shot " * 780}},
                    "filtered_resps": ["A"],
                }
                print(
                    json.dumps(sample | {"metrics": ["acc"], "acc": int(rng.random() < 0.7)}),
                    file=file,
                )
    size = sum(file.stat().st_size for file in logs.iterdir()) / 1e6
    (timing,) = race([*SCORECARD, "check", logs, "--against", logs], repeats=1)
    print(f"An lm-eval folder of {size:.0f} MB against another: {timing}")
