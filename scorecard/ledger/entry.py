"""An entry's bytes: readable JSON with one cell to a line."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from scorecard.common import digests
from scorecard.common.cells import Cell
from scorecard.common.errors import LedgerError
from scorecard.common.jsontext import to_json
from scorecard.config.settings import Config
from scorecard.items.evidence import Evidence, Lowered
from scorecard.items.plan import Setup
from scorecard.ledger.item_files import Pins
from scorecard.pairing.renames import Renames
from scorecard.scoring.errors import Failed
from scorecard.scoring.grid import Figure, Grid, Scores
from scorecard.stats.estimates import Estimate
from scorecard.stats.noise import Noise

FORMAT = 2
_READABLE = (1, 2)
# The chain is verified from the keys above this one, so a long history needs little parsing.
_BODY = "config"
_ESTIMATE = ("value", "low", "high", "error", "scored", "units")
_FIGURE = ("definition", "population", "has_evidence", "anchors")
_RARE = ("hollow", "values", "protocol", "varies", "curated")  # stored unless they are empty


class Head(NamedTuple):
    format: int
    seq: int
    prev: str | None
    signer: str
    signers: list[str]  # allowed_signers lines
    time: str
    commit: str | None
    action: str  # rebase, thresholds or keys
    reason: str
    accepted: list[dict[str, Any]]  # each a `history.AcceptedLoss`
    renamed: Renames
    private: bool
    items: Pins | None


class LaterFormatError(Exception):
    """Holds the format's number."""


def file_name(seq: int) -> str:
    return f"{seq:06d}.entry"


@dataclass(frozen=True, eq=False)
class Entry:
    content: bytes
    signature: bytes
    hash: str
    head: Head

    @property
    def seq(self) -> int:
        return self.head.seq

    @cached_property
    def fields(self) -> dict[str, Any]:
        """As they are stored."""
        try:
            return json.loads(self.content) | self.head._asdict()
        except (ValueError, RecursionError) as error:
            raise self._malformed(error) from None

    @property
    def signers(self) -> dict[str, str]:
        """Each key that may sign the next entry, as `TYPE BASE64`, and its owner's name."""
        return {" ".join(line.split()[-2:]): line.split()[0] for line in self.head.signers}

    @property
    def meta(self) -> dict[str, str]:
        """What its signer gave to `--meta`."""
        return self.fields.get("meta", {})

    @property
    def config(self) -> Config:
        settings, name = dict(self.fields["config"]), f"entry {self.seq}"
        metrics = dict(settings.pop("metrics"))
        implied = {metric: metrics.pop(metric) for metric in self.fields.get("implied", ())}
        return Config(settings | ({"metrics": metrics} if metrics else {}), name, implied=implied)

    @cached_property
    def grid(self) -> Grid:
        fields = self.fields
        try:
            return Grid(
                cells={
                    Cell(row["domain"], row["capability"]): _read(row) for row in fields["grid"]
                },
                definitions=fields["definitions"],
                setup=Setup(**fields["setup"]),
                digest=fields["digest"],
                content=fields.get("content"),
                seed=fields["seed"],
                method=fields.get("method", 1),
                significance=fields.get("significance"),
            )
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            raise self._malformed(error) from None

    def _malformed(self, error: Exception) -> LedgerError:
        return LedgerError(
            f"{file_name(self.seq)} is signed but malformed ({error!r}). Restore the ledger from git."
        )


def parse(content: bytes, signature: bytes) -> Entry:
    """Nothing in it is to be trusted until the chain is verified.

    Raises LaterFormatError, or what the JSON parser and a missing key raise.
    """
    end = content.find(f',\n "{_BODY}": '.encode())
    stored = json.loads(content if end < 0 else content[:end] + b"}")
    if stored["format"] not in _READABLE:
        raise LaterFormatError(stored["format"])
    head = Head._make(stored[key] for key in Head._fields)
    return Entry(content, signature, digests.sha256(content), head)


def config_fields(config: Config) -> dict[str, Any]:
    """`implied` names the metrics that came from a log or by default, and not from the file."""
    written = config.settings.get("metrics", {})
    implied = [name for name in config.default_metrics if name not in written]
    return {_BODY: config.resolved, "implied": implied}


def grid_fields(grid: Grid) -> dict[str, Any]:
    return {
        "method": grid.method,
        "significance": grid.significance,
        "seed": grid.seed,
        "digest": grid.digest,
        "content": grid.content,
        "setup": grid.setup._asdict(),
        "definitions": grid.definitions,
        "grid": [_write(cell, scores) for cell, scores in grid.cells.items()],
    }


def encode(fields: dict[str, Any]) -> bytes:
    return to_json({key: fields[key] for key in (*Head._fields, _BODY)} | fields).encode()


def _write(cell: Cell, scores: Scores) -> dict[str, Any]:
    metrics = {
        name: {key: getattr(figure.estimate, key) for key in _ESTIMATE}
        | {key: getattr(figure, key) for key in _FIGURE}
        | ({} if figure.contradicted is None else {"contradicted": figure.contradicted})
        | {key: value for key in _RARE if (value := getattr(figure, key))}
        | ({"errors": figure.failed[:2]} if figure.failed else {})
        | ({"noise": noise._asdict()} if (noise := figure.estimate.noise) else {})
        for name, figure in scores.figures.items()
    }
    level, lowered, leaked_rows, record = scores.evidence
    rare = {
        "lowered": lowered,
        "leaked_rows": leaked_rows,
        "record": record,
        "unread": scores.unread,
    }
    given = {key: value for key, value in rare.items() if value}
    return cell._asdict() | {"evidence": level, **given, "items": scores.items, "metrics": metrics}


def _read(row: dict[str, Any]) -> Scores:
    figures = {
        name: Figure(
            estimate=Estimate(
                **{key: stored[key] for key in _ESTIMATE},
                noise=Noise(**stored["noise"]) if "noise" in stored else None,
            ),
            definition=stored["definition"],
            population=stored["population"],
            failed=Failed(*stored["errors"]) if "errors" in stored else None,
            contradicted=stored.get("contradicted"),
            **{key: stored[key] for key in _RARE if key in stored},
            has_evidence=stored["has_evidence"],
            # Format 1 has one anchor, or none.
            anchors=tuple(
                filter(None, stored["anchors"] if "anchors" in stored else [stored["anchor"]])
            ),
        )
        for name, stored in row["metrics"].items()
    }
    lowered = Lowered(row["lowered"]) if "lowered" in row else None
    evidence = Evidence(row["evidence"], lowered, row.get("leaked_rows", 0), row.get("record"))
    return Scores(evidence, row["items"], figures, row.get("unread", 0))
