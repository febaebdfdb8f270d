"""What a comparison left out, and what that could hide. The words are not yet escaped."""

from collections.abc import Iterator, Sequence

from scorecard.advice.dropped import Marks
from scorecard.common.cells import Cell
from scorecard.common.errors import count
from scorecard.gate.verdicts import Shifted
from scorecard.reports import numbers, phrases
from scorecard.reports.model import CheckReport, FigureReport, JudgedFigure, Movement, ScoreReport

_MOST_SHOWN = 3


def shifts(report: CheckReport) -> list[str]:
    """The figures whose test set changed, and that are past their limit only on all items."""
    name, found = phrases.namer(report), []
    for (cell, metric), judgement in report.decision.judgements.items():
        if judgement.shift and isinstance(reason := judgement.shift.reason, Shifted):
            moved = Movement(reason.old, reason.new, None)
            shared = numbers.number(reason.on_shared_items, numbers.places_of(moved), "+")
            told = f"{name(cell)} {metric} {numbers.movement(moved)} ({shared} on the shared items)"
            found.append((judgement.shift.rank, told))
    if not found:
        return []
    shown = "; ".join(told for _, told in sorted(found)[:_MOST_SHOWN])
    rest = f"; and {len(found) - _MOST_SHOWN:,} more" if len(found) > _MOST_SHOWN else ""
    return [
        "The scored items differ from the baseline's. Over all items, these figures are past their "
        f"limits: {shown}{rest}."
    ]


def dropped(report: CheckReport) -> Iterator[str]:
    if (found := report.dropped) is None:
        return
    items = found.before.items
    sentences = [f"{count(items, 'item')} of the baseline deleted or relabelled."]
    sentences += _marks("The baseline", "them", found.before)
    if found.answered:
        which = "them" if found.answered == items else f"the {found.answered:,} that it answered"
        sentences.append(
            f"By their old labels, this run would have failed {found.would_fail:,} of {which}."
        )
    elif found.now.items:
        sentences += _marks(
            "By the new labels, this run", f"the {found.now.items:,} relabelled", found.now
        )
    else:
        sentences.append("Nothing shows how this run would have done on them.")
    yield " ".join(sentences)


def _marks(who: str, which: str, marks: Marks) -> list[str]:
    if marks.failed is not None:
        return [f"{who} failed {marks.failed:,} of {which}."]
    return (
        [f"{who} had a mean {marks.metric} of {marks.mean:.3g} on {which}."] if marks.metric else []
    )


def with_errors(figure: FigureReport) -> str:
    """The figure with every error counted as wrong, where that has a meaning."""
    failed = figure.figure.failed
    if failed is None or failed.value is None or failed.worst is None:
        return ""
    is_plain = not failed.is_exact or (failed.worst, figure.better) in ((0, "higher"), (1, "lower"))
    counted = "wrong" if is_plain else f"the worst score, {failed.worst:.3g}"
    value = numbers.number(failed.value, numbers.places_of(figure.movement))
    errors = "its 1 error" if failed.rows == 1 else f"its {failed.rows:,} errors"
    return f"{'' if failed.is_exact else 'about '}{value} with {errors} counted as {counted}"


def blocked_by_errors(figures: Sequence[JudgedFigure]) -> list[JudgedFigure]:
    return _most_telling(
        [
            figure
            for figure in figures
            if any(each.is_of_errors for each in (figure.finding, *figure.judgement.others))
        ]
    )


def _most_telling[F: FigureReport](figures: Sequence[F]) -> list[F]:
    """A cost that is counted as the dearest says little beside a score."""
    counted = list(filter(with_errors, figures))
    return [each for each in counted if each.better == "higher"] or counted


def errors(report: ScoreReport) -> Iterator[str]:
    """For each metric: the cell in which errors could hide the most."""
    name, worst = phrases.namer(report), dict[str, tuple[float, Cell, FigureReport]]()
    for row in (*report.cells, *report.pooled):
        for figure in row.figures:
            if failed := figure.figure.failed:
                share = failed.rows / failed.attempts
                if with_errors(figure) and share > worst.get(figure.metric, (0,))[0]:
                    worst[figure.metric] = share, row.cell, figure
    for figure in _most_telling([figure for *_, figure in worst.values()])[:_MOST_SHOWN]:
        value = numbers.number(figure.estimate.value, numbers.places_of(figure.movement))
        yield (
            f"Errors weigh most in {name(worst[figure.metric][1])}: {figure.metric} is {value} without "
            f"them, and {with_errors(figure)}."
        )
