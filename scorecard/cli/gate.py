"""`score`, `check` and `rebase`, and the steps of CI jobs."""

import sys
import textwrap
from pathlib import Path
from typing import Annotated

from typer import Option, confirm

import scorecard
from scorecard import reports
from scorecard.cli import options
from scorecard.cli.options import ExitError
from scorecard.common import progress
from scorecard.reports import failures, streams
from scorecard.reports.escaping import plain

Outputs = list[tuple[str, Path | None]]  # each a format, and its file or else standard output


def score(
    predictions: options.Predictions = None,
    config: options.Config = None,
    plugin: options.Plugins = None,
    scheduler: options.Scheduler = None,
    format: options.GridFormat = "text",
    output: options.Output = None,
    report: options.Reports = None,
    everything: options.Everything = False,
) -> None:
    """Show the figures of one run, cell by cell."""
    options.protect_inputs([output, *(report or ())], config, predictions, plugin)
    with progress.shown():
        result = scorecard.score(predictions, config=config, scheduler=scheduler)
    _report(result, _outputs(format, output, report), everything)


def check(
    predictions: options.Predictions = None,
    against: options.Against = None,
    base: options.Base = None,
    only: Annotated[
        list[str] | None,
        Option(metavar="GLOB", description="For a quick trial, judge only these cells."),
    ] = None,
    config: options.Config = None,
    ledger: options.Ledger = None,
    plugin: options.Plugins = None,
    scheduler: options.Scheduler = None,
    format: options.GridFormat = "text",
    output: options.Output = None,
    report: options.Reports = None,
    everything: options.Everything = False,
) -> None:
    """Compare a run with the baseline, and pass or block it.

    It changes nothing and needs no key, so it is also the dry run before a push.
    """
    options.protect_inputs(
        [output, *(report or ())], config, predictions, against, plugin, ledger=ledger
    )
    with progress.shown():
        result = scorecard.check(
            predictions,
            config=config,
            against=against,
            ledger=ledger,
            base=base,
            only=only or (),
            scheduler=scheduler,
        )
    _report(result, _outputs(format, output, report), everything)
    raise ExitError(0 if result.passed else 1)


def rebase(
    reason: Annotated[
        str,
        Option(
            metavar="TEXT", description="Why the baseline moves, for reviewers and for the log."
        ),
    ],
    predictions: options.Predictions = None,
    accept: Annotated[
        list[str] | None,
        Option(
            metavar="CELL",
            description="Accept a loss in DOMAIN/CAPABILITY or pooled:CAPABILITY, or with :METRIC after it in "
            "that metric alone. Globs; repeatable.",
        ),
    ] = None,
    accept_items: Annotated[
        list[str] | None,
        Option(
            metavar="CELL",
            description="Accept that items were deleted, relabelled or added there, and no loss on the others.",
        ),
    ] = None,
    meta: Annotated[
        list[str] | None,
        Option(
            metavar="KEY=VALUE",
            description="Record where the run came from, such as a tracker's id. Repeatable.",
        ),
    ] = None,
    rename: Annotated[
        list[str] | None,
        Option(metavar="OLD=NEW", description="Compare a renamed domain or capability as one."),
    ] = None,
    thresholds_only: Annotated[
        bool,
        Option("--thresholds-only", description="Sign the config's rules, and keep the figures."),
    ] = False,
    add_rule: Annotated[
        list[str] | None,
        Option(
            metavar="RULE",
            description="With --thresholds-only: first add this rule, in YAML, to the config's thresholds.",
        ),
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", description="Show the result, and write nothing.")
    ] = False,
    name: Annotated[
        str | None,
        Option(metavar="TEXT", description="Your name in a new ledger. Default: git's user.email."),
    ] = None,
    key: options.Key = None,
    config: options.Config = None,
    ledger: options.Ledger = None,
    plugin: options.Plugins = None,
    scheduler: options.Scheduler = None,
    format: options.GridFormat = "text",
    output: options.Output = None,
    report: options.Reports = None,
    everything: options.Everything = False,
) -> None:
    """Sign a run as the new baseline.

    Several runs are reruns of one model, from which the baseline learns its noise.
    """
    from scorecard.reports.model import RebaseReport, RulesReport

    options.protect_inputs(
        [output, *(report or ())], config, predictions, plugin, ledger=ledger, key=key
    )
    outputs = _outputs(format, output, report)
    with progress.shown():
        result = scorecard.rebase(
            predictions,
            reason=reason,
            config=config,
            ledger=ledger,
            key=key,
            name=name,
            accept=accept or (),
            accept_items=accept_items or (),
            rename=rename or (),
            meta=meta or (),
            thresholds_only=thresholds_only,
            add_rule=add_rule or (),
            dry_run=dry_run,
            scheduler=scheduler,
            ask=_ask if sys.stdin.isatty() and sys.stderr.isatty() else None,
        )
    assert isinstance(result.report, RebaseReport | RulesReport)
    if (written := result.report.written) is None:
        _report(result, outputs, everything)
        raise ExitError(0 if result.passed else 1)

    # From here on nothing may look like a failure, or the rebase would be run a second time.
    try:
        shown = _report(result, outputs, everything)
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


def github_action() -> None:
    """The step of action.yml, which takes its inputs from the environment."""
    from scorecard.ci.github.action import main

    raise ExitError(main())


def gitlab_job(
    predictions: options.Predictions = None,
    config: Annotated[str | None, Option()] = None,
    ledger: Annotated[str | None, Option()] = None,
    plugin: options.Plugins = None,
    name: Annotated[
        str | None, Option(description="Tells apart the notes of gates that share a config.")
    ] = None,
) -> None:
    """The step that `init --ci gitlab` writes: a check, its reports and its note."""
    from scorecard.ci.gitlab.job import main

    raise ExitError(main(predictions, config, ledger, name))


def _ask(question: str) -> bool:
    progress.end()
    return confirm(textwrap.fill(plain(question), options.view().width), err=True)


def _outputs(format: str, output: Path | None, more: list[Path] | None) -> Outputs:
    return [
        (format, output),
        *((reports.BY_SUFFIX[path.suffix.lower()], path) for path in more or ()),
    ]


def _report(result: scorecard.Result, outputs: Outputs, everything: bool) -> bool:
    """Returns whether all of the reports arrived."""
    is_verdict = isinstance(result, scorecard.CheckResult)
    arrived = [
        streams.emit(result.render(format, options.view(path, everything)), path, is_verdict)
        for format, path in outputs
    ]
    return all(arrived)
