"""Where a baseline in ledger format 1 was made by a method that has since been mended."""

from dataclasses import replace

import numpy as np

from scorecard.common.arrays import text_array
from scorecard.items.plan import Metric
from scorecard.pairing.baseline import Baseline
from scorecard.reading import values
from scorecard.reading.harnesses.log import CONTENT_ID
from scorecard.reading.records import as_text
from scorecard.scoring.grid import Figure
from scorecard.scoring.scored import Scored
from scorecard.tallies.population import Population


def by_content(baseline: Baseline, scored: Scored) -> Baseline:
    """Format 1 has a log's items by the log's own ids. Each becomes the item that has that id now."""
    plan, setup, population = scored.run.plan, baseline.grid.setup, baseline.population
    if baseline.grid.method > 1 or plan.listed_ids == plan.ids or setup.columns.get("id") != "id":
        return baseline
    grid = baseline.grid._replace(setup=setup._replace(columns=setup.columns | {"id": CONTENT_ID}))
    if population is None:
        return baseline._replace(grid=grid)
    own, content = (
        values.ids(
            text_array([as_text(each) for log in plan.table.logs for each in log.column(name)])
        )
        for name in ("id", CONTENT_ID)
    )
    old, new, ids = population.items, scored.run.population.items, population.items.id.copy()
    for cell in set(old.cells).intersection(new.cells):
        here, rows = np.isin(content, new.id[new.within({cell})]), old.within({cell})
        now = dict(zip(own[here].tolist(), content[here].tolist(), strict=True))
        ids[rows] = np.array([now.get(each, each) for each in ids[rows].tolist()], np.uint64)
    return baseline._replace(
        grid=grid,
        population=Population(replace(old, id=ids), population.buckets, population.influence),
    )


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
