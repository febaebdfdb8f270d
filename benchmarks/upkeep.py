"""False alarms and catches of `max_error_rate` and `paired: false`, through the public API.

python benchmarks/upkeep.py [errors] [samples]
"""

import sys
from multiprocessing import Pool

import numpy as np

import scorecard

TRIALS = 1000
GRIDS = ((1, 40), (10, 40), (40, 40), (10, 400))  # cells, and items in each
METRICS = {
    "accuracy": {"kind": "accuracy"},
    "grade": {"kind": "mean", "column": "grade", "better": "higher"},
    "latency": {"kind": "mean", "column": "seconds", "better": "lower"},
}
SAMPLES = ((40, 40), (200, 200), (40, 400), (400, 250))  # items of a cell, before and now


def sample(rng, cells, items, start=0, share=0.8):
    """`share` is the accuracy of the first cell."""
    size = cells * items
    domain = np.arange(size) // items
    return {
        "id": start + np.arange(size),
        "domain": domain,
        "correct": 1.0 * (rng.random(size) < np.where(domain == 0, share, 0.8)),
        "grade": rng.normal(3.9, 0.9, size).round().clip(1, 5),
        "seconds": rng.lognormal(0, 0.7, size),
    }


def blocks_for_errors(cells, items, place, trial):
    rng = np.random.default_rng([cells, items, trial])
    old = sample(rng, cells, items)
    among = {
        "anywhere": old["id"] >= 0,
        "one cell": old["domain"] == 0,
        "hard": old["correct"] == 0,
    }[place]
    failed = among & (rng.random(len(among)) < 0.01 / max(among.mean(), 0.01))
    config = {"data": {"columns": {"error": "error"}}, "metrics": METRICS}
    config["thresholds"] = [{"max_error_rate": 0.02}]
    return not scorecard.check(
        old | {"error": failed}, against=old | {"error": failed & False}, config=config
    )


def errors(pool):
    print("| Grid | At random | In one cell | On failed items |")
    for cells, items in GRIDS:
        rates = [
            np.mean(
                pool.starmap(blocks_for_errors, [(cells, items, place, t) for t in range(TRIALS)])
            )
            for place in ("anywhere", "one cell", "hard")
        ]
        print(
            f"| {cells} × {items} | " + " | ".join(f"{rate:.1%}" for rate in rates) + " |",
            flush=True,
        )


def two_samples(before, now, share, trial):
    """Whether the check blocks, and how many of its intervals hold a change of 0."""
    rng = np.random.default_rng([before, now, trial])
    old, new = sample(rng, 10, before), sample(rng, 10, now, 10**6, share)
    result = scorecard.check(
        new, against=old, config={"metrics": METRICS, "thresholds": [{"paired": False}]}
    )
    figures = [each for cell in result.to_dict()["cells"] for each in cell["metrics"].values()]
    return not result, np.mean([each["delta_low"] <= 0 <= each["delta_high"] for each in figures])


def samples(pool):
    print("| Items of a cell | False alarms | Intervals that cover | Catches of 0.15 | of 0.30 |")
    for before, now in SAMPLES:
        unchanged, small, large = (
            np.mean(
                pool.starmap(two_samples, [(before, now, share, t) for t in range(TRIALS)]), axis=0
            )
            for share in (0.8, 0.65, 0.5)
        )
        rates = " | ".join(f"{rate:.1%}" for rate in (*unchanged, small[0], large[0]))
        print(f"| {before} → {now} | {rates} |", flush=True)


PARTS = {"errors": errors, "samples": samples}

if __name__ == "__main__":
    with Pool() as workers:
        for part in sys.argv[1:] or PARTS:
            PARTS[part](workers)
