"""COCO's ground truth and results, each as a table with one row for each image."""

import codecs
import json
import math
import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from scorecard.common.arrays import stable_order, text_array, to_arrow, to_numpy
from scorecard.common.errors import InputError
from scorecard.reading import values
from scorecard.reading.records import Record, Records, as_text, parse_json, to_columns
from scorecard.reading.source import Columns, Source

TRUE_SEGMENTS, SEGMENTS = "true_segments", "segments"
_RESULT = {"image_id", "category_id"}
_ADVICE = "Each of COCO's results has an image_id, a category_id, a bbox of four numbers and a score. Write them again."
_OF_A_TABLE = {"label", "prediction", "correct"}


def is_truth(document: Record) -> bool:
    return all(
        isinstance(document.get(key), list) for key in ("images", "annotations", "categories")
    )


def first_result(path: Path) -> Record | None:
    """None unless the file starts as a list of COCO's results does."""
    with path.open("rb") as file:
        start = file.read(1 << 20).removeprefix(codecs.BOM_UTF8).decode(errors="replace")
    if not (bracket := re.match(r"\s*\[\s*(?=\{)", start)):
        return None
    try:
        first = json.JSONDecoder().raw_decode(start, bracket.end())[0]
    except ValueError, RecursionError:
        return None
    is_one = first.keys() >= _RESULT and first.keys() & {"bbox", "segmentation"}
    return first if is_one and not first.keys() & _OF_A_TABLE else None


class Truth(Records):
    """An image's own fields are columns, and its boxes are its label."""

    def __init__(self, name: str, document: Record) -> None:
        self.annotations: dict[str, list[Record]] = {}
        try:
            named = {
                as_text(each["id"]): as_text(each.get("name", each["id"]))
                for each in document["categories"]
            }
            for each in document["annotations"]:
                if as_text(each["category_id"]) in named:
                    self.annotations.setdefault(as_text(each["image_id"]), []).append(each)
            images = [{"id": each["id"]} | each for each in document["images"]]
        except (KeyError, TypeError, AttributeError) as error:
            raise _not_coco(name, error) from None
        super().__init__(name, images)
        has_segments = all("segmentation" in each for each in document["annotations"])
        has_segments &= all(image.keys() >= {"height", "width"} for image in images)
        made = ["label", TRUE_SEGMENTS] if has_segments else ["label"]
        self.header = list(dict.fromkeys([*self.header, *made]))
        # Classes compare without their case, so names that are alike take their ids too.
        are_distinct = len({each.strip().casefold() for each in named.values()}) == len(named)
        self.categories = (
            named if are_distinct else {key: f"{each} #{key}" for key, each in named.items()}
        )

    def batches(self, names: list[str]) -> Iterator[Columns]:
        makers = {"label": self._boxes, TRUE_SEGMENTS: self._segments}
        columns = to_columns(self.records, [name for name in names if name not in makers])
        try:
            for name in makers.keys() & names:
                columns[name] = text_array(
                    [json.dumps(makers[name](image)) for image in self.records]
                )
        except (KeyError, TypeError) as error:
            raise _not_coco(self.name, error) from None
        yield columns

    def place(self, row: int, column: str = "") -> str:
        return f"{self.name}, image {row + 1}"

    def _of(self, image: Record) -> Iterator[tuple[str, Record]]:
        own = self.annotations.get(as_text(image["id"]), [])
        # Sorted, so that a file saved in another order has the same labels.
        for each in sorted(
            own, key=lambda a: repr([a.get("bbox") or a.get("segmentation"), a["category_id"]])
        ):
            yield self.categories[as_text(each["category_id"])], each

    def _boxes(self, image: Record) -> list[Record]:
        return [
            {"xywh": each["bbox"], "class": name} | ({"iscrowd": 1} if _is_crowd(each) else {})
            for name, each in self._of(image)
            if "bbox" in each or "segmentation" not in each
        ]

    def _segments(self, image: Record) -> Record:
        segments = [[name, each["segmentation"]] for name, each in self._of(image)]
        return {"size": [image["height"], image["width"]], "segments": segments}


class Results(Source):
    """An image's detections are its prediction. They stay Arrow lists, since as text they would be slow."""

    def __init__(self, path: Path, name: str, first: Record) -> None:
        self.path, self.name, self._first = path, name, first
        self.header = [
            "id",
            *["prediction"] * ("bbox" in first),
            *[SEGMENTS] * ("segmentation" in first),
        ]
        self.categories: dict[str, str] = {}  # names by id, from the truth
        self._images = text_array([])

    def batches(self, names: list[str]) -> Iterator[Columns]:
        found = self._fields("prediction" in names)
        self._images, image = values.distinct(found.field("image_id"))
        columns, order = {"id": self._images}, stable_order(image)
        offsets = np.append(0, np.bincount(image).cumsum()).astype(np.int32)
        ids, category = values.distinct(found.field("category_id"))
        classes = [self.categories.get(each, f"#{each}") for each in ids.to_pylist()]
        if "prediction" in names:
            named = pa.DictionaryArray.from_arrays(
                to_arrow(category.astype(np.int32)), text_array(classes)
            )
            boxes = pa.StructArray.from_arrays(
                [found.field("bbox"), named, found.field("score")], ["xywh", "class", "score"]
            )
            columns["prediction"] = pa.ListArray.from_arrays(
                to_arrow(offsets), boxes.take(to_arrow(order))
            )
        if SEGMENTS in names:
            shapes = [each.get("segmentation") for each in self._records()]
            parts = np.split(order, offsets[1:-1])
            columns[SEGMENTS] = text_array(
                [json.dumps([[classes[category[at]], shapes[at]] for at in each]) for each in parts]
            )
        yield {name: columns[name] for name in names}

    def place(self, row: int, column: str = "") -> str:
        return f"{self.name}, image_id {self._images[row].as_py()}"

    def _records(self) -> list[Record]:
        return parse_json(self.path.read_bytes(), self.name)

    def _fields(self, with_boxes: bool) -> pa.StructArray:
        fields = {
            key: pa.string() if isinstance(self._first[key], str) else pa.float64()
            for key in sorted(_RESULT)
        }
        fields |= {"bbox": pa.list_(pa.float64()), "score": pa.float64()} if with_boxes else {}
        if (found := _read(_as_lines(self.path.read_bytes()), fields)) is not None:
            return found
        records = self._records()
        self._refuse_faults(records, list(fields))
        lines = (json.dumps({key: each[key] for key in fields}) for each in records)
        if (found := _read("\n".join(lines).encode(), fields)) is None:
            raise InputError(f"{self.name} cannot be read. {_ADVICE}")
        return found

    def _refuse_faults(self, records: list[Record], keys: list[str]) -> None:
        def is_number(value: Any) -> bool:
            return type(value) in (int, float) and math.isfinite(value)

        def fits(key: str, value: Any) -> bool:
            if key == "bbox":
                return isinstance(value, list) and len(value) == 4 and all(map(is_number, value))
            return (
                isinstance(value, str)
                if key in _RESULT and isinstance(self._first[key], str)
                else is_number(value)
            )

        for (number, record), key in product(enumerate(records, 1), keys):
            if not (isinstance(record, dict) and fits(key, record.get(key))):
                raise InputError(
                    f'{self.name}, record {number}: "{key}" is absent, not finite or of another form. {_ADVICE}'
                )


def _is_crowd(annotation: Record) -> bool:
    return as_text(annotation.get("iscrowd") or 0).lower() not in ("0", "false")


def _as_lines(content: bytes) -> bytes:
    """A list of objects as JSON Lines, which Arrow reads fast. A wrong cut leaves invalid JSON."""
    if not re.search(rb"\}\s*\]\s*$", content[-100:]):
        return b""
    if between := re.search(rb"\}\s*,\s*\{", content):
        content = content.replace(between[0], b"}\n{")
    return content[content.index(b"{") : content.rindex(b"}") + 1]


def _read(lines: bytes, fields: dict[str, pa.DataType]) -> pa.StructArray | None:
    """None unless every record is whole."""
    options = pyarrow.json.ParseOptions(
        pa.schema(fields),
        newlines_in_values=True,
        unexpected_field_behavior="ignore",
    )
    try:
        table = pyarrow.json.read_json(pa.BufferReader(lines), parse_options=options)
    except pa.ArrowException:
        return None
    columns = [each.combine_chunks() for each in table.columns]
    if not len(table) or any(each.null_count for each in columns):
        return None
    found = pa.StructArray.from_arrays(columns, table.column_names)
    if "bbox" in fields:
        boxes = found.field("bbox")
        if boxes.flatten().null_count or (to_numpy(pc.list_value_length(boxes)) != 4).any():
            return None
    return found


def _not_coco(name: str, error: Exception) -> InputError:
    return InputError(
        f"{name} is not laid out as COCO's ground truth is ({error!r}). Each image and category needs an "
        "id, and each annotation an image_id, a category_id and its bbox or segmentation."
    )
