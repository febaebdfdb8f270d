"""The report of `explain`, and its lost items as CSV."""

import csv
import io
import re
from typing import Any

from scorecard.advice.culprits import Culprits, Item, Trouble
from scorecard.advice.explanation import ExplainedCell, Explanation
from scorecard.advice.slices import Slice
from scorecard.common.errors import count, listing, shorten
from scorecard.common.jsontext import to_json
from scorecard.config.writing import block
from scorecard.reports import View, culprits, numbers, phrases, reasons, text_grid
from scorecard.reports.json import Document, plain, versioned
from scorecard.reports.terminal import Page, width_of

_MOST = 5
_MOST_ITEMS = 8
_LONGEST_TEXT = 300


def document(explanation: Explanation) -> Document:
    found = {
        "baseline": explanation.baseline,
        "withheld": explanation.withheld,
        "slices": explanation.slices,
    }
    return versioned(found) | {
        "cells": list(map(_cell_document, explanation.cells)),
        "not_blocking": list(map(_cell_document, explanation.others)),
    }


def _cell_document(cell: ExplainedCell) -> Document:
    groups = [
        {
            "trouble": each.trouble.name.lower(),
            "metric": each.metric,
            "count": each.number,
            "old_mean": each.old_mean,
            "items": [_fields(item) for item in each.items if item.columns],
        }
        for each in cell.culprits
    ]
    lost = next((each for each in cell.culprits if each.trouble == Trouble.WORSENED), None)
    return {
        "name": cell.cell.name,
        "verdict": cell.finding.verdict.value,
        "reason": reasons.of_finding(cell.finding),
        "metric": lost.metric if lost else cell.reasons[0][0],
        "lost": lost.number if lost else 0,
        "folded": cell.folded,
        "changes": plain(cell.changes),
        "items": groups[0]["items"] if groups else [],
        "groups": groups,
    }


def _fields(item: Item, **more: Any) -> Document:
    """A column of the user's gives way where its name is taken."""
    before = {f"old_{key}": text for key, text in item.columns_before.items()}
    ours = before | {"old_item_score": item.old, "new_item_score": item.new} | more
    return {
        f"{key} (column)" if key in ours else key: text for key, text in item.columns.items()
    } | ours


def render(explanation: Explanation, format: str, view: View) -> str:
    if format == "json":
        return to_json(document(explanation))
    page, most = Page(view), None if view.everything else _MOST
    if not explanation.cells:
        page.say("No cell blocks.", "green")
    cells = [*explanation.cells, *explanation.others]
    for cell in cells[:most]:
        _cell(page, cell, explanation)
    page.gap()
    if most and len(cells) > most:
        page.say(f"… and {count(len(cells) - most, 'more cell')} (--all shows all)")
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


def _cell(page: Page, cell: ExplainedCell, explanation: Explanation) -> None:
    page.gap()
    verdict = cell.finding.verdict
    page.say(
        f"{phrases.MARKS[verdict]} {cell.cell.name}: {phrases.status(cell.finding)}",
        text_grid.style(cell.finding),
    )
    metrics: dict[str, list[str]] = {}
    for name, finding in cell.reasons:
        metrics.setdefault(reasons.of_finding(finding), []).append(name)
    for reason, names in metrics.items():
        page.say(f"{listing(names)}: {reason}", indent=2)
    for caption in cell.captions:
        page.say(caption, indent=2)
    if cell.folded:
        page.say(
            "The ledger keeps only sums for a cell this large. To see its items, give the "
            "baseline's own file with --against.",
            indent=2,
            hang=0,
        )
    elif not cell.culprits:
        page.say("No single item is the cause.", indent=2)
    for found in cell.culprits:
        page.gap()
        page.say(culprits.summary(found, found.metric), indent=2, hang=0)
        for change in cell.changes if found is cell.culprits[0] else ():
            label, prediction = (
                shorten(each, 28) or "(blank)" for each in (change.label, change.prediction)
            )
            page.say(f"{change.items:,} × {label} answered as {prediction}", indent=4)
        if found.are_named:
            _items(page, found, explanation)
        elif not explanation.withheld:
            page.say("To list them, give the baseline's own file with --against.", indent=2)


def _items(page: Page, found: Culprits, explanation: Explanation) -> None:
    """As a table if that fits, and else one item after another."""
    items = found.items[: None if page.view.everything else _MOST_ITEMS]
    shown = [_shown(item, found.metric, explanation) for item in items]
    # A blank answer is news. A column that these items do not use is not.
    names = [
        name
        for name in {key: None for each in shown for key in each}
        if name in ("prediction", "output")
        or any(each.get(name) or f"old {name}" in each for each in shown)
    ]
    rows = [[(each[name] or "(blank)") if name in each else "" for name in names] for each in shown]
    widths = [max(map(width_of, column)) + 2 for column in zip(names, *rows, strict=True)]
    if sum(widths) <= page.view.width:
        page.table([[(name, "dim") for name in names], *rows])
    else:
        for each in shown:
            page.gap()
            for at, name in enumerate(name for name in names if name in each):
                page.say(f"{name}: {each[name] or '(blank)'}", indent=4 if at else 2)
    if len(items) < found.number:
        page.say(f"… and {found.number - len(items):,} more (--csv FILE saves all)", "dim", 2)


def _shown(item: Item, metric: str, explanation: Explanation) -> dict[str, str]:
    shown = {key: item.columns[key] for key in explanation.ids if key in item.columns}
    shown[f"{metric}, old → new"] = culprits.scores(item)
    for key, text in item.columns.items():
        if key in item.columns_before:
            shown[f"old {key}"] = item.columns_before[key]
        shown[key] = text
    visible = {
        key: text
        for key, text in shown.items()
        if key.removeprefix("old ") not in explanation.digests
    }
    return {key: shorten(" ".join(text.split()), _LONGEST_TEXT) for key, text in visible.items()}


def _slice(page: Page, found: Slice) -> None:
    page.gap()
    conditions = " and ".join(_condition(*pair) for pair in found.where.items())
    page.say(f"{found.cell}, where {conditions}", "yellow")
    places = numbers.decimals(found.delta)
    inside, elsewhere = (
        numbers.number(round(each, places) + 0.0, places, "+")
        for each in (found.delta, found.delta_elsewhere)
    )
    advice = (
        "If its columns are the same in every run, you can gate it. Merge this into the config:"
    )
    if found.config is None:
        advice = f"No rule could gate it: its column changes between runs, or {found.metric} needs other items too."
    page.say(
        f"{count(found.items, 'item')}, {found.share:.0%} of the cell: {found.metric} {inside}, against "
        f"{elsewhere} in the rest (p {found.p_adjusted:.1g}). {advice}",
        indent=2,
        hang=0,
    )
    page.verbatim(["  " + line for line in block(found.config or {})])


def _condition(column: str, wanted: Any) -> str:
    if isinstance(wanted, str):
        return f"{column} = {wanted}"
    low, high = (f"{wanted[key]:.6g}" if key in wanted else "" for key in ("min", "below"))
    return f"{column} ≥ {low}" if not high else f"{low and f'{low} ≤ '}{column} < {high}"


def to_csv(explanation: Explanation) -> str:
    records = [
        _fields(item, cell=cell.cell.name, metric=found.metric, trouble=found.trouble.name.lower())
        for cell in explanation.cells
        for found in cell.culprits
        for item in found.items
        if item.columns
    ]
    columns = list(dict.fromkeys(["cell", "metric", *(key for each in records for key in each)]))
    rows = [
        ["" if each.get(key) is None else str(each[key]) for key in columns] for each in records
    ]
    text = io.StringIO()
    # Quoted throughout, so that a spreadsheet that splits at semicolons cannot start a new cell.
    csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(
        map(_inert, row) for row in [columns, *rows]
    )
    return text.getvalue()


def _inert(value: str) -> str:
    """A spreadsheet would run what starts like a formula."""
    number = re.fullmatch(r"[+-]\d*\.?\d+([eE][+-]?\d+)?", value)
    return f"'{value}" if not number and re.match(r"\s*[=+\-@]|[\t\r]", value) else value
