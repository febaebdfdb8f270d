"""A branch can only tighten: which configs have a say on a run.

Three can: the file, the one signed in the latest entry, and the base's. Their thresholds are applied
together. Where they measure a run differently, it must pass as each of them measures it.
"""

import contextlib
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from scorecard.api import anchors, floors, jobs, stages
from scorecard.api.stages import Judged, Predictions
from scorecard.common import shell
from scorecard.common.errors import InputError, listing
from scorecard.common.placeholders import Placeholder
from scorecard.config.settings import FILE_NAME, Config
from scorecard.ledger.store import FOLDER_NAME, Ledger
from scorecard.reading.files import STANDARD_INPUT
from scorecard.runs import reruns
from scorecard.scoring.grid import refuse_idle_rules
from scorecard.scoring.levels import capped
from scorecard.scoring.shortfalls import with_declared


class Request(NamedTuple):
    predictions: Predictions
    only: Collection[str] = ()
    keep: list[str] | None = None
    scheduler: str | None = None
    may_lack_a_baseline: bool = False


def against_ledger(ledger: Ledger, request: Request) -> tuple[Judged, bool]:
    """The verdict, and whether it is one under another config than the file."""
    signed, at_base = None, _config_at_base(ledger)
    if ledger.entries or not request.may_lack_a_baseline:
        signed = replace(ledger.latest.config.as_written, folder=ledger.config.folder)
    if request.predictions is None and (trusted := at_base or signed):
        _refuse_other_predictions(ledger, trusted)
    with _if_behind(ledger):
        judged = _judged(ledger, request)
    if not judged.decision.passed:
        return judged, False

    scores, measured = judged.scored.run.plan.table.scores, [judged.scored.config]
    for other in filter(None, [at_base, signed]):
        differences = [other.with_scores(scores).measures_otherwise(each) for each in measured]
        if not all(differences):
            continue
        with _applying_until_signed(ledger, other, differences[0], request.predictions):
            if STANDARD_INPUT in _paths(request.predictions):
                raise InputError("standard input cannot be read a second time, as a file could.")
            again = _judged(replace(ledger, config=_with_places_of(ledger.config, other)), request)
        if not again.decision.passed:
            return again, True
        measured.append(again.scored.config)
    return judged, False


def guard_private_data(config: Config, predictions: Predictions = None) -> bool:
    """For a command that needs no ledger. Returns whether the data is private.

    In CI, where others read the output, it refuses a change that `check` would refuse.
    """
    ledger = jobs.private_ledger(config)
    if ledger is None:
        return config.private
    at_base = ledger.base and ledger.base.config
    if not at_base or config.measures_otherwise(at_base):
        _refuse_unsigned_reading(replace(ledger, config=config), predictions)
    return True


def guarded(ledger: Ledger, predictions: Predictions) -> Ledger:
    """As `guard_private_data`, for a ledger that is held to no base."""
    return replace(ledger, is_private_on_main=guard_private_data(ledger.config, predictions))


def _config_at_base(ledger: Ledger) -> Config | None:
    """Until the base has a ledger, it has no gate that a branch could loosen, unless one of floors."""
    base = ledger.base
    return (
        base.config if base and base.config and (base.seq or floors.are_all(base.config)) else None
    )


def _judged(ledger: Ledger, request: Request) -> Judged:
    """The run as the ledger's config measures it, under all thresholds that apply to that."""
    predictions, only, keep, scheduler, _ = request
    _refuse_unsigned_reading(ledger, predictions)
    scored, baseline = stages.with_baseline(predictions, ledger, keep, scheduler)
    config = scored.config
    if "evidence" in config.measures_otherwise(baseline.config):
        scored = scored._replace(grid=capped(scored.grid, baseline.config))
    refuse_idle_rules(config, scored.grid, baseline.grid)

    if not ledger.entries:
        floors.refuse_idle(scored)

    at_base = _config_at_base(ledger)
    at_base = at_base and at_base.with_scores(scored.run.plan.table.scores)
    if not at_base or at_base.digest == config.digest or at_base.measures_otherwise(config):
        at_base = None
    else:
        with _applying_until_signed(ledger, at_base, ["the rules"], predictions):
            refuse_idle_rules(at_base, scored.grid, baseline.grid)
        scored = scored._replace(grid=with_declared(scored.grid, at_base))
    judged = stages.judge(scored, baseline, only, at_base, has_no_baseline=not ledger.entries)
    return anchors.with_excepted_losses(ledger, judged) if ledger.entries else judged


@contextlib.contextmanager
def _if_behind(ledger: Ledger) -> Iterator[None]:
    """The base's newer config may need what only the base's newer code writes."""
    try:
        yield
    except InputError as error:
        if not (ledger.base and ledger.config is ledger.base.config):
            raise
        raise InputError(
            f"This branch is behind {ledger.base.ref}, whose config stops here: {_as_sentence(error)} "
            "Merge it, and evaluate again:",
            [shell.join(["git", "merge", ledger.base.ref])],
        ) from None


def _as_sentence(error: InputError) -> str:
    return re.sub(":$", ".", error.message)


@contextlib.contextmanager
def _applying_until_signed(
    ledger: Ledger, other: Config, changed: list[str], predictions: Predictions
) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(
            f"{ledger.config.name} differs from {other.name} in {listing(changed)}. Until a rebase "
            f"signs that, both apply, and {other.name} stops here: {_as_sentence(error)} If the change is "
            "intended, sign it:",
            [_rebase_command(ledger, predictions)],
        ) from None


def _with_places_of(own: Config, other: Config) -> Config:
    """Where the run and the baseline's items lie is no part of how they are measured."""
    places = {key: own.data[key] for key in ("predictions", "baseline_items") if key in own.data}
    data = other.data | places | ({"private": True} if own.private else {})
    return replace(
        other, settings=other.settings | {"data": data, "report": own.settings.get("report", {})}
    )


def _refuse_unsigned_reading(ledger: Ledger, predictions: Predictions) -> None:
    """A config could make private labels into cells' names, or ask for them one at a time."""
    if not ledger.private:
        return
    config, base = ledger.config, ledger.base
    if ledger.entries and (changed := _reads_otherwise(config, ledger.latest.config.as_written)):
        raise InputError(
            f"The data is private, so only a signed config may say how it is read. {config.name} "
            f"differs from entry {ledger.latest.seq} in {listing(changed)}, and nothing was read. Undo "
            "that, or have a maintainer review it and sign it where the data is:",
            [_rebase_command(ledger, predictions)],
        )
    # Any key can sign a first ledger.
    unvouched = base.config if base and not base.seq else None
    if unvouched and unvouched.private and (changed := _reads_otherwise(config, unvouched)):
        raise InputError(
            f"The data is private, and the base has no ledger to vouch for a change. {config.name} "
            f"differs from {unvouched.name} in {listing(changed)}, and nothing was read. Merge that "
            "change first, and then the ledger."
        )


def _reads_otherwise(config: Config, other: Config) -> list[str]:
    return [key for key in config.measures_otherwise(other) if key != "data.protocol"]


def _refuse_other_predictions(ledger: Ledger, trusted: Config) -> None:
    """The new path could be that of an old, good run."""
    old, new = (config.data.get("predictions") for config in (trusted, ledger.config))
    is_gated = _config_at_base(ledger) or (ledger.base and ledger.base.seq)
    if is_gated and old and new and Path(old) != Path(new):
        raise InputError(
            f"{ledger.config.place('data', 'predictions')}: the predictions are at {new}, but in "
            f"{trusted.name} at {old}. A branch cannot choose which run is checked. If they have "
            "moved, sign that:",
            [_rebase_command(ledger, None, "--thresholds-only")],
        )


def _rebase_command(ledger: Ledger, predictions: Predictions, *options: str) -> str:
    config, command = ledger.config, ["scorecard", "rebase", *options]
    command += _paths(predictions)
    if config.name != FILE_NAME and Path(config.name).is_file():
        command += ["--config", config.name]
    if ledger.folder != config.folder / FOLDER_NAME:
        command += ["--ledger", str(ledger.folder)]
    return shell.join([*command, "--reason", Placeholder.INTENDED])


def _paths(predictions: Predictions) -> list[str]:
    return [str(run) for run in reruns.listed(predictions) if isinstance(run, str | Path)]
