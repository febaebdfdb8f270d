"""The baseline as a table in a README or model card."""

import re

from scorecard.common.errors import InputError
from scorecard.ledger.history import Published
from scorecard.reports import escaping, numbers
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


def render(baseline: Published) -> str:
    rows = []
    for (cell, metric), figure in baseline.grid.figures():
        estimate, level = figure.estimate, baseline.grid.scores(cell).evidence.level
        value = estimate.value if figure.has_evidence else None
        places = numbers.decimals(value)
        span = "" if value is None else numbers.interval(estimate.low, estimate.high, places)
        rows.append(
            [
                "several"
                if cell.combined
                else "all, pooled"
                if cell.domain is None
                else escaping.markdown(cell.domain),
                escaping.markdown(cell.capability.lstrip()),
                escaping.markdown(metric),
                numbers.number(value, places),
                span or "none",
                f"{estimate.scored:,}",
                _LEVELS.get(level, "none"),
                str(baseline.seq),
            ]
        )
    head = ("Domain", "Capability", "Metric", "Value", "95% interval", "Items", "Evidence", "Entry")
    source = f"From ledger entry {baseline.seq} (`{baseline.hash[:12]}`) of {baseline.time[:10]}."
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
