"""One evaluation, as it was read."""

from typing import NamedTuple

from scorecard.common.cells import Cell
from scorecard.items.evidence import Evidence
from scorecard.items.plan import Plan
from scorecard.items.remarks import Remarks
from scorecard.runs.kept import Kept
from scorecard.tallies.population import Population


class Run(NamedTuple):
    plan: Plan
    population: Population
    evidence: dict[Cell, Evidence]
    remarks: Remarks
    kept: Kept
