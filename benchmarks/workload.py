"""Seeded synthetic runs for the benchmarks: a candidate that is worse in one cell only."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv


def runs(items, domains=20, capabilities=5, seed=0):
    """A baseline and a candidate. Ten items or so share a unit, and domains differ in size."""
    rng = np.random.default_rng(seed)
    units = max(items // 10, domains * capabilities)
    weights = 1 / np.arange(1, domains + 1)
    unit = rng.integers(units, size=items)
    domain = rng.choice(domains, units, p=weights / weights.sum())[unit]
    capability = rng.integers(capabilities, size=units)[unit]
    label = (rng.random(items) < 0.4).astype(np.int8)
    difficulty = rng.normal(0, 0.5, units)[unit] + rng.normal(0, 0.9, items)
    shared = {
        "id": _names("item-", np.arange(items) + seed * items, 9),
        "domain": _names("d", domain, 2),
        "capability": _names("c", capability, 1),
        "unit": unit + seed * units,
        "label": label,
    }
    planted = (domain == 5) & (capability == min(2, capabilities - 1))
    for skill in (1.0, np.where(planted, 0.5, 1.1)):
        margin = (2 * label - 1) * (skill + difficulty + rng.normal(0, 0.44, items))
        score = (1 / (1 + np.exp(-margin))).round(6)
        yield pa.table(shared | {"prediction": (score > 0.5).astype(np.int8), "score": score})


def _names(prefix, numbers, width):
    digits = pc.utf8_lpad(pa.array(numbers).cast(pa.string()), width, "0")
    return pc.binary_join_element_wise(prefix, digits, "")


def write(folder: Path, items, **shape):
    folder.mkdir(parents=True, exist_ok=True)
    plain = pyarrow.csv.WriteOptions(quoting_style="none", include_header=False)
    for name, table in zip(("baseline", "candidate"), runs(items, **shape), strict=True):
        with (folder / f"{name}.csv").open("wb") as file:
            file.write((",".join(table.column_names) + "\n").encode())
            pyarrow.csv.write_csv(table, file, plain)
    return folder
