"""`verify`, `log` and `keys`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from scorecard.cli import options
from scorecard.cli.options import ConfigPath, Everything, Format, FormatOption, LedgerPath, Output
from scorecard.errors import count
from scorecard.jsontext import to_json

if TYPE_CHECKING:
    from scorecard.ledger.store import Ledger

keys = Typer(help="Make a signing key.", no_args_is_help=True)


def _open(config: Path | None, ledger: Path | None) -> "Ledger":
    from scorecard.config.settings import load_config
    from scorecard.ledger.store import open_ledger

    return open_ledger(load_config(config), ledger)


def verify(
    config: ConfigPath = None,
    ledger: LedgerPath = None,
    format: FormatOption = Format.text,
    output: Output = None,
) -> None:
    """Check every signature, link and item file of the ledger."""
    from scorecard.ledger import history

    book = _open(config, ledger)
    latest, (files, private) = book.latest, history.verify_items(book)
    lines = [
        f"Verified up to entry {latest.seq}: signatures, links and {count(files, 'item file')}.",
        f"Its SHA-256 is {latest.hash}.",
        "The tail is unchecked: a chain cannot show that its last entries were removed, or",
        "that it was rebuilt. Compare that hash with a copy that you trust.",
    ]
    if private:
        lines.append(f"Private item files ({private:,}) are checked when `check` reads them.")
    facts = {"format": 1, "seq": latest.seq, "hash": latest.hash, "tail_checked": False}
    options.emit(to_json(facts) if format == "json" else "\n".join(lines) + "\n", output)


def log(
    last: Annotated[int, Option(min=1, help="How many entries to show.")] = 20,
    config: ConfigPath = None,
    ledger: LedgerPath = None,
    format: FormatOption = Format.text,
    output: Output = None,
    everything: Everything = False,
) -> None:
    """Show who moved the baseline, when, why and by how much."""
    from scorecard.ledger import history
    from scorecard.reports.history import render

    entries = history.log(_open(config, ledger), last)
    options.emit(render(entries, format, options.view(output, everything)), output)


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
