"""The Markdown report. Where it must be short, the worst cells stay and it says what was cut."""

from collections.abc import Iterable, Sequence

from scorecard.common.errors import count, shorten
from scorecard.ledger.history import Standing
from scorecard.reports import View, culprits, escaping, history, left_out, noise, numbers, phrases
from scorecard.reports.cautions import FIXED, cautions
from scorecard.reports.model import (
    CellReport,
    CheckReport,
    FigureReport,
    JudgedCell,
    JudgedFigure,
    Report,
    RulesReport,
    ScoreReport,
)
from scorecard.reports.next_step import Step, next_step, to_the_items
from scorecard.reports.phrases import MARKS
from scorecard.reports.remarks import remarks

_LONGEST_TEXT = 400
_MOST_WITH_ITEMS, _UNFOLDED = 50, 3  # cells


def render(report: Report, view: View, most: int | None = None) -> str:
    """Each list is cut to about `most` lines."""
    if isinstance(report, RulesReport):
        sections = [" ".join(phrases.headline(report)), history.markdown(report.entry, most)]
    elif isinstance(report, CheckReport):
        sections = _of_check(report, view, most)
    else:
        title = f"## {count(len(report.cells), 'cell')}"
        cells = _cells(report, report.cells, most)
        sections = [title, cells, _pooled(report, most), _notes(report, view, most)]
    return "\n\n".join(filter(None, sections)) + "\n"


def render_within(report: Report, view: View, limit: int) -> str:
    """No more than `limit` bytes."""
    text = render(report, view)
    most = text.count("\n")
    while len(text.encode()) > limit and most:
        most = most * 3 // 4
        text = render(report, view, most)
    return text


def table(head: Iterable[str], rows: list[list[str]], most: int | None = None) -> str:
    if not rows:
        return ""
    head = list(head)
    lines = ["| " + " | ".join(row) + " |" for row in [head, ["---"] * len(head), *rows[:most]]]
    if most is not None and len(rows) > most:
        lines.append(
            f"\n{count(len(rows) - most, 'more row')} cut to fit; the full report has all."
        )
    return "\n".join(lines)


def _of_check(report: CheckReport, view: View, most: int | None) -> list[str]:
    word, sentence = phrases.headline(report)
    joint = " " if word == "BLOCKED" else ": "
    attention = phrases.needing_attention(report)
    listed = {row.cell for row in attention}
    others = sorted(
        (row for row in report.cells if row.cell not in listed), key=phrases.worst_change
    )
    grid = _cells(report, [row for row in attention if not row.cell.pooled] + others, most)
    return [
        f"## {'✅' if report.passed else '❌'} {word.capitalize()}{joint}{sentence}",
        f"Baseline: {_quote(phrases.baseline(report.baseline))}",
        *(text if text in FIXED else f"⚠️ {_quote(text, 1000)}" for text in cautions(report)),
        _standing(report.standing, most),
        _findings(report, attention, most),
        *_items(report, most),
        *(f"**{title}**\n\n{_list(lines)}" for title, lines in phrases.losses(report)),
        _pooled(report, most),
        f"<details><summary>The grid</summary>\n\n{grid}\n\n</details>",
        _notes(report, view, most),
        " · ".join(text for _, text in phrases.tally(report)),
        *_step("", to_the_items(report, view)),
        *_step("**Next:** ", next_step(report, view)),
    ]


def _step(lead: str, step: Step) -> list[str]:
    command = [escaping.code_block([line[:1000] for line in step.command])] if step.command else []
    return [lead + step.advice, *command] if step.advice else []


def _items(report: CheckReport, most: int | None) -> list[str]:
    """The worst few of each cell that blocks. Those of the first cells are unfolded."""
    name, sections = phrases.namer(report), []
    for cell in report.decision.blocking[:most][:_MOST_WITH_ITEMS]:
        lists = report.culprits(cell) if report.culprits else []
        parts = [
            f"{culprits.summary(found, _quote(found.metric))}\n\n"
            + table(map(_quote, head), [list(map(_quote, row)) for row in rows])
            for found in lists
            for head, rows in [culprits.as_table(found)]
        ]
        if parts:
            sections.append("\n\n".join([f"#### Items in {_quote(name(cell))}", *parts]))
    if rest := sections[_UNFOLDED:]:
        title = f"<details><summary>Items in {count(len(rest), 'more cell')}</summary>"
        return [*sections[:_UNFOLDED], title, *rest, "</details>"]
    return sections


def _quote(text: str, longest: int = _LONGEST_TEXT) -> str:
    return escaping.markdown(shorten(text, longest)) if text else ""


def _list(lines: Iterable[str]) -> str:
    return "\n".join(f"- {_quote(line)}" for line in lines)


def _notes(report: ScoreReport, view: View, most: int | None) -> str:
    return _list(remarks(report, view.everything)[: None if most is None else most + 10])


def _standing(standing: Standing | None, most: int | None) -> str:
    if not (standing and history.standing(standing)):
        return ""
    entries = standing.new_entries
    shown = entries[: None if most is None else most + 1]
    listed = "".join(
        history.markdown(entry, 20 if most is None else min(most, 20)) for entry in shown
    )
    if len(shown) < len(entries):
        listed += f"- {len(entries) - len(shown):,} more cut to fit; see `scorecard log`"
    return f"⚠️ {_quote(history.standing(standing))}\n\n{listed}".strip()


def _findings(report: CheckReport, attention: list[JudgedCell], most: int | None) -> str:
    name, rows = phrases.namer(report), []
    for row in attention:
        for figure in phrases.faulty_figures(row):
            why = [
                phrases.certainty(figure),
                _quote(phrases.cause(figure)),
                *map(left_out.with_errors, left_out.blocked_by_errors([figure])),
                noise.could_explain(figure),
            ]
            rows.append(
                [
                    "<br>".join(filter(None, map(_quote, (name(row.cell), phrases.owners(row))))),
                    _quote(figure.metric),
                    f"{MARKS[figure.finding.verdict]} {phrases.status(figure.finding)}",
                    _moved(figure),
                    numbers.change(figure.movement),
                    noise.threshold(figure),
                    phrases.flips(figure),
                    "<br>".join(filter(None, why)),
                ]
            )
    head = ("Cell", "Metric", "Verdict", "Baseline → now", "Change", "Limit", "Items", "Why")
    return table(head, rows, most)


def _moved(figure: FigureReport) -> str:
    return "<br>".join(filter(None, [phrases.movement(figure), phrases.of_all_items(figure)]))


def _cells(report: ScoreReport, cells: Sequence[CellReport], most: int | None) -> str:
    name, rows = phrases.namer(report), []
    has_reruns = isinstance(report, CheckReport) and report.significance is not None
    for cell in cells:
        for figure in cell.figures:
            span = "" if figure.evidenced_value is None else phrases.interval(figure)
            row = [_quote(name(cell.cell)), cell.scores.evidence.level, f"{cell.scores.items:,}"]
            row += [_quote(figure.metric), phrases.value(figure), span]
            if isinstance(figure, JudgedFigure):
                verdict = figure.finding.verdict
                row += [
                    numbers.change(figure.movement)
                    + " on shared items" * figure.is_on_shared_items,
                    f"{MARKS[verdict]} {phrases.status(figure.finding)}",
                ]
                row += [noise.threshold(figure)] if has_reruns else []
            rows.append(row)
    head = ["Cell", "Evidence", "Items", "Metric", "Value", "95% interval"]
    if isinstance(report, CheckReport):
        head += ["Change", "Verdict", *(["Limit"] if has_reruns else [])]
    return table(head, rows, most)


def _pooled(report: ScoreReport, most: int | None) -> str:
    rows = []
    for row in report.pooled:
        for figure in row.figures:
            value, mean, worst = phrases.movement(figure), "", ""
            if change := numbers.change(figure.movement):
                value += f" ({change})"
            if of_all := phrases.of_all_items(figure):
                value += f"<br>{of_all}"
            if across := figure.across:
                places = numbers.places_of(figure.movement)
                mean = numbers.number(across.mean, places)
                worst = (
                    f"{numbers.number(across.worst_value, places)} {_quote(across.worst_domain)}"
                )
            rows.append(
                [_quote(row.cell.capability.lstrip()), _quote(figure.metric), value, mean, worst]
            )
    return table(("Pooled", "Metric", "All domains", "Mean of domains", "Worst domain"), rows, most)
