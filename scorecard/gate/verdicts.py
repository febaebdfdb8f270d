"""Verdicts, and the reasons for them. Only the reports put a reason into words."""

from collections.abc import Iterable
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from scorecard.config.rules import DatedRule
from scorecard.pairing.obstacles import Obstacle
from scorecard.pairing.partners import Cause
from scorecard.pairing.shared import Missing
from scorecard.scoring.shortfalls import Shortfall


class Verdict(StrEnum):
    """A cell takes the first of its metrics' verdicts in this order, blocking ones first."""

    REGRESSED = "regressed"
    NO_EVIDENCE = "no_evidence"
    INCOMPARABLE = "incomparable"
    UNPROVEN = "unproven"
    INCONCLUSIVE = "inconclusive"
    NEW = "new"
    PASS = "pass"
    UNGATED = "ungated"  # only a pooled figure that no rule selects


_ORDER = {verdict: number for number, verdict in enumerate(Verdict)}


class Plain(Enum):
    """The reasons that need no figures."""

    WITHIN_LIMITS = auto()
    NO_RULE = auto()
    NOT_IN_BASELINE = auto()
    NO_BOUND = auto()  # in a check with no baseline
    UNEVEN_REPEATS = auto()
    NOT_IN_ANCHOR = auto()
    UNDEFINED_ON_SHARED_ITEMS = auto()
    NO_INTERVAL_TO_PROVE = auto()


class Unread(NamedTuple):
    """Rows that no metric reads."""

    rows: int


class ItemsMissing(NamedTuple):
    missing: Missing
    of: int  # the baseline's scored items
    is_curation: bool = False  # whether they were only deleted or relabelled, and some items remain


class TooManyErrors(NamedTuple):
    errors: float
    of: int
    allowed: int
    on_hard_items: bool = False
    in_all_cells: bool = False


class HeavyItems(NamedTuple):
    """The items that are missing or failed are few enough, but hold too much of the weight."""

    share: float


class Shrank(NamedTuple):
    """A sample, in scored items."""

    old: int
    new: int


class Shifted(NamedTuple):
    """The figure of all items, where the test set has changed."""

    old: float
    new: float
    limit: float
    on_shared_items: float  # the change there


class StrangeValues(NamedTuple):
    """Values that the baseline seldom or never had. If they are failures, the figure is past its limit."""

    share: float


class PastBound(NamedTuple):
    """Below `min_value`, or above `max_value`."""

    value: float
    bound: float
    on_shared_items: bool


class FewLost(NamedTuple):
    lost: float
    needed: int


class LowZ(NamedTuple):
    z: float
    needed: float


class HighP(NamedTuple):
    adjusted: float
    allowed: float


UnmetGuard = FewLost | LowZ | HighP


class PastLimit(NamedTuple):
    drop: float
    limit: float
    places: tuple[str, ...]  # where the limit is set
    either_way: bool = False  # whether it is a move, and not known to be a loss
    on_shared_items: bool = False  # of two samples


class Excused(NamedTuple):
    """Past the limit, but short of a guard."""

    past: PastLimit
    guard: UnmetGuard


class Collapsed(NamedTuple):
    """Past the hard limit, which no guard softens."""

    drop: float
    hard_limit: float


class CannotLoseEnough(NamedTuple):
    items: int
    min_lost: int


class TooFewUnits(NamedTuple):
    units: int
    needed: int
    significance: float
    checks: int


class MayBePastLimit(NamedTuple):
    worst: float
    limit: float


OutOfReach = CannotLoseEnough | TooFewUnits
Reason = (
    Plain
    | Shortfall
    | Obstacle
    | Unread
    | ItemsMissing
    | TooManyErrors
    | HeavyItems
    | Shrank
    | Shifted
    | StrangeValues
    | PastBound
    | PastLimit
    | Excused
    | Collapsed
    | OutOfReach
    | MayBePastLimit
)


class Source(Enum):
    """Where a config comes from."""

    FILE = auto()
    SIGNED = auto()
    BASE = auto()


class Finding(NamedTuple):
    """One thing that the rules have to say about a figure."""

    verdict: Verdict
    blocks: bool
    reason: Reason
    excess: float = 0.0  # how far past its limit, to rank the worst first
    source: Source = Source.FILE  # of the rules that found it, if the file's did not
    is_unsigned: bool = False  # whether the file's own rules, being looser, do not block on it
    ended: DatedRule | None = None  # the exception that would allow it, had it not just ended

    @property
    def rank(self) -> tuple[bool, int, float]:
        """The lowest is the worst."""
        return not self.blocks, _ORDER[self.verdict], -self.excess

    @property
    def is_curation(self) -> bool:
        """Whether it is only that the test set has changed."""
        reason = self.reason
        return isinstance(reason, Shifted) or (
            isinstance(reason, ItemsMissing) and reason.is_curation
        )

    @property
    def is_of_errors(self) -> bool:
        reason = self.reason
        if isinstance(reason, ItemsMissing):
            return Cause.UNSCORED in reason.missing and not reason.is_curation
        return isinstance(reason, TooManyErrors)

    def is_among(self, findings: Iterable[Finding]) -> bool:
        """Whether one of them blocks for the same loss, perhaps past another limit."""
        return any(
            each.blocks
            and (self.repeats(each) or self.verdict == each.verdict == Verdict.REGRESSED)
            for each in findings
        )

    def repeats(self, other: Finding) -> bool:
        """Whether both are the same kind of fault, perhaps under other limits."""
        if isinstance(self.reason, PastBound) and isinstance(other.reason, PastBound):
            return self.reason.on_shared_items == other.reason.on_shared_items
        if self.verdict == other.verdict == Verdict.INCOMPARABLE:
            if self.is_curation != other.is_curation:
                return False
            is_counted = isinstance(self.reason, ItemsMissing | TooManyErrors | HeavyItems | Shrank)
            is_alike = type(self.reason) is type(other.reason)
            return is_alike and (is_counted or self.reason == other.reason)
        return self.verdict == other.verdict and type(self.reason) is type(other.reason)
