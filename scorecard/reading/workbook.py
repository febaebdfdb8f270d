"""Excel workbooks."""

import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any

from scorecard.common.arrays import text_array
from scorecard.common.errors import InputError, listing
from scorecard.reading.archives import Archive, damaged
from scorecard.reading.delimited import TITLE_ROWS, header_row
from scorecard.reading.records import as_text
from scorecard.reading.source import Columns, Source, column_key


class Workbook(Source):
    """The sheet whose header names the most known columns."""

    def __init__(self, archive: Archive, known: set[str]) -> None:
        import openpyxl

        try:
            with warnings.catch_warnings(action="ignore"):  # about styles
                book = openpyxl.load_workbook(archive.file, read_only=True, data_only=True)
                sheets = {sheet.title: _rows(sheet) for sheet in book.worksheets}
        except Exception as error:  # openpyxl passes on whatever its parsers raise
            raise damaged(archive.name, error) from None
        tops = {
            title: header_row(rows[:TITLE_ROWS], known) for title, rows in sheets.items() if rows
        }
        fit = {
            title: len(known & set(map(column_key, sheets[title][top])))
            for title, top in tops.items()
        }
        best = [title for title in fit if fit[title] == max(fit.values())]
        if len(best) != 1:
            found = (
                f"several sheets that could hold the results ({listing(best)})"
                if best
                else "no rows"
            )
            raise InputError(f"{archive.name} has {found}. Save the one that you mean on its own.")
        self.name, self.top = f'{archive.name}, sheet "{best[0]}"', tops[best[0]]
        self.header, *self.rows = sheets[best[0]][self.top :]

    def batches(self, names: list[str]) -> Iterator[Columns]:
        at = {name: self.header.index(name) for name in names}
        yield {
            name: text_array(["".join(row[i : i + 1]) for row in self.rows])
            for name, i in at.items()
        }

    def header_place(self) -> str:
        return self.place(-1)

    def place(self, row: int, column: str = "") -> str:
        return f"{self.name}, row {self.top + row + 2}"


def _rows(sheet: Any) -> list[list[str]]:
    sheet.reset_dimensions()  # some writers state a wrong size, which would cut rows off
    return [list(map(as_text, row)) for row in islice(sheet.iter_rows(values_only=True), 1 << 20)]
