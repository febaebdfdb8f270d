"""The files behind a file, folder or glob."""

import glob
import os
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

from scorecard.common.errors import InputError, listing, suggest
from scorecard.reading.records import parse_json

SUFFIXES = (
    *(".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".parquet"),
    *(".arrow", ".arrows", ".feather", ".ipc", ".xlsx", ".xml", ".eval", ".trec", ".qrels"),
)
# Hidden files, Spark's _SUCCESS and _temporary, and Excel's locks.
_NOT_DATA = (".", "_", "~$")


def find_files(path: Path) -> list[Path]:
    """Raises InputError if there are none, and OSError for a folder that cannot be listed."""
    if path.is_dir():
        if found := _without_dataset_extras(sorted(_walk(path))):
            return found
        raise InputError(
            f"The folder {path} holds no {listing(SUFFIXES, len(SUFFIXES))} file. Names that "
            'start with "_" or "." are skipped.'
        )
    if path.exists():
        return [path]
    if found := _without_dataset_extras(sorted(_matches(path))):
        return found
    beside = [file.name for file in path.parent.glob("*") if _has_suffix(file.name)]
    advice = suggest(path.name, beside) if beside else "Run the evaluation first, or fix the path."
    raise InputError(f"No file is at {path}. {advice}")


def below(given: str, path: Path | str) -> tuple[str, ...]:
    """The parts of a file's path that `given`, a folder or a glob, does not spell out."""
    named = len(list(takewhile(lambda part: not glob.has_magic(part), Path(given).parts)))
    return Path(path).parts[named:]


def is_data(given: str, path: Path | str) -> bool:
    """A name that marks a file as something else counts only if `given` does not ask for it."""
    asked = [part for part in below(given, given) if part.startswith(_NOT_DATA)]
    marked = [part for part in below(given, path) if part.startswith(_NOT_DATA)]
    return all(any(Path(part).match(pattern) for pattern in asked) for part in marked)


def _walk(folder: Path) -> Iterator[Path]:
    _refuse_delta_history(folder)
    with os.scandir(folder) as listed:
        entries = [entry for entry in listed if not entry.name.startswith(_NOT_DATA)]
    for entry in entries:
        path = folder / entry.name
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(path)
        # A broken link is kept, so that it is reported.
        elif _has_suffix(entry.name) and (path.is_file() or not path.exists()):
            yield path


def _matches(pattern: Path) -> Iterator[Path]:
    def expanded(each: Path) -> Iterator[Path]:
        found = glob.glob(str(each), recursive=True)  # noqa: PTH207
        return (Path(path) for path in found if is_data(str(pattern), path))

    # glob passes over a folder that it cannot list.
    for above in (pattern, *pattern.parents):
        if glob.has_magic(str(above)):
            for folder in filter(
                Path.is_dir, expanded(above if above.name == "**" else above.parent)
            ):
                os.scandir(folder).close()
    return filter(Path.is_file, expanded(pattern))


def _has_suffix(name: str) -> bool:
    return name.lower().removesuffix(".gz").endswith(SUFFIXES)


def _refuse_delta_history(folder: Path) -> None:
    """Delta Lake keeps the files of old versions beside the present ones."""
    for commit in (folder / "_delta_log").glob("*.json"):
        if b'{"remove":' in commit.read_bytes():
            raise InputError(
                f"{folder} is a Delta table that may hold files of earlier versions. Export it "
                "as Parquet."
            )


def _without_dataset_extras(files: list[Path]) -> list[Path]:
    """Hugging Face's save_to_disk writes notes beside the data, and `map` adds caches."""
    for file in files:
        if file.name == "dataset_dict.json" and (splits := _listed(file, "splits")):
            if len(splits) > 1:
                raise InputError(
                    f"{file.parent} holds a DatasetDict with the splits {listing(map(str, splits))}. "
                    f"Name one, as in {file.parent / str(splits[-1])}."
                )
            files = [other for other in files if other != file]
        elif file.name == "state.json" and (listed := _listed(file, "_data_files")):
            shards = [file.parent / str(_field(each, "filename")) for each in listed]
            notes = (file, file.with_name("dataset_info.json"))
            files = shards + [
                other
                for other in files
                if other not in notes and (other.parent, other.suffix) != (file.parent, ".arrow")
            ]
    return sorted(files)


def _listed(file: Path, key: str) -> list[Any]:
    """Empty if the file is something else of the same name, which its own reader then judges."""
    try:
        found = _field(parse_json(file.read_bytes(), str(file)), key)
    except InputError:
        return []
    return found if isinstance(found, list) else []


def _field(document: Any, key: str) -> Any:
    return document.get(key) if isinstance(document, dict) else None
