"""The report of `explain`, and its lost items as CSV."""

import csv
import io
import re
from typing import Any

from scorecard.common.errors import count, shorten
from scorecard.common.jsontext import to_json
from scorecard.config.writing import block
from scorecard.reports import Document, View, phrases
from scorecard.reports.terminal import Page

_MOST = 5
_MOST_ITEMS = 8


def render(document: Document, format: str, view: View) -> str:
    if format == "json":
        return to_json(document)
    page, most = Page(view), None if view.everything else _MOST
    if not document["cells"]:
        page.say("No cell blocks.", "green")
    for cell in document["cells"][:most]:
        _cell(page, cell)
    if most and len(document["cells"]) > most:
        page.say(f"… and {count(len(document['cells']) - most, 'more cell')} (--all shows all)")
    page.gap()
    if document["withheld"]:
        page.say("The data is private, so no item or slice is shown in CI. Run this locally.")
    elif not document["slices"]:
        page.say("No slice of the other columns stands out from its cell.")
    else:
        page.say("Where the loss concentrates (advice, corrected for the search)", "bold")
    for found in document["slices"][:most]:
        _slice(page, found)
    return page.as_format(format)


def _cell(page: Page, cell: Document) -> None:
    page.gap()
    mark = phrases.MARKS[cell["verdict"]]
    page.say(f"{mark} {cell['name']}: {phrases.words(cell['verdict'])}, {cell['reason']}", "red")
    if not cell["lost"]:
        return
    page.say(f"{count(cell['lost'], 'item')} got worse in {cell['metric']}.", indent=2)
    for change in cell["changes"]:
        answers = (shorten(change[key], 28) or "(blank)" for key in ("label", "prediction"))
        page.say(f"{change['items']:,} × {' answered as '.join(answers)}", indent=4)
    if items := cell["items"][: None if page.view.everything else _MOST_ITEMS]:
        page.gap()
        page.table(
            [
                [(name, "dim") for name in items[0]],
                *([shorten(v, 200) for v in item.values()] for item in items),
            ]
        )
        if len(items) < cell["lost"]:
            page.say(f"… and {cell['lost'] - len(items):,} more (--csv FILE saves all)", "dim", 2)


def _slice(page: Page, found: Document) -> None:
    page.gap()
    page.say(
        f"{found['cell']}, where {' and '.join(_condition(*pair) for pair in found['where'].items())}",
        "yellow",
    )
    inside, elsewhere = (
        phrases.number(found[key], phrases.decimals(found["delta"]), "+")
        for key in ("delta", "delta_elsewhere")
    )
    page.say(
        f"{count(found['items'], 'item')}, {found['share']:.0%} of the cell: {found['metric']} {inside}, against "
        f"{elsewhere} in the rest (p {found['p_adjusted']:.1g}). To gate it, merge into the config:",
        indent=2,
        hang=0,
    )
    page.verbatim(["  " + line for line in block(found["config"])])


def _condition(column: str, wanted: Any) -> str:
    if isinstance(wanted, str):
        return f"{column} = {wanted}"
    low, high = (f"{wanted[key]:.6g}" if key in wanted else "" for key in ("min", "below"))
    return f"{column} ≥ {low}" if not high else f"{low and f'{low} ≤ '}{column} < {high}"


def to_csv(document: Document) -> str:
    rows = [
        [cell["name"], cell["metric"], *item.values()]
        for cell in document["cells"]
        for item in cell["items"]
    ]
    columns = next((list(cell["items"][0]) for cell in document["cells"] if cell["items"]), [])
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
