"""What every file format provides."""

import re
import unicodedata
from collections.abc import Iterator, Mapping

import pyarrow as pa

from scorecard.common.errors import InputError

Columns = dict[str, pa.Array]


def column_key(name: str) -> str:
    """Headers match whatever their case and spacing: `Sample ID` is `sample_id`."""
    folded = unicodedata.normalize("NFC", name).strip().casefold()
    # The minus in p_-1 is a sign, which tells it from p_1.
    return "_-".join(re.sub(r"[\s_-]+", "_", part) for part in re.split(r"_-(?=\d)", folded))


class HeaderGrewError(Exception):
    """A record far into a file has a field that matters. The caller starts over."""


class NotResultsError(InputError):
    """A well-formed file of some other kind. In a folder, it is passed over."""


class Source:
    """One table. Its columns are text, numbers or booleans; lists and objects are JSON text.

    Only COCO's results stay Arrow lists, which `values.text` turns into that text where it is needed.
    """

    name: str
    header: list[str]
    # Records may leave fields out, so a missing column is blank rather than a mistake.
    sparse = False
    decimal_comma = False
    recoded_from: str | None = None  # its encoding, if that is not UTF-8
    constants: Mapping[str, str] = {}  # more columns, each with one value for all its rows
    scratch: object = None  # keeps its temporary files

    def batches(self, names: list[str]) -> Iterator[Columns]:
        raise NotImplementedError

    def header_place(self) -> str:
        return self.name

    def place(self, row: int, column: str = "") -> str:
        """Where a row is, for an error message. May be slow."""
        return f"{self.name}, row {row + 1}"
