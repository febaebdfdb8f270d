"""All that the rules need to know about one metric in one cell."""

from typing import NamedTuple

from scorecard.common.directions import Better
from scorecard.pairing.comparing import Comparison
from scorecard.pairing.errors import Errors
from scorecard.scoring.grid import Figure, Scores
from scorecard.stats.changes import Change


class Case(NamedTuple):
    scores: Scores  # of the whole cell
    figure: Figure  # an empty one, if the run does not have it
    comparison: Comparison | None  # None if the baseline does not have it
    better: Better | None
    # Where two samples are compared: the change on any items that they share.
    on_shared_items: Change | None = None

    def as_samples(self) -> Case:
        if self.comparison is None or self.comparison.as_samples is None:
            return self
        return self._replace(comparison=self.comparison.as_samples, on_shared_items=self.change)

    @property
    def change(self) -> Change | None:
        return self.comparison.change if self.comparison else None

    @property
    def by_items(self) -> Change | None:
        return self.on_shared_items if self.is_sampled else self.change

    @property
    def worse(self) -> int:
        """The sign of a change for the worse."""
        return self.sign_of_loss(self.change.delta if self.change else 0)

    def sign_of_loss(self, delta: float) -> int:
        """Where neither way is better, any move is a loss."""
        return 1 if self.better == "lower" or (self.better == "neither" and delta > 0) else -1

    @property
    def had_evidence(self) -> bool:
        return self.comparison is not None and self.comparison.before.has_evidence

    @property
    def is_sampled(self) -> bool:
        return self.comparison is not None and self.comparison.of_samples

    @property
    def own_errors(self) -> Errors:
        failed = self.figure.failed
        return (
            Errors(failed.rows, failed.attempts)
            if failed
            else Errors(0, self.figure.estimate.scored)
        )

    @property
    def errors(self) -> Errors | None:
        """Among the baseline's items where those are paired, and else among the run's own rows.

        None where the figure cannot be compared anyway.
        """
        comparison, figure = self.comparison, self.figure
        own = self.own_errors
        if figure.parts:  # whose errors count in their own cells
            return None
        if comparison is None or comparison.before.estimate.value is None:
            return own
        shared = comparison.errors
        if comparison.of_samples:
            return own._replace(hard_failed=shared.hard_failed, hard=shared.hard) if shared else own
        if shared is None or not comparison.added:
            return shared
        # On added items, the errors beyond the share that the baseline had. Some rows may never have a score.
        items = min(shared.of + comparison.added, self.scores.items)
        beyond = (figure.error_share - comparison.before.error_share) * items
        return shared._replace(failed=max(shared.failed, beyond), of=max(items, shared.of))

    @property
    def is_noisy(self) -> bool:
        return self.comparison is not None and self.comparison.is_noisy

    @property
    def clear_gain(self) -> bool:
        """Whether the whole interval of the change is on the better side."""
        change = self.change
        if change is None or self.better == "neither":
            return False
        if change.low is None or change.high is None:
            return change.z is not None and change.z < 0  # every item gained alike
        return max(self.worse * change.low, self.worse * change.high) < 0
