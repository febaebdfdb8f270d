"""`verify`, `log`, `publish` and `keys`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from scorecard.cli import options
from scorecard.cli.options import (
    Base,
    ConfigPath,
    Everything,
    Format,
    FormatOption,
    KeyPath,
    LedgerPath,
    Output,
    Reason,
)
from scorecard.errors import InputError, count

if TYPE_CHECKING:
    from scorecard.ledger.store import Ledger

keys = Typer(help="Make a key, and manage who may sign.", no_args_is_help=True)


def _open(config: Path | None, ledger: Path | None) -> "Ledger":
    from scorecard.config.settings import load_config
    from scorecard.ledger.store import open_ledger

    return open_ledger(load_config(config), ledger)


def verify(
    base: Base = None,
    config: ConfigPath = None,
    ledger: LedgerPath = None,
    format: FormatOption = Format.text,
    output: Output = None,
) -> None:
    """Check every signature, link and item file of the ledger."""
    from scorecard.api import trusted
    from scorecard.ledger import history
    from scorecard.reports.history import render_verified

    facts = history.verified(trusted(_open(config, ledger), base))
    options.emit(render_verified(facts, format, options.view(output)), output)


def log(
    last: Annotated[int, Option(min=1, help="How many entries to show.")] = 20,
    trend: Annotated[bool, Option("--trend", help="Show each figure's course instead.")] = False,
    between: Annotated[
        tuple[int, int] | None, Option(help="Compare two entries, by number.")
    ] = None,
    config: ConfigPath = None,
    ledger: LedgerPath = None,
    format: FormatOption = Format.text,
    output: Output = None,
    everything: Everything = False,
) -> None:
    """Show who moved the baseline, when, why and by how much."""
    from scorecard.ledger import history
    from scorecard.reports import history as report

    book, view = _open(config, ledger), options.view(output, everything)
    if between:
        text = report.render_between(history.between(book, *between), format, view)
    elif trend:
        text = report.render_trend(history.trend(book, last), format, view)
    else:
        text = report.render(history.log(book, last), format, view)
    options.emit(text, output)


def publish(
    file: Annotated[Path, Argument(help="A README or model card, in Markdown.")],
    check: Annotated[
        bool, Option("--check", help="Write nothing; fail if it is out of date.")
    ] = False,
    config: ConfigPath = None,
    ledger: LedgerPath = None,
) -> None:
    """Keep a marked table in a document equal to the baseline."""
    from scorecard.ledger import history, store
    from scorecard.reports import card

    baseline = history.figures(_open(config, ledger))
    # Bytes that are not UTF-8 are carried through as they are.
    old = file.read_bytes().decode(errors="surrogateescape") if file.exists() else ""
    if "\0" in old:
        raise InputError(f"{file} is not UTF-8 text. Save it as UTF-8.")
    new = card.with_table(old, card.render(baseline), str(file))
    if new == old:
        options.say(f"{file} matches entry {baseline['seq']}.")
    elif check:
        options.say(f"{file} differs from entry {baseline['seq']}. Run `scorecard publish {file}`.")
        raise options.ExitError(1)
    else:
        store.write_atomically(file.resolve(), new.encode(errors="surrogateescape"))
        options.say(f"Wrote entry {baseline['seq']} into {file}.")


@keys.command()
def new(
    path: Annotated[Path | None, Argument(help="Default: ~/.ssh/scorecard_ed25519.")] = None,
) -> None:
    """Make an Ed25519 signing key."""
    from scorecard.ledger import keys

    target = path or keys.default_path()
    signer = keys.new_key(target, keys.own_name(Path()))
    options.say(
        f"Wrote {target} and {target}.pub",
        f"  {keys.fingerprint(signer.public)}",
        "It has no passphrase. Keep it secret and keep a backup.",
        f"Sign with it by passing --key {target}." if path else "`scorecard rebase` will find it.",
    )


@keys.command("list")
def list_keys(config: ConfigPath = None, ledger: LedgerPath = None) -> None:
    """Show who may sign the next entry."""
    from scorecard.ledger.keys import fingerprint

    signers = _open(config, ledger).latest.signers.items()
    options.say(*(f"{fingerprint(key)}  {key.split()[0]}  {name}" for key, name in signers))


@keys.command()
def add(
    public_key: Annotated[str, Argument(help="A .pub file, or its text.")],
    name: Annotated[str | None, Option(help="Its owner. Default: the key's comment.")] = None,
    reason: Reason = "Add a key",
    key: KeyPath = None,
    config: ConfigPath = None,
    ledger: LedgerPath = None,
) -> None:
    """Let another key sign."""
    from scorecard.ledger import signers

    entry = signers.add(_open(config, ledger), key, public_key, name, reason)
    options.say(f"Entry {entry.seq} lists {count(len(entry.signers), 'key')}. Commit the ledger.")


@keys.command()
def revoke(
    which: Annotated[str, Argument(help="A name or fingerprint from `keys list`, or a .pub file.")],
    reason: Reason = "Revoke a key",
    key: KeyPath = None,
    config: ConfigPath = None,
    ledger: LedgerPath = None,
) -> None:
    """Stop a key from signing. What it signed before stays valid."""
    from scorecard.ledger import signers

    entry = signers.revoke(_open(config, ledger), key, which, reason)
    options.say(f"Entry {entry.seq} lists {count(len(entry.signers), 'key')}. Commit the ledger.")
