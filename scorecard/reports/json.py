"""Reports as JSON. This is the one place where they become plain data."""

import math
from typing import Any

from scorecard.common.jsontext import to_json
from scorecard.gate.verdicts import Finding, Verdict
from scorecard.ledger.history import AcceptedLoss
from scorecard.reports import View, noise, reasons
from scorecard.reports.cautions import cautions
from scorecard.reports.model import (
    CellReport,
    CheckReport,
    FigureReport,
    Index,
    JudgedCell,
    JudgedFigure,
    RebaseReport,
    Report,
    RulesReport,
    Written,
)
from scorecard.reports.remarks import on_the_run
from scorecard.reports.remedies import remedies

FORMAT = 1
Document = dict[str, Any]


def render(report: Report, view: View) -> str:
    return to_json(document(report))


def plain(value: Any) -> Any:
    """Records as objects, keyed by their fields' names."""
    if isinstance(value, AcceptedLoss):
        return value.stored()
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    return list(map(plain, value)) if isinstance(value, list | tuple) else value


def versioned(record: Any) -> Document:
    return {"format": FORMAT} | plain(record)


def document(report: Report) -> Document:
    if isinstance(report, RulesReport):
        rebase = {"seq": report.entry.seq, "written": False, "entry": plain(report.entry)}
        return {"format": FORMAT, "passed": True, "rebase": rebase | _written(report.written)}
    found: Document = {"format": FORMAT}
    if isinstance(report, CheckReport):
        found |= _verdict(report) | {"cautions": cautions(report)}
    found |= {
        "digest": report.digest,
        "seed": report.seed,
        "notes": on_the_run(report),
        "indices": [_index(index, isinstance(report, CheckReport)) for index in report.indices],
        "pooled": list(map(_cell, report.pooled)),
        "cells": list(map(_cell, report.cells)),
    }
    if isinstance(report, RebaseReport):
        found["rebase"] = {
            "seq": report.rebase.seq,
            "written": False,
            "reason": report.rebase.reason,
            "meta": report.rebase.meta,
            "accepted": [reasons.of_loss(loss).stored() for loss in report.rebase.accepted],
            "refused": [reasons.of_loss(loss).stored() for loss in report.rebase.refused],
        } | _written(report.written)
    elif isinstance(report, CheckReport):
        found["base"] = plain(report.standing)
    return found


def _verdict(report: CheckReport) -> Document:
    decision = report.decision
    return {
        "passed": report.passed,
        "baseline": plain(report.baseline) or {},
        "compared": decision.compared,
        "paired": report.unpaired is None,
        "significance": report.significance,
        "partial": decision.partial,
        "identical": report.identical,
        "blocking": [cell.name for cell in decision.blocking],
        "improved": [cell.name for cell in decision.improved],
        "advice": [each.advice for each in remedies(report)[0]],
        "dropped": plain(report.dropped),
        "exceptions": [
            each.rule | {"from": each.place, "days_left": (each.until - report.day).days}
            for each in report.exceptions
        ],
        "counts": {verdict.value: cells for verdict, cells in report.counts.items()},
    }


def _written(written: Written | None) -> Document:
    return {} if written is None else {"written": True} | written._asdict()


def _index(index: Index, judged: bool) -> Document:
    value, delta = index.value, index.delta
    found = {"name": index.name, "cells": index.cells}
    found |= {"value": value.centre, "low": value.low, "high": value.high}
    if judged:
        found |= {"delta": delta.centre, "delta_low": delta.low, "delta_high": delta.high}
        found["baseline"] = index.baseline
    return found


def _cell(row: CellReport) -> Document:
    found: Document = {"name": row.cell.name}
    if not row.cell.pooled:
        found["domain"] = row.cell.domain
    found |= {
        "capability": row.cell.capability.lstrip(),
        "evidence": row.scores.evidence.level,
        "evidence_reason": reasons.of_level(row.scores.evidence),
        "items": row.scores.items,
        "unread": row.scores.unread,
    }
    if isinstance(row, JudgedCell):
        missing = max(figure.missing for figure in row.figures)
        found |= {"added": row.added, "missing": missing, "owners": row.owners} | _finding(
            row.finding
        )
    return found | {
        "metrics": {each.metric: _figure(each, row.cell.pooled) for each in row.figures}
    }


def _finding(finding: Finding) -> Document:
    verdict = None if finding.verdict == Verdict.UNGATED else finding.verdict.value
    return {"verdict": verdict, "blocks": finding.blocks}


def _figure(figure: FigureReport, pooled: bool) -> Document:
    estimate, failed = figure.estimate, figure.figure.failed
    found: Document = {
        "value": estimate.value,
        "low": estimate.low,
        "high": estimate.high,
        "better": figure.better,
        "scored": estimate.scored,
        "unscored": figure.figure.unscored,
        "errors": failed.rows if failed else 0,
        "value_with_errors": failed.value if failed else estimate.value,
        "blank": figure.figure.blank,
        "unknown": figure.figure.unknown,
        "undefined_resamples": estimate.undefined_resamples,
        "note": reasons.of_estimate(estimate),
        "caption": estimate.caption,
        **estimate.details,
    }
    if repeats := estimate.repeats:
        found |= {"runs": repeats.number, "run_spread": repeats.spread}
        if repeats.flaky is not None:
            found["flaky"] = repeats.flaky
    if isinstance(figure, JudgedFigure):
        found |= _judgement(figure)
    if pooled:
        mean, worst_domain, worst_value = figure.across or (None, None, None)
        found |= {"domain_mean": mean, "worst_domain": worst_domain, "worst_value": worst_value}
    return found


def _judgement(figure: JudgedFigure) -> Document:
    judgement, change, detectable = figure.judgement, figure.change, figure.judgement.detectable
    z = change.z if change else None
    more_runs = (detectable and noise.is_doubtful(figure) and detectable.more_runs) or (
        None,
        None,
    )
    return {
        "baseline": figure.movement.baseline,
        "delta": change.delta if change else None,
        "delta_low": change.low if change else None,
        "delta_high": change.high if change else None,
        "strict": bool(change and change.strict),
        "shared": figure.shared,
        "missing": figure.missing,
        "lost": change.lost if change else None,
        "gained": change.gained if change else None,
        "z": z if z is not None and math.isfinite(z) else None,
        "p": change.p if change else None,
        "p_adjusted": judgement.p_adjusted,
        "detectable_drop": detectable.drop if detectable else None,
        "more_items": detectable.more_items if detectable else None,
        "noise": figure.noise,
        "moves": change.reruns.spread.moves if change and change.reruns else None,
        "more_runs": more_runs[1],
        "more_baseline_runs": more_runs[0],
        "max_drop": judgement.limit,
        **_finding(judgement.finding),
        "paired": bool(
            change and judgement.case.comparison and judgement.case.comparison.is_paired
        ),
        "shifted": judgement.shift is not None,
        "accept": bool(judgement.losses),
        "reason": reasons.of_finding(judgement.finding) or None,
        "other_reasons": list(map(reasons.of_finding, judgement.others)),
        "rules": {
            key: {"value": value, "from": at} for key, value, at in judgement.limits.settings
        },
    }
