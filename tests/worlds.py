"""Runs that every registered metric can score, and in which one number says how wrong an item is."""

import numpy as np
import pandas as pd

SHAPES = {"label": "true_shape", "prediction": "shape"}
TEXTS = {"label": "reference", "prediction": "text"}
RANKED = {"label": "relevant", "prediction": "ranking"}
WORDS = [f"w{letter}" for letter in "abcdefghijklmnopqrst"]
SETTINGS = {
    "fbeta": {"beta": 2},
    "recall_at_fpr": {"fpr": 0.2},
    "mean": {"column": "cost", "better": "lower"},
    "quantile": {"column": "cost", "better": "lower", "q": 0.9},
    "slope": {"column": "rising", "over": "side", "better": "higher"},
    "rate": {"column": "right", "better": "higher"},
    "ratio": {"numerator": "fp", "denominator": "tp", "better": "lower"},
    "reported": {"value": "quality", "better": "higher"},
    "stated": {"column": "quality", "better": "higher"},
    "perplexity": {"column": "likelihood"},
    "bleu": TEXTS,
    "chrf": TEXTS,
    "pck": SHAPES | {"scale": "tp"},
    "best_iou": SHAPES,
    "recall_at_iou": SHAPES,
    "detection_fbeta": SHAPES,
    "mae": {"prediction": "guess"},
    "rmse": {"prediction": "guess"},
    "r2": {"prediction": "guess"},
    "mape": {"label": "tp", "prediction": "cost"},
    "wer": TEXTS,
    "cer": TEXTS,
    "top_k_accuracy": {"k": 1, "score": "chances"},
    "ndcg": RANKED,
    "mrr": RANKED,
    "recall_at_k": RANKED | {"k": 3},
    "map": {"label": "true_shape", "prediction": "detection"},
    "miou": {"label": "true_mask", "prediction": "mask"},
    "pass_at_k": {"k": 1},
    "pass_all_k": {"k": 1},
}
OUTPUTS = ["prediction", "score", "quality", "cost", "rising", "right", "fp", "shape", "guess"]
OUTPUTS += ["likelihood", "text", "chances", "ranking", "detection", "mask"]
COLUMNS = {"plain": {}, "units": {"unit": "unit"}, "repeats": {"run": "seed"}, "folded": {}}


def items(rng, design, repeats=3, start=0):
    """Two cells. `fault` runs from 0, for a perfect answer, to 1; above a half it is wrong."""
    sizes = {"a": 1200 if design == "folded" else int(rng.integers(40, 120)), "b": 40}
    frame = pd.concat(
        pd.DataFrame({"id": start + np.arange(size), "domain": name})
        for name, size in sizes.items()
    )
    frame["unit"] = frame["id"] // int(rng.choice([2, 5, 20]))
    frame = pd.concat([frame.assign(seed=n) for n in range(repeats if design == "repeats" else 1)])
    return frame.assign(fault=rng.beta(1, 4, len(frame)), slowness=0.0).reset_index(drop=True)


def run(frame):
    """The columns that metrics read. Each gets worse as `fault` and `slowness` rise."""
    fault, label = frame["fault"].clip(0.01, 0.99), (frame["id"] % 3 == 0) * 1
    side = np.where(label, 1, -1)
    score = np.where(label, 1 - fault, fault)
    shift = (4 * fault).round(3)
    columns = dict(  # noqa: C408
        label=label,
        score=score,
        prediction=(score > 0.5) * 1,
        right=(fault < 0.5) * 1,
        quality=1 - fault,
        cost=100 + 100 * fault + frame["slowness"],
        guess=label + fault + frame["slowness"],
        likelihood=-fault - np.log1p(frame["slowness"]),
        reference=" ".join(WORDS),
        text=[" ".join(WORDS[n:] + ["zz"] * n) for n in (20 * fault).astype(int)],
        side=side,
        rising=side * (1 - fault),
        tp=5,
        fp=(9 * fault).round(),
        fn=1,
        items=10,
        true_shape="[0, 0, 4, 4]",
        shape=[f"[{x}, 0, {4 + x}, 4]" for x in shift],
        detection=[
            f'[{{"box": [{x / 2}, 0, {4 + x / 2}, 4], "score": {1 - x / 4}}}]' for x in shift
        ],
        chances=[f"[{1 - each}, {each}]" for each in score],
        relevant="[0]",
        ranking=[str([*range(1, n + 1), 0]) for n in (6 * fault).astype(int)],
        true_mask=str([0] * 5 + [1] * 5),
        mask=[str([0] * (5 + n) + [1] * (5 - n)) for n in (6 * fault).astype(int)],
    )
    found = pd.DataFrame(columns, frame.index)
    if "blank" in frame:
        blanks = np.where(frame["blank"].to_numpy()[:, None], None, found[OUTPUTS].to_numpy(object))
        found = pd.concat(
            [found.drop(columns=OUTPUTS), pd.DataFrame(blanks, frame.index, OUTPUTS, object)],
            axis=1,
        )
    return pd.concat([frame, found], axis=1)


def config(kind, design, rule):
    metrics = {"m": {"kind": kind} | SETTINGS.get(kind, {})}
    return {"data": {"columns": COLUMNS[design]}, "metrics": metrics, "thresholds": [rule]}
