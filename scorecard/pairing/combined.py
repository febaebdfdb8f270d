"""The change in a gap or an index, from the changes in its cells."""

import math
from collections.abc import Sequence

from scorecard.stats import combining
from scorecard.stats.changes import Change, Scale
from scorecard.stats.combining import Span
from scorecard.stats.distributions import normal_point, normal_tail
from scorecard.stats.permutation import normal_test


def change(
    parts: Sequence[Change], is_gap: bool, better: str, seed: int, salt: int
) -> Change | None:
    """Each part's interval says how far noise can move it, which allows for what reruns have shown."""
    if len(parts) < (2 if is_gap else 1):
        return None
    before, spans = [each.baseline for each in parts], list(map(_span, parts))
    if is_gap:
        baseline, (moved, chance) = max(before) - min(before), combining.widening(before, spans)
        scale = Scale(
            None, (0, 1) if parts[0].scale.share_of else (0, math.inf), never_negative=True
        )
    else:
        baseline, moved, chance = math.fsum(before) / len(before), combining.mean(spans), None
        bounds = (0, 1) if all(each.scale.share_of for each in parts) else parts[0].scale.bounds
        scale = Scale(None, bounds, all(each.scale.never_negative for each in parts))
    assert moved.centre is not None
    delta = moved.centre if abs(moved.centre) > 1e-12 * max(map(abs, before)) else 0.0
    if not is_gap and moved.error:
        drop = {"higher": -delta, "lower": delta}.get(better, abs(delta))
        chance = min(normal_tail(drop / moved.error) * (2 if better == "neither" else 1), 1)

    shared = sum(each.shared for each in parts)
    found = Change(baseline, delta, scale, shared, shared, low=moved.low, high=moved.high)
    if chance is None or moved.error is None:
        return found
    test = normal_test(normal_point(chance), seed, salt)
    return found._replace(
        variance=moved.error**2, z=test.score, capped_z=test.score, p=test.p, test=test
    )


def _span(change: Change) -> Span:
    """A cell in which no item changed has no interval, and adds no noise."""
    if change.low is None and change.variance == 0:
        return Span(change.delta, change.delta, change.delta)
    return Span(change.delta, change.low, change.high)
