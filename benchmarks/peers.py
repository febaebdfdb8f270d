"""A paired accuracy interval for each cell, with a library: python peers.py LIBRARY FOLDER."""

import sys

import polars as pl

library, folder = sys.argv[1:]
old = pl.read_csv(f"{folder}/baseline.csv").select("id", old="prediction")
paired = pl.read_csv(f"{folder}/candidate.csv").join(old, on="id")
right = [(pl.col(run) == pl.col("label")).cast(pl.Float64) for run in ("prediction", "old")]
for name, cell in paired.with_columns(change=right[0] - right[1]).group_by("domain", "capability"):
    if library == "foostrap":
        from foostrap import foostrap

        print(
            name, foostrap(cell["change"].to_numpy(), boot_samples=2000, ci_method="percentile").ci
        )
    else:
        from rapidstats import Bootstrap

        print(name, Bootstrap(2000, chunksize=100).mean(cell["change"]))
