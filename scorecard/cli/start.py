"""`demo`, `init` and `schema`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from scorecard.cli import options
from scorecard.cli.options import ConfigPath, Output, Predictions


def demo() -> None:
    """Watch the gate block a model that is better overall and worse in one cell."""
    from scorecard.demo import story

    for part in story(options.view()):
        options.emit(part)


def init(
    predictions: Predictions = None,
    run: Annotated[
        str | None, Option(help="The command that writes your predictions in CI.")
    ] = None,
    action: Annotated[str | None, Option(help="Where the Action is, as OWNER/REPO@COMMIT.")] = None,
    config: ConfigPath = None,
) -> None:
    """Write a thresholds.yaml that fits the predictions, and a workflow. Overwrites nothing."""
    from scorecard.starter.config import write_config
    from scorecard.starter.workflow import write_workflow

    path = config or Path("thresholds.yaml")
    options.say(write_config(path, predictions), *write_workflow(path, run, action))
    flag = shlex.join(["", *options.repeated(None, config=config)])[2:]
    options.say(
        "",
        "Next:",
        f"  scorecard score{flag}",
        "  scorecard keys new",
        f'  scorecard rebase{flag} --reason "First baseline"',
    )


def schema(output: Output = None) -> None:
    """Print the JSON Schema of thresholds.yaml, for editors."""
    import json

    from scorecard.config.schema import for_editors
    from scorecard.metrics.registry import load_plugins

    load_plugins()
    options.emit(json.dumps(for_editors(), indent=1) + "\n", output)
