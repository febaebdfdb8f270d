"""The commands that reports suggest."""

import glob
from collections.abc import Sequence

from scorecard.common import shell
from scorecard.config.editing import OPTION
from scorecard.config.rules import Rule
from scorecard.config.writing import flow
from scorecard.gate.acceptance import Loss, losses_in
from scorecard.reports import Arguments, View, escaping
from scorecard.reports.model import CheckReport

MOST_NAMED = 8


def losses_of(report: CheckReport) -> list[Loss]:
    """All that a rebase of the run would need accepted, the worst cells first."""
    rank = {cell: at for at, cell in enumerate(report.decision.blocking)}
    found = [loss for pair in report.decision.judgements.items() for loss in losses_in(*pair)]
    return sorted(found, key=lambda loss: rank.get(loss.cell, len(rank)))


def rebase(report: CheckReport, view: View, losses: Sequence[Loss], reason: str) -> list[str]:
    """Its lines. It accepts as little as will cover the losses."""
    others = [loss for loss in losses if not loss.finding.is_curation]
    covered = {(loss.cell, loss.metric) for loss in others}
    curated = [loss for loss in losses if (loss.cell, loss.metric) not in covered]
    cells = list(dict.fromkeys(loss.cell.name for loss in curated))
    parts = [shell.join(["scorecard", "rebase", *view.arguments.runs, *_for_rebase(view)])]
    parts += [_option("--accept", name) for name in _figures(report, others)]
    parts += [_option("--accept-items", name) for name in (["*"] if cells[MOST_NAMED:] else cells)]
    return shell.lines([*parts, _option("--reason", reason)], view.width - 2)


def sign_rules(view: View, rules: Sequence[Rule], reason: str) -> list[str]:
    parts = [shell.join(["scorecard", "rebase", "--thresholds-only", *_for_rebase(view)])]
    parts += [_option(OPTION, flow(rule)) for rule in rules]
    return shell.lines([*parts, _option("--reason", reason)], view.width - 2)


def first_rebase(given: Arguments) -> str:
    return shell.join(
        ["scorecard", "rebase", *given.runs, *given.reading, "--reason", "First baseline"]
    )


def comparing(command: str, view: View) -> list[str]:
    """`check` or `explain`, on the same runs."""
    given = view.arguments
    return [shell.join(["scorecard", command, *given.runs, *given.comparing, *given.reading])]


def _for_rebase(view: View) -> tuple[str, ...]:
    return (*view.arguments.reading, *view.arguments.signing)


def _figures(report: CheckReport, losses: Sequence[Loss]) -> list[str]:
    """A cell's name where all its metrics are meant, and else each figure's."""
    metrics = {
        row.cell: {each.metric for each in row.figures} for row in (*report.cells, *report.pooled)
    }
    lost = {(loss.cell, loss.metric): None for loss in losses}
    everywhere = {
        name
        for name in {metric for _, metric in lost}
        if all((row.cell, name) in lost for row in report.cells if name in metrics[row.cell])
    }

    def named(widely: set[str]) -> list[str]:
        names = []
        for cell, metric in lost:
            if metric in widely:
                names.append(f"*:{glob.escape(metric)}")
            elif all((cell, each) in lost for each in metrics[cell]):
                names.append(cell.name)
            else:
                names.append(f"{cell.name}:{glob.escape(metric)}")
        return list(dict.fromkeys(names))

    is_of_several = len(set().union(*metrics.values())) > 1
    choices = [named(everywhere if len(report.cells) > 2 else set()), named({m for _, m in lost})]
    fitting = (
        names for names in (choices if is_of_several else [named(set())]) if not names[MOST_NAMED:]
    )
    return next(fitting, ["*"])


def _option(name: str, value: str) -> str:
    return f"{name}{'=' if value.startswith('-') else ' '}{escaping.argument(value)}"
