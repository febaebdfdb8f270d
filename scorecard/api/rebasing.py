"""A rebase: judge the run, review its losses, and sign it."""

from dataclasses import replace
from typing import Any

from scorecard.common.errors import InputError, listing
from scorecard.config.settings import Config
from scorecard.gate import acceptance, documents
from scorecard.gate.decision import Decision, refuse_idle_rules
from scorecard.ledger import entry, history, writing
from scorecard.ledger.keys import Signer
from scorecard.ledger.store import Ledger
from scorecard.pairing.baseline import Baseline, parse_renames
from scorecard.scoring.grid import Grid, under_rules
from scorecard.scoring.scored import Scored

Document = dict[str, Any]
_AFTERWARDS = " in the new baseline"


def sign_run(
    ledger: Ledger,
    scored: Scored,
    baseline: Baseline | None,
    signer: Signer | None,
    reason: str,
    accept: list[str],
    rename: list[str],
) -> Document:
    """With no signer, it is a dry run."""
    latest = baseline or Baseline(Grid({}, {}, scored.grid.setup, "", 0), None, None, {})
    refuse_idle_rules(scored.config, scored.grid, when=_AFTERWARDS)
    renames = parse_renames(rename, latest.grid, scored.grid)

    def earlier(seq: int) -> Baseline:
        """An old entry's figures, under today's names and rules."""
        old = ledger.baseline(ledger.entries[seq - 1])
        for later in ledger.entries[seq:]:
            old = old.renamed(later.head["renamed"])
        return replace(old, signed=latest.signed, former={}).renamed(renames)

    decision, seq = Decision(scored, latest.renamed(renames)), len(ledger.entries) + 1
    accepted, refused = acceptance.review(decision, accept, seq, earlier)
    outcome = {
        "seq": seq,
        "written": False,
        "reason": reason,
        "accepted": accepted,
        "refused": refused,
    }
    if signer and not refused:
        fields, files = writing.baseline_fields(ledger, scored)
        fields |= {"action": "rebase", "reason": reason, "accepted": accepted, "renamed": renames}
        outcome |= _written(ledger, writing.append(ledger, signer, fields, files))
    return documents.of_check(decision) | {"passed": not refused, "rebase": outcome}


def sign_rules(ledger: Ledger, signer: Signer | None, reason: str) -> Document:
    """The file's thresholds and declared cells, over the baseline's own figures."""
    previous = ledger.latest
    config = replace(ledger.config, implied=previous.fields["config"]["metrics"])
    old, new = _measuring(Config(previous.fields["config"])), _measuring(config)
    if changed := [key for key in old if old[key] != new[key]]:
        raise InputError(
            f"{config.name} also changes how runs are measured ({listing(changed)}), which needs "
            "new figures. Rebase without --thresholds-only."
        )
    # A copy, since the rows are marked anew.
    grid = entry.Entry(previous.content, previous.signature).grid
    grid.rows = under_rules({cell: row for cell, row in grid.rows.items() if row.items}, config)
    refuse_idle_rules(config, grid, when=_AFTERWARDS)
    fields = {
        "action": "thresholds",
        "reason": reason,
        "config": config.resolved,
    } | entry.grid_fields(grid)
    if signer:
        made = writing.append(ledger, signer, fields)
    else:
        made = entry.Entry(writing.next_entry(ledger, "(dry run)", fields), b"")
    outcome = {"seq": made.seq, "written": False, "entry": history.describe(made, previous)}
    return {
        "format": 1,
        "passed": True,
        "rebase": outcome | (_written(ledger, made) if signer else {}),
    }


def _measuring(config: Config) -> dict[str, Any]:
    own = {name: c["metrics"] for name, c in config.capabilities.items() if "metrics" in c}
    data = {key: value for key, value in config.data.items() if key != "predictions"}
    return {
        "data": data,
        "metrics": (config.default_metrics, own),
        "evidence": config.settings.get("evidence"),
    }


def _written(ledger: Ledger, made: entry.Entry) -> Document:
    facts = {"written": True, "hash": made.hash, "signer": made.head["signer"]}
    return facts | {"ledger": str(ledger.folder), "signers": len(made.signers)}
