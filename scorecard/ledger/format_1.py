"""The item files of a large run in format 1, where all its cells were folded or none."""

import numpy as np

from scorecard.common.arrays import Array, sum_by

Parts = dict[str, dict[str, Array]]


def upgraded(parts: Parts) -> Parts:
    """As `item_files` lays them out. Those of any other run are the same in both formats."""
    buckets = parts.get("items", {})
    if "size" not in buckets:
        return parts
    key = buckets["id"]
    found = {"buckets": buckets | {"key": key}}
    for metric in parts.keys() - {"items"}:
        columns = dict(parts[metric])
        owner, scored = columns["item"], columns["sum:n"]
        who = np.zeros(len(key), np.uint64)
        who[owner] = columns.pop("truth")
        counts = sum_by(owner, scored, len(key)).astype(np.int64)
        found[f"who {metric}"] = {"who": who, "scored": counts}
        if "sum:pooled total" in columns:
            for kind, total in (("cell", "sum:total"), ("pooled", "sum:pooled total")):
                found[f"{kind} {metric}"] = {
                    "item": owner,
                    "sum:total": columns[total],
                    "sum:n": scored,
                }
            continue
        if columns.keys() - {"item", "classes", "sum:n", "sum:of"} == {"sum:total"}:
            # Only sums of pass/fail values were stored as whole numbers.
            columns["sum:graded"] = scored * (columns["sum:total"].dtype.kind == "f")
        found[f"sums {metric}"] = columns
    return found
