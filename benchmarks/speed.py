"""Whole-process `scorecard check` against a signed ledger, beside what else could do the job.

python benchmarks/speed.py [--script SCRIPT] [--huge]

`python SCRIPT counts|clusters|auroc FOLDER` is a comparison written by hand. The libraries foostrap
and rapidstats take part if they are installed, with polars. --huge adds 100 million items.
"""

import argparse
import importlib.util
import sys
import tempfile
from pathlib import Path

import pyarrow.parquet
import workload
from timing import SCORECARD, gate, race

COUNTS = "metrics: [accuracy, macro_f1]\n"
JOBS = {
    "counts": COUNTS,
    "clusters": COUNTS + "data: {columns: {unit: unit}}",
    "auroc": "metrics: [auroc]",
}


def compare(work, ours, others, repeats):
    own, *timings = race(ours, *others.values(), repeats=repeats)
    print(f"| {work} | {own} |" + " | |" * (not others), end="" if others else "\n", flush=True)
    for index, (name, timing) in enumerate(zip(others, timings, strict=True)):
        print(
            f"{'| | |' * bool(index)} {name}: {timing.seconds:.2f} s | {own.seconds / timing.seconds:.2f} |",
            flush=True,
        )


def by_hand(job, folder):
    return {"script": [sys.executable, options.script, job, folder]} if options.script else {}


def in_parts(folder, millions):
    for part in range(millions):
        for name, table in zip(("old", "new"), workload.runs(1_000_000, seed=part), strict=True):
            (folder / name).mkdir(parents=True, exist_ok=True)
            pyarrow.parquet.write_table(
                table.drop_columns(["unit", "score"]), folder / name / f"{part}.parquet"
            )
    return gate(folder, "counts", COUNTS, "old", "new")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--script")
parser.add_argument("--huge", action="store_true")
options = parser.parse_args()
with tempfile.TemporaryDirectory() as scratch:
    root = Path(scratch)
    small, large = workload.write(root / "small", 10_000), workload.write(root / "large", 1_000_000)
    checks = {job: gate(large, job, config) for job, config in JOBS.items()}
    peers = {
        name: [sys.executable, Path(__file__).with_name("peers.py"), name, large]
        for name in ("foostrap", "rapidstats")
        if importlib.util.find_spec(name)
    }
    print("| Work | scorecard | Beside | Ratio |")
    compare("1M items, accuracy and macro-F1", checks["counts"], by_hand("counts", large), 15)
    compare("The same, beside libraries that do accuracy alone", checks["counts"], peers, 3)
    compare("The same, resampling units", checks["clusters"], by_hand("clusters", large), 5)
    compare("1M items, AUROC", checks["auroc"], by_hand("auroc", large), 3)
    compare("10,000 items", gate(small, "counts", COUNTS), by_hand("counts", small), 15)
    compare(
        "`--help`",
        [*SCORECARD, "--help"],
        {"importing typer": [sys.executable, "-c", "import typer"]}
        if importlib.util.find_spec("typer")
        else {},
        15,
    )
    compare(
        "10M items",
        gate(workload.write(root / "10M", 10_000_000), "counts", COUNTS),
        {"1M items": checks["counts"]},
        3,
    )
    some, many = (
        gate(workload.write(root / str(n), 1_000_000, domains=n), "counts", COUNTS)
        for n in (200, 2000)
    )
    compare("1M items in 10,000 cells", many, {"1,000 cells": some}, 3)
    if options.huge:
        compare(
            "100M items, in Parquet",
            in_parts(root / "huge", 100),
            {"1M items": in_parts(root / "one", 1)},
            1,
        )
