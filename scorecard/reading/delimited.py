"""CSV and TSV."""

import csv
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from scorecard.common.errors import InputError, count
from scorecard.reading.quotes import survey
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
        _, self.header = next(self._records(quoted=True), (0, []))
        if not "".join(self.header).strip():
            raise InputError(f"{self.name} is empty. Check that the evaluation wrote its results.")

    def batches(self, names: list[str]) -> Iterator[Columns]:
        if not any(islice(self._records(self._quoted), 1, 2)):
            return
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
                    quote_char='"' if self._quoted else False,
                    newlines_in_values=self.file.has_quotes and self._quoted,
                    invalid_row_handler=self._skip_blank,
                ),
                pyarrow.csv.ConvertOptions(
                    include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string())
                ),
            )
            for batch in reader:
                yield dict(zip(names, batch.columns, strict=True))
        except pa.ArrowInvalid as error:
            self._find_fault(self._quoted)
            raise InputError(
                f"{self.name} cannot be read ({error}). Save it as UTF-8 CSV, with rows under "
                f"{MAX_ROW_BYTES >> 20} MB."
            ) from None

    def header_place(self) -> str:
        return f"{self.name}, line {self.skipped + 1}"

    def place(self, row: int, column: str = "") -> str:
        records = self._records(self._quoted)
        rows = (line for line, fields in records if len(fields) == len(self.header))
        return f"{self.name}, line {next(islice(rows, row + 1, None))}"

    @cached_property
    def _quoted(self) -> bool:
        """Whether quotes enclose values. Many a TSV is joined with tabs, and they are just text.

        Raises InputError where they could swallow rows, as Arrow would let them.
        """
        if not self.file.has_quotes:
            return True
        quotes = survey(self.file.chunks(), self.separator)
        is_plain = quotes.regular and not (quotes.span_lines or quotes.span_tabs)
        if is_plain or not quotes.start_values:
            return True
        fits_unquoted = self._fits_unquoted()
        if fits_unquoted and self.separator == "\t":
            try:
                self._find_fault(quoted=True)
            except InputError:
                return False
        if quotes.regular and not fits_unquoted:
            return True
        spanning = next((line for line, row in self._records(True) if _has_line_end(row)), None)
        if spanning or not quotes.paired:
            self._find_fault(quoted=True)
        if spanning and fits_unquoted:
            raise InputError(
                f"{self.name}, line {spanning}: a quote opens a value of several lines, but each "
                "line is also a whole row. If it is one value, quote the header's names too. If "
                "they are rows, write the file with a CSV library, or as JSON Lines."
            )
        return True

    def _fits_unquoted(self) -> bool:
        """Whether each line is a whole row, and nothing shows that the writer escapes quotes."""
        for line, fields in self._records(quoted=False):
            if line == self.skipped + 1 and fields != self.header:
                return False
            if self._is_ragged(fields) or any(
                _is_escaped(field) for field in fields if '""' in field
            ):
                return False
        return True

    def _is_ragged(self, fields: list[str]) -> bool:
        return len(fields) != len(self.header) and bool("".join(fields).strip())

    def _skip_blank(self, row: pyarrow.csv.InvalidRow) -> str:
        return "error" if row.text.strip(self.separator + ' \t"\x1a') else "skip"

    def _records(self, quoted: bool, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """The header and each row, with the line it starts on."""
        with self.file.path.open(encoding="utf-8-sig", errors="replace", newline="") as text:
            lines = islice(text, self.skipped, None)
            reader = csv.reader(
                lines,
                delimiter=self.separator,
                quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
                strict=strict,
            )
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

    def _find_fault(self, quoted: bool) -> None:
        for line, fields in self._records(quoted, strict=True):
            if self._is_ragged(fields):
                raise InputError(
                    f"{self.name}, line {line}: {count(len(fields), 'field')}, but the header "
                    f"has {len(self.header)}. Quote values that hold {self.separator!r}, and "
                    "check that the file is complete."
                )


def _has_line_end(fields: list[str]) -> bool:
    return "\n" in (text := "".join(fields)) or "\r" in text


def _is_escaped(field: str) -> bool:
    return bool(re.fullmatch(r'"[^"]*(""[^"]*)+"', field))


def _separator(lines: list[str]) -> str:
    """Only what stands outside quotes is shown to the sniffer, which quoted text misleads."""
    header, *rows = re.sub('"[^"]*"', "x", "".join(lines)).splitlines() or [""]
    offered = "".join(mark for mark in _SEPARATORS if mark in header) or ","
    try:
        return csv.Sniffer().sniff("\n".join([header, *rows[:9]])[:4096], offered).delimiter
    except csv.Error:
        return max(offered, key=header.count)
