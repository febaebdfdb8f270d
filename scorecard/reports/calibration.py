"""The report of `calibrate`. As a whole it is YAML, ready to paste."""

import textwrap

from scorecard.common.cells import Cell
from scorecard.config.writing import flow, selector
from scorecard.reports import Document


def render(document: Document) -> str:
    runs = document["runs"]
    summary = (
        f"Today's thresholds block {document['blocked']} of {document['pairs']} comparisons between "
        f"these {runs} runs: a false-alarm rate of {document['false_alarm_rate']:.0%}. With the limits "
        f"below, an unchanged model should block in at most {document['rate'] * 100:g}% of checks."
        + " With under five runs they are rough." * (runs < 5)
        + " Add the rules at the end of thresholds, then run `scorecard rebase --thresholds-only`."
    )
    lines = [
        *textwrap.wrap(summary, 80, initial_indent="# ", subsequent_indent="# "),
        "thresholds:",
    ]
    for limit in document["limits"]:
        rule = selector(Cell(limit["domain"], limit["capability"]), limit["metric"])
        if limit["never_blocks"]:
            lines.append(
                f"  # Too few items or too unlike runs for a limit that could block: {flow(rule)}"
            )
        else:
            lines.append(f"  - {flow(rule | {'max_drop': limit['max_drop']})}")
    return "\n".join(lines) + "\n"
