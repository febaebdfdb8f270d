"""CSV and TSV."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from scorecard.common.errors import InputError, count
from scorecard.reading.source import Columns, Source, column_key
from scorecard.reading.textfile import TextFile

MAX_ROW_BYTES = 4 << 20
TITLE_ROWS = 50
_SEPARATORS = ",;\t|"


def header_row(rows: Sequence[Sequence[str]], known: set[str]) -> int:
    """The row that names the most known columns. What stands above it is a title."""

    def likeness(row: Sequence[str]) -> tuple[int, bool]:
        names = {column_key(name) for name in row} - {""}
        return len(known & names), len(names) > 1

    return max(range(len(rows)), key=lambda index: likeness(rows[index]))


class Delimited(Source):
    def __init__(self, file: TextFile, known: set[str]) -> None:
        self.file, self.name = file, file.name
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
        with file.path.open(encoding="utf-8-sig", errors="replace", newline="") as text:
            lines = [text.readline(MAX_ROW_BYTES) for _ in range(TITLE_ROWS)]
        rows = [re.split(f"[{_SEPARATORS}]", line[:20_000].replace('"', "")) for line in lines]
        self.skipped = header_row(rows, known)
        self.separator = _separator(lines[self.skipped : self.skipped + 10])
        self.decimal_comma = self.separator == ";"
        _, self.header = next(self._records(), (0, []))
        if not "".join(self.header).strip():
            raise InputError(f"{self.name} is empty. Check that the evaluation wrote its results.")

    def batches(self, names: list[str]) -> Iterator[Columns]:
        if not any(islice(self._records(), 1, 2)):
            return
        # Arrow takes an unclosed quote for one long last value, which would swallow rows.
        if self.file.has_quotes and sum(chunk.count(b'"') for chunk in self.file.chunks()) % 2:
            self._find_fault()
        numbers = [str(number) for number in range(len(self.header))]
        wanted = [str(self.header.index(name)) for name in names]
        try:
            reader = pyarrow.csv.open_csv(
                pa.OSFile(str(self.file.path)),
                pyarrow.csv.ReadOptions(
                    block_size=MAX_ROW_BYTES,
                    skip_rows=self.skipped,
                    column_names=numbers,
                    skip_rows_after_names=1,
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator,
                    newlines_in_values=self.file.has_quotes,
                    invalid_row_handler=self._skip_blank,
                ),
                pyarrow.csv.ConvertOptions(
                    include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string())
                ),
            )
            for batch in reader:
                yield dict(zip(names, batch.columns, strict=True))
        except pa.ArrowInvalid as error:
            self._find_fault()
            raise InputError(
                f"{self.name} cannot be read ({error}). Save it as UTF-8 CSV, with rows under "
                f"{MAX_ROW_BYTES >> 20} MB."
            ) from None

    def header_place(self) -> str:
        return f"{self.name}, line {self.skipped + 1}"

    def place(self, row: int, column: str = "") -> str:
        rows = (line for line, fields in self._records() if len(fields) == len(self.header))
        return f"{self.name}, line {next(islice(rows, row + 1, None))}"

    def _skip_blank(self, row: pyarrow.csv.InvalidRow) -> str:
        return "error" if row.text.strip(self.separator + ' \t"\x1a') else "skip"

    def _records(self, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """The header and each row, with the line it starts on."""
        with self.file.path.open(encoding="utf-8-sig", errors="replace", newline="") as text:
            lines = islice(text, self.skipped, None)
            reader = csv.reader(lines, delimiter=self.separator, strict=strict)
            line = self.skipped + 1
            try:
                for fields in reader:
                    if fields:
                        yield line, fields
                    line = self.skipped + reader.line_num + 1
            except csv.Error as error:
                raise InputError(
                    f"{self.name}, line {line}: a quote is not closed, or the row is over "
                    f"{MAX_ROW_BYTES >> 20} MB ({error}). Mend the row, or write the file again."
                ) from None

    def _find_fault(self) -> None:
        for line, fields in self._records(strict=True):
            if len(fields) != len(self.header) and "".join(fields).strip():
                raise InputError(
                    f"{self.name}, line {line}: {count(len(fields), 'field')}, but the header "
                    f"has {len(self.header)}. Quote values that hold {self.separator!r}, and "
                    "check that the file is complete."
                )


def _separator(lines: list[str]) -> str:
    """Only what stands outside quotes is shown to the sniffer, which quoted text misleads."""
    header, *rows = re.sub('"[^"]*"', "x", "".join(lines)).splitlines() or [""]
    offered = "".join(mark for mark in _SEPARATORS if mark in header) or ","
    try:
        return csv.Sniffer().sniff("\n".join([header, *rows[:9]])[:4096], offered).delimiter
    except csv.Error:
        return max(offered, key=header.count)
