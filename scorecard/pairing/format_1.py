"""Where a baseline in ledger format 1 was made by a method that has since been mended."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from scorecard.common.arrays import text_array
from scorecard.items.plan import Metric
from scorecard.pairing.baseline import Baseline
from scorecard.reading import values
from scorecard.reading.harnesses.log import CONTENT_ID, CONTENT_LABEL
from scorecard.reading.records import as_text
from scorecard.scoring.grid import Figure
from scorecard.scoring.scored import Scored


def by_content(baseline: Baseline, scored: Scored) -> Baseline:
    """Format 1 has a log's items by its own ids and labels. Each becomes the item that has them now."""
    plan, setup, population = scored.run.plan, baseline.grid.setup, baseline.population
    roles = {
        role: column
        for role, column in (("id", CONTENT_ID), ("label", CONTENT_LABEL))
        if plan.roles.get(role) == column and setup.columns.get(role) == role
    }
    if baseline.grid.method > 1 or not roles:
        return baseline
    grid = baseline.grid._replace(setup=setup._replace(columns=setup.columns | roles))
    if population is None or population.items.label is None:
        return baseline._replace(grid=grid)

    def column(name: str) -> pa.Array:
        return text_array([as_text(each) for log in plan.table.logs for each in log.column(name)])

    was = np.c_[
        values.ids(column(setup.columns["id"])), values.classes(column(setup.columns["label"]))
    ]
    now = np.c_[values.ids(column(plan.roles["id"])), values.classes(column(plan.roles["label"]))]
    old, new = population.items, scored.run.population.items
    who = np.c_[old.id, population.items.label]
    for cell in set(old.cells).intersection(new.cells):
        here, rows = np.isin(now[:, 0], new.id[new.within({cell})]), old.within({cell})
        renamed = dict(zip(map(tuple, was[here].tolist()), now[here].tolist(), strict=True))
        who[rows] = np.array(
            [renamed.get(tuple(each), each) for each in who[rows].tolist()], np.uint64
        )
    items = replace(old, id=who[:, 0].copy(), label=who[:, 1].copy())
    return baseline._replace(grid=grid, population=replace(population, items=items))


def scored_otherwise(metric: Metric, now: Figure, has_items: bool, has_buckets: bool) -> bool:
    """Whether a change in the figure could come from the method. `now` is the run's figure.

    The baseline has this cell's items, or its buckets, or else only its totals.
    """
    kind, settings = metric.settings["kind"], metric.settings
    if kind == "token_f1" or (kind == "exact_match" and settings.get("normalize")):
        return True  # words were split and stripped in another way
    if now.rescored:
        return True
    # Items are paired on their common label. A digest of many, or of another column, now differs.
    if metric.refines_labels and (not has_items or "label" in settings):
        return True
    # Stored counts give the mean over today's classes, and a stored mean does not.
    is_macro = kind == "macro_f1" or settings.get("average") == "macro"
    by_labels = is_macro and "label" in metric.columns and "classes" not in settings
    return by_labels and not (has_items or has_buckets)
