"""The report of `calibrate`. As a whole it is YAML, ready to paste."""

import textwrap

from scorecard.advice.calibration import Calibration
from scorecard.common import shell
from scorecard.common.cells import Cell
from scorecard.config.writing import flow, selector
from scorecard.reports import Arguments
from scorecard.reports.escaping import plain


def render(found: Calibration, given: Arguments) -> str:
    summary = (
        f"Today's thresholds block {found.blocked} of {found.pairs} comparisons between these "
        f"{found.runs} runs: a false-alarm rate of {found.false_alarm_rate:.0%}. With the limits "
        f"below, an unchanged model should block in at most {found.rate * 100:g}% of checks."
    )
    if found.runs < 5:
        summary += " With under five runs they are rough."
    summary += " Add the rules at the end of thresholds, and sign them with the first command."
    summary += " Or leave them out and sign these runs with the second, which catches more."
    commands = [
        ["--thresholds-only", *given.reading, "--reason", "Calibrate the limits"],
        [*given.runs, *given.reading, "--reason", "Measure the noise"],
    ]
    lines = [
        *textwrap.wrap(summary, 80, initial_indent="# ", subsequent_indent="# "),
        *(f"#   {plain(shell.join(['scorecard', 'rebase', *each]))}" for each in commands),
        "thresholds:",
    ]
    for limit in found.limits:
        rule = selector(Cell(limit.domain, limit.capability), limit.metric)
        if limit.never_blocks:
            lines.append(
                f"  # Too few items or too unlike runs for a limit that could block: {flow(rule)}"
            )
        else:
            rule["max_drop"] = limit.max_drop
            if limit.max_relative_drop is not None:
                rule["max_relative_drop"] = limit.max_relative_drop
            lines.append(f"  - {flow(rule)}")
    return "\n".join(lines) + "\n"
