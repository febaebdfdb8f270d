"""Finds the files behind a file, folder or glob, and recognises each by its content."""

import codecs
import glob
import os
from pathlib import Path
from typing import Any

from scorecard.errors import InputError, listing, suggest
from scorecard.reading.columnar import Frame, Parquet
from scorecard.reading.delimited import Delimited
from scorecard.reading.jsonlines import JsonLines
from scorecard.reading.source import Source, column_key
from scorecard.reading.table import Table
from scorecard.reading.textfile import TextFile

SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet")


def open_table(data: Any, known: set[str]) -> Table:
    """`data` is a path or a DataFrame. `known` holds the column names that matter."""
    known = set(map(column_key, known))
    if hasattr(data, "iloc"):
        return Table(Frame.name, [Frame(data)])
    if not isinstance(data, str | os.PathLike):
        raise InputError(f"Expected a path or a pandas DataFrame, not {type(data).__name__}.")
    try:
        return Table(str(data), [_open(path, known) for path in find_files(Path(data))])
    except OSError as error:
        raise InputError(f"{error.filename or data} cannot be read: {error.strerror}.") from None


def find_files(path: Path) -> list[Path]:
    if path.is_dir():
        found = [
            file
            for file in path.rglob("*")
            if file.suffix.lower() in SUFFIXES
            and file.is_file()
            and not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
        ]
        if not found:
            raise InputError(f"The folder {path} holds no {listing(SUFFIXES)} file.")
        return sorted(found)
    if path.exists():
        return [path]
    matched = sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if found := [file for file in matched if file.is_file()]:
        return found
    beside = [file.name for file in path.parent.glob("*") if file.suffix.lower() in SUFFIXES]
    advice = suggest(path.name, beside) if beside else "Run the evaluation first, or fix the path."
    raise InputError(f"No file is at {path}. {advice}")


def _open(path: Path, known: set[str]) -> Source:
    if _head(path).startswith(b"PAR1"):
        return Parquet(path, str(path))
    text = TextFile(path, str(path))
    if _head(text.path).startswith(b"{"):
        return JsonLines(text, known)
    return Delimited(text, known)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096).removeprefix(codecs.BOM_UTF8).lstrip()
