"""False alarms, catches and calibration, through the public API.

python benchmarks/noise.py [alarms] [harsh] [catches] [calibration]; `catches` draws with matplotlib.
"""

import itertools
import sys
from multiprocessing import Pool
from pathlib import Path

import numpy as np
import pandas as pd
from simulated import ACCURACY, MEAN, World, by_cell, mixed_sizes

import scorecard

GUARDED = [{"significance": 0.05}]
DESIGNS = {  # items per unit, and repeats of the baseline and the candidate
    "independent": (1, 1, 1),
    "clusters": (5, 1, 1),
    "3 runs against 3": (1, 3, 3),
    "1 run against 5": (1, 5, 1),
}
TRIALS = {10: 1000, 40: 600, 500: 300}
DROPS = (0.03, 0.05, 0.10)


def blocks(result):
    """Whether the check blocks, and whether it does so only for the hard limit."""
    reasons = [
        m["reason"] for c in result.to_dict()["cells"] for m in c["metrics"].values() if m["blocks"]
    ]
    return bool(reasons), bool(reasons) and all("hard_drop" in reason for reason in reasons)


def rates_of(outcomes):
    blocked, by_hard_limit = np.mean(outcomes, axis=0)
    return f"{blocked:.1%}" + (f" ({by_hard_limit:.1%})" if by_hard_limit else "")


def false_alarm(cells, continuous, design, trial):
    rng = np.random.default_rng([1, cells, continuous, list(DESIGNS).index(design), trial])
    unit, old, new = DESIGNS[design]
    world = World(
        rng,
        mixed_sizes(rng, cells, 20 * unit, {10: 1500, 40: 400, 500: 120}[cells]),
        continuous,
        unit,
    )
    columns = {"unit": "unit"} if unit > 1 else {"run": "run"} if old > 1 else {}
    config = {"data": {"columns": columns}, "metrics": MEAN if continuous else ACCURACY}
    result = scorecard.check(
        world.run(repeats=new),
        against=world.run(repeats=old),
        config=config | {"thresholds": GUARDED},
    )
    return blocks(result)


def alarms(pool):
    print("| Cells | Scores | Trials |", " | ".join(DESIGNS), "|")
    for (cells, trials), continuous in itertools.product(TRIALS.items(), (False, True)):
        jobs = [[(cells, continuous, design, t) for t in range(trials)] for design in DESIGNS]
        rates = " | ".join(rates_of(pool.starmap(false_alarm, job)) for job in jobs)
        print(
            f"| {cells} | {'continuous' if continuous else 'pass/fail'} | {trials:,} | {rates} |",
            flush=True,
        )


# Each draws a run's scores afresh, so nothing but their spread is shared between two runs.
HARSH = {
    "coin tosses": ("higher", lambda rng, size: rng.random(size) < 0.5),
    "5% right": ("higher", lambda rng, size: rng.random(size) < 0.05),
    "normal, around 0": ("higher", lambda rng, size: rng.normal(size=size)),
    "log-normal cost": ("lower", lambda rng, size: rng.lognormal(5, 1, size)),
    "cost with 2% time-outs": (
        "lower",
        lambda rng, size: rng.normal(200, 20, size) + 3000 * (rng.random(size) < 0.02),
    ),
}
HARSH_SIZES = (10, 20, 100, 500)


def harsh_alarm(world, items, trial):
    rng, (better, draw) = np.random.default_rng([4, items, trial]), HARSH[world]
    cells = pd.DataFrame({"id": range(20 * items), "domain": np.arange(20 * items) // items})
    old, new = (cells.assign(x=draw(rng, len(cells)) * 1.0) for _ in range(2))
    config = {"metrics": {"m": MEAN["m"] | {"better": better}}, "thresholds": GUARDED}
    return blocks(scorecard.check(new, against=old, config=config))


def harsh(pool, trials=600):
    print("| Scores |", " | ".join(f"{items} items" for items in HARSH_SIZES), "|")
    for world in HARSH:
        jobs = [[(world, items, t) for t in range(trials)] for items in HARSH_SIZES]
        rates = " | ".join(rates_of(pool.starmap(harsh_alarm, job)) for job in jobs)
        print(f"| {world} | {rates} |", flush=True)


def planted(equal, drop, trial):
    """Cell 0 drops. Returns each cell's figures: ours, its drop, and whether the intervals part."""
    rng = np.random.default_rng([2, equal, int(drop * 100), trial])
    world = World(rng, np.full(40, 250) if equal else mixed_sizes(rng, 40))
    old, new = world.run(), world.run(drop * (np.arange(40) == 0))
    config = {"metrics": ACCURACY, "thresholds": GUARDED}
    blocked, delta, high = by_cell(
        scorecard.check(new, against=old, config=config), "blocks", "delta", "high"
    )
    (low,) = by_cell(scorecard.score(old, config=config), "low")
    return blocked, -delta, high < low


def catches(pool, trials=600):
    print("| Cell sizes | Rule | False alarms | 3 points | 5 points | 10 points |")
    table = {}
    for equal, sizes in ((False, "30 to 2,000"), (True, "all 250")):
        null, *drops = (
            np.array(pool.starmap(planted, [(equal, drop, t) for t in range(trials)]))
            for drop in (0, *DROPS)
        )
        limit = np.quantile(null[:, 1].max(axis=1), 0.95, method="higher") + 1e-9
        rules = {
            "scorecard": lambda runs: runs[:, 0] > 0,
            "Tuned flat limit": lambda runs, limit=limit: runs[:, 1] > limit,
            "Non-overlapping intervals": lambda runs: runs[:, 2] > 0,
        }
        for name, blocked in rules.items():
            table[sizes, name] = [blocked(runs)[:, 0].mean() for runs in drops]
            caught = " | ".join(f"{share:.0%}" for share in table[sizes, name])
            print(
                f"| {sizes} | {name} | {blocked(null).any(axis=1).mean():.1%} | {caught} |",
                flush=True,
            )
    _draw(table)


def _draw(table):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(1, 2, figsize=(9, 3.2), sharey=True, layout="constrained")
    for index, ((sizes, name), shares) in enumerate(table.items()):
        axis, colour = axes[index // 3], ("#0072b2", "#e69f00", "#999999")[index % 3]
        bars = axis.bar(
            np.arange(3) + (index % 3 - 1) * 0.28, shares, 0.27, color=colour, label=name
        )
        axis.bar_label(bars, fmt="{:.0%}", fontsize=8)
        axis.set_xticks(range(3), [f"{drop * 100:.0f}-point drop" for drop in DROPS])
        axis.set(title=f"40 cells, sizes {sizes}", yticks=[], ylim=(0, 1.12))
        axis.spines[["top", "right", "left"]].set_visible(False)
    axes[0].set_ylabel("Share of drops caught")
    figure.legend(
        *axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    figure.savefig(Path(__file__).parent.parent / "docs/catches.png", dpi=110)


def calibrated(runs, continuous, shift, trial):
    """Of ten checks on fresh runs under the proposed limits, the share that block."""
    rng = np.random.default_rng([3, runs, continuous, shift > 0, trial])
    world = World(rng, mixed_sizes(rng, 20, 30, 1000), continuous, shift=shift)
    config = {"metrics": MEAN if continuous else ACCURACY}
    limits = scorecard.calibrate([world.run() for _ in range(runs)], config=config)["limits"]
    config["thresholds"] = [{key: limit[key] for key in ("domain", "max_drop")} for limit in limits]
    return np.mean(
        [not scorecard.check(world.run(), against=world.run(), config=config) for _ in range(10)]
    )


def calibration(pool, trials=60):
    print("| Scores | Noise | 2 runs | 3 runs | 5 runs |")
    for continuous, shift in itertools.product((False, True), (0, 0.015)):
        jobs = [[(runs, continuous, shift, t) for t in range(trials)] for runs in (2, 3, 5)]
        rates = " | ".join(f"{np.mean(pool.starmap(calibrated, job)):.1%}" for job in jobs)
        noise = "items and whole cells" if shift else "items"
        print(f"| {'continuous' if continuous else 'pass/fail'} | {noise} | {rates} |", flush=True)


PARTS = {"alarms": alarms, "harsh": harsh, "catches": catches, "calibration": calibration}

if __name__ == "__main__":
    with Pool() as workers:
        for part in sys.argv[1:] or PARTS:
            PARTS[part](workers)
