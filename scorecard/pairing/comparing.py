"""Compares each figure of a run with its baseline's."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

from scorecard.common import digests
from scorecard.common.cells import Cell, level_rank
from scorecard.config.rules import Rules
from scorecard.pairing import categories, combined, format_1, noise, obstacles
from scorecard.pairing.baseline import Baseline
from scorecard.pairing.doubts import Doubts
from scorecard.pairing.errors import Errors
from scorecard.pairing.obstacles import LevelFell, Mismatch, Obstacle, OtherSize, Subject
from scorecard.pairing.partners import Cause
from scorecard.pairing.protocols import Protocols
from scorecard.pairing.shared import Missing, Pairing, pair
from scorecard.pairing.totals import Totals
from scorecard.scoring.grid import Figure, FigureKey, Grid
from scorecard.scoring.scored import Scored
from scorecard.stats.changes import Change


class Comparison(NamedTuple):
    """One of the baseline's figures, against the run."""

    before: Figure
    change: Change | None = None  # None if it could not be measured
    missing: Mapping[Cause, int] = {}  # the baseline's scored items that were left out
    obstacles: tuple[Obstacle, ...] = ()
    vanished: bool = False  # whether its cell had rows, and now has none
    strange: float = 0.0  # the share of rows that help it with a value that is in doubt
    errors: Errors | None = None  # among the baseline's items, where those can be found
    lost_weight: float = 0.0  # the share of the baseline's weight that the missing items held
    added: int = 0  # items of its cell that the baseline lacks
    of_samples: bool = False
    parts: tuple[Comparison, ...] = ()  # of a gap or an index
    # The same two figures as two samples of a population, if a rule may ask for that.
    as_samples: Comparison | None = None

    @property
    def is_paired(self) -> bool:
        return self.errors is not None and not self.of_samples

    @property
    def is_noisy(self) -> bool:
        """Whether reruns have shown that it varies by chance."""
        if self.parts:
            return any(part.is_noisy for part in self.parts)
        if self.change and self.change.reruns:
            return not self.change.reruns.spread.steady
        return (
            self.is_paired and self.before.varies
        )  # only a test of items needs no size of the noise


class Unpaired(Enum):
    """Why totals are compared. It is never for a run's size."""

    NO_IDS = auto()
    NO_ITEMS_KEPT = auto()


class Comparisons(NamedTuple):
    baseline: Grid
    figures: Mapping[FigureKey, Comparison]  # one for each of the baseline's
    added: Mapping[Cell, int]  # items that the baseline lacks
    pairing: Pairing | Unpaired


def compare_runs(scored: Scored, baseline: Baseline, as_samples: bool = False) -> Comparisons:
    baseline = categories.with_empty_ones(format_1.by_content(baseline, scored), scored)
    old, new = baseline.grid, scored.grid
    in_the_way = obstacles.between_setups(old.setup, new.setup)
    pairing = _pairing(scored, baseline, is_comparable=not in_the_way)
    added = {cell: max(now.items - old.scores(cell).items, 0) for cell, now in new.cells.items()}
    paired: set[str] = set()
    if isinstance(pairing, Pairing):
        added |= pairing.added
        paired = {key for key, metric in scored.metrics.items() if not metric.formula.stated}
    folded = set(baseline.population.buckets.cells if baseline.population else ())
    folded |= {cell.pooled_figure for cell in folded}
    protocols, totals, doubts = Protocols(scored, old), Totals(scored), Doubts(old)
    spreads = noise.spreads(old, paired)

    def unlike(cell: Cell, name: str, before: Figure, after: Figure) -> list[Obstacle]:
        """Why the two do not measure the same thing."""
        assert before.definition and after.definition
        metric = scored.run.plan.metrics(cell.capability).get(
            name, scored.metrics[after.definition]
        )
        found = [*in_the_way, *protocols.obstacles(cell, metric, before, after)]
        if before.definition != after.definition:
            definitions = old.definitions[before.definition], new.definitions[after.definition]
            found += obstacles.changed(Subject.DEFINITION, *definitions)
        if not found and old.method == 1:
            has_items = baseline.population is not None and cell not in folded
            if format_1.scored_otherwise(metric, after, has_items, cell in folded):
                found.append(Mismatch.EARLIER_METHOD)
        return found

    def of_totals(cell: Cell, before: Figure, after: Figure) -> Comparison:
        was, now = before.estimate.scored, after.estimate.scored
        if was != now:
            is_for_errors = after.failed is not None and after.failed.rows >= was - now
            missing = (
                {Cause.UNSCORED if is_for_errors else Cause.ABSENT: was - now} if was > now else {}
            )
            return Comparison(before, None, missing, (OtherSize(was, now),))
        if before.population != after.population:
            return Comparison(before, obstacles=(Mismatch.OTHER_ITEMS,))
        return Comparison(before, totals.change(cell, before, after))

    def of_items(cell: Cell, key: str, before: Figure, after: Figure) -> Comparison:
        if isinstance(pairing, Unpaired):
            return of_totals(cell, before, after)
        if cell in pairing.unfoldable:
            return Comparison(before, obstacles=(Mismatch.REPEATS_AND_BUCKETS,))
        if cell in pairing.repeats and scored.metrics[key].formula.needs_equal_repeats:
            return Comparison(before, obstacles=(obstacles.OtherRepeats(*pairing.repeats[cell]),))
        changes, missing, failed, lost_weight, *_ = pairing.metrics[key]
        if key not in paired:  # a figure that was computed elsewhere
            found = of_totals(cell, before, after)
            return found._replace(missing=found.missing or missing.get(cell, {}))
        errors = failed.get(cell, Errors(0, before.estimate.scored))
        return Comparison(
            before,
            changes.get(cell),
            missing.get(cell, {}),
            errors=errors,
            lost_weight=lost_weight.get(cell, 0),
        )

    def of_samples(cell: Cell, by_items: Comparison, after: Figure) -> Comparison:
        if any(isinstance(each, obstacles.OtherRepeats) for each in by_items.obstacles):
            return by_items
        change = totals.change(cell, by_items.before, after)
        change = change and change._replace(of_samples=True)
        # An item that is in both samples must not be made lighter.
        missing: Missing = {
            cause: n for cause, n in by_items.missing.items() if cause == Cause.REWEIGHTED
        }
        return Comparison(by_items.before, change, missing, errors=by_items.errors, of_samples=True)

    def completed(cell: Cell, name: str, found: Comparison, after: Figure) -> Comparison:
        before, change = found.before, found.change
        if change and after.definition and (spread := spreads.get((cell, name))):
            metric = scored.metrics[after.definition]
            worse = 1 if metric.better == "neither" and change.delta > 0 else metric.worse
            runs = noise.reruns_of(spread, change, before, after, worse)
            salt = int(digests.of_json([cell, name])[:12], 16)
            change = noise.allowing_for(runs, change, new.seed, salt)
        more = doubts.stale(before, after)
        was, now = old.scores(cell).evidence, new.scores(cell).evidence
        if level_rank(now.level) < level_rank(was.level):
            more.append(LevelFell(was.level, now))
        return found._replace(
            change=change,
            obstacles=(*found.obstacles, *more),
            strange=doubts.strange(before, after),
            added=added[cell],
        )

    def comparison(cell: Cell, name: str, before: Figure) -> Comparison:
        after = new.scores(cell).figures.get(name)
        if old.scores(cell).items and not new.scores(cell).items:
            absent = {Cause.ABSENT: before.estimate.scored} if before.estimate.scored else {}
            return Comparison(before, missing=absent, vanished=True)
        if not before.estimate.scored or before.definition is None:
            return Comparison(before)  # nothing was measured that could change
        if after is None or after.definition is None:
            return Comparison(before, obstacles=(Mismatch.METRIC_REMOVED,))
        found = unlike(cell, name, before, after)
        if found and not all(map(obstacles.is_of_protocol, found)):
            return completed(cell, name, Comparison(before, obstacles=tuple(found)), after)
        by_items = of_items(cell, after.definition, before, after)
        views = [by_items, *([of_samples(cell, by_items, after)] if as_samples else [])]
        if found:  # A new judge must still score the items, although its scores do not compare.
            views = [
                each._replace(change=None, obstacles=(*found, *each.obstacles)) for each in views
            ]
        by_items, *by_samples = (completed(cell, name, each, after) for each in views)
        return by_items._replace(as_samples=by_samples[0] if by_samples else None)

    figures = {
        key: comparison(*key, before) for key, before in old.figures() if not key[0].combined
    }
    rules = [Rules(config, "thresholds") for config in (scored.config, baseline.config)]
    for key, before in old.figures():
        if key[0].combined:
            figures[key] = _of_combined(key, before, old, new, figures, rules)
    return Comparisons(old, figures, added, pairing)


def _of_combined(
    key: FigureKey,
    before: Figure,
    old: Grid,
    new: Grid,
    of_cells: Mapping[FigureKey, Comparison],
    rules: list[Rules],
) -> Comparison:
    """On the cells that both runs have."""
    after = new.scores(key[0]).figures.get(key[1])
    if after is None or after.definition is None or before.definition is None:
        return Comparison(before, obstacles=(Mismatch.METRIC_REMOVED,))
    definition = new.definitions[after.definition]
    if unlike := obstacles.changed(
        Subject.DEFINITION, old.definitions[before.definition], definition
    ):
        return Comparison(before, obstacles=tuple(unlike))
    parts = []
    for part in after.parts:
        if (found := of_cells.get(part)) and found.before.has_evidence:
            is_paired = any(each.limits(*part).paired for each in rules)
            parts.append(found if is_paired else found.as_samples or found)
    changes = [each.change for each in parts if each.change]
    if len(changes) < len(parts):
        return Comparison(before, obstacles=(Mismatch.PART_INCOMPARABLE,))
    salt = int(digests.of_json(key)[:12], 16)
    change = combined.change(
        changes, definition["kind"] == "gaps", definition["better"], new.seed, salt
    )
    added = (
        0
        if any(each.of_samples for each in parts)
        else max(after.estimate.scored - before.estimate.scored, 0)
    )
    return Comparison(before, change, added=added, parts=tuple(parts))


def _pairing(scored: Scored, baseline: Baseline, is_comparable: bool) -> Pairing | Unpaired:
    if not scored.run.plan.has_ids:
        return Unpaired.NO_IDS
    if baseline.population is None:
        return Unpaired.NO_ITEMS_KEPT
    known = baseline.grid.definitions if is_comparable else {}
    metrics = [metric for key, metric in scored.metrics.items() if key in known]
    return pair(scored, baseline.population, metrics)
