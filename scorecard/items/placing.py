"""Which cell, or cells, each row belongs to."""

from functools import partial, reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from scorecard.common.arrays import Indices, Mask, compact, spans, stable_order, starts, text_array
from scorecard.common.cells import BLANK, DEFAULT, Cell, clean_name
from scorecard.common.errors import InputError, listing
from scorecard.config.axes import AND, Part, are_prefixed
from scorecard.items.plan import Plan
from scorecard.metrics.matching import within_rows
from scorecard.metrics.rows import Rows
from scorecard.reading import values
from scorecard.reading.records import as_text

MAX_CELLS = 20_000


class Placing(NamedTuple):
    cells: list[Cell]
    cell: Indices
    copy: Mask  # a row's places after its first
    row: Indices | None  # the row behind each place, if some row has several domains


def place(rows: Rows, plan: Plan) -> Placing:
    domains, domain, row = _domains(rows, plan)
    spellings, capability = _spellings(rows, plan, plan.roles.get("capability"))
    capabilities, number = np.unique(
        np.array(list(map(clean_name, spellings.to_pylist())), object), return_inverse=True
    )
    capability, width = number[capability if row is None else capability[row]], len(capabilities)
    pairs, cell = compact(domain * width + capability, len(domains) * width)
    refuse_too_many(len(pairs), plan)
    cells = [Cell(domains[pair // width], capabilities[pair % width]) for pair in pairs.tolist()]
    copy = np.zeros(len(cell), np.bool_) if row is None else ~starts(row)
    return Placing(cells, cell, copy, row)


class _Places(NamedTuple):
    """Where rows lie on one axis."""

    names: list[str]
    number: Indices  # per place: which of the names it has
    row: Indices | None = None  # per place, if some row has several


def _domains(rows: Rows, plan: Plan) -> _Places:
    if not plan.axes:
        return _Places([DEFAULT], np.zeros(len(rows), np.intp))
    parts = {part: _of_part(rows, plan, part) for axis in plan.axes for part in axis.parts}
    axes = [
        reduce(partial(_crossed, plan), map(parts.__getitem__, axis.parts)) for axis in plan.axes
    ]
    if len(axes) == 1:
        return axes[0]
    numbers: dict[str, int] = {}
    renamed = [
        np.array([numbers.setdefault(name, len(numbers)) for name in each.names]) for each in axes
    ]
    number = np.concatenate([new[each.number] for new, each in zip(renamed, axes, strict=True)])
    row = np.concatenate([np.arange(len(rows)) if each.row is None else each.row for each in axes])
    order = stable_order(row)
    return _Places(list(numbers), number[order], row[order])


def _of_part(rows: Rows, plan: Plan, part: Part) -> _Places:
    prefix = f"{part.column}=" if are_prefixed(plan.axes) else ""
    if part.edges:
        found = Rows(rows.batch, {}).numbers(part.column)
        band = np.where(
            np.isnan(found), len(part.edges) + 1, np.searchsorted(part.edges, found, "right")
        )
        return _Places([prefix + name for name in (*part.bands, BLANK)], band)
    spellings, code = _spellings(rows, plan, part.column)
    rows.refuse(part.column, values.cut_lists(spellings)[code], values.CUT_LIST)
    numbers: dict[str, int] = {}
    lists = [
        [numbers.setdefault(prefix + name, len(numbers)) for name in names]
        for names in _domain_lists(spellings, part.column, plan)
    ]
    flat, sizes = np.array([n for each in lists for n in each]), np.array(list(map(len, lists)))
    if len(flat) == len(lists):
        return _Places(list(numbers), flat[code])
    row, at = spans((sizes.cumsum() - sizes)[code], sizes[code])
    return _Places(list(numbers), flat[at], row)


def _crossed(plan: Plan, one: _Places, other: _Places) -> _Places:
    """Each of a row's places on one axis, with each of its places on the other."""
    first, second, row = one.number, other.number, None
    if one.row is not None or other.row is not None:
        rows = [
            np.arange(len(each.number)) if each.row is None else each.row for each in (one, other)
        ]
        at, other_at = within_rows(*rows)
        first, second, row = first[at], second[other_at], rows[0][at]
    width = len(other.names)
    pairs, number = compact(first * width + second, len(one.names) * width)
    refuse_too_many(len(pairs), plan)
    names = [one.names[pair // width] + AND + other.names[pair % width] for pair in pairs.tolist()]
    return _Places(names, number, row)


def _domain_lists(spellings: pa.Array, column: str, plan: Plan) -> list[list[str]]:
    """The domains that each spelling names."""
    meaning = plan.config.data.get("domain_lists")
    parsed = [None] * len(spellings) if meaning == "name" else values.as_lists(spellings)
    lists = [each for each in parsed if isinstance(each, list)]
    if meaning is None and lists and all(map(_could_be_a_range, lists)):
        example = str(lists[0])
        raise InputError(
            f'In {plan.table.name}, the column "{column}" holds {example}, which may be one band or two '
            f"domains. Put one of these under data in {plan.config.name}:",
            [
                "domain_lists: name      # each is one domain",
                "domain_lists: several   # each member is a domain",
            ],
            quotes=[example],
        )
    return [
        sorted({clean_name(as_text(name)) for name in each or [""]})
        if isinstance(each, list)
        else [clean_name(text)]
        for text, each in zip(spellings.to_pylist(), parsed, strict=True)
    ]


def _could_be_a_range(members: list[object]) -> bool:
    numbers = [each for each in members if isinstance(each, int | float)]
    return len(members) == len(numbers) == 2 and numbers[0] < numbers[1]


def _spellings(rows: Rows, plan: Plan, column: str | None) -> tuple[pa.Array, Indices]:
    if not column:
        return text_array([DEFAULT]), np.zeros(len(rows), np.intp)
    spellings, code = values.distinct(rows.batch.columns[column])
    if not values.match(spellings[:1], values.LIST).any():  # lists can be many, and their names few
        refuse_too_many(len(spellings), plan)
    return spellings, code


def refuse_too_many(cells: int, plan: Plan) -> None:
    if cells > MAX_CELLS:
        axes = listing(filter(None, [*plan.domains, plan.roles.get("capability")]))
        raise InputError(
            f"{plan.table.name} has over {MAX_CELLS:,} cells, by {axes}. Is the domain column an "
            "id? Name a column that groups items in data: {columns: {domain: YOURS}}."
        )
