"""The command line. A command parses, calls the library and prints; imports wait until it runs."""

from typing import Annotated

import typer

import scorecard
from scorecard.cli import advice, gate, ledger, start
from scorecard.cli.options import ExitError

app = typer.Typer(
    help="A regression gate for ML and LLM evaluations. Try `scorecard demo`.",
    epilog="Exit codes: 0 passed, 1 blocked, 2 bad input, 3 ledger missing or untrusted.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    start.demo,
    start.init,
    gate.score,
    gate.check,
    gate.rebase,
    advice.explain,
    advice.calibrate,
    ledger.verify,
    ledger.log,
    ledger.publish,
    start.schema,
):
    app.command()(command)
app.command(hidden=True)(gate.github_action)
app.add_typer(ledger.keys, name="keys")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"scorecard {scorecard.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def invoke(arguments: list[str]) -> int:
    try:
        typer.main.get_command(app).main(arguments, "scorecard", windows_expand_args=False)
    except ExitError as verdict:
        return verdict.args[0]
    except SystemExit as done:
        # The parser exits with 1 when it is interrupted, and 1 is the gate's alone.
        return 130 if done.code == 1 else int(done.code or 0)
    return 0
