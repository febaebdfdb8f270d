"""What broke and where: the lost items, the commonest wrong answers, and the slices."""

import os
from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa

from scorecard.advice import slices
from scorecard.common.arrays import Floats, Indices, sum_by, to_arrow
from scorecard.common.cells import Cell
from scorecard.common.errors import InputError
from scorecard.common.threads import in_threads
from scorecard.config.writing import selector
from scorecard.gate.decision import Decision
from scorecard.items.plan import Metric
from scorecard.reading import values
from scorecard.reading.source import column_key
from scorecard.stats.changes import loss_by_item

Document = dict[str, Any]
MAX_SEARCHED_CELLS = 200
_OUTPUTS = ("prediction", "correct", "score", "answer")
_CHANGES = 5


class Explanation:
    def __init__(self, decision: Decision, show: list[str], private: bool) -> None:
        if not decision.pairing.paired:
            raise InputError(
                "explain follows single items, so both runs need an id column, and the baseline "
                "must keep its items, which a very large one does not. Add ids, or use --against."
            )
        self.decision, self.run = decision, decision.scored.run
        self.level, plan = decision.scored.levels[0], decision.scored.run.plan
        self.hidden = private and bool(os.environ.get("CI") or os.environ.get("GITHUB_ACTIONS"))
        for column in show:
            plan.table.require(column, "It is named by --show.")
        named = [column_key(plan.named.get(role, role)) for role in ("id", "label", "prediction")]
        self.answers = named[1:] if all(map(plan.table.has, named[1:])) else []
        self.shown = list(dict.fromkeys([*filter(plan.table.has, named), *map(column_key, show)]))
        self.subjects = dict(filter(None, map(self._subject, self.level.cells)))
        self.loss = self._losses()

    def document(self, most: int | None) -> Document:
        blocking = [self._blocking(cell, most) for cell in self.decision.blocking]
        facts = {"format": 1, "baseline": self.decision.baseline.origin, "withheld": self.hidden}
        return facts | {"cells": blocking, "slices": [] if self.hidden else self._slices()}

    def _subject(self, cell: Cell) -> tuple[Cell, tuple[str, Metric]] | None:
        """The metric to explain in a cell: the one with the worst verdict that has a change."""
        ranked = [
            (one.verdict.rank, name)
            for name, one in self.decision.cells[cell].metrics.items()
            if one.verdict and (change := one.case.comparison.change) and change.delta is not None
        ]
        metrics = self.level.metrics(cell)
        usable = [pair for pair in ranked if metrics[pair[1]].key in self.decision.pairing.shared]
        # Lost items are clearest where each is simply right or wrong.
        usable.sort(
            key=lambda pair: (
                pair[0][:2],
                not self.run.items.outcomes[metrics[pair[1]].key].pass_fail,
            )
        )
        return (cell, (usable[0][1], metrics[usable[0][1]])) if usable else None

    def _losses(self) -> Floats:
        """Per item: by how much it worsened, or NaN if it was not compared."""
        items, loss = self.run.items, np.full(len(self.run.items), np.nan)
        keys = np.array(
            [self.subjects[c][1].key if c in self.subjects else "" for c in items.cells]
        )
        for metric in {metric.key: metric for _, metric in self.subjects.values()}.values():
            found = loss_by_item(
                metric.formula, self.level.grouping, *self.decision.pairing.shared[metric.key]
            )
            np.copyto(loss, metric.worse * found, where=(keys == metric.key)[items.cell])
        return loss

    def _column(self, key: str, items: Indices) -> pa.Array:
        parts = [batch[key] for batch in self.run.kept]
        if len({part.type for part in parts}) > 1:
            parts = list(map(values.text, parts))
        assert self.run.items.origin is not None
        return pa.concat_arrays(parts).take(to_arrow(self.run.items.origin[items]))

    def _blocking(self, cell: Cell, most: int | None) -> Document:
        verdict = self.decision.cells[cell].verdict
        assert verdict
        found: Document = {"name": cell.name, "verdict": verdict.name, "reason": verdict.reason}
        found |= {"metric": None, "lost": 0, "changes": [], "items": []}
        if cell not in self.subjects:
            return found
        rows = np.arange(*self.run.items.cell.searchsorted(self.level.index[cell] + np.arange(2)))
        lost = rows[self.loss[rows] > 0]
        found |= {"metric": self.subjects[cell][0], "lost": len(lost)}
        if self.hidden:
            return found
        assert self.run.items.origin is not None
        lost = lost[np.lexsort((self.run.items.origin[lost], -self.loss[lost].round(9)))]
        if self.answers:
            pairs = zip(
                *(values.text(self._column(key, lost)).to_pylist() for key in self.answers),
                strict=True,
            )
            common = Counter(pair for pair in pairs if pair[0] != pair[1]).most_common(_CHANGES)
            found["changes"] = [
                {"label": a, "prediction": b, "items": n} for (a, b), n in common if n > 1
            ]
        columns = [values.text(self._column(key, lost[:most])).to_pylist() for key in self.shown]
        found["items"] = [
            dict(zip(self.shown, row, strict=True)) for row in zip(*columns, strict=True)
        ]
        return found

    def _slices(self) -> list[Document]:
        items, plan = self.run.items, self.run.plan
        worsened = sum_by(items.cell, self.loss > 0, len(items.cells))
        chosen = np.sort(
            np.argsort(-worsened, kind="stable")[
                : min(MAX_SEARCHED_CELLS, np.count_nonzero(worsened))
            ]
        )
        rows = np.flatnonzero(np.isin(items.cell, chosen) & ~np.isnan(self.loss))
        if not len(rows):
            return []
        # The model's own output would only find the items that it got wrong.
        outputs = {column_key(plan.named.get(role, role)) for role in _OUTPUTS}
        keys = sorted(
            self.run.kept[0].keys() - outputs - (plan.columns - {plan.roles.get("label")})
        )
        features = [
            f
            for f in in_threads(lambda key: slices.feature(key, self._column(key, rows)), keys)
            if f
        ]
        cell, loss = chosen.searchsorted(items.cell[rows]), self.loss[rows]
        cells = [items.cells[index] for index in chosen]
        search = slices.Search(cell, loss, features, self._inflation(cells, cell, loss))
        return [
            self._slice(cells[each.cell], each, loss, search.rows(each.cell))
            for each in search.findings()
        ]

    def _inflation(self, cells: list[Cell], cell: Indices, loss: Floats) -> Floats:
        if self.run.items.unit is None:
            return np.ones(len(cells))
        changes = [
            self.decision.cells[c].metrics[self.subjects[c][0]].case.comparison.change
            for c in cells
        ]
        sizes = np.bincount(cell)
        alone = (sum_by(cell, loss**2, 0) - sum_by(cell, loss, 0) ** 2 / sizes) / sizes**2
        measured = np.array(
            [np.inf if not c or c.variance is None else c.variance for c in changes]
        )
        return np.maximum(measured / alone.clip(1e-300), 1)

    def _slice(self, cell: Cell, finding: slices.Finding, loss: Floats, rows: Indices) -> Document:
        name, metric = self.subjects[cell]
        inside, config = loss[finding.inside], self.run.plan.config
        gated = "_".join([name, *finding.where])
        where = metric.settings.get("where", {}) | finding.where
        lines: Document = {
            "metrics": {name: metric.settings, gated: metric.settings | {"where": where}}
        }
        if "metrics" in config.capabilities.get(cell.capability, {}):
            lines = {"capabilities": {cell.capability: lines}}
        limit = self.decision.cells[cell].metrics[name].limit
        rule = {"metric": selector(cell, gated)["metric"], "max_drop": limit, "optional": True}
        return {
            "cell": cell.name,
            "metric": name,
            "where": finding.where,
            "items": len(inside),
            "share": len(inside) / len(rows),
            "delta": metric.worse * float(inside.mean()),
            "delta_elsewhere": metric.worse
            * float(loss[rows].sum() - inside.sum())
            / (len(rows) - len(inside)),
            "p_adjusted": finding.p,
            "config": lines | {"thresholds": [rule]},
        }
