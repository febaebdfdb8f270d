"""`score`, `check` and `rebase`. Their options are the Python functions' keywords."""

import sys
import textwrap
from pathlib import Path
from typing import Any

from click import argument, command, confirm, option

import scorecard
from scorecard import reports
from scorecard.cli import options
from scorecard.cli.options import ExitError
from scorecard.common import progress
from scorecard.reports import failures, streams
from scorecard.reports.escaping import plain

Output = tuple[str, Path | None]  # a format, and its file or else standard output


@command()
@options.run
@options.scheduler
@options.grid_output
def score(**given: Any) -> None:
    """Show the grid of one run."""
    outputs, everything = _outputs(given)
    with progress.shown():
        result = scorecard.score(**given)
    _report(result, outputs, everything, given)


@command(cls=options.Comparing)
@options.run
@options.baseline
@option("--only", multiple=True, metavar="GLOB", help="A smoke run: judge only these cells.")
@options.scheduler
@options.grid_output
def check(**given: Any) -> None:
    """Compare a run with the baseline.

    It writes nothing and needs no key, so it is also the dry run before a push.
    """
    outputs, everything = _outputs(given)
    with progress.shown():
        result = scorecard.check(**given)
    _report(result, outputs, everything, given)
    raise ExitError(0 if result.passed else 1)


@command()
@options.run
@option("--reason", required=True, help="Why the baseline moves, for reviewers and for the log.")
@option(
    "--accept",
    multiple=True,
    metavar="CELL",
    help="Accept a loss in DOMAIN/CAPABILITY or pooled:CAPABILITY, or with :METRIC after it in "
    "that metric alone. Globs; repeatable.",
)
@option(
    "--accept-items",
    multiple=True,
    metavar="CELL",
    help="Accept that items were deleted, relabelled or added there, and no loss on the others.",
)
@option(
    "--meta",
    multiple=True,
    metavar="KEY=VALUE",
    help="Record where the run came from, such as a tracker's id. Repeatable.",
)
@option(
    "--rename",
    multiple=True,
    metavar="OLD=NEW",
    help="Compare a renamed domain or capability as one.",
)
@option("--thresholds-only", is_flag=True, help="Sign the file's rules, and keep the figures.")
@option(
    "--add-rule",
    multiple=True,
    metavar="RULE",
    help="With --thresholds-only: first add this rule, in YAML, to the config's thresholds.",
)
@option("--dry-run", is_flag=True, help="Show the result, and write nothing.")
@option("--name", help="Your name in a new ledger. Default: git's user.email.")
@options.key
@options.ledger
@options.scheduler
@options.grid_output
def rebase(**given: Any) -> None:
    """Sign a run as the new baseline.

    Several runs are reruns of one model, from which the baseline learns its noise.
    """
    from scorecard.reports.model import RebaseReport, RulesReport

    outputs, everything = _outputs(given)
    with progress.shown():
        result = scorecard.rebase(
            **given, ask=_ask if sys.stdin.isatty() and sys.stderr.isatty() else None
        )
    assert isinstance(result.report, RebaseReport | RulesReport)
    if (written := result.report.written) is None:
        _report(result, outputs, everything, given)
        raise ExitError(0 if result.passed else 1)

    # From here on nothing may look like a failure, or the rebase would be run a second time.
    try:
        shown = _report(result, outputs, everything, given)
    except Exception as error:
        shown = False
        streams.warn(f"the report is not complete. {failures.describe(error)[1][0]}")
    if not shown:
        streams.warn(f"entry {written.seq} was written to {written.ledger}. Commit it.")
    if written.signers == 1:
        streams.warn(
            "only one key may sign this ledger. If it is lost, the only way on is a new ledger. "
            "Add a second with `scorecard keys add`."
        )


@command("github-action", hidden=True)
def github_action() -> None:
    """The step of action.yml, which takes its inputs from the environment."""
    from scorecard.ci.github.action import main

    raise ExitError(main())


@command("gitlab-job", hidden=True)
@argument("predictions", nargs=-1)
@option("--config")
@options.plugin
@option("--ledger")
@option("--name", help="Tells apart the notes of gates that share a config.")
def gitlab_job(**given: Any) -> None:
    """The step that `init --ci gitlab` writes: a check, its reports and its note."""
    from scorecard.ci.gitlab.job import main

    raise ExitError(main(**given))


def _ask(question: str) -> bool:
    progress.pause()
    return confirm(f"\r{textwrap.fill(plain(question), options.view().width)}", err=True)


def _outputs(given: dict[str, Any]) -> tuple[list[Output], bool]:
    """Takes the options of the reports out of `given`. Returns the reports, and --all."""
    outputs = [(given.pop("format"), given.pop("output"))]
    outputs += [(reports.BY_SUFFIX[path.suffix.lower()], path) for path in given.pop("report")]
    runs = options.runs_among(given)
    paths = [path for _, path in outputs]
    options.protect_inputs(paths, given["config"], runs, given.get("ledger"), given.get("key"))
    return outputs, given.pop("everything")


def _report(
    result: scorecard.Result, outputs: list[Output], everything: bool, given: dict[str, Any]
) -> bool:
    """Returns whether all of the reports arrived."""
    arguments, is_verdict = options.repeated(**given), isinstance(result, scorecard.CheckResult)
    arrived = [
        streams.emit(
            result.render(format, options.view(path, everything, *arguments)), path, is_verdict
        )
        for format, path in outputs
    ]
    return all(arrived)
