"""Which changes of protocol bear on a figure. A new judge says nothing of cost or latency."""

import math

from scorecard.common.cells import Cell
from scorecard.items.plan import Metric
from scorecard.items.remarks import Noticed
from scorecard.pairing import obstacles
from scorecard.pairing.obstacles import Changed, Difference, Obstacle, Subject
from scorecard.reading.harnesses.log import Log
from scorecard.reading.source import column_key
from scorecard.scoring.grid import Figure, Grid
from scorecard.scoring.scored import Scored

_MOST_SHIFT = 0.1


class Protocols:
    """Of a run, beside its baseline's."""

    def __init__(self, scored: Scored, old: Grid) -> None:
        self._old, self._new, plan = old, scored.grid, scored.run.plan
        self._declared = set(scored.config.data.get("protocol", {}))
        self._of_metrics = {key for m in plan.all_metrics for key in m.settings.get("protocol", {})}
        self._general = self._declared | (old.setup.protocol.keys() - self._of_metrics)

        # A task that only one run has is a new or a vanished cell, and changes nothing for the others.
        was, now = old.setup.tasks, scored.grid.setup.tasks
        self._logs = {task: log for log in plan.table.logs for task in log.protocol}
        self._changed_tasks: dict[Cell, list[str]] = {}
        for noticed, task, cell in scored.run.remarks.counts:
            if noticed == Noticed.OF_TASK and task in was and was[task] != now[task]:
                self._changed_tasks.setdefault(cell, []).append(task)

    def obstacles(
        self, cell: Cell, metric: Metric, before: Figure, after: Figure
    ) -> list[Obstacle]:
        was, now = self._old.protocol(before), self._new.protocol(after)
        # A setting that moved from the whole run to one metric was never about the others.
        moved = self._of_metrics - metric.settings.get("protocol", {}).keys() - self._declared
        was = {key: value for key, value in was.items() if key not in moved}
        items = min(before.estimate.scored, after.estimate.scored)
        was |= {key: now[key] for key in was if _is_the_same_mix(was[key], now.get(key), items)}
        differences = [] if was == now else list(obstacles.differences(was, now))
        is_general = any(was.get(key) != now.get(key) for key in self._general)
        for task in sorted(self._changed_tasks.get(cell, ())):
            differences += self._of_task(task, metric)
        subject = Subject.PROTOCOL if is_general else Subject.OWN_PROTOCOL
        return [Changed(subject, tuple(differences))] if differences else []

    def _of_task(self, task: str, metric: Metric) -> list[Difference]:
        was, now = self._old.setup.tasks[task], self._new.setup.tasks[task]
        return [
            each._replace(path=f"{task}.{each.path}")
            for each in obstacles.differences(was, now)
            if _bears_on(metric, self._logs[task], task, each.path)
        ]


def _is_the_same_mix(was: object, now: object, items: int) -> bool:
    """Of a column with several values, such as a judge and its fallback. Their shares vary by chance."""
    if not (isinstance(was, dict) and isinstance(now, dict) and was.keys() == now.keys()):
        return False
    most = max(_MOST_SHIFT, 3 * math.sqrt(0.5 / max(items, 1)))
    shares = [(was[value], now[value]) for value in was]
    return all(
        isinstance(old, float) and isinstance(new, float) and abs(old - new) <= most
        for old, new in shares
    )


def _bears_on(metric: Metric, log: Log, task: str, setting: str) -> bool:
    unaffected = log.unaffected_by(task, setting)
    if metric.is_a_score:
        return metric.name not in unaffected
    columns = {column_key(column) for score in unaffected.values() for column in score.columns}
    return not columns.issuperset(metric.columns.values())
