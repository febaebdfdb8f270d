"""Training manifests: the ids and units that a model has seen."""

import numpy as np

from scorecard.common.arrays import Digests
from scorecard.common.errors import InputError
from scorecard.config.settings import Config
from scorecard.items.plan import Manifest
from scorecard.reading import values
from scorecard.reading.files import open_table


def read_manifests(config: Config, roles: dict[str, str]) -> dict[str, Manifest]:
    """By path. Raises InputError."""
    manifests: dict[str, Manifest] = {}
    for index, rule in enumerate(config.settings.get("evidence", ()) if "id" in roles else ()):
        if (path := rule.get("training_manifest")) and path not in manifests:
            try:
                manifests[path] = {
                    r: _read(config, path, r, roles[r]) for r in ("id", "unit") if r in roles
                }
            except InputError as error:
                place = config.place("evidence", index, "training_manifest")
                raise InputError(
                    f"{place}: the training manifest cannot be used. {error}"
                ) from None
    return manifests


def _read(config: Config, path: str, role: str, column: str) -> Digests:
    manifest = open_table(
        config.location(path), {role, column}, encoding=config.data.get("encoding")
    )
    column = role if manifest.has(role) and not manifest.has(column) else column
    manifest.require(column, f"List each training item's {role} there.")
    trained = [
        values.ids(found)
        for batch in manifest.batches([column])
        for found in batch.columns.values()
    ]
    if not sum(map(len, trained)):
        raise InputError(f"{manifest.name} lists no {role}, so it rules nothing out.")
    return np.sort(np.concatenate(trained))
