"""Recognises a file by its content. Readers that most checks do not need load on demand."""

import codecs
import contextlib
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scorecard.common.errors import InputError, count
from scorecard.reading import coco, trec
from scorecard.reading.columnar import ARROW_FILE, ARROW_STREAM, Parquet, open_arrow
from scorecard.reading.delimited import Delimited
from scorecard.reading.harnesses import registry
from scorecard.reading.harnesses.registry import LogFile
from scorecard.reading.records import Record, Records, as_text, parse_json
from scorecard.reading.source import NotResultsError, Source, column_key
from scorecard.reading.textfile import Scratch, TextFile

MAX_DOCUMENT_BYTES = 1 << 30


def open_source(path: Path | None, known: set[str], encoding: str | None = None) -> Source:
    """With no path, standard input."""
    name, scratch = str(path or "standard input"), Scratch()
    content = path or Path()
    if not content.is_file():  # a pipe can be read only once
        content = scratch.file()
        with (
            path.open("rb") if path else contextlib.nullcontext(sys.stdin.buffer) as pipe,
            content.open("wb") as copy,
        ):
            shutil.copyfileobj(pipe, copy)
    if _head(content).startswith(b"\x1f\x8b"):
        from scorecard.reading.archives import gunzip

        packed, content = content, scratch.file()
        with content.open("wb") as copy:
            gunzip(packed, name, copy)
    source = _recognise(content, name, path or Path("-"), known, encoding)
    source.scratch = scratch
    return source


def _recognise(
    content: Path, name: str, path: Path, known: set[str], encoding: str | None
) -> Source:
    head = _head(content)
    if head.startswith(b"PAR1"):
        return Parquet(content, name)
    if head.startswith((ARROW_FILE, ARROW_STREAM)):
        return open_arrow(content, name)
    if head.startswith(b"version https://git-lfs.github.com/spec/"):
        raise InputError(
            f"{name} is a Git LFS pointer, not the file itself. Run `git lfs pull`; in GitHub "
            "Actions, give actions/checkout `lfs: true`."
        )
    if head.startswith(b"PK\x03\x04"):
        return _from_zip(LogFile(name, path, content, known, "zip"))
    if head.startswith((b"\xd0\xcf\x11\xe0", b"\x80\x04", b"\x80\x05", b"FEA1", b"%PDF")):
        raise InputError(
            f"{name} is in a format that scorecard does not read. Save it as CSV or Parquet."
        )
    text = TextFile(content, name, encoding)
    head = _head(text.path)
    if head.startswith((b"<?xml", b"<!", b"<testsuite")):
        # XML states its own encoding.
        if (log := registry.read(LogFile(name, path, content, known, "xml"))) is None:
            raise NotResultsError(
                f"{name} is XML, but not JUnit's. Give a table or a harness's log."
            )
        return log
    if re.match(rb'((#|//|```)[^\n]*\n)+\s*(\[\s*)?\{\s*"', head):
        raise InputError(
            f"{name}, line 1: JSON has no comments or Markdown fences. Remove those lines."
        )
    if re.search(rb"^\{[^\n]*\}\r\{", head):
        raise InputError(
            f"{name} ends its lines with carriage returns alone. Save it with line feeds."
        )
    if re.match(rb'\{\s*("|\}|$)|\[\s*[{\]]', head):
        with _as_expected(name):
            source = _from_json(text, path, known)
    else:
        source = trec.recognise(text.path, name, head) or Delimited(text, known)
    source.recoded_from = text.recoded_from
    return source


def _from_zip(file: LogFile) -> Source:
    from scorecard.reading import archives, workbook

    with file.content.open("rb") as packed, _as_expected(file.name):
        archive = archives.Archive(packed, file.name)
        if "xl/workbook.xml" in archive.members:
            return workbook.Workbook(archive, file.known)
        if (log := registry.read(file._replace(archive=archive))) is not None:
            return log
    raise InputError(f"{file.name} is a ZIP, but neither a workbook nor an Inspect log. Unpack it.")


def _from_json(text: TextFile, path: Path, known: set[str]) -> Source:
    from scorecard.reading.jsonlines import JsonLines

    if (result := coco.first_result(text.path)) and text.path.stat().st_size <= MAX_DOCUMENT_BYTES:
        return coco.Results(text.path, text.name, result)
    with text.path.open("rb") as file:
        lines = (line for line in file if line.removeprefix(codecs.BOM_UTF8).strip())
        first, second = next(lines).removeprefix(codecs.BOM_UTF8).strip(), next(lines, b"")
    if first.startswith(b"{") and first.endswith(b"}") and second:
        document = parse_json(first, text.name)
    elif text.path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise InputError(
            f"{text.name} is one JSON document of over 1 GB. Write JSON Lines, or .eval."
        )
    else:
        document, second = parse_json(text.path.read_bytes(), text.name), b""

    if isinstance(document, list):
        return _table(text.name, document)
    if not second and coco.is_truth(document):
        return coco.Truth(text.name, document)
    maybe_log = LogFile(text.name, path, text.path, known, "json", document, bool(second))
    if (log := registry.read(maybe_log)) is not None:
        return log
    if second:
        return JsonLines(text, known)
    if _is_split(document):
        return _from_split(text.name, document["columns"], document["data"])
    tables = [v for v in document.values() if v and isinstance(v, list) and isinstance(v[0], dict)]
    named = known & set(map(column_key, document))
    if len(tables) == 1 and not named & {"label", "prediction", "correct"}:
        return _table(text.name, tables[0])
    if named and all(isinstance(column, dict) for column in document.values()):  # as pandas writes
        index = dict.fromkeys(row for column in document.values() for row in column)
        return _table(
            text.name, [{key: column.get(row) for key, column in document.items()} for row in index]
        )
    if path.suffix != ".jsonl" and (records := _from_columns(document, known)):
        return _table(text.name, records)
    if named or path.suffix == ".jsonl":
        return _table(text.name, [document])
    raise NotResultsError(
        f"{text.name} is neither a list of records nor a log that scorecard knows."
    )


def _from_columns(document: Record, known: set[str]) -> list[Record]:
    """Empty unless it is an object of columns. A key beside them, such as `model`, holds for every row."""
    named = {column_key(key): value for key, value in document.items() if column_key(key) in known}
    sizes = {len(value) for value in named.values() if isinstance(value, list)}
    if len(sizes) != 1 or not isinstance(named.get("id", []), list):
        return []
    size = sizes.pop()
    columns = {
        key: value if isinstance(value, list) and len(value) == size else [value] * size
        for key, value in document.items()
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _is_split(document: Record) -> bool:
    """As MLflow's log_table writes, and pandas with orient="split"."""
    columns, rows = document.get("columns"), document.get("data")
    is_table = isinstance(columns, list) and isinstance(rows, list)
    return is_table and not any(isinstance(row, dict) for row in document["data"][:1])


def _from_split(name: str, columns: list[Any], rows: list[Any]) -> Records:
    header = list(map(as_text, columns))
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list) or len(row) != len(header):
            raise InputError(
                f"{name}, record {number}: not a list of {count(len(header), 'value')}, one for "
                "each column. Write the table again."
            )
    source = Records(name, [dict(zip(header, row, strict=True)) for row in rows])
    source.header = header + [path for path in source.header if path not in header]
    return source


def _table(name: str, records: list[Any]) -> Records:
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise InputError(
                f"{name}, record {number}: not a JSON object. Write one object per item."
            )
    return Records(name, records)


@contextlib.contextmanager
def _as_expected(name: str) -> Iterator[None]:
    """A log's reader takes its shape on trust. This is where another shape is reported."""
    try:
        yield
    except (KeyError, TypeError, AttributeError, IndexError) as error:
        raise InputError(
            f"{name} is not laid out as that harness's logs are ({error!r}). If it was edited or "
            "cut off, write it again."
        ) from None


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096).removeprefix(codecs.BOM_UTF8).lstrip()
