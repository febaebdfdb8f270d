"""What the rows show of how they were measured: a protocol's columns, and a log's task."""

import numpy as np

from scorecard.common.errors import InputError
from scorecard.items.placing import Placing
from scorecard.items.plan import Plan
from scorecard.items.remarks import Counts, Noticed, counted
from scorecard.metrics.rows import Rows
from scorecard.reading import values
from scorecard.reading.harnesses import fields
from scorecard.reading.harnesses.log import Log

MOST_VALUES = 50  # of one column, in a batch
SEPARATOR = "\0"  # between a column and its value, in the subject of a count


def noticed(rows: Rows, placing: Placing, plan: Plan) -> Counts:
    counts = Counts()
    if isinstance(log := rows.batch.source, Log):
        for task in log.protocol:
            counts.update(counted(placing, np.arange(len(rows)), Noticed.OF_TASK, task))
    for column in plan.protocol_columns:
        spellings, code = rows.convert(column, lambda cells: values.distinct(values.id_text(cells)))
        if len(spellings) > MOST_VALUES:
            raise InputError(
                f'{plan.table.name} has over {MOST_VALUES} values in the column "{column}", which '
                f"{plan.config.name} reads a protocol from. Name a column that is the same for a whole "
                "run, such as the judge's model."
            )
        for number, spelling in enumerate(spellings.to_pylist()):
            # A call that failed may not say which judge it was for.
            if not values.is_absent(spelling):
                subject = f"{column}{SEPARATOR}{fields.brief(spelling.strip().casefold())}"
                own = np.flatnonzero(code == number)
                counts.update(counted(placing, own, Noticed.SETTING, subject))
    return counts
