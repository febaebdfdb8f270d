"""Reads a whole run."""

import glob
from dataclasses import replace
from functools import cache, partial
from typing import Any

from scorecard.common import digests
from scorecard.common.arrays import Digests
from scorecard.common.errors import InputError
from scorecard.config.settings import Config
from scorecard.items import evidence
from scorecard.items.arranging import by_content, by_id, with_places_as_ids
from scorecard.items.binding import bind
from scorecard.items.classes import wrongly_doubted
from scorecard.items.measuring import place_of
from scorecard.items.model import NO_ITEMS, MeasuredRows
from scorecard.items.plan import Plan
from scorecard.reading.files import open_table
from scorecard.reading.source import HeaderGrewError
from scorecard.reading.table import Table
from scorecard.runs import refusals, repeated_ids, reruns, scan
from scorecard.runs.file_names import add_name_columns
from scorecard.runs.kept import Kept
from scorecard.runs.labels import refuse_without_labels, with_labels
from scorecard.runs.manifests import read_manifests
from scorecard.runs.reconciling import reconcile
from scorecard.runs.run import Run
from scorecard.tallies.population import Population


def read_run(
    predictions: Any,
    config: Config,
    keep: list[str] | None = None,
    scheduler: str | None = None,
    choose: scan.ChooseCells = scan.large_cells,
) -> Run:
    """`predictions` is a path, a table, a list of reruns, or None for the config's own. Raises InputError.

    `choose` picks the cells to fold. With `keep`, none is folded and the rows are kept, with
    those columns among them.
    """
    if predictions is None:
        if "predictions" not in config.data:
            raise InputError(
                "No predictions are given. Name a file, folder or glob as the argument, or in "
                f"{config.name} as data: {{predictions: PATH}}."
            )
        predictions = config.location(config.data["predictions"])
    runs = reruns.listed(predictions)
    frame = next((run for run in runs if hasattr(run, "to_delayed")), None)
    on_cluster = frame is not None or bool(scheduler)
    if on_cluster:
        from scorecard.runs import cluster

        if "labels" in config.data or keep is not None or len(runs) > 1:
            raise InputError(
                "data.labels, explain and reruns work on one machine only. Give the files, without Dask."
            )
    if frame is None:
        known = config.known_columns() | {*(keep or ())}
        names_runs, encoding = "run" in config.columns, config.data.get("encoding")
        tables = [open_table(run, known, names_runs, encoding) for run in runs]
    else:
        tables = [cluster.table_of(frame)]
    for table in tables:
        add_name_columns(table, config)
    files = reruns.joined(tables)
    files.refuse_repeated(keep or () if frame is None else ())
    for log in files.logs:
        log.offer([*config.expected, *(name for name in config.scores if not glob.has_magic(name))])
    config = config.with_scores(files.scores)
    classes: dict[str, Digests] = {}
    while True:
        plan = replace(_plan(files, tables, config), classes=classes)
        try:
            if on_cluster:
                found = cluster.scan_on_cluster(plan, frame, scheduler, choose)
            else:
                found = _scan_here(plan, keep, choose)
            if not wrongly_doubted(found.remarks.classes):
                reconcile(plan)
                return _arranged(plan, found)
            classes = {key: each.labelled for key, each in found.remarks.classes.items()}
        except HeaderGrewError:
            continue
        except RecursionError:
            message = f"{plan.table.name} has a value that is nested too deeply. Flatten it."
            raise InputError(message) from None


def _plan(table: Table, runs: list[Table], config: Config) -> Plan:
    if "labels" in config.data:
        runs = [with_labels(run, config) for run in runs]
        table = reruns.joined(runs)
    refuse_without_labels(table, config)
    for run in runs:
        if not run.header:
            raise _no_rows(run)
    plan = bind(config, table)
    return replace(plan, manifests=read_manifests(plan))


def _scan_here(plan: Plan, keep: list[str] | None, choose: scan.ChooseCells) -> scan.Scan:
    sources, keys = dict(enumerate(plan.table.sources)), repeated_ids.OnDisk()
    choose = choose if plan.foldable and keep is None else lambda sizes, rows: set()
    found = scan.scan(plan, sources, choose, keys.append, keep)
    if len(found.buckets) and len(suspects := keys.suspects()):
        seen = (repeated_ids.sightings(plan, *source, suspects) for source in sources.items())
        repeated_ids.refuse_repeats(plan, (each for part in seen for each in part))
    return found


def _arranged(plan: Plan, found: scan.Scan) -> Run:
    cells = sorted({cell for part in (*found.rows, found.buckets) for cell in part.cells})
    if not cells:
        raise _no_rows(plan.table)
    refusals.refuse_faulty_cells(cells, sum(map(len, (*found.rows, found.buckets))), plan)
    items = NO_ITEMS
    if found.rows:
        rows = MeasuredRows.concatenate(found.rows)
        found.rows.clear()  # frees the parts before the sort needs as much again
        if plan.file_is_run:
            refusals.refuse_empty_runs(rows, plan)
        if plan.table.runs and not plan.has_ids:
            rows = with_places_as_ids(rows)
        is_paired = plan.has_ids or plan.table.runs
        items = by_id(rows, partial(place_of, plan)) if is_paired else by_content(rows)
        reruns.refuse_parts(plan.table, rows, items)
    population = Population(items, found.buckets)
    refusals.refuse_unfit_values(population.members, found.remarks, plan)
    refusals.refuse_too_many_classes(population.members, plan.table.name)
    digest_of = cache(partial(_record_digest, plan.config))
    levels = evidence.levels(cells, plan, found.remarks, digest_of)
    return Run(plan, population, levels, found.remarks, Kept(found.kept))


def _no_rows(table: Table) -> InputError:
    return InputError(f"{table.name} has no rows. Check that the evaluation wrote its results.")


def _record_digest(config: Config, path: str, place: str) -> str:
    try:
        return digests.sha256(config.path(path).read_bytes())
    except OSError as error:
        message = f"{place}: the record {path} cannot be read: {error.strerror}. Fix the path."
        raise InputError(message) from None
