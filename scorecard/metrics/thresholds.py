"""A metric's `threshold`: the prediction is whether the score reaches it."""

import numpy as np

from scorecard.common.arrays import Digests, Floats
from scorecard.common.digests import BLANK
from scorecard.metrics.labels import positive_labels
from scorecard.metrics.rows import Rows, class_of


def decided(rows: Rows, threshold: float, positive: str | None) -> tuple[Floats, Floats]:
    """Whether each row is positive, and whether it is predicted so. With no score it is wrong."""
    actual, score = positive_labels(rows, positive), rows.numbers("score")
    return actual, np.where(np.isnan(score), 1 - actual, score >= threshold)


def as_classes(rows: Rows, threshold: float, positive: str | None) -> tuple[Digests, Digests]:
    """The label and the prediction, as the classes 1 and 0."""
    label, prediction = (
        np.where(np.isnan(each), BLANK, np.where(each == 1, class_of("1"), class_of("0")))
        for each in decided(rows, threshold, positive)
    )
    return label, prediction
