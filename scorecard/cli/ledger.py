"""`verify`, `log`, `publish` and `keys`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from scorecard.cli import options
from scorecard.common import shell
from scorecard.common.errors import InputError, count
from scorecard.reports import streams

if TYPE_CHECKING:
    from scorecard.ledger.entry import Entry
    from scorecard.ledger.store import Ledger

keys = Typer(
    description="Make a key, and manage who may sign.", no_args_is_help=True, rich_markup_mode=None
)
Reason = Annotated[str, Option(metavar="TEXT", description="Why, for the log.")]


def _open(config: Path | None, ledger: Path | None) -> Ledger:
    from scorecard.config.settings import load_config
    from scorecard.ledger.store import open_ledger

    return open_ledger(load_config(config), ledger)


def verify(
    base: options.Base = None,
    config: options.Config = None,
    ledger: options.Ledger = None,
    plugin: options.Plugins = None,
    format: options.PlainFormat = "text",
    output: options.Output = None,
) -> None:
    """Check every signature, link and item file of the ledger."""
    from scorecard.api.jobs import held
    from scorecard.ledger import history
    from scorecard.reports.history import render_verified

    options.protect_inputs([output], config, plugin, ledger=ledger)
    facts = history.verified(held(_open(config, ledger), base))
    streams.emit(render_verified(facts, format, options.view(output)), output, is_verdict=True)


def log(
    last: Annotated[
        int, Option(ge=1, metavar="NUMBER", description="How many entries to show.")
    ] = 20,
    trend: Annotated[
        bool, Option("--trend", description="Show each figure's course instead.")
    ] = False,
    between: Annotated[
        tuple[int, int] | None, Option(metavar="A B", description="Compare two entries, by number.")
    ] = None,
    config: options.Config = None,
    ledger: options.Ledger = None,
    plugin: options.Plugins = None,
    format: options.Format = "text",
    output: options.Output = None,
    everything: options.Everything = False,
) -> None:
    """Show who moved the baseline, when, why and by how much."""
    from scorecard.ledger import history
    from scorecard.reports import history as report

    options.protect_inputs([output], config, plugin, ledger=ledger)
    book, view = _open(config, ledger), options.view(output, everything)
    if between:
        text = report.render_between(history.between(book, *between), format, view)
    elif trend:
        text = report.render_trend(history.trend(book, last), format, view)
    else:
        text = report.render(history.log(book, last), format, view)
    streams.emit(text, output)


def publish(
    file: Annotated[Path, Argument(metavar="FILE", readable=False, description="A Markdown file.")],
    check: Annotated[
        bool, Option("--check", description="Write nothing, and fail if the table is out of date.")
    ] = False,
    config: options.Config = None,
    ledger: options.Ledger = None,
    plugin: options.Plugins = None,
) -> None:
    """Keep a table in a Markdown file equal to the baseline."""
    from scorecard.api.arguments import of_call
    from scorecard.ledger import history, store
    from scorecard.reading.folders import SUFFIXES
    from scorecard.reports import card

    if file.suffix.lower() in SUFFIXES:
        raise InputError(f"{file} is named like a table of results. Name a Markdown file.")
    options.protect_inputs([file], config, plugin, ledger=ledger)
    baseline = history.published(_open(config, ledger))
    # Bytes that are not UTF-8 are carried through as they are.
    old = file.read_bytes().decode(errors="surrogateescape") if file.exists() else ""
    if "\0" in old:
        raise InputError(f"{file} is not UTF-8 text. Save it as UTF-8.")
    new = card.with_table(old, card.render(baseline), str(file))
    if new == old:
        streams.say(f"{file} matches entry {baseline.seq}.")
    elif check:
        command = shell.join(
            ["scorecard", "publish", str(file), *of_call(None, config, ledger=ledger).reading]
        )
        streams.say(f"{file} differs from entry {baseline.seq}. To update it:", f"  {command}")
        raise options.ExitError(1)
    else:
        store.write_atomically(file.resolve(), new.encode(errors="surrogateescape"))
        streams.say(f"Wrote entry {baseline.seq} into {file}.")


@keys.command()
def new(path: Annotated[Path | None, Argument(metavar="PATH", readable=False)] = None) -> None:
    """Make an Ed25519 signing key.

    PATH defaults to ~/.ssh/scorecard_ed25519.
    """
    from scorecard.ledger import keys

    target = path or keys.default_path()
    signer = keys.new_key(target, keys.own_name(Path()))
    streams.say(
        f"Wrote {target} and {target}.pub",
        f"  {keys.fingerprint(signer.public)}",
        "It has no passphrase. Keep it secret and keep a backup.",
        f"Sign with it by passing --key {target}." if path else "`scorecard rebase` will find it.",
    )


@keys.command("list")
def list_keys(
    config: options.Config = None, ledger: options.Ledger = None, plugin: options.Plugins = None
) -> None:
    """Show who may sign the next entry."""
    from scorecard.ledger.keys import fingerprint

    signers = _open(config, ledger).latest.signers.items()
    streams.say(*(f"{fingerprint(key)}  {key.split()[0]}  {name}" for key, name in signers))


@keys.command()
def add(
    public_key: Annotated[str, Argument(metavar="PUBLIC_KEY")],
    name: Annotated[
        str | None, Option(metavar="TEXT", description="Its owner. Default: the key's comment.")
    ] = None,
    reason: Reason = "Add a key",
    key: options.Key = None,
    config: options.Config = None,
    ledger: options.Ledger = None,
    plugin: options.Plugins = None,
) -> None:
    """Let another key sign.

    PUBLIC_KEY is a .pub file, or its text.
    """
    from scorecard.ledger import signers

    _tell(signers.add(_open(config, ledger), key, public_key, name, reason))


@keys.command()
def revoke(
    which: Annotated[str, Argument(metavar="WHICH")],
    reason: Reason = "Revoke a key",
    key: options.Key = None,
    config: options.Config = None,
    ledger: options.Ledger = None,
    plugin: options.Plugins = None,
) -> None:
    """Stop a key from signing.

    WHICH is a name or fingerprint from `keys list`, or a .pub file. What it signed stays valid.
    """
    from scorecard.ledger import signers

    _tell(signers.revoke(_open(config, ledger), key, which, reason))


def _tell(entry: Entry) -> None:
    streams.say(f"Entry {entry.seq} lists {count(len(entry.signers), 'key')}. Commit the ledger.")
