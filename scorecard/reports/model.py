"""What the reports of `score`, `check` and `rebase` hold. `assembly` makes them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

from scorecard.advice.culprits import Culprits
from scorecard.advice.dropped import Dropped
from scorecard.common.cells import Cell
from scorecard.common.directions import Better
from scorecard.config.rules import DatedRule, Rule
from scorecard.config.settings import Definition
from scorecard.gate.acceptance import Loss
from scorecard.gate.cases import Case
from scorecard.gate.decision import Decision, Judgement
from scorecard.gate.verdicts import Finding, Verdict
from scorecard.ledger.history import Logged, Standing
from scorecard.pairing.baseline import FromEntry, FromFile
from scorecard.pairing.comparing import Unpaired
from scorecard.scoring.grid import Figure, Scores
from scorecard.stats.changes import Change
from scorecard.stats.combining import Span
from scorecard.stats.estimates import Estimate


class Movement(NamedTuple):
    baseline: float | None
    value: float | None  # on all items
    delta: float | None  # on the shared ones, as `baseline` then is


class Across(NamedTuple):
    """A pooled figure's domains."""

    mean: float
    worst_domain: str
    worst_value: float


@dataclass(frozen=True, eq=False)
class FigureReport:
    metric: str
    figure: Figure
    better: Better | None
    across: Across | None

    @property
    def estimate(self) -> Estimate:
        return self.figure.estimate

    @property
    def movement(self) -> Movement:
        return Movement(None, self.estimate.value, None)

    @property
    def evidenced_value(self) -> float | None:
        return self.estimate.value


@dataclass(frozen=True, eq=False)
class JudgedFigure(FigureReport):
    judgement: Judgement

    @property
    def finding(self) -> Finding:
        return self.judgement.finding

    @property
    def change(self) -> Change | None:
        return self.judgement.case.change

    @property
    def noise(self) -> float | None:
        """The drop that the baseline's reruns make too rarely to be excused."""
        return self.judgement.detectable.noise if self.judgement.detectable else None

    @property
    def missing(self) -> int:
        comparison = self.judgement.case.comparison
        return sum(comparison.missing.values()) if comparison else 0

    @property
    def shared(self) -> int | None:
        """How many items both runs scored. None if the runs could not be held together."""
        if self.change:
            return self.change.shared
        comparison = self.judgement.case.comparison
        if comparison is None or comparison.obstacles:
            return None
        return max(comparison.before.estimate.scored - self.missing, 0)

    @property
    def is_on_shared_items(self) -> bool:
        """Whether its change is measured on only some of the items that its value is of."""
        change = self.change
        if change is None or change.of_samples:
            return False
        if self.figure.parts:
            return bool(self.judgement.case.comparison and self.judgement.case.comparison.added)
        return change.shared < self.estimate.scored

    @property
    def movement(self) -> Movement:
        return movement_of(self.judgement.case)

    @property
    def evidenced_value(self) -> float | None:
        return None if self.finding.verdict == Verdict.NO_EVIDENCE else self.estimate.value


def movement_of(case: Case) -> Movement:
    value = case.figure.estimate.value
    if case.change:
        return Movement(case.change.baseline, value, case.change.delta)
    return Movement(case.comparison.before.estimate.value if case.comparison else None, value, None)


@dataclass(frozen=True, eq=False)
class CellReport:
    """Of a cell or a pooled figure."""

    cell: Cell
    scores: Scores
    figures: Sequence[FigureReport]


@dataclass(frozen=True, eq=False)
class JudgedCell(CellReport):
    figures: Sequence[JudgedFigure]
    finding: Finding  # the worst
    added: int

    @property
    def owners(self) -> list[str]:
        """Of the figures that block."""
        blocking = (each.judgement for each in self.figures if each.finding.blocks)
        return list(dict.fromkeys(name for each in blocking for name in each.owners))


class Index(NamedTuple):
    """A mean over cells that the config declares."""

    name: str
    cells: int
    value: Span
    baseline: float | None
    delta: Span


class Reading(NamedTuple):
    """How the run was read."""

    run: str  # its name
    time: datetime
    config: str  # its name
    default_metrics: Mapping[str, Definition]  # if there is no config
    unread_scores: Mapping[str, Definition]  # of logs, each with the metric that would gate it
    passed_over: Sequence[str]  # files in a folder that hold no results
    recoded: Mapping[str, str]  # the files that are not UTF-8, with their encodings
    undirected: Sequence[str]  # scores of logs for which nothing says which way is better
    stated: Sequence[str]  # metrics that repeat a log's figure
    by_content: bool  # whether a log's items go by their content, and not by its ids


@dataclass(frozen=True, eq=False)
class ScoreReport:
    cells: Sequence[CellReport]
    pooled: Sequence[CellReport]
    indices: Sequence[Index]
    reading: Reading
    digest: str
    seed: int


@dataclass(frozen=True, eq=False)
class CheckReport(ScoreReport):
    cells: Sequence[JudgedCell]
    pooled: Sequence[JudgedCell]
    decision: Decision
    baseline: FromEntry | FromFile | None
    unpaired: Unpaired | None
    repeats: Mapping[Cell, tuple[int, int]]  # before and now, where they differ
    identical: bool  # whether the predictions are the very same as the baseline's
    significance: float | None  # that the baseline's reruns turn on
    rules_differ: bool  # from the signed ones
    measures_alike: bool  # whether they differ in nothing that takes new figures
    new_rules: Sequence[Rule]  # that are not among the signed ones
    exceptions: Sequence[DatedRule]  # of the config, the first to end first
    day: date
    dropped: Dropped | None
    culprits: (
        Callable[[Cell], list[Culprits]] | None
    )  # of a cell that blocks, if items may be shown
    standing: Standing | None
    unheld: bool  # whether it ran in a CI job for which no base was found
    overruled: (
        str | None
    )  # the config's name, if the run passed under it and is shown under another

    @property
    def passed(self) -> bool:
        return self.decision.passed

    @property
    def counts(self) -> dict[Verdict, int]:
        """Cells per verdict."""
        verdicts = [cell.finding.verdict for cell in self.cells]
        return {verdict: verdicts.count(verdict) for verdict in Verdict if verdict in verdicts}


class Written(NamedTuple):
    """An entry that was appended."""

    seq: int
    hash: str
    signer: str
    ledger: str
    signers: int
    public_item_files: int  # of earlier entries, which remain although the data is now private


class Rebase(NamedTuple):
    seq: int
    reason: str
    meta: Mapping[str, str]
    accepted: Sequence[Loss]
    refused: Sequence[Loss]
    still_blocking: Sequence[Cell]  # in a check of this run against the new entry


@dataclass(frozen=True, eq=False)
class RebaseReport(CheckReport):
    rebase: Rebase
    written: Written | None

    @property
    def passed(self) -> bool:
        return not self.rebase.refused


class RulesReport(NamedTuple):
    """Of `rebase --thresholds-only`."""

    entry: Logged
    written: Written | None

    @property
    def passed(self) -> bool:
        return True


Report = ScoreReport | RulesReport
