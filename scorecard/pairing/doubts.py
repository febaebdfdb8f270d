"""Signs that a run's scores are not what they seem. The whole baseline says what is usual."""

from collections import Counter
from collections.abc import Callable

from scorecard.items.vocabulary import strange_share, vocabulary
from scorecard.pairing.obstacles import HollowCorrect, Obstacle, StaleCorrect
from scorecard.scoring.grid import Figure, Grid


class Doubts:
    def __init__(self, baseline: Grid) -> None:
        self._contradicted = _shares(baseline, lambda figure: figure.contradicted or 0)
        self._hollow = _shares(baseline, lambda figure: figure.hollow)
        self._vocabularies = _vocabularies(baseline)

    def stale(self, before: Figure, after: Figure) -> list[Obstacle]:
        """Signs that `correct` was not worked out anew."""

        def allowed(rows_before: int, share: float) -> float:
            return (
                2 * rows_before + 2 + min(4 * share, 0.25) * after.estimate.scored if share else 0
            )

        if before.contradicted is None or after.contradicted is None:
            return []
        contradicted, hollow = (
            self._contradicted[before.definition],
            self._hollow[before.definition],
        )
        # A few rows may have been corrected by hand. With many, a judge decides.
        if contradicted <= 0.1 and after.contradicted > allowed(before.contradicted, contradicted):
            return [StaleCorrect(after.contradicted, before.contradicted)]
        if after.hollow > allowed(before.hollow, hollow):
            return [HollowCorrect(after.hollow, before.hollow)]
        return []

    def strange(self, before: Figure, after: Figure) -> float:
        """The share of rows that help the figure with a value that is in doubt."""
        if not before.values:
            return 0.0
        return strange_share(after.values, before.values, self._vocabularies[before.definition])


def _vocabularies(grid: Grid) -> dict[str | None, set[str] | None]:
    """By definition."""
    seen, items = dict[str | None, set[str]](), Counter[str | None]()
    for (cell, _), figure in grid.figures():
        if figure.values:
            seen.setdefault(figure.definition, set()).update(figure.values)
            items[figure.definition] += figure.estimate.scored * cell.pooled
    return {key: vocabulary(values, items[key]) for key, values in seen.items()}


def _shares(grid: Grid, rows_of: Callable[[Figure], int]) -> dict[str | None, float]:
    """By definition: the share of the scored rows that `rows_of` counts."""
    counted, scored = Counter[str | None](), Counter[str | None]()
    for _, figure in grid.figures():
        counted[figure.definition] += rows_of(figure)
        scored[figure.definition] += figure.estimate.scored
    return {key: rows / max(scored[key], 1) for key, rows in counted.items()}
