"""False alarms of every metric: an unchanged model, in five cells of 20 to 2,000 items.

python benchmarks/validity.py [TRIALS] [NAME...]
"""

import sys
from functools import partial
from multiprocessing import Pool

import numpy as np
import pandas as pd
from populations import POPULATIONS, with_repeats

import scorecard
from scorecard.metrics.registry import KINDS

SIZES = (20, 50, 200, 600, 2000)
CELL = np.repeat(np.arange(len(SIZES)), SIZES)
_COST = {"column": "x", "better": "lower"}


def _like(name, kind, **settings):
    return {"kind": kind} | settings, POPULATIONS[name][1]


def _cold_starts(truth, ease):
    return {"x": 200 + 20 * ease + 3000 * (ease > 1.75)}


def _few_positives(truth, ease):
    return {"label": truth > 1.5, "score": np.rint(2 * (truth > 1.5) + ease)}


WORLDS = {name: each for name, each in POPULATIONS.items() if name != "agreement"} | {
    "mean, 4% cold starts": ({"kind": "mean"} | _COST, _cold_starts),
    "mean, very skewed": ({"kind": "mean"} | _COST, lambda truth, ease: {"x": np.exp(2 * ease)}),
    "p95, 4% cold starts": ({"kind": "quantile", "q": 0.95} | _COST, _cold_starts),
    "p95, whole seconds": (
        {"kind": "quantile", "q": 0.95} | _COST,
        lambda t, e: {"x": np.rint(np.exp(e))},
    ),
    "auroc, few positives and ties": ({"kind": "auroc"}, _few_positives),
    "auprc, few positives and ties": ({"kind": "auprc"}, _few_positives),
    "perplexity": ({"kind": "perplexity", "column": "x"}, lambda t, e: {"x": -np.exp(e / 2)}),
    "exact_match": _like("token_f1", "exact_match"),
    "rate": _like("f1", "rate", column="prediction", better="lower"),
    "fbeta": _like("f1", "fbeta", beta=2),
    **{kind: _like("f1", kind) for kind in ("recall", "fpr", "fnr")},
    **{kind: _like("detection_fbeta", kind) for kind in ("best_iou", "recall_at_iou")},
    "agreement": POPULATIONS["agreement"],
}


def run(columns, rng, truth, level):
    ease = 0.6 * level + 0.8 * rng.normal(size=len(CELL))
    return pd.DataFrame({"id": np.arange(len(CELL)), "domain": CELL} | columns(truth, ease))


def figures_alone(kind, rng):
    """Of a harness that states a figure for each cell."""
    cells = pd.DataFrame({"domain": range(len(SIZES)), "items": SIZES})
    cells["value"] = 30 + rng.normal(size=len(SIZES)) * 20 / np.sqrt(SIZES)
    return cells if kind == "reported" else cells.iloc[CELL].assign(id=np.arange(len(CELL)))


def alarm(name, baseline_runs, trial):
    rng = np.random.default_rng([6, baseline_runs, trial])
    if name in WORLDS:
        settings, columns = WORLDS[name]
        make = partial(run, columns, rng, *rng.normal(size=(2, len(CELL))))
    else:
        settings = {"kind": name, "better": "higher"} | (
            {"column": "value"} if name == "stated" else {}
        )
        make = partial(figures_alone, name, rng)
    config = {"metrics": {"m": settings}}
    if baseline_runs == 1:
        config["thresholds"] = [{"significance": 0.05}]
    if name == "agreement":  # a figure of several runs
        new, old = ([make(), make(), make()] for _ in range(2))
    elif name.startswith("pass_"):
        config["data"] = {"columns": {"run": "run"}}
        new, old = with_repeats(make()), [with_repeats(make()) for _ in range(baseline_runs)]
    else:
        new, old = make(), [make() for _ in range(baseline_runs)]
    cells = scorecard.check(new, against=old, config=config).to_dict()["cells"]
    return any(cell["verdict"] == "regressed" for cell in cells)


if __name__ == "__main__":
    trials, names = int(sys.argv[1]) if sys.argv[1:] else 300, [*WORLDS, "reported", "stated"]
    assert set(KINDS) == {each[0]["kind"] for each in WORLDS.values()} | set(names[-2:])
    print("| Metric | One run | Four runs |")
    with Pool() as pool:
        for name in sys.argv[2:] or names:
            # A stated figure of one run has no test, and `agreement` no figure.
            designs = {"agreement": (1, None), "reported": (None, 4), "stated": (None, 4)}
            rates = [
                f"{np.mean(pool.map(partial(alarm, name, runs), range(trials))):.1%}"
                if runs
                else ""
                for runs in designs.get(name, (1, 4))
            ]
            print(f"| {name} | {' | '.join(rates)} |", flush=True)
