"""Opens a run, wherever it is, as one table."""

import glob
import os
from pathlib import Path
from typing import Any

from scorecard.common.errors import InputError
from scorecard.reading.columnar import Parquet
from scorecard.reading.folders import below, find_files, is_data
from scorecard.reading.formats import open_source
from scorecard.reading.source import NotResultsError, Source, column_key
from scorecard.reading.table import Table
from scorecard.reading.textfile import refuse_unknown_encoding

STANDARD_INPUT = "-"
_LM_EVAL_NAMES = ("samples_", "results_")


def open_table(
    data: Any, known: set[str], several_runs: bool = False, encoding: str | None = None
) -> Table:
    """`data` is a path, or a table in memory. `known` holds the column names that matter."""
    known = set(map(column_key, known))
    if encoding is not None:
        refuse_unknown_encoding(encoding)
    if not isinstance(data, str | os.PathLike):
        from scorecard.reading.memory import open_object

        source = open_object(data)
        return Table(source.name, [source])
    if data == STANDARD_INPUT:
        return _of_files("standard input", [open_source(None, known, encoding)], [])
    try:
        if "://" in str(data):
            return Table(str(data), _remote(str(data)))
        paths = find_files(Path(data))
        if any(path.name.startswith(_LM_EVAL_NAMES) for path in paths):
            from scorecard.reading.harnesses import lm_eval

            paths = lm_eval.one_run(paths, str(data), several_runs)
        sources, others = [], {}
        for path in paths:
            try:
                sources.append(source := open_source(path, known, encoding))
                if isinstance(source, Parquet):
                    source.partitioned_by(below(str(data), path)[:-1])
            except (
                NotResultsError
            ) as other:  # such as settings that a harness saves beside its logs
                others[str(path)] = other
    except OSError as error:
        raise InputError(f"{error.filename or data} cannot be read: {error.strerror}.") from None
    if not sources:
        raise next(iter(others.values()))
    return _of_files(str(data), sources, list(others))


def _of_files(name: str, sources: list[Source], passed_over: list[str]) -> Table:
    recoded = {source.name: source.recoded_from for source in sources if source.recoded_from}
    return Table(name, sources, passed_over, recoded)


def _remote(url: str) -> list[Source]:
    try:
        import fsspec

        filesystem, root = fsspec.core.url_to_fs(url)
    except (ImportError, ValueError) as error:
        raise InputError(
            f'{url} needs fsspec and its driver ({error}). Install the extra ".[dask]".'
        ) from None
    paths = filesystem.glob(root) if glob.has_magic(root) else filesystem.find(root)
    paths = [path for path in paths if is_data(root, path)]
    sources: list[Source] = []
    for path in sorted(path for path in paths if path == root or path.endswith(".parquet")):
        sources.append(source := Parquet(path, path, filesystem))
        source.partitioned_by(below(root, path)[:-1])
    if not sources:
        raise InputError(
            f"No Parquet file is at {url}. Other formats are read from local paths only."
        )
    return sources


def files_behind(path: Path) -> set[Path]:
    """Every file that reading `path` may open. lm-eval's samples and results go together."""
    files = set(find_files(path))
    for folder in {file.parent for file in files if file.name.startswith(_LM_EVAL_NAMES)}:
        files.update(file for name in _LM_EVAL_NAMES for file in folder.glob(f"{name}*.json*"))
    return files
