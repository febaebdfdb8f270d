"""The report of `compare`: several candidates against one baseline, with a column for each."""

from collections.abc import Mapping

from scorecard.common.cells import Cell
from scorecard.common.errors import InputError, count
from scorecard.common.jsontext import to_json
from scorecard.reports import View, commands, escaping, json, markdown, numbers, phrases, text_grid
from scorecard.reports.cautions import cautions
from scorecard.reports.model import CheckReport, JudgedFigure
from scorecard.reports.terminal import Page, Styled, fit, width_of

FORMATS = ("text", "json", "markdown")
_MOST_ROWS = 40
_NAME_WIDTH = 24
Candidates = Mapping[str, CheckReport]  # by name


def document(candidates: Candidates) -> json.Document:
    return {
        "format": json.FORMAT,
        "passed": all(report.passed for report in candidates.values()),
        "passing": [name for name, report in candidates.items() if report.passed],
        "candidates": [
            {"name": name} | json.document(report) for name, report in candidates.items()
        ],
    }


def render(candidates: Candidates, format: str, view: View) -> str:
    if format not in FORMATS:
        raise InputError(f'A comparison has no format "{format}". Use text, json or markdown.')
    if format == "json":
        return to_json(document(candidates))
    return _markdown(candidates, view) if format == "markdown" else _text(candidates, view)


def _headline(candidates: Candidates) -> str:
    passing = sum(report.passed for report in candidates.values())
    return f"{passing:,} of {count(len(candidates), 'candidate')} {'passes' if passing == 1 else 'pass'}"


def _baseline(candidates: Candidates) -> str:
    return phrases.baseline(next(iter(candidates.values())).baseline)


def _rows(candidates: Candidates, view: View) -> tuple[list[list[Styled]], int]:
    """Each has a cell, a metric, the baseline and the candidates. Also returns how many were cut."""
    figures: dict[tuple[Cell, str], dict[str, JudgedFigure]] = {}
    for name, report in candidates.items():
        for row in (*report.cells, *report.pooled):
            for figure in row.figures:
                figures.setdefault((row.cell, figure.metric), {})[name] = figure
    kept = list(figures)
    if not view.everything:  # the rows where some candidate blocks stay, and then the pooled ones
        blocks = {
            key: any(each.finding.blocks for each in own.values()) for key, own in figures.items()
        }
        kept = sorted(figures, key=lambda key: (not blocks[key], not key[0].pooled))[:_MOST_ROWS]
    name_of, rows = phrases.namer(next(iter(candidates.values()))), []
    for cell, metric in sorted(kept, key=lambda key: (key[0].pooled, key[0].name)):
        own = figures[cell, metric]
        comparison = next(iter(own.values())).judgement.case.comparison
        before = numbers.number(comparison.before.estimate.value) if comparison else ""
        entries = [text_grid.entry(own[name]) if name in own else ("", "") for name in candidates]
        rows.append([(name_of(cell), ""), (metric, ""), (before, ""), *entries])
    return rows, len(figures) - len(kept)


def _text(candidates: Candidates, view: View) -> str:
    page, (rows, cut) = Page(view), _rows(candidates, view)
    page.say(_headline(candidates), "bold")
    page.say(f"Baseline: {_baseline(candidates)}", "dim")
    page.gap()
    for name, report in candidates.items():
        mark, style = ("✓", "green") if report.passed else ("✗", "red")
        page.say(f"{mark} {name}: {' '.join(phrases.headline(report))}", style)
        for caution in cautions(report):
            page.say(caution, "yellow", indent=2, hang=0)

    head = [
        (fit(title, _NAME_WIDTH), "dim") for title in ("cell", "metric", "baseline", *candidates)
    ]
    table = [head, *([(fit(row[0][0], _NAME_WIDTH), ""), *row[1:]] for row in rows)]
    widths = {at: 2 + max(width_of(row[at][0]) for row in table) for at in range(len(head))}
    room = view.width - widths[0] - widths[1] - widths[2]
    for block in text_grid.blocks(list(widths)[3:], widths, room):
        page.gap()
        page.table([[*row[:3], *(row[at] for at in block)] for row in table])
    if cut:
        page.say(f"… and {cut:,} more (--all shows all)", "dim", 2)
    if blocked := _first_blocked(candidates, view):
        page.gap()
        page.say("To see why a candidate is blocked:")
        page.verbatim(blocked)
    return str(page)


def _markdown(candidates: Candidates, view: View) -> str:
    rows, cut = _rows(candidates, view)
    verdicts = [
        f"- {'✅' if report.passed else '❌'} {escaping.markdown(name)}: {' '.join(phrases.headline(report))}"
        + "".join(f"\n  - ⚠️ {escaping.markdown(each)}" for each in cautions(report))
        for name, report in candidates.items()
    ]
    head = ["Cell", "Metric", "Baseline", *map(escaping.markdown, candidates)]
    lines = [
        [*(escaping.markdown(text) for text, _ in row[:2]), *(text for text, _ in row[2:])]
        for row in rows
    ]
    sections = [
        f"## {_headline(candidates)}",
        f"Baseline: {escaping.markdown(_baseline(candidates))}",
    ]
    sections += ["\n".join(verdicts), markdown.table(head, lines)]
    sections += [f"{count(cut, 'more row')} cut; `--all` shows all."] * bool(cut)
    return "\n\n".join(sections) + "\n"


def _first_blocked(candidates: Candidates, view: View) -> list[str]:
    blocked = [name for name, report in candidates.items() if not report.passed]
    if not blocked or view.arguments.in_memory:
        return []
    run = dict(zip(candidates, view.arguments.runs, strict=True))[blocked[0]]
    return commands.comparing(
        "check", view._replace(arguments=view.arguments._replace(runs=(run,)))
    )
