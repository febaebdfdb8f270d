"""An id that is made of several columns."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from scorecard.common.arrays import text_array
from scorecard.reading import values
from scorecard.reading.table import Batch


def joined_name(columns: list[str]) -> str:
    return ", ".join(columns)


def with_joined_id(batch: Batch, columns: list[str]) -> Batch:
    """With one more column, under `joined_name`, if there are several."""
    if len(columns) < 2:
        return batch
    parts = [batch.columns[column] for column in columns]
    return replace(batch, columns=batch.columns | {joined_name(columns): joined(parts)})


def joined(parts: list[pa.Array]) -> pa.Array:
    """As `a|b`, with a bar inside a part escaped. Blank if any part is."""
    if len(parts) == 1:
        return parts[0]
    bar, blank = text_array(["|", ""])
    texts = [pc.replace_substring_regex(values.id_text(part), r"[\\|]", r"\\\0") for part in parts]
    filled = [
        pc.if_else(pc.equal(text, blank), pa.nulls(len(text), pa.string()), text) for text in texts
    ]
    return pc.coalesce(pc.binary_join_element_wise(*filled, bar), blank)
