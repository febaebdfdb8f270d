"""JSON Lines. Arrow parses a block whose fields keep their types; Python parses any other."""

import codecs
import io
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.json

from scorecard.common.threads import in_threads
from scorecard.reading.records import Record, field, field_names, parse_lines, to_columns
from scorecard.reading.source import Columns, HeaderGrewError, Source, column_key
from scorecard.reading.textfile import TextFile

_BLOCK = 4 << 20
_SAMPLE = 100
_ARROW_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


class JsonLines(Source):
    sparse = True

    def __init__(self, file: TextFile, known: set[str]) -> None:
        self.file, self.name, self.known = file, file.name, known
        self.header = field_names(islice(self._parse(next(self._blocks(), b""), 1), _SAMPLE))

    def batches(self, names: list[str]) -> Iterator[Columns]:
        def parse(numbered: tuple[bytes, int]) -> Columns:
            return self._by_arrow(*numbered, names) or self._by_python(*numbered, names)

        return in_threads(parse, self._numbered_blocks())

    def _numbered_blocks(self) -> Iterator[tuple[bytes, int]]:
        line = 1
        for block in self._blocks():
            yield block, line
            line += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))

    def place(self, row: int, column: str = "") -> str:
        with self.file.path.open("rb") as file:
            filled = (n for n, text in enumerate(file, 1) if text.lstrip(codecs.BOM_UTF8).strip())
            return f"{self.name}, line {next(islice(filled, row, None))}"

    def _blocks(self) -> Iterator[bytes]:
        with self.file.path.open("rb") as file:
            while block := file.read(_BLOCK) + file.readline():
                yield block.removeprefix(codecs.BOM_UTF8)

    def _parse(self, block: bytes, first_line: int) -> Iterator[Record]:
        return parse_lines(io.BytesIO(block), self.name, first_line)

    def _unseen(self) -> set[str]:
        return self.known - set(map(column_key, self.header))

    def _by_arrow(self, block: bytes, line: int, names: list[str]) -> Columns | None:
        sample = list(islice(self._parse(block, line), _SAMPLE))
        kinds = {name: {type(field(row, name)) for row in sample} - {type(None)} for name in names}
        types = {name: _arrow_type(found) for name, found in kinds.items()}
        if None in types.values() or any("." in name for name in [*names, *self._unseen()]):
            return None
        # A field typed as null fails the parse if it turns up, so a late one is not overlooked.
        schema = pa.schema(types | dict.fromkeys(self._unseen(), pa.null()))
        try:
            table = pyarrow.json.read_json(
                pa.BufferReader(block),
                pyarrow.json.ReadOptions(block_size=len(block) + 1, use_threads=False),
                pyarrow.json.ParseOptions(schema, unexpected_field_behavior="ignore"),
            )
            table.validate(full=True)
        except pa.ArrowException:
            return None
        return {name: table[name].combine_chunks() for name in names}

    def _by_python(self, block: bytes, line: int, names: list[str]) -> Columns:
        records = list(self._parse(block, line))
        if unseen := self._unseen():
            late = [name for name in field_names(records) if column_key(name) in unseen]
            if late:
                self.header = list(dict.fromkeys([*self.header, *late]))
                raise HeaderGrewError
        return to_columns(records, names)


def _arrow_type(kinds: set[type]) -> pa.DataType | None:
    if kinds == {int, float}:
        return pa.float64()
    return _ARROW_TYPES.get(kinds.pop()) if len(kinds) == 1 else None if kinds else pa.null()
