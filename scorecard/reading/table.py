"""All the files of one run, as one table read in batches."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scorecard.common.arrays import Indices, text_array, text_buffers, to_arrow, to_numpy
from scorecard.common.errors import InputError, listing, suggest
from scorecard.reading.harnesses.log import Log, Score
from scorecard.reading.source import Columns, Source, column_key

_FEWEST_ROWS = 1 << 15


@dataclass(frozen=True)
class Batch:
    source: Source
    columns: Columns  # by column key
    row: Indices  # each row's number in the source

    def __len__(self) -> int:
        return len(self.row)

    def take(self, rows: Indices) -> Batch:
        chosen = to_arrow(rows)
        columns = {key: column.take(chosen) for key, column in self.columns.items()}
        return replace(self, columns=columns, row=self.row[rows])

    def place(self, row: int, column: str = "") -> str:
        return self.source.place(int(self.row[row]), column)


class Table(NamedTuple):
    name: str
    sources: list[Source]
    passed_over: Sequence[str] = ()  # files in its folder that hold no results
    recoded: Mapping[str, str] = {}  # the files that are not UTF-8, with their encodings
    files: Sequence[Path] = ()  # that its sources were read from, if they are local
    runs: Sequence[str] = ()  # where several are given: the name of each source's run

    @property
    def header(self) -> list[str]:
        filled = [source for source in self.sources if source.header]
        return list(
            dict.fromkeys(name for each in filled for name in (*each.header, *each.constants))
        )

    @property
    def logs(self) -> list[Log]:
        return [source for source in self.sources if isinstance(source, Log)]

    @property
    def scores(self) -> dict[str, Score]:
        """Of its logs, by name. One is optional only if it is in all that have it."""
        pairs = [pair for log in self.logs for pair in log.scores.items()]
        return dict(pairs) | {name: score for name, score in pairs if not score.optional}

    def has(self, column: str) -> bool:
        return column_key(column) in map(column_key, self.header)

    def require(self, column: str, advice: str) -> None:
        if not self.has(column):
            raise _no_column(self.name, self.header, column, advice)

    def refuse_repeated(self, columns: Iterable[str]) -> None:
        for column in columns:
            for source in self.sources:
                _header_name(source, column_key(column))

    def batches(
        self, columns: Iterable[str], optional: Iterable[str] = (), others: Iterable[str] = ()
    ) -> Iterator[Batch]:
        """Rows that are blank in all the `columns` are left out. The `others` only ride along."""
        keys, extra = sorted(set(map(column_key, columns))), sorted(others)
        for source in self.sources:
            yield from _batches(source, keys, {*map(column_key, optional), *extra}, extra)


def _batches(
    source: Source, keys: list[str], optional: set[str], extra: list[str]
) -> Iterator[Batch]:
    constants = {key: source.constants[key] for key in keys + extra if key in source.constants}
    keys = [key for key in keys + extra if key not in constants]
    if not source.header:
        return
    # A repeated column that only rides along is blank, since neither copy can be preferred.
    spare = {key for key in extra if len(_positions(source, key)) > 1}
    names = {key: name for key in keys if key not in spare and (name := _header_name(source, key))}
    for key in keys:
        if key not in names and key not in optional and not (source.sparse and names):
            advice = "The other files have it: give every file the same columns."
            raise _no_column(source.name, source.header, key, advice)
    start, deciding = 0, [key for key in names if key not in extra]
    for columns in _gather(source.batches(list(names.values()))):
        size = len(next(iter(columns.values())))
        by_key = {key: columns[names[key]] if key in names else pa.nulls(size) for key in keys}
        by_key |= {key: pa.repeat(text_array([value])[0], size) for key, value in constants.items()}
        batch = Batch(source, by_key, np.arange(start, start + size))
        start += size
        filled = np.zeros(size, np.bool_)
        for key in deciding:
            if not filled.all():
                filled |= _is_filled(by_key[key])
        if len(deciding) > 1 and not source.sparse:
            filled[_header_rows(batch, deciding)] = False
        batch = batch if filled.all() else batch.take(np.flatnonzero(filled))
        if len(batch) and not source.sparse:
            _refuse_total_row(batch, deciding)
        yield batch


def _header_rows(batch: Batch, keys: list[str]) -> list[int]:
    """The rows that repeat the header, as in files that were joined end to end."""
    if any(batch.columns[key].type != pa.string() for key in keys):
        return []
    # A second file may start with a byte order mark, which also keeps its first quotes from being read.
    header = batch.source.header
    cases = {case(name) for name in header for case in (str, str.lower, str.upper, str.title)}
    spellings = [
        form.format(name) for name in cases - {""} for form in ("{}", "\ufeff{}", '\ufeff"{}"')
    ]
    names, found = set(map(column_key, header)) - {""}, []
    suspects = pc.indices_nonzero(pc.is_in(batch.columns[keys[0]], text_array(spellings)))
    # A domain may share its name with a column, so many rows can be left. Each value is judged once.
    for key in keys[1:]:
        column = batch.columns[key].take(suspects)
        named = [
            each for each in column.unique().drop_null().to_pylist() if _as_name(each) in names
        ]
        suspects = suspects.filter(pc.is_in(column, text_array(named)))
    for row in suspects.to_pylist():
        own = [_as_name(batch.columns[key][row].as_py()) for key in keys]
        if own == keys:
            found.append(row)
        elif len(names.intersection(own)) == len(keys):
            raise InputError(
                f"{batch.place(row)} is the header again, with its columns in another order. Give "
                "the files apart, in one folder."
            )
    return found


def _as_name(value: str) -> str:
    return column_key(value.strip('\ufeff"'))


def _refuse_total_row(batch: Batch, keys: list[str]) -> None:
    """A spreadsheet's last row often says "Total", and leaves blank what cannot be added."""
    last = {str(batch.columns[key][-1].as_py()).strip(" :").casefold() for key in keys}
    if "" in last and last & {"total", "totals", "grand total"}:
        raise InputError(
            f"{batch.place(len(batch) - 1)} is a row of totals, not an item. Remove it."
        )


def _gather(pieces: Iterator[Columns]) -> Iterator[Columns]:
    """Wide rows come few to a block; whole-column work wants many."""
    waiting: list[Columns] = []
    for piece in pieces:
        if waiting and any(piece[name].type != column.type for name, column in waiting[0].items()):
            yield _drain(waiting)
        waiting.append(piece)
        columns = [column for held in waiting for column in held.values()]
        rows, size = sum(map(len, columns)) // len(piece), sum(c.nbytes for c in columns)
        if rows >= _FEWEST_ROWS or size > 32 << 20 or len(waiting) > 100:
            yield _drain(waiting)
    if waiting:
        yield _drain(waiting)


def _drain(waiting: list[Columns]) -> Columns:
    pieces, waiting[:] = waiting[:], []
    if len(pieces) == 1:
        return pieces[0]
    return {name: pa.concat_arrays([piece[name] for piece in pieces]) for name in pieces[0]}


def _is_filled(column: pa.Array) -> np.ndarray:
    valid = to_numpy(column.is_valid())
    return valid & (np.diff(text_buffers(column)[0]) > 0) if column.type == pa.string() else valid


def _positions(source: Source, key: str) -> list[int]:
    return [at for at, name in enumerate(source.header) if column_key(name) == key]


def _header_name(source: Source, key: str) -> str | None:
    positions = _positions(source, key)
    names = [source.header[at] for at in positions]
    if len(names) > 1:
        found = f'"{names[0]}" twice'
        if names[0] != names[1]:
            found = f'"{names[0]}" and "{names[1]}", which read as the same name'
        raise InputError(
            f"{source.header_place()}: the header has {found}, as columns {positions[0] + 1} and "
            f"{positions[1] + 1}. Rename or remove one.",
            quotes=[f'"{name}"' for name in names],
        )
    return names[0] if names else None


def _no_column(name: str, header: list[str], column: str, advice: str) -> InputError:
    nearest = suggest(column, header)
    hint = f" {nearest}" if nearest.endswith("?") else ""
    found = f"(found: {listing(header)}).{hint}"  # a file with no header has an item there
    return InputError(f'{name} has no column "{column}" {found} {advice}', quotes=[found])
