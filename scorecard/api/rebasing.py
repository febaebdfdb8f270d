"""A rebase: judge the run, review its losses, and sign it."""

from pathlib import Path
from typing import NamedTuple

from scorecard.api import anchors, stages
from scorecard.common.cells import Cell
from scorecard.common.errors import InputError, listing
from scorecard.config import editing
from scorecard.gate import acceptance
from scorecard.gate.verdicts import Verdict
from scorecard.ledger import entry, exposure, history, writing
from scorecard.ledger.keys import Signer
from scorecard.ledger.store import Ledger
from scorecard.pairing.baseline import Baseline, of_run
from scorecard.pairing.renames import parse_renames
from scorecard.reading.harnesses.log import COSTS, Score
from scorecard.reports import assembly, reasons
from scorecard.reports.model import Rebase, RebaseReport, RulesReport, Written
from scorecard.scoring import lending
from scorecard.scoring.grid import refuse_idle_rules
from scorecard.scoring.odd_runs import refuse_odd_runs
from scorecard.scoring.scored import Scored
from scorecard.scoring.shortfalls import under_rules

_AFTERWARDS = " in the new baseline"


class Request(NamedTuple):
    reason: str
    meta: dict[str, str]
    accepting: acceptance.Accepting
    rename: list[str]
    ask: exposure.Ask | None


def sign_run(
    ledger: Ledger, scored: Scored, baseline: Baseline, signer: Signer | None, request: Request
) -> RebaseReport:
    """With no signer, it is a dry run."""
    refuse_idle_rules(scored.config, scored.grid, when=_AFTERWARDS)
    refuse_odd_runs(scored)
    renames = parse_renames(request.rename, baseline.grid, scored.grid)
    # Reruns tell of their model's noise, and of its neighbours' in the ledger that have none.
    baseline = baseline.renamed(renames)
    grid = lending.from_earlier(scored.grid, baseline.grid)
    baseline = baseline._replace(grid=lending.from_later(baseline.grid, scored.grid))
    judged, seq = stages.judge(scored, baseline), len(ledger.entries) + 1
    older = anchors.against_anchors(ledger, judged, judged.decision.judgements, renames)
    review = acceptance.review(judged.decision, older, request.accepting, seq)
    # All that can fail comes before the entry is written.
    checked = assembly.of_check(*judged, stages.dropped(judged, ledger.private))
    rebase = Rebase(
        seq, request.reason, request.meta, review.accepted, review.refused, _still_blocking(scored)
    )
    if signer is None or review.refused:
        return assembly.of_rebase(checked, rebase, None)

    exposure.require_consent(ledger, scored, request.ask)
    grid = grid.with_figures({key: review.applied_to(key, each) for key, each in grid.figures()})
    fields, files = writing.baseline_fields(ledger, scored, grid)
    accepted = [reasons.of_loss(loss).stored() for loss in review.accepted]
    fields |= {
        "action": "rebase",
        "reason": request.reason,
        "meta": request.meta,
        "accepted": accepted,
        "renamed": renames,
    }
    made = writing.append(ledger, signer, fields, files)
    return assembly.of_rebase(checked, rebase, _written(ledger, made))


def sign_rules(
    ledger: Ledger, signer: Signer | None, request: Request, new_rules: list[str]
) -> RulesReport:
    """The file's thresholds and declared cells, over the baseline's own figures."""
    previous = ledger.latest
    signed = previous.config.default_metrics
    edited = editing.with_rules(ledger.config, new_rules) if new_rules else None
    config = (edited.config if edited else ledger.config).with_scores(
        {name: Score(each, (), name in COSTS) for name, each in signed.items()}
    )
    changed = config.measures_otherwise(previous.config)
    if config.private and not previous.head.private:
        changed.append("data.private")
    if config.data.get("baseline_items") != previous.config.data.get("baseline_items"):
        changed.append("data.baseline_items")
    if changed:
        raise InputError(
            f"{config.name} also changes how runs are measured ({listing(changed)}), which needs "
            "new figures. Rebase without --thresholds-only."
        )
    filled = {cell: scores for cell, scores in previous.grid.cells.items() if scores.items}
    grid = previous.grid._replace(cells=under_rules(filled, config))
    refuse_idle_rules(config, grid, when=_AFTERWARDS)
    fields = {"action": "thresholds", "reason": request.reason, "meta": request.meta}
    fields |= entry.config_fields(config) | entry.grid_fields(grid)
    if signer is None:
        unsigned = entry.parse(writing.next_entry(ledger, "(dry run)", fields), b"")
        return RulesReport(history.describe(unsigned, previous), None)
    # The file is written just before the entry. Should that fail, a rule that is not signed does no harm.
    files = {Path(config.name).resolve(): edited.content} if edited else {}
    made = writing.append(ledger, signer, fields, files)
    return RulesReport(history.describe(made, previous), _written(ledger, made))


def _still_blocking(scored: Scored) -> list[Cell]:
    """The cells that would block against the run itself, for a floor or for lack of evidence."""
    itself = stages.judge(scored, of_run(scored)._replace(population=None)).decision
    return [cell for cell in itself.blocking if itself.cells[cell].verdict != Verdict.UNPROVEN]


def _written(ledger: Ledger, made: entry.Entry) -> Written:
    return Written(
        seq=made.seq,
        hash=made.hash,
        signer=made.head.signer,
        ledger=str(ledger.folder),
        signers=len(made.signers),
        public_item_files=len(exposure.left_in_the_open(ledger)),
    )
