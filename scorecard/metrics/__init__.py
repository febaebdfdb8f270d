"""Metric definitions. Each turns rows into numbers, and says how sums of those give its value."""

from scorecard.metrics import (  # noqa: F401  (importing registers them)
    agents,
    answers,
    average_precision,
    boxes,
    classification,
    correlation,
    keypoints,
    masks,
    numeric,
    probabilities,
    ranking,
    regression,
    search,
    speech,
    text,
    translation,
    vectors,
)
