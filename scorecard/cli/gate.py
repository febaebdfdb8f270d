"""`score`, `check` and `rebase`. Their options are the Python functions' keywords."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from click import command, option

import scorecard
from scorecard import reports
from scorecard.api.results import Result
from scorecard.cli import options
from scorecard.cli.options import ExitError
from scorecard.common import progress


@command()
@options.run
@options.scheduler
@options.grid_output
def score(**given: Any) -> None:
    """Show the grid of one run."""
    _conclude(_report(scorecard.score, **given))


@command()
@options.run
@options.baseline
@option("--only", multiple=True, metavar="GLOB", help="A smoke run: judge only these cells.")
@options.scheduler
@options.grid_output
def check(**given: Any) -> None:
    """Compare a run with the baseline.

    It writes nothing and needs no key, so it is also the dry run before a push.
    """
    _conclude(_report(scorecard.check, **given))


@command()
@options.run
@option("--reason", required=True, help="Why the baseline moves, for reviewers and for the log.")
@option(
    "--accept",
    multiple=True,
    metavar="CELL",
    help="Accept a loss in DOMAIN/CAPABILITY or pooled:CAPABILITY. Globs; repeatable.",
)
@option(
    "--rename",
    multiple=True,
    metavar="OLD=NEW",
    help="Compare a renamed domain or capability as one.",
)
@option("--thresholds-only", is_flag=True, help="Sign the file's rules, and keep the figures.")
@option("--dry-run", is_flag=True, help="Show the result, and write nothing.")
@option("--name", help="Your name in a new ledger. Default: git's user.email.")
@options.key
@options.ledger
@options.scheduler
@options.grid_output
def rebase(**given: Any) -> None:
    """Sign a run as the new baseline."""
    result = _report(scorecard.rebase, **given)
    if result.document["rebase"].get("signers") == 1:
        options.warn(
            "only one key may sign this ledger. If it is lost, the only way on is a new ledger. "
            "Add a second with `scorecard keys add`."
        )
    _conclude(result)


@command("github-action", hidden=True)
def github_action() -> None:
    """The step of action.yml, which takes its inputs from the environment."""
    from scorecard.ci.github.action import main

    raise ExitError(main())


def _report(
    work: Callable[..., Result],
    format: str,
    output: Path | None,
    report: tuple[Path, ...],
    everything: bool,
    **given: Any,
) -> Result:
    with progress.shown():
        result = work(**given)
    for kind, path in [
        (format, output),
        *((reports.BY_SUFFIX[p.suffix.lower()], p) for p in report),
    ]:
        options.emit(
            result.render(kind, options.view(path, everything, *options.repeated(**given))), path
        )
    return result


def _conclude(result: Result) -> None:
    if not result.document.get("passed", True):
        raise ExitError(1)
