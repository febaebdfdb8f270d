"""The part of a first config that concerns a harness's log, which brings its own metrics."""

from scorecard.common.errors import listing
from scorecard.config.writing import flow
from scorecard.reading.harnesses.log import COSTS
from scorecard.runs.run import Run
from scorecard.scoring.scored import score_run
from scorecard.starter.metrics import Pick

_MAY_BE_SHARES = ("accuracy", "mean", "ratio", "stated")


def picks(run: Run) -> dict[str, Pick]:
    """The scores that are gated, each with a limit that suits its scale."""
    larger = {
        name
        for (_, name), figure in score_run(run, 0).grid.figures()
        if abs(figure.estimate.value or 0) > 1
    }
    return {
        name: Pick(
            each, "", None if each["kind"] in _MAY_BE_SHARES and name not in larger else 0.02
        )
        for name, each in run.plan.config.default_metrics.items()
    }


def scores(run: Run) -> list[str]:
    lines = [
        f"# Every score in the logs is gated. Now: {listing(map(flow, run.plan.config.default_metrics), 6)}."
    ]
    if names := run.plan.config.undirected:
        lines += [
            "# The logs do not say which way is better for these, so a move either way blocks.",
            "# Write higher or lower, or ignore.",
            "scores:",
            *(f"  {flow(name)}: neither" for name in names),
        ]
    return lines


def offers(run: Run) -> list[str]:
    """Rules that are commented out. A rule that names one of these is all it takes to gate it."""
    return [
        f"  # - {{metric: {name}, max_relative_drop: 0.2}}   # gates the logs' {name} too"
        for name, score in run.plan.table.scores.items()
        if name in COSTS and score.optional
    ]
