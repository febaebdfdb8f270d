"""Where a baseline in ledger format 1 was scored by a method that has since been mended."""

from scorecard.items.plan import Metric
from scorecard.scoring.grid import Figure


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
