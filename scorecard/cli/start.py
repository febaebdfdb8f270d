"""`demo`, `init` and `schema`."""

import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from scorecard.cli import options
from scorecard.common import shell
from scorecard.common.errors import InputError
from scorecard.reports import streams


def demo() -> None:
    """Watch the gate block a model that is better overall."""
    from scorecard.demo import story

    for part in story(options.view()):
        streams.emit(part, None)


def init(
    predictions: options.Predictions = None,
    run: Annotated[
        str | None, Option(metavar="COMMAND", description="What writes your predictions in CI.")
    ] = None,
    action: Annotated[
        str | None, Option(metavar="OWNER/REPO@COMMIT", description="Where the Action is.")
    ] = None,
    source: Annotated[
        str | None,
        Option(
            metavar="REQUIREMENT",
            description="What pip installs as scorecard, where a job has no Action.",
        ),
    ] = None,
    ci: Annotated[
        Literal["github", "gitlab"], Option(description="The CI system to write a job for.")
    ] = "github",
    signing: Annotated[
        bool,
        Option("--signing", description="Also write a GitHub workflow that signs new baselines."),
    ] = False,
    public: Annotated[
        bool,
        Option("--public", description="Let digests of the ids and labels enter the repository."),
    ] = False,
    config: options.Config = None,
) -> None:
    """Write a config that fits the predictions, and a CI job.

    It overwrites nothing.
    """
    from scorecard.ledger import keys
    from scorecard.ledger.store import FOLDER_NAME
    from scorecard.starter import origin, workflow
    from scorecard.starter.config import write_config

    if signing and ci != "github":
        raise InputError("--signing writes a GitHub workflow. Leave it out, and rebase locally.")
    path = config or Path("thresholds.yaml")
    streams.say(*write_config(path, predictions or [], public))
    job = workflow.job(path, run, origin.find(action, source))
    streams.say(
        *(workflow.for_gitlab(job) if ci == "gitlab" else workflow.for_github(job, signing))
    )
    flag = f" --config {shell.quote(str(config))}" if config else ""
    reruns = f" {shell.join(predictions)}" if predictions and len(predictions) > 1 else ""
    if (path.parent / FOLDER_NAME).exists():  # which has its baseline already
        return
    steps = [f"score{reruns}{flag}", *["keys new"] * (not keys.default_path().exists())]
    steps.append(f'rebase{reruns}{flag} --reason "First baseline"')
    streams.say("", "Next:", *(f"  scorecard {step}" for step in steps))


def schema(output: options.Output = None, plugin: options.Plugins = None) -> None:
    """Print the JSON Schema of thresholds.yaml, for editors."""
    from scorecard.config.schema import for_editors
    from scorecard.metrics.registry import load_plugins

    options.protect_inputs([output], None, plugin)
    load_plugins()
    streams.emit(json.dumps(for_editors(), indent=1) + "\n", output)
