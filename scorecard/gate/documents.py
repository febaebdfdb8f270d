"""Results as plain data: the JSON output, and what every other report is made from."""

import math
from collections import Counter
from typing import Any

from scorecard.common.cells import Cell
from scorecard.common.errors import listing
from scorecard.gate.decision import CellResult, Decision, Judged
from scorecard.gate.verdicts import VERDICTS
from scorecard.scoring.grid import Figure, Grid, Row
from scorecard.scoring.indices import indices
from scorecard.scoring.scored import Scored

FORMAT = 1
Document = dict[str, Any]


def of_score(scored: Scored) -> Document:
    grid = scored.grid
    rows = {cell: _row(cell, row, grid) for cell, row in grid.rows.items()}
    return _document(scored, rows, _config_notes(scored))


def of_check(decision: Decision) -> Document:
    scored, baseline = decision.scored, decision.baseline
    rows = {cell: _judged_row(cell, result, scored.grid) for cell, result in decision.cells.items()}
    notes = _config_notes(scored)
    if not decision.pairing.paired and baseline.grid.rows:
        cause = "The baseline keeps no items" if scored.run.has_ids else "There is no id column"
        if baseline.items is not None and scored.run.has_ids:
            cause = "Only one of the runs is large enough to be kept as buckets"
        notes.append(f"{cause}, so totals are compared, unpaired.")
    sections = ("thresholds", "capabilities", "metrics")
    signed, own = baseline.signed, scored.config
    if signed and any(signed.resolved.get(key) != own.resolved.get(key) for key in sections):
        notes.append(
            f"{own.name} differs from the rules signed in {signed.name}. Both apply: a tighter "
            "limit counts at once, and a looser one after a rebase."
        )
    counts = Counter(row["verdict"] for cell, row in rows.items() if not cell.pooled)
    return {
        "format": FORMAT,
        "passed": decision.passed,
        "baseline": baseline.origin,
        "compared": decision.compared,
        "paired": decision.pairing.paired,
        "partial": bool(decision.only),
        "blocking": [cell.name for cell in decision.blocking],
        "improved": [cell.name for cell in decision.improved],
        "counts": {verdict: counts[verdict] for verdict in VERDICTS if counts[verdict]},
    } | _document(scored, rows, notes, whole=not decision.only)


def _document(
    scored: Scored, rows: dict[Cell, Document], notes: list[str], whole: bool = True
) -> Document:
    cells = [row for cell, row in rows.items() if not cell.pooled and row["metrics"]]
    pooled = [row for cell, row in rows.items() if cell.pooled]
    by_capability: dict[str, list[Document]] = {}
    for row in cells:
        by_capability.setdefault(row["capability"], []).append(row)
    for row in pooled:
        for name, metric in row["metrics"].items():
            metric |= _across_domains(by_capability.get(row["capability"], []), name, metric)
    grid = scored.grid
    return {
        "format": FORMAT,
        "digest": grid.digest,
        "seed": grid.seed,
        "notes": notes,
        "indices": indices(scored.config, rows) if whole else [],
        "pooled": pooled,
        "cells": cells,
    }


def _config_notes(scored: Scored) -> list[str]:
    config = scored.config
    notes = list(dict.fromkeys(note for log in scored.run.plan.table.logs for note in log.notes))
    if not config.found:
        ways = [
            f"{name} ({each['better']} is better)" if "better" in each else name
            for name, each in config.default_metrics.items()
        ]
        notes.append(
            f"No {config.name}, so the defaults apply: {listing(ways)}, max_drop 0. `scorecard init` writes one."
        )
    return notes


def _across_domains(cells: list[Document], name: str, pooled: Document) -> Document:
    values = {
        cell["domain"]: value
        for cell in cells
        if (value := cell["metrics"].get(name, {}).get("value")) is not None
    }
    if not values:
        return {"domain_mean": None, "worst_domain": None, "worst_value": None}
    worst = (max if pooled["better"] == "lower" else min)(values, key=values.__getitem__)
    mean = math.fsum(values.values()) / len(values)
    return {"domain_mean": mean, "worst_domain": worst, "worst_value": values[worst]}


def _row(cell: Cell, row: Row, grid: Grid) -> Document:
    return {
        "name": cell.name,
        **({} if cell.pooled else {"domain": cell.domain}),
        "capability": cell.capability,
        "evidence": row.evidence.level,
        "evidence_reason": row.evidence.reason,
        "items": row.items,
        "metrics": {name: _figure(figure, grid) for name, figure in row.figures.items()},
    }


def _figure(figure: Figure, grid: Grid) -> Document:
    found = figure.estimate
    return {
        "value": found.value,
        "low": found.low,
        "high": found.high,
        "better": grid.definitions.get(figure.definition or "", {}).get("better"),
        "scored": found.scored,
        "unscored": figure.unscored,
        "blank": figure.blank,
        "undefined_resamples": found.undefined_resamples,
        "note": found.note,
        "caption": found.caption,
        **found.details,
    }


def _judged_row(cell: Cell, result: CellResult, grid: Grid) -> Document:
    row, verdict = _row(cell, result.row, grid), result.verdict
    figures = row.pop("metrics")
    metrics = {
        name: (figures.get(name) or _figure(Figure(), grid)) | _judgement(judged)
        for name, judged in result.metrics.items()
    }
    return row | {
        "added": result.added,
        "missing": max((metric["missing"] for metric in metrics.values()), default=0),
        "verdict": verdict and verdict.name,
        "blocks": bool(verdict and verdict.blocks),
        "metrics": metrics,
    }


def _judgement(judged: Judged) -> Document:
    comparison, verdict = judged.case.comparison, judged.verdict
    change, before = comparison.change, comparison.before
    figures = vars(change) if change else {}
    baseline = figures.get("baseline")
    z = figures.get("z")
    return {
        "baseline": before.estimate.value if baseline is None and before else baseline,
        "delta": figures.get("delta"),
        "delta_low": figures.get("low"),
        "delta_high": figures.get("high"),
        "shared": figures.get("shared"),
        "missing": sum(comparison.missing.values()),
        "lost": figures.get("lost"),
        "gained": figures.get("gained"),
        "z": z if z is not None and math.isfinite(z) else None,
        "p": figures.get("p"),
        "p_adjusted": judged.p_adjusted,
        "detectable_drop": judged.detectable_drop,
        "more_items": judged.more_items,
        "max_drop": judged.limit,
        "verdict": verdict and verdict.name,
        "blocks": bool(verdict and verdict.blocks),
        "accept": judged.is_loss,
        "reason": verdict.reason if verdict else comparison.obstacle,
        "rules": {key: {"value": value, "from": at} for key, (value, at) in judged.rules.items()},
    }
