"""The baseline as a table in a README or model card."""

import re

from scorecard.common.errors import InputError
from scorecard.reports import Document, escaping, phrases
from scorecard.reports.markdown import table

START, END = "<!-- scorecard:start -->", "<!-- scorecard:end -->"
# Only held-out data earns the word "measured".
_LEVELS = {
    "L0": "L0, synthetic or undeclared",
    "L1": "L1, replayed",
    "L2": "L2, controlled study",
    "L3": "L3, measured on held-out data",
    "L4": "L4, measured in a field pilot",
    "L5": "L5, measured in production",
}


def render(baseline: Document) -> str:
    rows = []
    for figure in baseline["figures"]:
        value = figure["value"] if figure["has_evidence"] else None
        places = phrases.decimals(value)
        span = phrases.interval(figure["low"], figure["high"], places) or "none"
        domain = "all, pooled" if figure["domain"] is None else escaping.markdown(figure["domain"])
        names = [domain, *map(escaping.markdown, (figure["capability"], figure["metric"]))]
        figures = [
            phrases.number(value, places),
            "none" if value is None else span,
            f"{figure['scored']:,}",
        ]
        rows.append(
            [*names, *figures, _LEVELS.get(figure["evidence"], "none"), str(baseline["seq"])]
        )
    head = ("Domain", "Capability", "Metric", "Value", "95% interval", "Items", "Evidence", "Entry")
    source = f"From ledger entry {baseline['seq']} (`{baseline['hash'][:12]}`) of {baseline['time'][:10]}."
    return f"{table(head, rows)}\n\n{source}"


def with_table(document: str, content: str, name: str) -> str:
    """Replaces what stands between the markers, or adds them at the end. All else is kept."""
    newline = "\r\n" if "\r\n" in document else "\n"
    marked = f"{START}\n\n{content}\n\n{END}".replace("\n", newline)
    starts, ends = (
        list(re.finditer(rf"(?m)(?:^|(?<=\ufeff)){mark}(?=[ \t]*\r?$)", document))
        for mark in (START, END)
    )
    if not starts and not ends:
        return (
            document + newline * (bool(document) + (document[-1:] not in "\n")) + marked + newline
        )
    if len(starts) != 1 or len(ends) != 1 or ends[0].start() < starts[0].start():
        raise InputError(
            f"{name} needs one line {START} and, after it, one line {END}. Mend the markers."
        )
    return document[: starts[0].start()] + marked + document[ends[0].end() :]
