"""Writes a short, commented config that fits a run."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from scorecard.common.digests import BLANK
from scorecard.common.errors import InputError, count, listing
from scorecard.config.schema import COLUMNS
from scorecard.config.settings import load_config
from scorecard.config.writing import block, flow
from scorecard.reading.files import STANDARD_INPUT, open_table
from scorecard.reading.source import column_key
from scorecard.runs.loading import read_run
from scorecard.runs.run import Run

_MOST_DECLARED = 60
# What people call the columns, most telling first.
_SYNONYMS = {
    "id": "item_id sample_id example_id question_id doc_id uid uuid",
    "domain": "slice subset subject category group segment language dataset",
    "capability": "task skill",
    "label": "y_true target gold ground_truth truth expected reference actual",
    "prediction": "y_pred pred predicted output response",
    "correct": "is_correct passed pass success",
}


def write_config(path: Path, predictions: str | None) -> str:
    """Returns what was done, in a sentence."""
    if os.path.lexists(path):
        return f"Kept {path}, which is already there."
    settings: dict[str, Any] = {"data": {"predictions": "out/predictions.csv"}}
    run, found = None, ""
    if predictions is not None:
        if predictions == STANDARD_INPUT:
            raise InputError(
                "init writes the predictions' path into the config, so it needs a file."
            )
        settings = _guess(predictions)
        run = read_run(predictions, load_config(settings), private=False)
        if "metrics" not in settings and not run.plan.table.logs and _imbalanced(run):
            settings["metrics"] = {name: {"kind": name} for name in ("accuracy", "macro_f1")}
        relative = Path(os.path.relpath(predictions, path.parent)).as_posix()
        settings["data"] = {"predictions": relative} | settings["data"]
        items = len(run.population.items) + int(run.population.buckets.size.sum())
        found = f" for {count(items, 'item')} in {count(len(run.evidence), 'cell')}"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(_text(settings, run))
    return f"Wrote {path}{found}. Review its limits."


def _guess(predictions: str) -> dict[str, Any]:
    table = open_table(predictions, {*COLUMNS, *" ".join(_SYNONYMS.values()).split()})
    if table.logs:
        return {"data": {}} | ({"metrics": table.metrics} if table.metrics else {})
    header = {column_key(name): name for name in table.header}
    columns = {}
    for role, synonyms in _SYNONYMS.items():
        if role not in header and (found := [s for s in synonyms.split() if s in header]):
            columns[role] = header[found[0]]
    settings: dict[str, Any] = {"data": {"columns": columns} if columns else {}}
    roles = {*header, *columns}
    if "correct" not in roles and not {"label", "prediction"} <= roles:
        if "score" not in header:
            raise InputError(
                f"{table.name} has nothing to score (found: {listing(table.header)}). Give it "
                "the columns label and prediction, or correct, or score; or run `scorecard init` "
                "with no file and name your columns in the config."
            )
        settings["metrics"] = {"score": {"kind": "mean", "column": "score", "better": "higher"}}
    return settings


def _imbalanced(run: Run) -> bool:
    """Whether there are classes, of which one is so common that accuracy would hide the others."""
    label, prediction = run.population.items.label, run.plan.named.get("prediction", "prediction")
    if label is None or not run.plan.table.has(prediction):
        return False
    sizes = np.unique_counts(label[label != BLANK]).counts
    return 1 < len(sizes) <= len(label) / 10 and sizes.max() >= 3 * sizes.min()


def _text(settings: dict[str, Any], run: Run | None) -> str:
    data = settings["data"]
    lines = ["data:", *(f"  {key}: {flow(value)}" for key, value in data.items())]
    if "columns" not in data:
        lines.append(
            "  # columns: {domain: language}   # your column for a role, if named otherwise"
        )
    if run and not run.plan.has_ids:
        lines.append("  # There is no id column. With one, runs are compared item by item.")
    lines += ["", *_metrics(settings.get("metrics", {"accuracy": {"kind": "accuracy"}}))]

    lines += ["", "# A declared cell with no evidence blocks. So does one that the baseline had."]
    if run and len(run.evidence) <= _MOST_DECLARED:
        lines.append("capabilities:")
        for capability in sorted({cell.capability for cell in run.evidence}):
            domains = [cell.domain for cell in run.evidence if cell.capability == capability]
            lines += [f"  {flow(capability)}:", f"    domains: {flow(domains)}"]
    else:
        lines += ["# capabilities:", "#   qa:", "#     domains: [legal, retail]"]
    lines += [
        "",
        "# L0 is synthetic input, or of undeclared origin. Say L1 for a replay of real data.",
        "evidence:",
        "  - {level: L0}",
        "",
        "# The largest allowed worsening, per cell. Later rules override earlier ones.",
        "thresholds:",
        "  - {max_drop: 0.02}",
        '  # - {domain: "*-unseen", max_drop: 0.005}',
        "  # - {significance: 0.05}   # if runs are noisy: at most 5% false alarms over the grid",
    ]
    return "\n".join(lines) + "\n"


def _metrics(metrics: dict[str, Any]) -> list[str]:
    if all(settings == {"kind": name} for name, settings in metrics.items()):
        why = "   # the classes are imbalanced, which accuracy hides" * ("macro_f1" in metrics)
        return [f"metrics: {flow(list(metrics))}{why}"]
    return list(block({"metrics": metrics}))
