"""The command line. A command parses, calls the library and prints; imports wait until it runs."""

from typing import Annotated

import typer

import scorecard
from scorecard.cli import advice, gate, ledger, start
from scorecard.cli.options import Comparing, ExitError

app = typer.Typer(
    epilog="Exit codes: 0 passed, 1 blocked, 2 bad input, 3 ledger missing or untrusted.",
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    rich_markup_mode=None,  # plain help, which needs no rich
)
for _command in (start.demo, start.init, gate.score):
    app.command()(_command)
app.command(cls=Comparing)(gate.check)
app.command(cls=Comparing)(advice.explain)
for _other in (
    advice.compare,
    gate.rebase,
    advice.calibrate,
    ledger.verify,
    ledger.log,
    ledger.publish,
    start.schema,
):
    app.command()(_other)
app.add_typer(ledger.keys, name="keys")
app.command(hidden=True)(gate.github_action)
app.command(hidden=True)(gate.gitlab_job)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"scorecard {scorecard.__version__}")
        raise typer.Exit


@app.callback()
def _main(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_show_version, is_eager=True, description="Show the version."
        ),
    ] = False,
) -> None:
    """A regression gate for ML and LLM evaluations. Try `scorecard demo`."""


def invoke(arguments: list[str]) -> int:
    try:
        typer.main.get_command(app).main(arguments, "scorecard", windows_expand_args=False)
    except ExitError as verdict:
        return verdict.args[0]
    except SystemExit as done:
        # The parser exits with 1 when it is interrupted, and 1 is the gate's alone.
        return 130 if done.code == 1 else int(done.code or 0)
    return 0
