"""The grid in a terminal: domains down, and a column for each metric of each capability."""

from scorecard.common.cells import NO_LEVEL
from scorecard.common.errors import count
from scorecard.gate.verdicts import Finding, Verdict
from scorecard.reports import numbers, phrases
from scorecard.reports.model import CheckReport, JudgedFigure
from scorecard.reports.terminal import Page, Styled, fit, width_of

_WHOLE_GRID = 60  # figures; of a larger grid, only the worst corner is shown
_WORST_DOMAINS = 10
_NAME_WIDTH, _HEAD_WIDTH = 28, 20
_ALL_ITEMS = "  all items"
Column = tuple[str, str]  # a metric and a capability


def style(finding: Finding) -> str:
    if finding.blocks:
        return "red"
    return {Verdict.PASS: "green", Verdict.NEW: "", Verdict.UNGATED: ""}.get(
        finding.verdict, "yellow"
    )


def write(page: Page, report: CheckReport) -> None:
    if not report.cells:
        return
    levels = {row.scores.evidence.level for row in report.cells} - {NO_LEVEL}
    figures = sum(len(row.figures) for row in report.cells)
    whole = page.view.everything or figures <= _WHOLE_GRID
    columns = _columns(report, None if whole else _WORST_DOMAINS, with_level=len(levels) > 1)
    metrics = list(dict.fromkeys(metric for metric, _ in columns))

    domains = {domain for entries in columns.values() for domain in entries}
    name_width = min(max(map(width_of, domains)), _NAME_WIDTH)
    room = page.view.width - name_width - 2
    widths = {column: _width(column, entries) for column, entries in columns.items()}
    # The columns came worst first, so the worst are the ones that stay.
    kept = list(columns) if whole else blocks(list(columns), widths, room)[0]
    kept.sort(key=lambda column: (metrics.index(column[0]), column[1]))

    page.gap()
    title = f"Grid: {metrics[0]}" if len(metrics) == 1 else "Grid: value"
    level = f"; evidence {min(levels)}" if len(levels) == 1 else ", with evidence level"
    page.say(f"{title} and change{level}", "bold")
    of_all = {
        (row.cell.domain, figure.metric, row.cell.capability): f"  {phrases.value(figure)}"
        for row in report.cells
        for figure in row.figures
        if figure.is_on_shared_items
    }
    several_capabilities = not phrases.has_one_capability(report)
    for block in blocks(kept, widths, room):
        rows: list[list[str | Styled]] = []
        if len(metrics) > 1:
            rows.append(["", *((fit(metric, _HEAD_WIDTH), "dim") for metric, _ in block)])
        if several_capabilities:
            rows.append(["", *((fit(capability, _HEAD_WIDTH), "dim") for _, capability in block)])
        for domain in sorted({domain for column in block for domain in columns[column]}):
            label = fit(domain, name_width)
            padded = label + " " * (name_width - width_of(label))
            rows.append([padded, *(columns[column].get(domain, "") for column in block)])
            if any(values := [of_all.get((domain, *column), "") for column in block]):
                rows.append([(text, "dim") for text in (_ALL_ITEMS, *values)])
        page.table(rows)
        page.gap()
    if hidden := figures - sum(len(columns[column]) for column in kept):
        page.say(f"The worst are shown; --all shows {count(hidden, 'more figure')}.", "dim", 2)


def _columns(
    report: CheckReport, most_domains: int | None, with_level: bool
) -> dict[Column, dict[str, Styled]]:
    """The worst first, each with its entries by domain."""
    rank = {row.cell: at for at, row in enumerate(phrases.needing_attention(report))}
    worst_first = sorted(
        report.cells, key=lambda row: (rank.get(row.cell, len(rank)), phrases.worst_change(row))
    )
    domains = set(list(dict.fromkeys(row.cell.domain for row in worst_first))[:most_domains])
    columns: dict[Column, dict[str, Styled]] = {}
    for row in worst_first:
        domain, capability = row.cell
        if domain is not None and domain in domains:
            level = row.scores.evidence.level if with_level and row.scores.items else ""
            for figure in row.figures:
                columns.setdefault((figure.metric, capability), {})[domain] = entry(figure, level)
    return columns


def entry(figure: JudgedFigure, level: str = "") -> Styled:
    change = "" if figure.evidenced_value is None else numbers.change(figure.movement)
    if change and (figure.is_on_shared_items or figure.missing):
        change += " shared"
    parts = [phrases.MARKS.get(figure.finding.verdict, " "), phrases.now(figure), change, level]
    return " ".join(filter(None, parts)), style(figure.finding)


def _width(column: Column, entries: dict[str, Styled]) -> int:
    heads = (min(width_of(name), _HEAD_WIDTH) for name in column)
    return 2 + max(*heads, *(len(text) for text, _ in entries.values()))


def blocks[T](columns: list[T], widths: dict[T, int], room: int) -> list[list[T]]:
    """Runs of columns that each fit into `room`."""
    found: list[list[T]] = []
    for column in columns:
        if not found or sum(widths[held] for held in found[-1]) + widths[column] > room:
            found.append([])
        found[-1].append(column)
    return found
