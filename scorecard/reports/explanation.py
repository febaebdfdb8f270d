"""The report of `explain`, and its lost items as CSV."""

import csv
import io
import re
from typing import Any

from scorecard.advice.explanation import ExplainedCell, Explanation, Slice
from scorecard.common.errors import count, shorten
from scorecard.common.jsontext import to_json
from scorecard.config.writing import block
from scorecard.reports import View, numbers, phrases, reasons
from scorecard.reports.json import Document, plain, versioned
from scorecard.reports.terminal import Page

_MOST = 5
_MOST_ITEMS = 8


def document(explanation: Explanation) -> Document:
    cells = [
        {
            "name": each.cell.name,
            "verdict": each.finding.verdict.value,
            "reason": reasons.of_finding(each.finding),
            "metric": each.metric,
            "lost": each.lost,
            "folded": each.folded,
            "changes": plain(each.changes),
            "items": plain(each.items),
        }
        for each in explanation.cells
    ]
    return versioned(explanation._replace(cells=[])) | {"cells": cells}


def render(explanation: Explanation, format: str, view: View) -> str:
    if format == "json":
        return to_json(document(explanation))
    page, most = Page(view), None if view.everything else _MOST
    if not explanation.cells:
        page.say("No cell blocks.", "green")
    for cell in explanation.cells[:most]:
        _cell(page, cell)
    if most and len(explanation.cells) > most:
        page.say(f"… and {count(len(explanation.cells) - most, 'more cell')} (--all shows all)")
    page.gap()
    if explanation.withheld:
        page.say("The data is private, so no item or slice is shown in CI. Run this locally.")
    elif not explanation.slices:
        page.say("No slice of the other columns stands out from its cell.")
    else:
        page.say("Where the loss concentrates (advice, corrected for the search)", "bold")
    for found in explanation.slices[:most]:
        _slice(page, found)
    return page.as_format(format)


def _cell(page: Page, cell: ExplainedCell) -> None:
    page.gap()
    verdict, reason = cell.finding.verdict, reasons.of_finding(cell.finding)
    page.say(
        f"{phrases.MARKS[verdict]} {cell.cell.name}: {phrases.words(verdict)}, {reason}", "red"
    )
    if cell.folded:
        page.say(
            "The ledger keeps only sums for a cell this large. To see its items, give the "
            "baseline's own file with --against.",
            indent=2,
            hang=0,
        )
    if not cell.lost:
        return
    page.say(f"{count(cell.lost, 'item')} got worse in {cell.metric}.", indent=2)
    for change in cell.changes:
        label, prediction = (
            shorten(each, 28) or "(blank)" for each in (change.label, change.prediction)
        )
        page.say(f"{change.items:,} × {label} answered as {prediction}", indent=4)
    if items := cell.items[: None if page.view.everything else _MOST_ITEMS]:
        page.gap()
        names = [name for name in items[0] if name not in cell.digests]
        rows = [[shorten(item[name], 200) for name in names] for item in items]
        page.table([[(name, "dim") for name in names], *rows])
        if len(items) < cell.lost:
            page.say(f"… and {cell.lost - len(items):,} more (--csv FILE saves all)", "dim", 2)


def _slice(page: Page, found: Slice) -> None:
    page.gap()
    conditions = " and ".join(_condition(*pair) for pair in found.where.items())
    page.say(f"{found.cell}, where {conditions}", "yellow")
    places = numbers.decimals(found.delta)
    inside, elsewhere = (
        numbers.number(each, places, "+") for each in (found.delta, found.delta_elsewhere)
    )
    page.say(
        f"{count(found.items, 'item')}, {found.share:.0%} of the cell: {found.metric} {inside}, against "
        f"{elsewhere} in the rest (p {found.p_adjusted:.1g}). To gate it, merge into the config:",
        indent=2,
        hang=0,
    )
    page.verbatim(["  " + line for line in block(found.config)])


def _condition(column: str, wanted: Any) -> str:
    if isinstance(wanted, str):
        return f"{column} = {wanted}"
    low, high = (f"{wanted[key]:.6g}" if key in wanted else "" for key in ("min", "below"))
    return f"{column} ≥ {low}" if not high else f"{low and f'{low} ≤ '}{column} < {high}"


def to_csv(explanation: Explanation) -> str:
    cells = explanation.cells
    rows = [
        [each.cell.name, each.metric or "", *item.values()] for each in cells for item in each.items
    ]
    columns = next((list(each.items[0]) for each in cells if each.items), [])
    text = io.StringIO()
    # Quoted throughout, so that a spreadsheet that splits at semicolons cannot start a new cell.
    csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(
        map(_inert, row) for row in [["cell", "metric", *columns], *rows]
    )
    return text.getvalue()


def _inert(value: str) -> str:
    """A spreadsheet would run what starts like a formula."""
    number = re.fullmatch(r"[+-]\d*\.?\d+([eE][+-]?\d+)?", value)
    return f"'{value}" if not number and re.match(r"\s*[=+\-@]|[\t\r]", value) else value
