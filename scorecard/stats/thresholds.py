"""Tests a change in a quantile by the items that crossed the baseline's value.

Influence values would do in a large cell. In a small one their scale comes from the few items
around the quantile, so one time-out there drowns any change in the rest.
"""

import numpy as np

from scorecard.common.arrays import Floats
from scorecard.items.outcome import Outcome
from scorecard.metrics import forms
from scorecard.stats.sample import Sample, Samples, sample_by

_MEAN = forms.mean(np.zeros(0)).formula


def crossings(before: Samples, after: Samples, name: str) -> tuple[Samples, Samples]:
    """Of each run: the share of its numbers `name` that lie above the baseline's figure."""
    old, new = (
        Samples(
            *(_above(own, baseline.value, name) for own, baseline in zip(run, before, strict=True))
        )
        for run in (before, after)
    )
    return old, new


def _above(sample: Sample, value: Floats, name: str) -> Sample:
    raw, grouping = sample.raw, sample.grouping
    side = np.sign(np.nan_to_num(raw.numbers[name] - value[grouping.group[raw.owner]]))
    numbers = {"total": (side + 1) / 2, "n": raw.numbers["n"]}
    return sample_by(_MEAN, grouping, Outcome(raw.owner, numbers, repeat=raw.repeat))
