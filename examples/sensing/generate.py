"""Synthetic results of a radio sensing model: python generate.py [FOLDER].

The candidate detects presence better in most places, and misses more people who keep still.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

STANDING = np.array([[0, 1.7], [-0.2, 1.4], [0.2, 1.4], [-0.1, 0.9], [0.1, 0.9], [0, 0]])
PRESENCE = {"room-known": 0.96, "room-unseen": 0.88, "device-unseen": 0.85, "stationary-10m": 0.8}
GAIN = {"room-known": 0.02, "room-unseen": 0.04, "device-unseen": 0.03, "stationary-10m": -0.08}


def presence(rng, improved):
    for domain, skill in PRESENCE.items():
        label = rng.random(600) < 0.5
        right = rng.random(600) < skill + improved * GAIN[domain]
        yield domain, {"label": label * 1, "prediction": (label == right) * 1}


def pose(rng, improved):
    # room-unseen is declared in the config and has no recordings, so it shows as no evidence.
    for domain, error in (("matched", 0.05), ("subject-unseen", 0.09)):
        true = STANDING + rng.normal(0, 0.15, (300, *STANDING.shape))
        guess = true + rng.normal(0, error * (0.95 if improved else 1), true.shape)
        label, prediction = (
            [json.dumps(p.tolist()) for p in poses.round(3)] for poses in (true, guess)
        )
        yield domain, {"label": label, "prediction": prediction, "torso": 0.5}


def rejection(rng, improved):
    for domain in ("room-known", "room-unseen"):
        known = rng.random(500) < 0.7
        rejected = rng.random(500) < np.where(known, 0.04, 0.85 + 0.03 * improved)
        yield domain, {"known": known, "state": np.where(rejected, "UNKNOWN", "KNOWN")}


def drift(rng, improved):
    day = np.linspace(0, 30, 400)
    distance = 0.2 + (0.018 if improved else 0.02) * day + rng.normal(0, 0.08, 400)
    state = np.array(["KNOWN", "DEGRADED", "UNKNOWN"])[np.digitize(distance, [0.6, 0.8])]
    yield "room-known", {"day": day.round(2), "distance": distance.round(4), "state": state}


folder = Path(sys.argv[1] if len(sys.argv) > 1 else "out")
folder.mkdir(exist_ok=True)
for improved, name in enumerate(("baseline", "candidate")):
    rng = np.random.default_rng(42)
    cells = [
        pd.DataFrame(columns).assign(domain=domain, capability=capability.__name__, synthetic=True)
        for capability in (presence, pose, rejection, drift)
        for domain, columns in capability(rng, improved)
    ]
    pd.concat(cells).to_csv(folder / f"{name}.csv", index_label="id")
