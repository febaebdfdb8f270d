"""How often 95% intervals hold the truth, and their width beside a brute-force bootstrap's.

python benchmarks/intervals.py [NAME...]. Each sample is a cell, so one call measures thousands.
"""

import sys

import numpy as np
import pandas as pd
from populations import POPULATIONS, with_repeats
from simulated import by_cell

import scorecard

UNITS = (30, 100, 1000)
SLOW = {"token_f1", "detection_fbeta", "pck", "wer", "cer", "bleu", "chrf", "map", "miou"}
SLOW |= {"ndcg", "mrr", "recall_at_k", "pass_at_k", "pass_all_k"}


def draw(rng, population, cells, units, per_unit):
    """A baseline and a slightly worse candidate. A unit's items share half of their variance."""
    unit = np.repeat(np.arange(cells * units), per_unit)

    def normal():
        return (rng.normal(size=cells * units)[unit] + rng.normal(size=len(unit))) / 2**0.5

    items = {"id": np.arange(len(unit)), "domain": unit // units, "unit": unit}
    truth, ease = normal(), normal()
    return [
        pd.DataFrame(items | population(truth, 0.9 * ease + 0.436 * normal() - loss))
        for loss in (0, 0.1)
    ]


def checked(runs, metric, clustered, *keys):
    columns = {"unit": "unit"} if clustered else {}
    if "run" in runs[0]:
        runs, columns["run"] = list(map(with_repeats, runs)), "run"
    config = {"metrics": {"m": metric}, "data": {"columns": columns}}
    return by_cell(scorecard.check(runs[1], against=runs[0], config=config), *keys)


def measure(name, per_unit):
    metric, population = POPULATIONS[name]
    rng, clustered = np.random.default_rng([per_unit, *name.encode()]), per_unit > 1
    budget = 250_000 if metric["kind"] in SLOW else 1_000_000
    truths = checked(draw(rng, population, 1, budget, 1), metric, False, "value", "delta")
    shown = []
    for units in UNITS:
        runs = draw(rng, population, min(2000, 2 * budget // (units * per_unit)), units, per_unit)
        bounds = checked(runs, metric, clustered, "low", "high", "delta_low", "delta_high")
        covered = []
        for truth, low, high in zip(truths, bounds[::2], bounds[1::2], strict=True):
            given = ~np.isnan(low)
            held = (low <= truth) & (truth <= high)
            covered.append(f"{held[given].mean():.1%}" if given.mean() > 0.05 else "none")
        shown.append(" / ".join(covered))
    ratios = np.mean(
        [width_ratios(rng, population, metric, per_unit) for _ in range(budget // 250_000)], axis=0
    )
    print(
        f"| {name} | {per_unit} | {' | '.join(shown)} | {ratios[0]:.2f} / {ratios[1]:.2f} |",
        flush=True,
    )


def width_ratios(rng, population, metric, per_unit, resamples=200):
    """Each bootstrap resample of whole units is scored as a cell of its own."""
    units = 3000 // per_unit
    runs = draw(rng, population, 1, units, per_unit)
    bounds = checked(runs, metric, per_unit > 1, "low", "high", "delta_low", "delta_high")
    rows = (
        rng.integers(units, size=resamples * units)[:, None] * per_unit + np.arange(per_unit)
    ).ravel()
    fresh = {"id": np.arange(len(rows)), "domain": np.arange(len(rows)) // (units * per_unit)}
    resampled = checked(
        [run.iloc[rows].assign(**fresh) for run in runs], metric, False, "value", "delta"
    )
    widths = [2 * 1.96 * values.std(ddof=1) for values in resampled]
    return (bounds[1][0] - bounds[0][0]) / widths[0], (bounds[3][0] - bounds[2][0]) / widths[1]


if __name__ == "__main__":
    print("| Metric | Items per unit |", " | ".join(f"{n:,} units" for n in UNITS), "| Width |")
    for chosen in sys.argv[1:] or POPULATIONS:
        for items in (1, 5):
            measure(chosen, items)
