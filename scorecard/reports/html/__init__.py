"""One self-contained page. Words and figures are made here; page.js only lays them out."""

import base64
import hashlib
import json
from html import escape
from pathlib import Path
from string import Template
from typing import Any

import scorecard
from scorecard.common.errors import count
from scorecard.gate.verdicts import Verdict
from scorecard.ledger.history import Trend
from scorecard.pairing.baseline import FromEntry, FromFile
from scorecard.reports import View, history, left_out, noise, numbers, phrases, reasons
from scorecard.reports.cautions import cautions
from scorecard.reports.escaping import plain
from scorecard.reports.model import (
    CheckReport,
    FigureReport,
    JudgedCell,
    JudgedFigure,
    Report,
    RulesReport,
    ScoreReport,
)
from scorecard.reports.next_step import next_step
from scorecard.reports.remarks import remarks

_MOST_NOTES = 12
Data = dict[str, Any]  # as page.js reads it


def render(report: Report, view: View) -> str:
    template, style, script = (
        Path(__file__).with_name(f"page.{end}").read_text("utf-8") for end in ("html", "css", "js")
    )
    if isinstance(report, CheckReport | RulesReport):
        tone, (word, sentence) = "passed" if report.passed else "blocked", phrases.headline(report)
    else:
        tone, word, sentence = "plain", "Scores", count(len(report.cells), "cell")
    baseline = ""
    if isinstance(report, CheckReport) and report.baseline:
        baseline = f"Baseline: {phrases.baseline(report.baseline)}"
    data = json.dumps(
        None if isinstance(report, RulesReport) else _data(report, view), separators=(",", ":")
    )
    return Template(template).substitute(
        tone=tone,
        word=word.capitalize(),
        sentence=escape(plain(sentence)),
        baseline=escape(plain(baseline)),
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
        data=data.replace("<", "\\u003c").replace("##[", "##\\u005b"),
    )


def _hash(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _data(report: ScoreReport, view: View) -> Data:
    trend = view.trend() if view.trend else Trend([], [])
    past = {(course.cell, course.metric): course.values for course in trend.figures}
    data: Data = {
        "judged": False,
        "marks": phrases.MARKS,
        "counts": {},
        "next": None,
        "standing": [],
        "notes": remarks(report)[:_MOST_NOTES],
        "entries": trend.entries,
        "provenance": _provenance(report),
    }
    rank = {}
    if isinstance(report, CheckReport):
        data |= {"judged": True, "counts": report.counts, "next": next_step(report, view)}
        data["standing"] = _opening(report)
        # An optional cell that is empty shows in the grid, and needs no more said.
        flagged = [
            r for r in phrases.needing_attention(report) if r.finding.blocks or r.scores.items
        ]
        rank = {row.cell: at for at, row in enumerate(flagged)}

    rows = sorted(
        (*report.cells, *report.pooled),
        key=lambda row: (
            rank.get(row.cell, len(rank)),
            not row.scores.items,
            phrases.worst_change(row),
        ),
    )
    name = phrases.namer(report)
    data["rows"] = [
        {
            "name": name(row.cell),
            "domain": row.cell.domain,
            "capability": row.cell.capability,
            "level": row.scores.evidence.level,
            "why": reasons.of_level(row.scores.evidence),
            "items": row.scores.items,
            "owners": phrases.owners(row) if isinstance(row, JudgedCell) else "",
            "flagged": row.cell in rank,
            "figures": [
                _figure(each, past.get((row.cell.name, each.metric))) for each in row.figures
            ],
        }
        for row in rows
    ]
    return data


def _opening(report: CheckReport) -> list[str]:
    """The lines that stand above the findings. The first is shown as their heading."""
    lines = []
    if report.standing:
        lines.append(history.standing(report.standing))
        lines += [line for entry in report.standing.new_entries for line in history.lines(entry)]
    for title, losses in phrases.losses(report):
        lines += [f"{title}:", *losses]
    return list(filter(None, [*lines, *cautions(report)]))


def _figure(figure: FigureReport, past: list[float | None] | None) -> Data:
    has_risen = isinstance(figure, JudgedFigure) and (figure.movement.delta or 0) > 0
    found: Data = {
        "metric": figure.metric,
        "better": figure.better,
        "lower": figure.better == "lower" or (figure.better == "neither" and has_risen),
        "value": _short(figure.evidenced_value),
        "shown": phrases.value(figure),
        "interval": "" if figure.evidenced_value is None else phrases.interval(figure),
        "errors": left_out.with_errors(figure),
        "note": figure.estimate.caption or reasons.of_estimate(figure.estimate),
        "past": past and list(map(_short, past)),
    }
    if across := figure.across:
        places = numbers.places_of(figure.movement)
        found["across"] = [
            numbers.number(each, places) for each in (across.mean, across.worst_value)
        ]
        found["worst"] = across.worst_domain
    if isinstance(figure, JudgedFigure):
        found |= _judgement(figure)
    return {
        key: each
        for key, each in found.items()
        if each is not None and each != "" and each is not False
    }


def _judgement(figure: JudgedFigure) -> Data:
    judgement, change = figure.judgement, figure.change
    return {
        "verdict": None if judgement.verdict == Verdict.UNGATED else judgement.verdict,
        "blocks": judgement.blocks,
        "moved": numbers.movement(figure.movement),
        "change": numbers.change(figure.movement),
        "limit": noise.threshold(figure),
        "flips": phrases.flips(figure),
        "reason": phrases.why(figure),
        "noise": noise.could_explain(figure),
        "certainty": phrases.certainty(figure),
        "detects": judgement.detectable and f"{judgement.detectable.drop:.2g}",
        "bar": change
        and list(map(_short, (change.delta, change.low, change.high, judgement.limit))),
    }


def _short(number: float | None) -> float | None:
    return None if number is None else float(f"{number:.4g}")


def _provenance(report: ScoreReport) -> Data:
    facts: Data = {"Run digest": report.digest, "Seed": report.seed}
    if isinstance(report, CheckReport):
        origin = report.baseline
        if isinstance(origin, FromFile):
            facts["Baseline file"] = origin.file
        elif isinstance(origin, FromEntry):
            facts |= {"Baseline entry": origin.seq, "Entry hash": origin.hash}
            facts |= {"Signed by": origin.signer, "Signed at": origin.time}
            facts |= {"At commit": origin.commit, "Reason": origin.reason}
            facts |= {f"Meta: {key}": value for key, value in origin.meta.items()}
        if report.standing:
            facts["Held against"] = f"{report.standing.ref} at {report.standing.commit}"
    return facts | {"scorecard": scorecard.__version__}
