"""The share of correct keypoints. A pose is a list of points, or their coordinates end to end."""

from typing import Annotated, Literal

import numpy as np

from scorecard.common.arrays import Array, Floats, Indices, position_within, sum_by
from scorecard.metrics.forms import Formula, Terms
from scorecard.metrics.kinds import Value
from scorecard.metrics.registry import Column, Positive, Within, metric
from scorecard.metrics.rows import Rows


@metric("higher", takes=(Value.POINTS,))
def pck(
    rows: Rows,
    *,
    alpha: Positive = 0.2,
    scale: Column = "scale",
    dimensions: Annotated[int, Within(minimum=2, maximum=3)] = 2,
) -> Terms:
    """The share of keypoints that are predicted within `alpha` times the item's scale."""
    row, true, flag, sizes = _points(rows, "label", dimensions)
    guess_row, guess, _, guessed = _points(rows, "prediction", dimensions)
    rows.refuse(
        "prediction",
        (guessed != sizes) & (guessed * sizes > 0),
        "has not as many points as its label",
    )
    predicted = np.full_like(true, np.nan)
    predicted[guessed[row] > 0] = guess[sizes[guess_row] > 0]

    radius = alpha * rows.numbers(scale, low=0)[row] * (1 + 1e-12)
    seen = (flag != 0) & ~np.isnan(true.sum(axis=1) + radius)
    near = np.linalg.norm(predicted - true, axis=1) <= radius
    formula = Formula(
        lambda t: t["near"] / t["points"],
        support=lambda t: t["points"],
        bounds=(0, 1),
        beside=_mean_pose,
        caption=lambda figure: (
            f"the mean pose scores {figure['mean_pose']:.3f}; below L3 this is not pose accuracy"
        ),
    )
    aside = np.column_stack([position_within(row), radius, true])[seen]
    return Terms(formula, {"near": near[seen], "points": seen[seen]}, row[seen], aside=aside)


def _mean_pose(aside: Array) -> dict[str, float]:
    """What a model would score by ignoring its input."""
    joint, radius, true = aside[:, 0].astype(np.intp), aside[:, 1], aside[:, 2:]
    pose = (
        np.stack([sum_by(joint, axis) for axis in true.T], axis=1)
        / np.bincount(joint).clip(1)[:, None]
    )
    return {"mean_pose": float((np.linalg.norm(pose[joint] - true, axis=1) <= radius).mean())}


def _points(
    rows: Rows, role: Literal["label", "prediction"], dimensions: int
) -> tuple[Indices, Floats, Floats, Indices]:
    """Each point's row, coordinates and visibility; and each row's number of points."""
    numbers, lengths, inner = rows.points(role)
    sizes = np.where(inner > 0, inner, lengths // dimensions)
    flagged = (lengths == sizes * (dimensions + 1)) & (inner > 0)
    rows.refuse(
        role,
        (lengths != sizes * dimensions) & ~flagged,
        f"is not a list of points with {dimensions} coordinates",
    )
    row = np.repeat(np.arange(len(rows)), sizes)
    start = (lengths.cumsum() - lengths)[row] + position_within(row) * (dimensions + flagged[row])
    flag = (
        np.where(flagged[row], numbers.take(start + dimensions, mode="clip"), 1)
        if len(row)
        else numbers
    )
    return row, numbers[start[:, None] + np.arange(dimensions)], flag, sizes
