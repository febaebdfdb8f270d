"""One self-contained page. Words and figures are made here; the scripts only lay them out."""

import base64
import hashlib
import json
import math
from html import escape
from pathlib import Path
from string import Template
from typing import Any

import scorecard
from scorecard.advice.culprits import Culprits
from scorecard.common.errors import count, shorten
from scorecard.gate.verdicts import Verdict
from scorecard.ledger.history import Trend
from scorecard.pairing.baseline import FromEntry, FromFile
from scorecard.reports import View, culprits, history, left_out, noise, numbers, phrases, reasons
from scorecard.reports.cautions import cautions
from scorecard.reports.escaping import plain
from scorecard.reports.html import glossary
from scorecard.reports.model import (
    CheckReport,
    FigureReport,
    JudgedCell,
    JudgedFigure,
    Report,
    RulesReport,
    ScoreReport,
)
from scorecard.reports.next_step import next_step, to_the_items
from scorecard.reports.remarks import remarks

_MOST_NOTES = 12
_MOST_WITH_ITEMS = 500  # cells
Data = dict[str, Any]  # as the scripts read it
_SCRIPTS = ("parts.js", "charts.js", "address.js", "grid.js", "page.js")


def render(report: Report, view: View) -> str:
    template, style, script = _read("page.html"), _read("page.css"), "".join(map(_read, _SCRIPTS))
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
        run=escape(plain(_run(report))),
        baseline=escape(plain(baseline)),
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
        data=data.replace("<", "\\u003c").replace("##[", "##\\u005b"),
    )


def _read(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def _run(report: Report) -> str:
    if isinstance(report, RulesReport):
        return "the rules alone"
    return f"{shorten(report.reading.run, 200)}, {report.reading.time:%Y-%m-%d %H:%M} UTC"


def _hash(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _data(report: ScoreReport, view: View) -> Data:
    trend = view.trend() if view.trend else Trend([], [], [])
    past = {(course.cell, course.metric): course.values for course in trend.figures}
    data: Data = {
        "judged": False,
        "marks": phrases.MARKS,
        "verdicts": glossary.VERDICTS,
        "levels": glossary.LEVELS,
        "counts": [],
        "steps": [],
        "standing": [],
        "notes": remarks(report)[:_MOST_NOTES],
        "entries": [
            {
                "seq": seq,
                "date": each.time[:10],
                "signer": each.signer,
                "reason": shorten(each.reason, 300),
            }
            for seq, each in zip(trend.entries, trend.signed, strict=True)
        ],
        "provenance": _provenance(report),
    }
    rank, items = {}, {}
    if isinstance(report, CheckReport):
        steps = [
            each for each in (to_the_items(report, view), next_step(report, view)) if each.advice
        ]
        data |= {"judged": True, "counts": phrases.tally(report), "steps": steps}
        data["standing"] = _opening(report)
        # An optional cell that is empty shows in the grid, and needs no more said.
        flagged = [
            r for r in phrases.needing_attention(report) if r.finding.blocks or r.scores.items
        ]
        rank = {row.cell: at for at, row in enumerate(flagged)}
        if report.culprits:
            items = {
                cell: report.culprits(cell) for cell in report.decision.blocking[:_MOST_WITH_ITEMS]
            }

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
            "key": row.cell.name,
            "name": name(row.cell),
            "domain": row.cell.domain,
            "capability": row.cell.capability,
            "level": row.scores.evidence.level,
            "why": reasons.of_level(row.scores.evidence),
            "items": row.scores.items,
            "owners": phrases.owners(row) if isinstance(row, JudgedCell) else "",
            "flagged": row.cell in rank,
            "figures": [
                _figure(each, past.get((row.cell.name, each.metric)), items.get(row.cell, []))
                for each in row.figures
            ],
        }
        for row in rows
    ]
    return data


def _culprits(found: Culprits) -> Data:
    head, rows = culprits.as_table(found)
    return {"summary": culprits.summary(found, found.metric), "head": head, "rows": rows}


def _opening(report: CheckReport) -> list[str]:
    """The lines that stand above the findings. The first is shown as their heading."""
    lines = []
    if report.standing:
        lines.append(history.standing(report.standing))
        lines += [line for entry in report.standing.new_entries for line in history.lines(entry)]
    for title, losses in phrases.losses(report):
        lines += [f"{title}:", *losses]
    return list(filter(None, [*lines, *cautions(report)]))


def _figure(figure: FigureReport, past: list[float | None] | None, items: list[Culprits]) -> Data:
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
        "culprits": [_culprits(each) for each in items if each.metric == figure.metric] or None,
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
        "status": None if judgement.verdict == Verdict.UNGATED else phrases.status(figure.finding),
        "drop": noise.kind_of_drop(figure),
        "moved": phrases.movement(figure),
        "now": phrases.now(figure) if figure.is_on_shared_items else None,
        "all": phrases.of_all_items(figure),
        "lines": _limit_lines(figure) or None,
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


def _limit_lines(figure: JudgedFigure) -> list[tuple[str, float | None]]:
    """The values at which it would block, for the chart of its history."""
    judgement, comparison = figure.judgement, figure.judgement.case.comparison
    lines = {"min": judgement.limits.min_value, "max": judgement.limits.max_value}
    if (
        comparison
        and judgement.limit is not None
        and (before := comparison.before.estimate.value) is not None
    ):
        lines["limit"] = before + judgement.case.worse * judgement.limit
    return [
        (name, _short(at)) for name, at in lines.items() if at is not None and math.isfinite(at)
    ]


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
