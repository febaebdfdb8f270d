"""`demo` and `init`."""

import shlex
from pathlib import Path

from scorecard.cli import options
from scorecard.cli.options import ConfigPath, Predictions


def demo() -> None:
    """Watch the gate block a model that is better overall and worse in one cell."""
    from scorecard.demo import story

    for part in story(options.view()):
        options.emit(part)


def init(predictions: Predictions = None, config: ConfigPath = None) -> None:
    """Write a thresholds.yaml that fits the predictions. Overwrites nothing."""
    from scorecard.starter.config import write_config

    path = config or Path("thresholds.yaml")
    options.say(write_config(path, predictions))
    flag = shlex.join(["", *options.repeated(None, config=config)])[2:]
    options.say(
        "",
        "Next:",
        f"  scorecard score{flag}",
        "  scorecard keys new",
        f'  scorecard rebase{flag} --reason "First baseline"',
    )
