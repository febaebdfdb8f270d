"""The notes under a report: what its figures alone would not show. They are not yet escaped."""

from collections.abc import Callable, Iterator, Sequence

from scorecard.common.cells import Cell
from scorecard.common.errors import count, listing, shorten
from scorecard.config.writing import directions
from scorecard.gate.coverage import not_errors
from scorecard.gate.verdicts import Verdict
from scorecard.metrics.registry import KINDS
from scorecard.pairing.baseline import FromEntry
from scorecard.pairing.comparing import Unpaired
from scorecard.reports import cautions, left_out, numbers, phrases, reasons
from scorecard.reports.model import CheckReport, JudgedFigure, Movement, ScoreReport
from scorecard.scoring.grid import Figure

_MOST_OF_A_KIND = 5
_UNPAIRED = {
    Unpaired.NO_IDS: "There is no id column",
    Unpaired.NO_ITEMS_KEPT: "The baseline keeps no items",
}
Namer = Callable[[Cell], str]


def remarks(report: ScoreReport, everything: bool = False) -> list[str]:
    name = phrases.namer(report)
    found = [*_indices(report), *on_the_run(report)]
    if isinstance(report, CheckReport):
        found += _changed_items(report, name)
    found += [*_blanks(report, name), *_levels(report, name), *_repeats(report, name)]
    if isinstance(report, CheckReport):
        found += _blind_spots(report)
    return [*found, *_captions(report, name, everything)]


def on_the_run(report: ScoreReport) -> list[str]:
    """Those that concern no single cell."""
    reading = report.reading
    notes = []
    if reading.default_metrics:
        ways = [
            f"{name} ({each['better']} is better)"
            if each.get("better") in ("higher", "lower")
            else name
            for name, each in reading.default_metrics.items()
        ]
        notes.append(
            f"No {reading.config}, so the defaults apply: {listing(ways)}, max_drop 0. "
            "`scorecard init` writes one."
        )
    if reading.undirected:
        notes.append(
            f"Nothing says which way is better for {listing(reading.undirected)}, so a move either way "
            f"blocks. Write higher, lower or ignore in {reading.config}, as in "
            + directions(reading.undirected[:1], "lower")
        )
    if reading.stated:
        notes.append(
            f"Gated on the figure that the log states for all of its items, unpaired: {listing(reading.stated)}."
        )
    if reading.unread_scores:
        name, definition = next(iter(reading.unread_scores.items()))
        better = definition.get("better") or KINDS[definition["kind"]].better or "neither"
        notes.append(
            f"No metric reads these scores: {listing(reading.unread_scores)}. To gate one, name it "
            f"in {reading.config}, as in {directions([name], better)}"
        )
    if reading.passed_over:
        notes.append(
            f"These files hold no results, and are not read: {listing(reading.passed_over)}."
        )
    for encoding in dict.fromkeys(reading.recoded.values()):
        files = [file for file, each in reading.recoded.items() if each == encoding]
        notes.append(f"Read as {encoding}, not UTF-8: {listing(files)}. data.encoding sets this.")
    if isinstance(report, CheckReport) and report.baseline:
        if report.unpaired:
            notes.append(f"{_UNPAIRED[report.unpaired]}, so totals are compared, unpaired.")
        if report.significance:
            notes.append(_on_reruns(report))
        for each in [e for e in report.exceptions if (e.until - report.day).days > cautions.SOON][
            :_MOST_OF_A_KIND
        ]:
            notes.append(f"An exception holds until {each.until}: {cautions.exception(each)}.")
        if report.rules_differ and isinstance(report.baseline, FromEntry):
            notes.append(
                f"{reading.config} differs from the rules signed in entry {report.baseline.seq}. "
                "Both apply: a tighter limit counts at once, and a looser one after a rebase."
            )
    return notes


def _on_reruns(report: CheckReport) -> str:
    figures = [figure for row in report.cells for figure in row.figures]
    noisy = [each.change.reruns for each in figures if each.change and each.judgement.case.is_noisy]
    if not noisy:
        return "The baseline's reruns show no noise, so any drop past a limit blocks."
    if not any(noisy):
        return (
            "Earlier reruns differed, so a drop must pass both its limit and a test of its items "
            f"(significance {report.significance:g}). Sign reruns again to measure the noise."
        )
    moves = any(runs and runs.spread.moves and runs.spread.paired for runs in noisy)
    return (
        f"The baseline knows its noise from reruns{', in which whole cells move' if moves else ''}. Unless a "
        f"rule says otherwise, a drop must pass both that and its limit (significance {report.significance:g})."
    )


def _items(
    amounts: Sequence[tuple[Cell, int]], name: Namer, what: str, total: int = 0
) -> Iterator[str]:
    if where := [name(cell) for cell, amount in amounts if amount]:
        place = shorten(where[0]) if len(where) == 1 else count(len(where), "cell")
        yield f"{count(total or sum(amount for _, amount in amounts), 'item')} ({place}) {what}."


def _changed_items(report: CheckReport, name: Namer) -> Iterator[str]:
    sampled = {
        row.cell for row in report.cells if any(f.judgement.case.is_sampled for f in row.figures)
    }
    if sampled:
        yield (
            f"In {count(len(sampled), 'cell')} the runs are compared as two samples, on all their items. "
            "Unless a rule says otherwise, a drop must pass both its limit and the noise of sampling."
        )
    if report.baseline:
        added = [(row.cell, row.added) for row in report.cells if row.cell not in sampled]
        yield from _items(
            added, name, "not in the baseline; changes are measured on the shared items"
        )
    missing = [(row.cell, max(map(_left_out, row.figures))) for row in report.cells]
    yield from _items(missing, name, "of the baseline could not be compared")
    yield from left_out.dropped(report)
    unpaired = [
        (row.cell, max(map(_newly_scored, row.figures)) - row.added) for row in report.cells
    ]
    yield from _items(
        [(cell, max(items, 0)) for cell, items in unpaired],
        name,
        "unscored in the baseline, and so left out of the change",
    )
    reworded = any(row.added and any(each.missing for each in row.figures) for row in report.cells)
    if reworded and report.reading.by_content:
        yield (
            "An item goes by its question, so one that was reworded is absent, and another is new. To "
            "pair on the log's own ids, set data: {columns: {id: id}} for both runs."
        )
    cells: dict[tuple[int, int], list[str]] = {}
    for cell, counts in report.repeats.items():
        if not cell.pooled and report.significance is None:
            cells.setdefault(counts, []).append(name(cell))
    for (before, now), names in list(cells.items())[:_MOST_OF_A_KIND]:
        yield f"The repeats of an item went from {before:,} to {now:,} in {listing(names, 3)}."
    strict = [
        name(row.cell)
        for row in report.cells
        if any(f.change and f.change.strict for f in row.figures)
    ]
    if strict:
        yield (
            f"In {listing(strict, 3)}, more answers are blank or of no class than before. The change "
            "counts each as a false alarm too, so it differs from the change in the usual figure."
        )

    allowed = [
        (items / comparison.before.estimate.scored, row.cell, figure)
        for row in report.cells
        for figure in row.figures
        if figure.missing and figure.change and not figure.finding.blocks
        if (comparison := figure.judgement.case.comparison)
        if (items := _left_out(figure))
    ]
    if allowed:
        share, cell, figure = max(allowed, key=lambda each: each[0])
        change = figure.change
        is_plain_share = change and change.lost is not None and change.support == change.shared
        hidden = f"a further drop of up to {share:.2g}" if is_plain_share else "a further drop"
        yield (
            f"max_missing lets those items be left out. They could hide {hidden} in {figure.metric} "
            f"of {name(cell)}, where they are {share:.1%} of the baseline's."
        )


def _left_out(figure: JudgedFigure) -> int:
    """Errors that have a rule of their own also have a note of their own."""
    comparison = figure.judgement.case.comparison
    return sum(not_errors(comparison, figure.judgement.limits).values()) if comparison else 0


def _newly_scored(figure: JudgedFigure) -> int:
    """Its scored items that have no partner, and were not left out for being missing."""
    return figure.estimate.scored - figure.change.shared - figure.missing if figure.change else 0


def _blanks(report: ScoreReport, name: Namer) -> Iterator[str]:
    def told(rows_of: Callable[[Figure], int], what: str) -> Iterator[str]:
        cells, pooled = (
            [(row.cell, max(rows_of(each.figure) for each in row.figures)) for row in rows]
            for rows in (report.cells, report.pooled)
        )
        # An item in several domains counts once in the pooled figure.
        return _items(cells, name, what, sum(amount for _, amount in pooled))

    yield from told(
        lambda figure: figure.unscored, "unscored, for an error or a blank label or number"
    )
    yield from left_out.errors(report)
    yield from told(lambda figure: figure.blank, "with a blank prediction, which counts as wrong")
    advice = "If that class is real, list it under the metric's classes"
    yield from told(
        lambda figure: figure.unknown,
        f"with a prediction that no label has, which counts as wrong. {advice}",
    )


def _levels(report: ScoreReport, name: Namer) -> Iterator[str]:
    lowered: dict[str, list[str]] = {}
    for row in report.cells:
        if why := reasons.of_level(row.scores.evidence):
            lowered.setdefault(f"{row.scores.evidence.level} because {why}", []).append(
                name(row.cell)
            )
    for why, names in list(lowered.items())[:_MOST_OF_A_KIND]:
        yield f"{listing(names, 3)}: {why}."
    if len(lowered) > _MOST_OF_A_KIND:
        yield "More cells are below their declared level; the JSON report has each reason."


def _repeats(report: ScoreReport, name: Namer) -> Iterator[str]:
    spreads, most, flaky = [], 0, dict[Cell, int]()
    for row in report.cells:
        for figure in row.figures:
            if repeats := figure.estimate.repeats:
                most = max(most, repeats.number)
                flaky[row.cell] = max(flaky.get(row.cell, 0), repeats.flaky or 0)
                if repeats.spread is not None:
                    relative = repeats.spread / max(1, abs(figure.estimate.value or 0))
                    spreads.append((relative, repeats.spread, name(row.cell), figure.metric))
    if spreads:
        _, spread, cell, metric = max(spreads, key=lambda each: each[0])
        yield (
            f"Up to {most:,} runs are averaged. They differ most in {cell}, where {metric} "
            f"has a standard deviation of {spread:.2g}."
        )
    if items := sum(flaky.values()):
        yield f"Flaky, passing only in some runs: {count(items, 'item')}."


def _blind_spots(report: CheckReport) -> Iterator[str]:
    def is_blind(figure: JudgedFigure) -> bool:
        judgement = figure.judgement
        return bool(
            judgement.limits.guarded and judgement.detectable and judgement.detectable.is_blind
        )

    passing = (row for row in report.cells if row.finding.verdict == Verdict.PASS)
    if number := sum(any(map(is_blind, row.figures)) for row in passing):
        yield (
            f"In {count(number, 'passing cell')} the guards could hide a drop past the limit. "
            "--all shows what each can detect."
        )


def _captions(report: ScoreReport, name: Namer, everything: bool) -> Iterator[str]:
    """What a metric wants said beside its figure. Cells that share the words share a line."""
    captions: dict[str, dict[str, list[str]]] = {}
    in_cells = {(row.cell.capability, each.metric) for row in report.cells for each in row.figures}
    for row in (*report.cells, *report.pooled):
        for figure in row.figures:
            said_in_cells = row.cell.pooled and (row.cell.capability, figure.metric) in in_cells
            if (caption := figure.estimate.caption) and not said_in_cells:
                captions.setdefault(figure.metric, {}).setdefault(caption, []).append(
                    name(row.cell)
                )
    for metric, places in captions.items():
        shown = list(places.items())[: None if everything else _MOST_OF_A_KIND]
        for caption, names in shown:
            where = f" in {listing(names, 2)}" if len(places) > 1 or len(names) == 1 else ""
            yield f"{metric}{where}: {caption}."
        if len(shown) < len(places):
            yield f"{metric} has {count(len(places) - len(shown), 'more note')}, which --all shows."


def _indices(report: ScoreReport) -> Iterator[str]:
    for index in report.indices:
        moved = Movement(index.baseline, index.value.centre, index.delta.centre)
        text = f"The index {index.name}, the mean of {count(index.cells, 'cell')}: {numbers.movement(moved)}"
        span = numbers.interval(index.value.low, index.value.high, numbers.places_of(moved))
        yield f"{text} (95% interval {span})." if span else f"{text}."
