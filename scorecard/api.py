"""The commands as functions. Each joins the stages: read, score, compare, record."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from scorecard.config.settings import Config, ConfigLike, load_config, proof_seed
from scorecard.errors import InputError, LedgerError
from scorecard.gate import acceptance, documents
from scorecard.gate.baseline import Baseline, parse_renames
from scorecard.gate.decision import Decision, refuse_idle_rules
from scorecard.gate.grid import Grid, Scored
from scorecard.items import evidence
from scorecard.items.run import read_run
from scorecard.ledger.store import Ledger, open_ledger
from scorecard.results import CheckResult, Result

PathLike = str | os.PathLike[str]
Predictions = Any  # a file, folder or glob, or a DataFrame


def score(predictions: Predictions = None, *, config: ConfigLike = None) -> Result:
    """The grid of one run."""
    settings = load_config(config)
    scored = _score(predictions, settings, settings.private)
    try:
        refuse_idle_rules(settings, scored.grid)
    except InputError as idle:
        try:  # The rule may be for a cell that only the baseline has.
            refuse_idle_rules(settings, scored.grid, open_ledger(settings, None).latest.grid)
        except LedgerError:
            raise idle from None
    return Result(documents.of_score(scored))


def check(
    predictions: Predictions = None,
    *,
    config: ConfigLike = None,
    against: Predictions = None,
    ledger: PathLike | None = None,
) -> CheckResult:
    """The gate: compares a run with the ledger's latest entry, or with the run `against`."""
    settings = load_config(config)
    if against is None:
        scored, baseline = _with_baseline(predictions, open_ledger(settings, ledger))
    else:
        scored, old = (_score(run, settings, settings.private) for run in (predictions, against))
        items = old.run.items if old.run.has_ids else None
        baseline = Baseline(old.grid, items, None, {"file": old.run.plan.table.name})
    refuse_idle_rules(settings, scored.grid, baseline.grid)
    return CheckResult(documents.of_check(Decision(scored, baseline)))


def rebase(
    predictions: Predictions = None,
    *,
    reason: str,
    config: ConfigLike = None,
    ledger: PathLike | None = None,
    key: PathLike | None = None,
    name: str | None = None,
    accept: Sequence[str] = (),
    rename: Sequence[str] = (),
    dry_run: bool = False,
) -> CheckResult:
    """Appends a signed baseline. If it refuses, `passed` is false and nothing is written."""
    from scorecard.ledger import keys, writing

    if not reason.strip():
        raise InputError("--reason is empty. Say why the baseline moves: reviewers will read it.")
    settings = load_config(config)
    book = open_ledger(settings, ledger)
    writing.items_folder(book)
    signer = None if dry_run else keys.find_signer(key, settings.folder)
    if signer:
        signer.name = name
        writing.signer_name(book, signer)

    if book.entries:
        scored, baseline = _with_baseline(predictions, book)
    else:
        scored = _score(predictions, settings, book.private)
        baseline = Baseline(Grid({}, {}, scored.grid.setup, "", 0), None, None, {})
    refuse_idle_rules(settings, scored.grid, when=" in the new baseline")
    renames = parse_renames(_several(rename), baseline.grid, scored.grid)
    decision = Decision(scored, baseline.renamed(renames))
    losses = acceptance.losses(decision)
    named = acceptance.accepted_cells(decision, _several(accept))
    accepted = [loss for (cell, _), loss in losses.items() if cell in named]
    refused = [loss for (cell, _), loss in losses.items() if cell not in named]

    outcome: dict[str, Any] = {"seq": len(book.entries) + 1, "written": False}
    outcome |= {"reason": reason, "accepted": accepted, "refused": refused}
    if signer and not refused:
        fields, files = writing.baseline_fields(book, scored)
        fields |= {"action": "rebase", "reason": reason, "accepted": accepted, "renamed": renames}
        entry = writing.append(book, signer, fields, files)
        outcome |= {"written": True, "hash": entry.hash, "signer": entry.head["signer"]}
        outcome |= {"ledger": str(book.folder), "signers": len(entry.signers)}
    return CheckResult(documents.of_check(decision) | {"passed": not refused, "rebase": outcome})


def _score(predictions: Predictions, config: Config, private: bool) -> Scored:
    seed = proof_seed()
    run = read_run(predictions, config, private)
    return Scored(run, evidence.levels(run), seed)


def _with_baseline(predictions: Predictions, ledger: Ledger) -> tuple[Scored, Baseline]:
    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(ledger.baseline, ledger.latest)
        return _score(predictions, ledger.config, ledger.private), loading.result()


def _several(values: Sequence[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)
