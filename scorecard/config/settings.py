"""A validated config, and the questions that other stages ask of it."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from scorecard.common import digests
from scorecard.common.cells import DEFAULT, Cell, clean_name, level_rank, matches
from scorecard.common.errors import InputError
from scorecard.config import axes, protocols
from scorecard.config.reader import KeyPath, Reader
from scorecard.config.schema import COLUMNS, COMBINED_LIMITS, as_list, named_columns
from scorecard.reading.harnesses.log import Score
from scorecard.reading.textfile import TextFile

FILE_NAME = "thresholds.yaml"
_GIVEN = "the config"  # the name of one that a program passes as a dict
MAX_BYTES = 1 << 20
Definition = dict[str, Any]
ConfigLike = str | os.PathLike[str] | Mapping[str, Any] | None


@dataclass(frozen=True, eq=False)
class Config:
    settings: dict[str, Any]
    name: str = FILE_NAME
    folder: Path = Path()
    places: dict[KeyPath, str] = field(default_factory=dict)
    found: bool = True
    implied: dict[str, Definition] = field(default_factory=dict)  # the metrics of a harness's log
    expected: tuple[str, ...] = ()  # the baseline's metrics, which a log may have nothing to say of

    @property
    def is_file(self) -> bool:
        return self.name != _GIVEN

    def place(self, *path: str | int) -> str:
        return self.places.get(path, self.name)

    def path(self, relative: str) -> Path:
        return self.folder / os.path.expanduser(relative)  # noqa: PTH111

    def location(self, given: str) -> Path | str:
        """A table's path, or its URL as it is."""
        return given if "://" in given else self.path(given)

    @property
    def data(self) -> dict[str, Any]:
        return self.settings.get("data", {})

    @property
    def columns(self) -> dict[str, Any]:
        return self.data.get("columns", {})

    @cached_property
    def capabilities(self) -> dict[str, Any]:
        return {clean_name(k): v for k, v in self.settings.get("capabilities", {}).items()}

    @cached_property
    def default_metrics(self) -> dict[str, Definition]:
        return self.implied | self.settings.get("metrics", {}) or {"accuracy": {"kind": "accuracy"}}

    @property
    def scores(self) -> dict[str, str]:
        return self.settings.get("scores", {})

    @property
    def undirected(self) -> list[str]:
        """The logs' scores for which neither way is known to be better."""
        own = self.settings.get("metrics", {})
        return [
            name
            for name, each in self.implied.items()
            if each.get("better") == "neither" and name not in own
        ]

    def said_of(self, score: str) -> str | None:
        """A log's score's direction, or `ignore`. Later lines override earlier ones."""
        said = [word for pattern, word in self.scores.items() if matches(score, pattern)]
        return said[-1] if said else None

    def with_scores(self, scores: Mapping[str, Score]) -> Config:
        """With a metric for each of a log's scores that is to be gated."""
        rules = self.settings.get("thresholds", ())
        limited = {name for rule in rules for name in as_list(rule.get("metric", ()))}
        implied = {}
        for name, score in scores.items():
            definition, optional, said = score.definition, score.optional, self.said_of(name)
            is_usual = not optional and "metrics" not in self.settings
            is_asked_for = name in self.scores or (optional and name in limited)
            if said != "ignore" and (is_usual or is_asked_for):
                has_a_say = said and "better" in definition
                implied[name] = definition | {"better": said} if has_a_say else definition
        return replace(self, implied=implied)

    def metrics(self, capability: str) -> dict[str, Definition]:
        """A capability's own metrics take the place of the general ones."""
        return self.capabilities.get(capability, {}).get("metrics", self.default_metrics)

    def metrics_in(self, cell: Cell) -> dict[str, Definition]:
        metrics = self.metrics(cell.capability).items()
        return {name: d for name, d in metrics if cell.pooled or not d.get("pooled_only")}

    def declared(self, present: set[Cell]) -> set[Cell]:
        """The cells that must have evidence. A capability with no domains needs some cell."""
        cells = {
            Cell(clean_name(domain), name)
            for name, capability in self.capabilities.items()
            for domain in capability.get("domains", ())
        }
        covered = {cell.capability for cell in cells | present}
        return cells | {Cell(DEFAULT, name) for name in self.capabilities if name not in covered}

    @property
    def private(self) -> bool:
        levels = [rule.get("level", "L0") for rule in self.settings.get("evidence", ())]
        held_out = any(level_rank(level) >= level_rank("L3") for level in levels)
        # Labels that are kept apart are private, unless the config says that they may enter git.
        are_public = self.data.get("private") is False and "baseline_items" not in self.data
        return (
            held_out
            or ("labels" in self.data and not are_public)
            or self.data.get("private", False)
        )

    @property
    def shown(self) -> list[str]:
        """The columns that reports show of an item."""
        return as_list(self.settings.get("report", {}).get("show", []))

    @property
    def items_shown(self) -> int:
        return self.settings.get("report", {}).get("items", 5)

    def known_columns(self) -> set[str]:
        """Every name that could matter in a header."""
        known = set(COLUMNS) - {"unit", "run", "error", "weight"} | {
            "tp",
            "fp",
            "fn",
            "value",
            "items",
        }
        known.update(self.shown)
        for columns in self.columns.values():
            known.update(axes.columns(columns))
        known.update(protocols.columns(self.data.get("protocol", {})).values())
        for metrics in [self.default_metrics, *map(self.metrics, self.capabilities)]:
            known.update(*map(named_columns, metrics.values()))
        return known

    @property
    def resolved(self) -> dict[str, Any]:
        return {"data": {}, "metrics": None} | self.settings | {"metrics": self.default_metrics}

    @property
    def as_written(self) -> Config:
        """Without the metrics that a log implied."""
        return replace(self, implied={})

    def measures_otherwise(self, other: Config) -> list[str]:
        """The keys by which the two would read or score one run differently."""
        own, theirs = self._measuring, other._measuring
        return [key for key in own | theirs if (own.get(key) or None) != (theirs.get(key) or None)]

    @property
    def _measuring(self) -> dict[str, Any]:
        aside = ("predictions", "private", "baseline_items")
        own_metrics = {
            name: c["metrics"] for name, c in self.capabilities.items() if "metrics" in c
        }
        return {f"data.{key}": value for key, value in self.data.items() if key not in aside} | {
            "the columns of data.protocol": protocols.columns(self.data.get("protocol", {})),
            "metrics": self.default_metrics,
            "the metrics of capabilities": own_metrics,
            "gaps and indices": self._combined,
            "scores": list(self.scores.items()),
            "evidence": self.settings.get("evidence"),
        }

    @property
    def _combined(self) -> dict[tuple[str, str], dict[str, Any]]:
        """What each gap and each gated index is made of."""
        return {
            (section, name): {
                key: value for key, value in settings.items() if key not in COMBINED_LIMITS
            }
            for section in ("gaps", "indices")
            for name, settings in self.settings.get(section, {}).items()
            if section == "gaps" or COMBINED_LIMITS.keys() & settings.keys()
        }

    @property
    def digest(self) -> str:
        """Of all that bears on the figures and verdicts. Where files lie does not."""
        located = ("predictions", "labels", "baseline_items")
        data = {key: value for key, value in self.data.items() if key not in located}
        settings = {key: value for key, value in self.resolved.items() if key != "report"}
        return digests.of_json(settings | {"data": data})


def load_config(config: ConfigLike) -> Config:
    """With None, thresholds.yaml if there is one, or else the defaults."""
    if isinstance(config, Mapping):
        text = yaml.safe_dump(json.loads(json.dumps(config, default=str)), sort_keys=False)
        return parse_config(text, _GIVEN, Path(), numbered=False)
    path = Path(FILE_NAME if config is None else config)
    if config is None and not os.path.lexists(path):
        if (near := path.with_suffix(".yml")).exists():
            raise InputError(f"Found {near}, but not {path}. Rename it, or pass --config {near}.")
        return Config({}, found=False)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES >> 20} MB. Is it really the config?")
        file = TextFile(path, str(path))
        text = file.path.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(
            f"The config {path} cannot be read: {error.strerror}. Fix the path, or write one "
            "with `scorecard init`."
        ) from None
    return parse_config(text, str(path), path.parent, numbered=True)


def parse_config(text: str, name: str, folder: Path, numbered: bool) -> Config:
    reader = Reader(name, numbered)
    return Config(reader.read(text), name, folder, reader.places)


def proof_seed() -> int:
    text = os.environ.get("PROOF_SEED", "").strip() or "42"
    if not (text.isascii() and text.isdigit() and len(text) < 40):
        raise InputError(f'PROOF_SEED is "{text}". Set it to a whole number, or unset it.')
    return int(text)
