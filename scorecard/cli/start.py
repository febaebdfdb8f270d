"""`demo`, `init` and `schema`."""

import json
import shlex
from pathlib import Path

from click import command, option

from scorecard.cli import options
from scorecard.reports import streams


@command()
def demo() -> None:
    """Watch the gate block a model that is better overall."""
    from scorecard.demo import story

    for part in story(options.view()):
        streams.emit(part, None)


@command()
@options.run
@option("--run", metavar="COMMAND", help="What writes your predictions in CI.")
@option("--action", metavar="OWNER/REPO@COMMIT", help="Where the Action is.")
def init(predictions: str | None, config: Path | None, run: str | None, action: str | None) -> None:
    """Write a config that fits the predictions, and a workflow.

    It overwrites nothing.
    """
    from scorecard.starter.config import write_config
    from scorecard.starter.workflow import write_workflow

    path = config or Path("thresholds.yaml")
    streams.say(*write_config(path, predictions), *write_workflow(path, run, action))
    flag = f" --config {shlex.quote(str(config))}" if config else ""
    steps = (f"score{flag}", "keys new", f'rebase{flag} --reason "First baseline"')
    streams.say("", "Next:", *(f"  scorecard {step}" for step in steps))


@command()
@option("--output", type=options.PATH, help="Write it to this file.")
def schema(output: Path | None) -> None:
    """Print the JSON Schema of thresholds.yaml, for editors."""
    from scorecard.config.schema import for_editors
    from scorecard.metrics.registry import load_plugins

    options.protect_inputs([output], config=None)
    load_plugins()
    streams.emit(json.dumps(for_editors(), indent=1) + "\n", output)
