"""Metric definitions. Each turns rows into numbers, and says how sums of those give its value."""

from scorecard.metrics import (  # noqa: F401  (importing registers them)
    answers,
    boxes,
    classification,
    keypoints,
    numeric,
    probabilities,
    ranking,
    text,
    translation,
)
