"""Indices: the means over cells that a user declares. Nothing else averages across capabilities."""

import math
from typing import Any

from scorecard.common.cells import Cell
from scorecard.common.errors import InputError
from scorecard.config.rules import Rules
from scorecard.config.settings import Config

Document = dict[str, Any]


def indices(config: Config, rows: dict[Cell, Document]) -> list[Document]:
    found = []
    for name, selector in config.settings.get("indices", {}).items():
        place = config.place("indices", name)
        rules = Rules(Config({"indices": [selector]}, place), "indices")
        rules.refuse_idle({cell: row["metrics"] for cell, row in rows.items()})
        chosen = [
            (cell, figure)
            for cell, row in rows.items()
            for metric, figure in row["metrics"].items()
            if rules.selecting(cell, [metric])
        ]
        figures = [figure for _, figure in chosen]
        if len(dict(chosen)) < len(chosen) or len({f["better"] for f in figures} - {None}) > 1:
            raise InputError(
                f"{place}: an index takes one metric in each cell, all better the same way. "
                "Narrow it with metric: NAME."
            )
        found.append({"name": name, "cells": len(figures)} | _mean(figures))
    return found


def _mean(figures: list[Document]) -> Document:
    """An index with a cell missing would be another index, so it is absent."""

    def mean(key: str) -> float | None:
        values = [None if f.get("verdict") == "no_evidence" else f[key] for f in figures]
        return None if None in values else math.fsum(values) / len(values)  # type: ignore[arg-type]

    index: Document = {}
    for centre, *ends in [("value", "low", "high"), ("delta", "delta_low", "delta_high")]:
        if centre in figures[0]:
            index[centre] = middle = mean(centre)
            # Each side's distances add in quadrature, as for independent cells.
            for end, sign in zip(ends, (-1, 1), strict=True):
                index[end] = None
                if middle is not None and mean(end) is not None:
                    index[end] = middle + sign * math.hypot(
                        *(f[end] - f[centre] for f in figures)
                    ) / len(figures)
    return index | ({"baseline": mean("baseline")} if "baseline" in figures[0] else {})
