"""An entry's bytes: readable JSON with one cell to a line."""

import json
from functools import cached_property
from typing import Any

from scorecard.common import digests
from scorecard.common.cells import Cell
from scorecard.common.errors import LedgerError
from scorecard.common.jsontext import to_json
from scorecard.items.evidence import Evidence
from scorecard.scoring.grid import Figure, Grid, Row
from scorecard.stats.estimates import Estimate

FORMAT = 1
# The chain is verified from the keys above this one, so a long history needs little parsing.
_BODY = "config"
_HEAD = (
    *("format", "seq", "prev", "signer", "signers", "time", "commit"),
    *("action", "reason", "accepted", "renamed", "private", "items"),
)
_ESTIMATE = ("value", "low", "high", "error", "scored", "units")
_FIGURE = ("definition", "population", "has_evidence", "anchor")


def file_name(seq: int) -> str:
    return f"{seq:06d}.entry"


class Entry:
    def __init__(self, content: bytes, signature: bytes) -> None:
        """Raises ValueError. Nothing here is to be trusted until the chain is verified."""
        self.content, self.signature = content, signature
        self.hash = digests.sha256(content)
        end = content.find(f',\n "{_BODY}": '.encode())
        self.head: dict[str, Any] = json.loads(content if end < 0 else content[:end] + b"}")

    @property
    def seq(self) -> int:
        return self.head["seq"]

    @cached_property
    def fields(self) -> dict[str, Any]:
        try:
            return json.loads(self.content) | self.head
        except (ValueError, RecursionError) as error:
            raise self._malformed(error) from None

    @property
    def signers(self) -> dict[str, str]:
        """Each key that may sign the next entry, as `TYPE BASE64`, and its owner's name."""
        return {" ".join(line.split()[-2:]): line.split()[0] for line in self.head["signers"]}

    @cached_property
    def grid(self) -> Grid:
        fields = self.fields
        try:
            rows = {
                Cell(row["domain"], row["capability"]): _read_row(row) for row in fields["grid"]
            }
            return Grid(
                rows, fields["definitions"], fields["setup"], fields["digest"], fields["seed"]
            )
        except (KeyError, TypeError, AttributeError) as error:
            raise self._malformed(error) from None

    def _malformed(self, error: Exception) -> LedgerError:
        return LedgerError(
            f"{file_name(self.seq)} is signed but malformed ({error!r}). Restore the ledger from git."
        )


def grid_fields(grid: Grid) -> dict[str, Any]:
    rows = [_write_row(cell, row) for cell, row in grid.rows.items()]
    return {
        "seed": grid.seed,
        "digest": grid.digest,
        "setup": grid.setup,
        "definitions": grid.definitions,
        "grid": rows,
    }


def encode(fields: dict[str, Any]) -> bytes:
    return to_json({key: fields[key] for key in (*_HEAD, _BODY)} | fields).encode()


def _write_row(cell: Cell, row: Row) -> dict[str, Any]:
    metrics = {
        name: {key: getattr(figure.estimate, key) for key in _ESTIMATE}
        | {key: getattr(figure, key) for key in _FIGURE}
        for name, figure in row.figures.items()
    }
    evidence = {"evidence": row.evidence.level}
    evidence |= {key: v for key in ("reason", "record") if (v := getattr(row.evidence, key))}
    return cell._asdict() | evidence | {"items": row.items, "metrics": metrics}


def _read_row(row: dict[str, Any]) -> Row:
    figures = {
        name: Figure(
            Estimate(**{k: stored[k] for k in _ESTIMATE}), **{k: stored[k] for k in _FIGURE}
        )
        for name, stored in row["metrics"].items()
    }
    return Row(
        Evidence(row["evidence"], row.get("reason"), row.get("record")), row["items"], figures
    )
