"""Training manifests: the ids and units that a model has seen."""

import numpy as np

from scorecard.common.arrays import Digests
from scorecard.common.errors import InputError
from scorecard.config.settings import Config
from scorecard.items.ids import joined
from scorecard.items.plan import Manifest, Plan
from scorecard.reading import values
from scorecard.reading.files import open_table


def read_manifests(plan: Plan) -> dict[str, Manifest]:
    """By path. Raises InputError."""
    config, manifests = plan.config, dict[str, Manifest]()
    columns = {"id": plan.listed_ids} | (
        {"unit": [plan.roles["unit"]]} if "unit" in plan.roles else {}
    )
    for index, rule in enumerate(config.settings.get("evidence", ()) if plan.has_ids else ()):
        if (path := rule.get("training_manifest")) and path not in manifests:
            try:
                manifests[path] = {
                    role: _read(config, path, role, each) for role, each in columns.items()
                }
            except InputError as error:
                place = config.place("evidence", index, "training_manifest")
                raise InputError(
                    f"{place}: the training manifest cannot be used. {error}"
                ) from None
    return manifests


def _read(config: Config, path: str, role: str, columns: list[str]) -> Digests:
    manifest = open_table(
        config.location(path), {role, *columns}, encoding=config.data.get("encoding")
    )
    if len(columns) == 1 and manifest.has(role) and not manifest.has(columns[0]):
        columns = [role]
    for column in columns:
        manifest.require(column, f"List each training item's {role} there.")
    trained = [
        values.ids(joined([batch.columns[column] for column in columns]))
        for batch in manifest.batches(columns)
    ]
    if not sum(map(len, trained)):
        raise InputError(f"{manifest.name} lists no {role}, so it rules nothing out.")
    return np.sort(np.concatenate(trained))
