"""JSON Lines beside CSV and Parquet."""

import tempfile
from pathlib import Path

import pandas as pd
import workload
from timing import gate, race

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
