"""Faults that show only once a whole run is read."""

import unicodedata

from scorecard.common.arrays import to_arrow
from scorecard.common.cells import Cell
from scorecard.common.errors import InputError
from scorecard.items.measuring import sources_of
from scorecard.items.model import MeasuredRows
from scorecard.items.placing import refuse_too_many
from scorecard.items.plan import Plan
from scorecard.tallies.population import Members

MAX_CLASSES = 100_000
_TELLING_CELLS = 50


def refuse_faulty_cells(cells: list[Cell], rows: int, plan: Plan) -> None:
    refuse_too_many(len(cells), plan)
    _refuse_twins("domain", [cell.domain or "" for cell in cells], plan.table.name)
    _refuse_twins("capability", [cell.capability for cell in cells], plan.table.name)

    roles = plan.roles
    summaries = any(metric.formula.stated for metric in plan.all_metrics)
    one_each = len({cell.domain for cell in cells}) == rows >= _TELLING_CELLS
    same = "domain" in roles and roles["domain"] == roles.get("id")
    if (same or one_each) and not (summaries or plan.table.logs):
        raise InputError(
            f'In {plan.table.name}, the domain column "{roles.get("domain")}" is an id: every item '
            "would be a cell of its own. Name a column that groups items in "
            "data: {columns: {domain: YOURS}}."
        )


def refuse_empty_runs(rows: MeasuredRows, plan: Plan) -> None:
    """Where each file is a run, one that crashed must not just drop out of the mean."""
    table, filled = plan.table, set(sources_of(rows).tolist())
    empty = [source.name for number, source in enumerate(table.sources) if number not in filled]
    if not table.logs:  # a harness keeps its settings beside its logs
        empty += table.passed_over
    if empty:
        raise InputError(
            f"{empty[0]} holds no results, and `run: file` makes each file a run. Run it again, or "
            "take the file away."
        )


def refuse_too_many_classes(members: Members, file: str) -> None:
    for classes in (outcome.classes for outcome in members.outcomes.values()):
        if classes is not None and len(classes) > MAX_CLASSES < len(to_arrow(classes).unique()):
            raise InputError(
                f"{file} has over {MAX_CLASSES:,} classes in its labels and predictions. If they "
                "are free text or measurements, use token_f1 or mae."
            )


def _refuse_twins(axis: str, names: list[str], file: str) -> None:
    seen: dict[str, str] = {}
    for name in names:
        twin = seen.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        if twin != name:
            raise InputError(
                f'{file} has the {axis} "{twin}" and the {axis} "{name}", which differ only '
                "in case, letter width or a full stop. Spell them alike, or tell them apart."
            )
