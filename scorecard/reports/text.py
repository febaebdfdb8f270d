"""The terminal report: the verdict, what blocks, the grid, the pooled figure, the next step."""

from scorecard.common.errors import count
from scorecard.gate.verdicts import Verdict
from scorecard.reports import View, history, left_out, noise, numbers, phrases, reasons, text_grid
from scorecard.reports.cautions import cautions
from scorecard.reports.model import (
    CheckReport,
    JudgedFigure,
    RebaseReport,
    Report,
    RulesReport,
    ScoreReport,
)
from scorecard.reports.next_step import next_step, to_the_items
from scorecard.reports.phrases import MARKS
from scorecard.reports.remarks import remarks
from scorecard.reports.terminal import Page, Styled, fit

_MOST_FINDINGS = 8
_MOST_POOLED = 6


def render(report: Report, view: View) -> str:
    page = Page(view)
    if isinstance(report, RulesReport):
        page.say(" ".join(phrases.headline(report)), "green")
        history.write(page, report.entry, None)
    elif isinstance(report, CheckReport):
        _check(page, report)
    else:
        _scores(page, report)
        _pooled(page, report)
        _notes(page, remarks(report, everything=True))
    return str(page)


def _check(page: Page, report: CheckReport) -> None:
    page.say(" ".join(phrases.headline(report)), "green" if report.passed else "red")
    if report.baseline:
        page.say(
            f"Baseline: {phrases.baseline(report.baseline, with_age=not page.view.is_saved)}", "dim"
        )
    for caution in cautions(report):
        page.say(caution, "yellow", hang=0)
    history.write_standing(page, report.standing)
    _findings(page, report)
    for title, lines in phrases.losses(report):
        page.gap()
        page.say(title, "bold")
        for line in lines:
            page.say(line, indent=2)
    text_grid.write(page, report)
    _noise(page, report)
    if page.view.everything:
        _detectable(page, report)
    _pooled(page, report)
    _notes(page, remarks(report, page.view.everything))

    page.gap()
    page.say("   ".join(text for _, text in phrases.tally(report)), "bold")
    for lead, step in (
        ("", to_the_items(report, page.view)),
        ("Next: ", next_step(report, page.view)),
    ):
        if step.advice:
            page.say(lead + step.advice)
            page.verbatim(step.command)


def _notes(page: Page, notes: list[str]) -> None:
    page.gap()
    for note in notes:
        page.say(f"Note: {note}", "dim")


def _findings(page: Page, report: CheckReport) -> None:
    rows, name = phrases.needing_attention(report), phrases.namer(report)
    accepted = set()
    if isinstance(report, RebaseReport):
        accepted = {loss.cell for loss in report.rebase.accepted}
        accepted -= {loss.cell for loss in report.rebase.refused}
    shown = rows if page.view.everything else rows[:_MOST_FINDINGS]
    page.gap()
    for row in shown:
        title = f"{MARKS[row.finding.verdict]} {fit(name(row.cell), 150)}: {phrases.status(row.finding)}"
        title += ", accepted" * (row.cell in accepted)
        page.say(
            f"{title} ({phrases.owners(row)})" if row.owners else title,
            text_grid.style(row.finding),
        )
        figures, said = phrases.faulty_figures(row), set()
        for figure, following in zip(figures, [*figures[1:], None], strict=True):
            _movement(page, figure)
            details = _details(figure)
            # Metrics that lack the same items share one line that says so.
            if not (following and details == _details(following)):
                page.say(details, "dim", indent=4, hang=0)
            page.say(figure.estimate.caption or "", "dim", indent=4, hang=0)
            if (sentence := noise.could_explain(figure)) not in said:
                said.add(sentence)
                page.say(sentence, indent=4, hang=0)
        for figure in left_out.blocked_by_errors(figures):
            page.say(f"{figure.metric} is {left_out.with_errors(figure)}", "dim", indent=4, hang=0)
    if rest := rows[len(shown) :]:
        blocking = sum(row.finding.blocks for row in rest)
        page.say(f"… and {len(rest):,} more cells, {blocking:,} blocking (--all shows all)")


def _movement(page: Page, figure: JudgedFigure) -> None:
    parts = [f"{figure.metric} {phrases.movement(figure)}"]
    if figure.change:
        limit = noise.threshold(figure)
        parts.append(f"change {numbers.change(figure.movement)}" + f", limit {limit}" * bool(limit))
    page.say("   ".join(filter(None, [*parts, phrases.flips(figure)])), indent=2)
    page.say(phrases.of_all_items(figure), indent=4)


def _details(figure: JudgedFigure) -> str:
    details = [phrases.cause(figure)]
    if figure.finding.verdict not in (Verdict.NO_EVIDENCE, Verdict.INCOMPARABLE):
        details.insert(0, phrases.certainty(figure))
    return "; ".join(filter(None, details))


def _noise(page: Page, report: CheckReport) -> None:
    """The noisiest cells first."""
    name = phrases.namer(report)
    figures = [
        (row.cell, each) for row in report.cells for each in row.figures if noise.measured(each)
    ]
    if not any(figure.judgement.case.is_noisy for _, figure in figures):
        return
    figures.sort(key=lambda pair: -(pair[1].noise or 0))
    shown = figures if page.view.everything else figures[:_MOST_FINDINGS]
    page.gap()
    page.say("Each cell's threshold", "bold")
    page.table(
        [
            [name(cell), each.metric, f"limit {phrases.limit(each)}", noise.measured(each)]
            for cell, each in shown
        ]
    )
    if len(shown) < len(figures):
        page.say(f"… and {len(figures) - len(shown):,} more (--all shows all)", "dim", 2)


def _detectable(page: Page, report: CheckReport) -> None:
    name = phrases.namer(report)
    rows: list[list[str | Styled]] = [
        [
            name(row.cell),
            figure.metric,
            phrases.limit(figure),
            f"{detectable.drop:.2g}",
            "" if detectable.more_items is None else f"{detectable.more_items:,}",
        ]
        for row in report.cells
        for figure in row.figures
        if (detectable := figure.judgement.detectable)
    ]
    if rows:
        page.gap()
        page.say("The smallest drop that each cell would catch four times in five", "bold")
        head = ("cell", "metric", "limit", "detects", "more items for its limit")
        page.table([[(title, "dim") for title in head], *rows], right=(2, 3, 4))


def _combined(page: Page, report: ScoreReport) -> None:
    rows: list[list[str | Styled]] = []
    for row in report.pooled:
        for figure in row.figures if row.cell.combined else ():
            is_judged = isinstance(figure, JudgedFigure)
            mark = MARKS.get(figure.finding.verdict, "") if isinstance(figure, JudgedFigure) else ""
            extra = numbers.change(figure.movement) if is_judged else phrases.interval(figure)
            rows.append([mark, row.cell.name, figure.metric, phrases.movement(figure), extra])
    if rows:
        page.gap()
        page.say("Gaps and indices", "bold")
        page.table(rows)


def _pooled(page: Page, report: ScoreReport) -> None:
    _combined(page, report)
    pooled = [row for row in report.pooled if not row.cell.combined]
    figures = [(row.cell.capability, figure) for row in pooled for figure in row.figures]
    if not figures:
        return
    judged, one_capability = isinstance(report, CheckReport), phrases.has_one_capability(report)
    page.gap()
    page.say(
        "Pooled over all domains (a gain here excuses no cell)" if judged else "Pooled", "bold"
    )
    if isinstance(report, CheckReport) and len(figures) > _MOST_POOLED:
        # Those beside the worst cells matter most.
        troubled = {cell.capability for cell in report.decision.blocking}
        figures.sort(key=lambda pair: pair[0] not in troubled)
    shown = figures if page.view.everything else figures[:_MOST_POOLED]
    rows: list[list[str | Styled]] = [
        ["", "", "", "", "", ("domain mean", "dim"), ("worst", "dim")]
    ]
    added = []
    for capability, figure in shown:
        moved, mean, worst = figure.movement, "", ""
        if across := figure.across:
            places = numbers.places_of(moved)
            mean = numbers.number(across.mean, places)
            worst = f"{numbers.number(across.worst_value, places)} {fit(across.worst_domain, 24)}"
        extra = numbers.change(moved) if judged else phrases.interval(figure)
        lead = "" if one_capability else capability
        mark = MARKS.get(figure.finding.verdict, "") if isinstance(figure, JudgedFigure) else ""
        rows.append([mark, lead, figure.metric, numbers.movement(moved), extra, mean, worst])
        if of_all := phrases.of_all_items(figure):
            added.append(
                f"{lead} {figure.metric}: {phrases.movement(figure)}, and {of_all}".lstrip()
            )
    page.table(rows)
    for line in added:
        page.say(line, "dim", 2)
    if len(shown) < len(figures):
        page.say(f"… and {len(figures) - len(shown):,} more (--all shows all)", "dim", 2)


def _scores(page: Page, report: ScoreReport) -> None:
    name, items = (
        phrases.namer(report),
        count(sum(row.scores.items for row in report.pooled if not row.cell.combined), "item"),
    )
    page.say(f"{count(len(report.cells), 'cell')}, {items}, digest {report.digest[:12]}", "bold")
    head = ("cell", "level", "items", "metric", "value", "95% interval")
    rows: list[list[str | Styled]] = [[(title, "dim") for title in head]]
    absent = []
    for row in report.cells:
        lead = [name(row.cell), row.scores.evidence.level, f"{row.scores.items:,}"]
        for figure in row.figures:
            rows.append([*lead, figure.metric, phrases.value(figure), phrases.interval(figure)])
            lead = ["", "", ""]
            if note := reasons.of_estimate(figure.estimate):
                absent.append(f"{name(row.cell)}, {figure.metric}: {note}")
    page.gap()
    page.table(rows, right=(2, 4))
    page.gap()
    for note in absent if page.view.everything else absent[:_MOST_FINDINGS]:
        page.say(note, "dim", 2)
