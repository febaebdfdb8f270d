"""Opens a run, wherever it is, as one table."""

import glob
import os
from pathlib import Path
from typing import Any

from scorecard.common.errors import InputError
from scorecard.reading.columnar import Parquet
from scorecard.reading.folders import below, find_files, is_data
from scorecard.reading.formats import open_source
from scorecard.reading.harnesses import registry
from scorecard.reading.harnesses.log import Index, Log
from scorecard.reading.source import NotResultsError, Source, column_key
from scorecard.reading.table import Table
from scorecard.reading.textfile import refuse_unknown_encoding

STANDARD_INPUT = "-"


def open_table(
    data: Any, known: set[str], names_runs: bool = False, encoding: str | None = None
) -> Table:
    """`data` is a path, or a table in memory. `known` holds the column names that matter.

    `names_runs` says that the config tells repeats apart, so that logs may share items.
    """
    known = set(map(column_key, known))
    if encoding is not None:
        refuse_unknown_encoding(encoding)
    if not isinstance(data, str | os.PathLike):
        from scorecard.reading.memory import open_object

        source = open_object(data)
        return Table(source.name, [source])
    if not str(data).strip():  # which would be the current folder
        raise InputError(
            "The path of a run is empty. If it comes from a variable, check that it is set."
        )
    try:
        if "://" in str(data):
            return Table(str(data), _remote(str(data)))
        if data == STANDARD_INPUT:
            table = Table("standard input", [open_source(None, known, encoding)])
        else:
            table = _local(str(data), known, encoding)
    except OSError as error:
        raise InputError(f"{error.filename or data} cannot be read: {error.strerror}.") from None
    sources = table.sources
    if logs := [source for source in sources if isinstance(source, Log)]:
        from scorecard.reading.harnesses.gathering import one_run

        tables = [source for source in sources if not isinstance(source, Log)]
        sources = [*one_run(logs, table.name, known, names_runs), *tables]
    recoded = {source.name: source.recoded_from for source in sources if source.recoded_from}
    return table._replace(sources=sources, recoded=recoded)


def _local(given: str, known: set[str], encoding: str | None) -> Table:
    """Files that hold no results, such as settings that a harness saves, are passed over."""
    paths, sources, others = find_files(Path(given)), list[Source](), {}
    listed = set(paths)
    for path in paths:  # which grows as it is read
        try:
            source = open_source(path, known, encoding)
        except NotResultsError as other:
            others[str(path)] = other
            continue
        if isinstance(source, Index):
            paths += [each for each in source.logs if each not in listed]
            listed.update(source.logs)
            continue
        if isinstance(source, Parquet):
            source.partitioned_by(below(given, path)[:-1])
        sources.append(source)
    if others and not sources:
        raise next(iter(others.values()))
    return Table(given, sources, list(others), files=[p for p in paths if str(p) not in others])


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
    """Every file that reading `path` may open."""
    files = find_files(path)
    maybe_logs = [file for file in files if ".json" in file.name]
    finders = (
        [reader.beside for reader in registry.readers() if reader.beside] if maybe_logs else []
    )
    found = set[Path]()
    for file in maybe_logs:
        if file not in found:
            found.update(other for beside in finders for other in beside(file))
    return found.union(files)
