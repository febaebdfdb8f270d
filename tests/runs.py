"""Small runs for tests."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

import scorecard

ROOT = Path(__file__).parent.parent


def cell(domain, right, items, start=0, **columns):
    """The first `right` items are right."""
    return [
        {"id": f"{domain}-{start + i}", "domain": domain, "correct": int(i < right), **columns}
        for i in range(items)
    ]


def without(rows, column):
    return [{name: value for name, value in row.items() if name != column} for row in rows]


def answers(labels, predictions, domain="d", **columns):
    return [
        {"id": i, "domain": domain, "label": label, "prediction": prediction}
        | {name: values[i] for name, values in columns.items()}
        for i, (label, prediction) in enumerate(zip(labels, predictions, strict=True))
    ]


def numbers(values, domain="d"):
    return [{"id": i, "domain": domain, "x": value} for i, value in enumerate(values)]


# Better pooled (0.72 to 0.78), and far worse in one small cell.
BASELINE = cell("retail", 630, 900) + cell("legal", 90, 100)
CANDIDATE = cell("retail", 720, 900) + cell("legal", 60, 100)
LIMIT = "thresholds:\n  - {max_drop: 0.05}\n"

needs_posix = pytest.mark.skipif(
    sys.platform == "win32", reason="needs a POSIX shell, signals or modes"
)
needs_ssh = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
HOSTILE = "::error::x ##[error]y | \\| `` @someone <img src=x onerror=alert(1)> [a](b)\n::warning::\x1b[2J"


def figures(rows, **settings):
    result = scorecard.score(pd.DataFrame(rows), config={"metrics": {"m": settings}})
    return result.to_dict()["cells"][0]["metrics"]["m"]


def value(rows, **settings):
    found = figures(rows, **settings)["value"]
    return np.nan if found is None else found


def close(expected):
    return pytest.approx(expected, abs=1e-9, nan_ok=True)


def in_turn(cases, turn, every):
    """Every so many of the cases, from a start that moves with `turn`. The thorough profile takes all."""
    return cases if settings().max_examples > 100 else cases[turn % every :: every]
