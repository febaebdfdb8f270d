"""Each item's own score, and its part in a change."""

from dataclasses import replace

import numpy as np

from scorecard.common.arrays import Floats, Indices, Mask, sum_by
from scorecard.items.outcome import Outcome
from scorecard.items.plan import Metric
from scorecard.metrics.forms import WEIGHT
from scorecard.pairing.shared import Pairing
from scorecard.stats import effects
from scorecard.stats.evaluation import evaluated
from scorecard.tallies.bucketing import one_each, tally


class Losses:
    """For the items that both runs have, in the cells that are not folded."""

    def __init__(self, pairing: Pairing) -> None:
        self.pairing, self._changes = pairing, dict[str, Floats]()

    def change(self, metric: Metric) -> Floats:
        """Per item: its part in its cell's change, scaled so that their mean is that. NaN if it has none."""
        if metric.key not in self._changes:
            samples = self.pairing.metrics[metric.key].by_cell
            assert samples is not None
            self._changes[metric.key] = effects.by_item(*samples)[
                : len(self.pairing.population.items)
            ]
        return self._changes[metric.key]


@np.errstate(all="ignore")
def item_scores(metric: Metric, outcome: Outcome | None, chosen: Indices) -> Floats:
    """The metric on each of the chosen items alone, over its repeats. NaN where that has no meaning.

    A figure such as a quantile or AUROC has none for one item, so it gives the number that it ranks.
    """
    formula, size = metric.formula, len(chosen)
    if outcome is None or not size:
        return np.full(size, np.nan)
    place = np.full(max(outcome.owner.max(initial=0), chosen.max()) + 1, -1)
    place[chosen] = np.arange(size)
    own = replace(outcome.moved(place), repeat=None)
    if formula.fit is None:
        singly = one_each(np.arange(size), size)
        return evaluated(formula, singly, tally(own, singly.of_member, size)).value
    names = [formula.ranks] if formula.ranks else list(own.numbers.keys() - {"n", WEIGHT})
    if len(names) > 1 or not own.numbers["n"].all():
        return np.full(size, np.nan)
    return sum_by(own.owner, own.numbers[names[0]], size) / own.scored(size)


def has_changed(before: Outcome, after: Outcome, items: int) -> Mask:
    """Per item: whether the mean of any of its numbers differs between two runs."""
    changed = np.zeros(items, np.bool_)
    for name in before.numbers.keys() & after.numbers.keys():
        # Squares too, since an item with several entries could only have moved a score between them.
        for power in (1, 2):
            old, new = (
                sum_by(
                    side.owner,
                    side.numbers[name].astype(np.float64) ** power / side.repeats(),
                    items,
                )[:items]
                for side in (before, after)
            )
            changed |= ~np.isclose(old, new, rtol=1e-14, atol=0)
    return changed
