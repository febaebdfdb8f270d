"""`verify`, `log`, `publish` and `keys`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import IntRange, argument, command, group, option

from scorecard.cli import options
from scorecard.common.errors import InputError, count
from scorecard.reports import streams

if TYPE_CHECKING:
    from scorecard.ledger.entry import Entry
    from scorecard.ledger.store import Ledger

_place = options.several(options.config, options.ledger)


def _open(config: Path | None, ledger: Path | None) -> Ledger:
    from scorecard.config.settings import load_config
    from scorecard.ledger.store import open_ledger

    return open_ledger(load_config(config), ledger)


@command()
@options.base
@_place
@options.output(("text", "json"))
def verify(base: str | None, format: str, output: Path | None, **place: Any) -> None:
    """Check every signature, link and item file of the ledger."""
    from scorecard.api.jobs import held
    from scorecard.ledger import history
    from scorecard.reports.history import render_verified

    options.protect_inputs([output], **place)
    facts = history.verified(held(_open(**place), base))
    streams.emit(render_verified(facts, format, options.view(output)), output, is_verdict=True)


@command()
@option("--last", type=IntRange(1), default=20, show_default=True, help="How many entries to show.")
@option("--trend", is_flag=True, help="Show each figure's course instead.")
@option("--between", type=(int, int), metavar="A B", help="Compare two entries, by number.")
@_place
@options.output()
@options.everything
def log(
    last: int,
    trend: bool,
    between: tuple[int, int] | None,
    format: str,
    output: Path | None,
    everything: bool,
    **place: Any,
) -> None:
    """Show who moved the baseline, when, why and by how much."""
    from scorecard.ledger import history
    from scorecard.reports import history as report

    options.protect_inputs([output], **place)
    book, view = _open(**place), options.view(output, everything)
    if between:
        text = report.render_between(history.between(book, *between), format, view)
    elif trend:
        text = report.render_trend(history.trend(book, last), format, view)
    else:
        text = report.render(history.log(book, last), format, view)
    streams.emit(text, output)


@command()
@argument("file", type=options.PATH)
@option("--check", is_flag=True, help="Write nothing, and fail if the table is out of date.")
@_place
def publish(file: Path, check: bool, **place: Any) -> None:
    """Keep a table in a Markdown file equal to the baseline."""
    from scorecard.ledger import history, store
    from scorecard.reading.folders import SUFFIXES
    from scorecard.reports import card

    if file.suffix.lower() in SUFFIXES:
        raise InputError(f"{file} is named like a table of results. Name a Markdown file.")
    options.protect_inputs([file], **place)
    baseline = history.published(_open(**place))
    # Bytes that are not UTF-8 are carried through as they are.
    old = file.read_bytes().decode(errors="surrogateescape") if file.exists() else ""
    if "\0" in old:
        raise InputError(f"{file} is not UTF-8 text. Save it as UTF-8.")
    new = card.with_table(old, card.render(baseline), str(file))
    if new == old:
        streams.say(f"{file} matches entry {baseline.seq}.")
    elif check:
        streams.say(f"{file} differs from entry {baseline.seq}. Run `scorecard publish {file}`.")
        raise options.ExitError(1)
    else:
        store.write_atomically(file.resolve(), new.encode(errors="surrogateescape"))
        streams.say(f"Wrote entry {baseline.seq} into {file}.")


@group()
def keys() -> None:
    """Make a key, and manage who may sign."""


@keys.command()
@argument("path", type=options.PATH, required=False)
def new(path: Path | None) -> None:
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
@_place
def list_keys(**place: Any) -> None:
    """Show who may sign the next entry."""
    from scorecard.ledger.keys import fingerprint

    signers = _open(**place).latest.signers.items()
    streams.say(*(f"{fingerprint(key)}  {key.split()[0]}  {name}" for key, name in signers))


@keys.command()
@argument("public_key", type=options.LOCATION)
@option("--name", help="Its owner. Default: the key's comment.")
@option("--reason", default="Add a key", help="Why, for the log.")
@options.key
@_place
def add(public_key: str, name: str | None, reason: str, key: Path | None, **place: Any) -> None:
    """Let another key sign.

    PUBLIC_KEY is a .pub file, or its text.
    """
    from scorecard.ledger import signers

    _tell(signers.add(_open(**place), key, public_key, name, reason))


@keys.command()
@argument("which")
@option("--reason", default="Revoke a key", help="Why, for the log.")
@options.key
@_place
def revoke(which: str, reason: str, key: Path | None, **place: Any) -> None:
    """Stop a key from signing.

    WHICH is a name or fingerprint from `keys list`, or a .pub file. What it signed stays valid.
    """
    from scorecard.ledger import signers

    _tell(signers.revoke(_open(**place), key, which, reason))


def _tell(entry: Entry) -> None:
    streams.say(f"Entry {entry.seq} lists {count(len(entry.signers), 'key')}. Commit the ledger.")
