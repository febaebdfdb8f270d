"""TREC's runs and qrels, each as a table with one row for each query."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scorecard.common.arrays import Indices, Mask, starts, text_array, to_arrow, to_numpy
from scorecard.common.errors import InputError
from scorecard.reading import values
from scorecard.reading.source import Columns, Source

_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_RUN = re.compile(rf"[^\s,]+\s+(?i:q?0)\s+\S+\s+\d+\s+{_NUMBER}\s+\S+")
_FAULTY_RUN = re.compile(r"[^\s,]+\s+Q0\s+\S+\s+\d+\s+\S")  # taken on, so that its fault is named
_QRELS = re.compile(rf"[^\s,]+\s+(?i:q0|{_NUMBER})\s+\S+\s+[+-]?\d+")
_BEIR = re.compile(r"query-id\s+corpus-id\s+score")
_BLOCK = 16 << 20


def recognise(path: Path, name: str, head: bytes) -> Source | None:
    """`head` is the start of the file, which is in UTF-8."""
    text = head.decode(errors="replace")
    whole = text.splitlines()[: -1 if len(head) > 4000 else None]
    lines = [line.strip() for line in whole if line.strip()][:3]
    if lines and _BEIR.fullmatch(lines[0]):
        return Trec(path, name, "label", "QUERY DOCUMENT GRADE", has_header=True)
    if lines and all(_RUN.fullmatch(line) or _FAULTY_RUN.match(line) for line in lines):
        return Trec(path, name, "prediction", "QUERY Q0 DOCUMENT RANK SCORE NAME")
    if lines and all(map(_QRELS.fullmatch, lines)):
        return Trec(path, name, "label", "QUERY 0 DOCUMENT GRADE")
    return None


class Trec(Source):
    """A run's prediction is a list of ids, ranked by score. The label of qrels is an object of grades."""

    def __init__(
        self, path: Path, name: str, role: str, form: str, has_header: bool = False
    ) -> None:
        self.path, self.name, self.header = path, name, ["id", role]
        self._form, self._has_header = form, has_header
        self._queries = text_array([])

    def batches(self, names: list[str]) -> Iterator[Columns]:
        lines, *fields = zip(*self._blocks(), strict=True)
        query, document, number = (pa.chunked_array(each) for each in fields)
        encoded = query.dictionary_encode().combine_chunks()
        self._queries, role = encoded.dictionary, self.header[1]
        table = pa.table([encoded.indices, number, document], ["query", "number", "document"])
        # trec_eval goes by the scores and not the ranks, and puts the later id first where they tie.
        keys = [("number", "descending")] * (role == "prediction") + [("document", "descending")]
        order = pc.sort_indices(table, [("query", "ascending"), *keys])
        code, grades, documents = (each.combine_chunks() for each in table.take(order).columns)
        owner = to_numpy(code)
        self._refuse_twice(owner, documents, np.concatenate(lines)[to_numpy(order)], grades)

        quote, nothing, colon, comma = text_array(['"', "", '":', ","])
        if values.match(documents, r'["\\]').any():
            documents = pc.replace_substring_regex(documents, r'["\\]', r"\\\0")
        end = [quote] if role == "prediction" else [colon, values.text(grades)]
        members = pc.binary_join_element_wise(quote, documents, *end, nothing)
        offsets = np.append(np.flatnonzero(starts(owner)), len(owner)).astype(np.int32)
        joined = pc.binary_join(pa.ListArray.from_arrays(to_arrow(offsets), members), comma)
        opening, closing = text_array(list("[]" if role == "prediction" else "{}"))
        columns = {
            "id": self._queries,
            role: pc.binary_join_element_wise(opening, joined, closing, nothing),
        }
        yield {name: columns[name] for name in names}

    def place(self, row: int, column: str = "") -> str:
        return f"{self.name}, query {self._queries[row].as_py()}"

    def _blocks(self) -> Iterator[tuple[Indices, pa.Array, pa.Array, pa.Array]]:
        """The line numbers, queries, documents and scores or grades."""
        form, done = self._form.split(), 0
        wanted = [
            form.index(each)
            for each in ("QUERY", "DOCUMENT", "SCORE" if "SCORE" in form else "GRADE")
        ]
        with self.path.open(encoding="utf-8-sig") as file:
            while block := file.read(_BLOCK) + file.readline():
                lines = pc.ascii_trim_whitespace(
                    pc.split_pattern(text_array([block.removesuffix("\n")]), "\n").flatten()
                )
                filled = np.flatnonzero(to_numpy(pc.binary_length(lines)))[
                    int(self._has_header and not done) :
                ]
                number, done = filled + done + 1, done + len(lines)
                words = pc.ascii_split_whitespace(lines.take(to_arrow(filled)))
                self._refuse(
                    to_numpy(pc.list_value_length(words)) != len(form),
                    number,
                    f"is not of the form {self._form}",
                )
                query, document, score = (
                    words.flatten().take(to_arrow(np.arange(len(filled)) * len(form) + at))
                    for at in wanted
                )
                try:
                    scores = score.cast(pa.float64())
                    is_faulty = ~np.isfinite(to_numpy(scores))
                except pa.ArrowInvalid:
                    is_faulty = ~values.match(score, f"^{_NUMBER}$")
                self._refuse(is_faulty, number, f"has no number for its {form[wanted[2]].lower()}")
                yield number, query, document, scores

    def _refuse_twice(
        self, query: Indices, documents: pa.Array, line: Indices, numbers: pa.Array
    ) -> None:
        key = query.astype(np.int64) << 32 | to_numpy(documents.dictionary_encode().indices)
        if len(np.unique(key)) == len(key):
            return
        order = np.lexsort((line, key))
        again = ~starts(key[order])
        if self.header[1] == "label":  # a judgement that is only repeated does no harm
            again &= starts(to_numpy(numbers)[order])
        self._refuse(again, line[order], "has a document that its query has already")

    def _refuse(self, faulty: Mask, line: Indices, cause: str) -> None:
        if faulty.any():
            raise InputError(f"{self.name}, line {line[faulty].min()} {cause}. Mend or remove it.")
