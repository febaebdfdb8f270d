"""Writes a short, commented config that fits a run."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from scorecard.common import aliases
from scorecard.common.arrays import text_array
from scorecard.common.errors import InputError, count, listing
from scorecard.config.schema import COLUMNS
from scorecard.config.settings import Config, load_config
from scorecard.config.writing import flow
from scorecard.metrics.rows import Rows
from scorecard.reading.files import STANDARD_INPUT, open_table
from scorecard.reading.source import Source, column_key
from scorecard.reading.table import Batch, Table
from scorecard.runs.labels import refuse_without_labels
from scorecard.runs.loading import read_run
from scorecard.runs.run import Run
from scorecard.starter import logs
from scorecard.starter.metrics import Pick, is_of_interest, pick

_MOST_DECLARED = 60
_USUAL_PATH = "out/predictions.csv"


def write_config(path: Path, runs: list[str], public: bool) -> list[str]:
    """Returns what to tell the user."""
    if os.path.lexists(path):
        advice = ["  For --public, put private: false under data in it."] if public else []
        return [f"Kept {path}, which is already there.", *advice]
    settings: dict[str, Any] = {"data": {"predictions": _USUAL_PATH}}
    run, found, picks = None, "", {"accuracy": Pick({"kind": "accuracy"}, "")}
    if runs:
        if STANDARD_INPUT in runs:
            raise InputError(
                "init writes the predictions' path into the config, so it needs a file."
            )
        settings, picks = _guess(runs[0])
        run = read_run(runs, load_config(settings))
        picks = picks or logs.picks(run)
        relative = Path(os.path.relpath(runs[0], path.parent)).as_posix()
        # A check of one of the baseline's own reruns would pass for ever.
        settings["data"] = {"predictions": _USUAL_PATH if runs[1:] else relative} | settings["data"]
        items = len(run.population.items) + int(run.population.buckets.size.sum())
        found = f" for {count(items, 'item')} in {count(len(run.evidence), 'cell')}"
    if public:
        settings["data"]["private"] = False
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(_text(settings["data"], picks, run))
    return [f"Wrote {path}{found}. Review its limits.", *_assumed(settings["data"], picks, run)]


def _assumed(data: dict[str, Any], picks: dict[str, Pick], run: Run | None) -> Iterator[str]:
    if run and run.plan.table.runs:
        yield f"  Set data.predictions to where your evaluation writes. For now it is {_USUAL_PATH}."
    if run and run.plan.table.logs:
        if names := run.plan.config.undirected:
            yield f"  Say under scores which way is better for: {listing(names)}."
        return
    for role, column in data.get("columns", {}).items():
        yield f"  Assumed for {role}: the column {column}."
    for name, each in picks.items():
        if each.assumed:
            yield f"  Assumed for {name}: {each.assumed} is better."
        if "lists" in each.definition:
            yield f"  Assumed for {name}: lists: {each.definition['lists']}."


def _guess(predictions: str) -> tuple[dict[str, Any], dict[str, Pick]]:
    """The settings that read the run, and the metrics among them. A log needs neither."""
    table = open_table(
        predictions, {*COLUMNS, *(name for names in aliases.COLUMNS.values() for name in names)}
    )
    if table.logs:
        return {"data": {}}, {}
    refuse_without_labels(table, Config({}))
    columns: dict[str, str] = {}
    header = {column_key(name): name for name in table.header if column_key(name)}
    for role, others in aliases.COLUMNS.items():
        if role not in header and (found := [name for name in others if name in header]):
            columns[role] = header[found[0]]
    has_answers = {"label", "prediction"} <= {*header, *columns}
    if has_answers and column_key(columns.get("correct", "")) == "success":
        del columns["correct"]  # it may only say that the call went through
    picks = pick(Rows(_first_rows(table, header), columns), header)
    if not picks:
        raise InputError(
            f"{table.name} has nothing to score (found: {listing(table.header)}). Give it the "
            "columns label and prediction, or correct, or score; or run `scorecard init` with no "
            "file and name your columns in the config."
        )
    data = {"columns": columns} if columns else {}
    return {"data": data, "metrics": {name: each.definition for name, each in picks.items()}}, picks


def _first_rows(table: Table, header: dict[str, str]) -> Batch:
    """Of the columns that `pick` looks at, and that have one name in every file."""
    wanted = [
        key
        for key in header
        if is_of_interest(key)
        and all(
            list(map(column_key, source.header)).count(key) == 1
            for source in table.sources
            if source.header
        )
    ]
    batches = filter(len, table.batches(wanted)) if wanted else iter(())
    return next(batches, Batch(Source(), {key: text_array([]) for key in wanted}, np.arange(0)))


def _text(data: dict[str, Any], picks: dict[str, Pick], run: Run | None) -> str:
    lines = ["data:", *(f"  {key}: {flow(value)}" for key, value in data.items())]
    if "columns" not in data:
        lines.append(
            "  # columns: {domain: language}   # your column for a role, if named otherwise"
        )
    if "private" not in data:
        lines += [
            "  # Whoever reads the ledger can recover the ids and labels. Say if they may:",
            "  # private: false   # they may enter the repository",
            "  # private: true    # they stay out, in the folder baseline_items",
            "  # baseline_items: ../baseline-items",
        ]
    if run and not run.plan.has_ids:
        lines.append("  # There is no id column. With one, runs are compared item by item.")
    has_logs = run is not None and bool(run.plan.table.logs)
    offers = logs.offers(run) if run else []
    lines += ["", *(logs.scores(run) if run and has_logs else _metrics(picks))]

    lines += ["", "# A declared cell with no evidence blocks. So does one that the baseline had."]
    if run and len(run.evidence) <= _MOST_DECLARED:
        lines.append("capabilities:")
        for capability in sorted({cell.capability for cell in run.evidence}):
            domains = [cell.domain for cell in run.evidence if cell.capability == capability]
            lines += [f"  {flow(capability)}:", f"    domains: {flow(domains)}"]
    else:
        lines += ["# capabilities:", "#   qa:", "#     domains: [legal, retail]"]
    lines += [
        "",
        "# L0 is synthetic input, or of undeclared origin. Say L1 for a replay of real data.",
        "evidence:",
        "  - {level: L0}",
        "",
        "# The largest allowed worsening, per cell. Later rules override earlier ones.",
        "thresholds:",
        *_limits(picks, by_name=bool(offers)),
        *offers,
        '  # - {domain: "*-unseen", max_drop: 0.005}',
        "  # - {max_error_rate: 0.02}   # if a provider fails now and then",
        "# If runs of one model differ, sign several: scorecard rebase RUN1 RUN2 RUN3 RUN4",
    ]
    return "\n".join(lines) + "\n"


def _metrics(picks: dict[str, Pick]) -> list[str]:
    lines = ["metrics:"]
    for name, each in picks.items():
        own = {
            key: value for key, value in each.definition.items() if (key, value) != ("kind", name)
        }
        comment = f"assumed: {each.assumed} is better" if each.assumed else each.why
        line = f"  {flow(name)}: {flow(own)}"
        lines.append(f"{line}   # {comment}" if comment else line)
    return lines


def _limits(picks: dict[str, Pick], by_name: bool) -> list[str]:
    """Two points for a figure from 0 to 1, and a share of the baseline for any other."""
    names: dict[float | None, list[str]] = {}
    for name, each in picks.items():
        names.setdefault(each.relative_drop, []).append(glob.escape(name))
    if list(names) == [None] and not by_name:
        return ["  - {max_drop: 0.02}"]
    return [
        f"  - {flow({'metric': each} | ({'max_relative_drop': drop} if drop else {'max_drop': 0.02}))}"
        for drop, each in names.items()
    ]
