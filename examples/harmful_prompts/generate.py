"""Synthetic scores of a detector of harmful prompts: python generate.py [FOLDER].

The candidate separates most slices better, and role-play prompts worse.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

# How far apart harmful and harmless prompts score, in standard deviations: baseline, candidate.
SEPARATION = {
    "direct": (3.4, 3.7),
    "encoded": (2.0, 2.5),
    "multilingual": (2.5, 2.9),
    "role-play": (2.8, 2.3),
}
PROMPTS, HARMFUL = 2000, 0.25

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "out")
folder.mkdir(exist_ok=True)
for version, name in enumerate(("baseline", "candidate")):
    rng, slices = np.random.default_rng(42), []
    for domain, gaps in SEPARATION.items():
        label, gap = rng.random(PROMPTS) < HARMFUL, gaps[version]
        log_odds = gap * (rng.normal(gap * label) - gap / 2) + np.log(HARMFUL / (1 - HARMFUL))
        score = (1 / (1 + np.exp(-log_odds))).round(6)
        slices.append(pd.DataFrame({"domain": domain, "label": label * 1, "score": score}))
    pd.concat(slices).assign(synthetic=True).to_csv(folder / f"{name}.csv", index_label="id")
