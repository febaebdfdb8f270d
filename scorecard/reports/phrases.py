"""The words that all reports of a grid share. They are not yet escaped."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime

from scorecard.common.cells import DEFAULT, Cell
from scorecard.common.directions import gain
from scorecard.common.errors import count, listing, shorten
from scorecard.gate.verdicts import Finding, PastLimit, Source, Verdict
from scorecard.ledger.history import AcceptedLoss
from scorecard.pairing.baseline import FromEntry, FromFile
from scorecard.reports import numbers, reasons
from scorecard.reports.model import (
    CellReport,
    CheckReport,
    FigureReport,
    JudgedCell,
    JudgedFigure,
    Movement,
    RebaseReport,
    RulesReport,
    ScoreReport,
)

MARKS = {
    Verdict.REGRESSED: "✗",
    Verdict.NO_EVIDENCE: "?",
    Verdict.INCOMPARABLE: "≠",
    Verdict.UNPROVEN: "!",
    Verdict.INCONCLUSIVE: "~",
    Verdict.NEW: "+",
    Verdict.PASS: "✓",
}
_IN_ORDER = (Verdict.PASS, Verdict.NEW, Verdict.UNGATED)


def words(name: str) -> str:
    return name.replace("_", " ")


def status(finding: Finding) -> str:
    if finding.blocks or finding.verdict in _IN_ORDER:
        return words(finding.verdict)
    why = "warning only" if finding.verdict == Verdict.REGRESSED else "does not block"
    return f"{words(finding.verdict)} ({why})"


def value(figure: FigureReport) -> str:
    return numbers.number(figure.evidenced_value, numbers.places_of(figure.movement))


def of_all_items(figure: FigureReport) -> str:
    """Where items were added or newly scored, the value on all of them. Otherwise empty."""
    if not (isinstance(figure, JudgedFigure) and figure.is_on_shared_items):
        return ""
    return f"{value(figure)} on all {count(figure.estimate.scored, 'item')}"


def movement(figure: FigureReport) -> str:
    """`baseline → now`, with the items that it is on, unless those are all."""
    moved = numbers.movement(figure.movement)
    if isinstance(figure, JudgedFigure) and figure.is_on_shared_items and figure.shared:
        return f"{moved} on {count(figure.shared, 'shared item')}"
    return moved


def now(figure: JudgedFigure) -> str:
    """The value that its change leads to. Where items were added, that is on the shared ones."""
    if figure.change is None or not figure.is_on_shared_items or figure.evidenced_value is None:
        return value(figure)
    return numbers.number(
        figure.change.baseline + figure.change.delta, numbers.places_of(figure.movement)
    )


def interval(figure: FigureReport) -> str:
    places = numbers.places_of(figure.movement)
    return numbers.interval(figure.estimate.low, figure.estimate.high, places)


def limit(figure: JudgedFigure) -> str:
    return "" if figure.judgement.limit is None else f"{figure.judgement.limit:.6g}"


def flips(figure: JudgedFigure) -> str:
    change = figure.change
    if change is None or change.lost is None or change.gained is None or figure.better == "neither":
        return ""
    return f"{round(change.lost, 1):,} lost, {round(change.gained, 1):,} gained"


def certainty(figure: JudgedFigure) -> str:
    if (change := figure.change) is None:
        return ""
    span = numbers.interval(change.low, change.high, numbers.places_of(figure.movement), "+")
    parts = [f"95% interval {span}"] if span else []
    if change.p is not None:
        parts.append(f"p {change.p:.2g}")
    return ", ".join(parts)


def why(figure: JudgedFigure) -> str:
    """Every reason for a figure's verdict."""
    text = "; also, ".join(map(reasons.of_finding, (figure.finding, *figure.judgement.others)))
    if anchor := figure.judgement.anchor:
        return f"{text}; this is against entry {anchor}, as the baseline was signed during an exception"
    return text


def cause(figure: JudgedFigure) -> str:
    """As `why`, beside figures that show a drop past its limit already: there, the rule behind it."""
    finding = figure.finding
    is_own = finding.source == Source.FILE
    if not isinstance(finding.reason, PastLimit) or not is_own or figure.judgement.anchor:
        return why(figure)
    if finding.reason.either_way or finding.reason.on_shared_items:
        return why(figure)
    places = [place.replace(", line ", ":") for place in finding.reason.places]
    rule = f"limit from {' and '.join(places)}" if places else "0 is the default limit"
    return "; also, ".join([rule, *map(reasons.of_finding, figure.judgement.others)])


def has_one_capability(report: ScoreReport) -> bool:
    rows = (*report.pooled, *report.cells)
    return all(row.cell.capability == DEFAULT or row.cell.combined for row in rows)


def namer(report: ScoreReport) -> Callable[[Cell], str]:
    """Names cells, and leaves out an axis that the data does not have."""
    by_domain = has_one_capability(report)
    return lambda cell: cell.domain if by_domain and cell.domain is not None else cell.name


def headline(report: CheckReport | RulesReport) -> tuple[str, str]:
    """The verdict in a word, and in a sentence."""
    if isinstance(report, RulesReport):
        if report.written:
            return "REBASED", "the rules are signed"
        return "DRY RUN", "nothing was written"
    cells = count(len(report.cells), "cell")
    if isinstance(report, RebaseReport):
        if report.rebase.refused:
            worse = of_each_kind({loss.cell: None for loss in report.rebase.refused})
            return "REFUSED", f"{worse} would be dropped or worsened; nothing was written"
        if report.written:
            return "REBASED", f"entry {report.rebase.seq} holds {_held(report)}"
        return (
            "DRY RUN",
            f"entry {report.rebase.seq} would hold {_held(report)}; nothing was written",
        )

    scope = " (partial: only some cells were checked)" if report.decision.partial else ""
    if blocking := report.decision.blocking:
        return "BLOCKED", f"by {of_each_kind(blocking, among=cells)}{scope}"
    if report.decision.compared and not report.passed:
        return (
            "BLOCKED",
            f"because no score could have got worse: the baseline is at its worst{scope}",
        )
    if not report.passed:
        held = "compared with the baseline" if report.baseline else "held to a floor or ceiling"
        return "BLOCKED", f"because no cell could be {held}{scope}"
    passes = report.counts.get(Verdict.PASS, 0)
    rest = "; the others do not block" if passes < len(report.cells) else ""
    rows = (*report.cells, *report.pooled)
    if warned := [row.cell for row in rows if row.finding.verdict == Verdict.REGRESSED]:
        rest = f"; {of_each_kind(warned)} regressed, with only a warning"
    return "PASSED", f"{passes:,} of {cells} inside every limit{rest}{scope}"


def of_each_kind(cells: Iterable[Cell], among: str = "") -> str:
    """As in `2 cells and 1 pooled figure`, or with `among` as in `2 of 9 cells and 1 pooled figure`."""
    kinds = Counter(map(_kind, cells))
    parts = [f"{kinds.pop('cell'):,} of {among}"] if among and "cell" in kinds else []
    parts += [count(number, kind).replace("indexs", "indices") for kind, number in kinds.items()]
    return " and ".join(parts)


def tally(report: CheckReport) -> list[tuple[Verdict, str]]:
    """The cells of each verdict, with warnings apart. Then the pooled figures, gaps and indices at fault."""
    found: dict[tuple[bool, Verdict, bool], list[Cell]] = {}
    for row in (*report.cells, *report.pooled):
        verdict = row.finding.verdict
        if not (row.cell.pooled and verdict in _IN_ORDER):
            is_warning = verdict == Verdict.REGRESSED and not row.finding.blocks
            found.setdefault((row.cell.pooled, verdict, is_warning), []).append(row.cell)
    lines = []
    for key in sorted(found, key=lambda key: (key[0], list(Verdict).index(key[1]), key[2])):
        is_pooled, verdict, is_warning = key
        number = f"{of_each_kind(found[key])}:" if is_pooled else f"{len(found[key]):,}"
        lines.append(
            (
                verdict,
                f"{MARKS[verdict]} {number} {words(verdict)}" + " (warning only)" * is_warning,
            )
        )
    return lines


def _kind(cell: Cell) -> str:
    if cell.combined:
        return cell.name.partition(":")[0]
    return "pooled figure" if cell.pooled else "cell"


def _held(report: RebaseReport) -> str:
    """A cell that only the old baseline has is in the report, but not in the new entry."""
    return count(sum(bool(row.scores.figures) for row in report.cells), "cell")


def baseline(origin: FromEntry | FromFile | None, with_age: bool = False) -> str:
    """An age goes stale in a report that is kept, so those get the date."""
    if origin is None:
        return "none yet"
    if isinstance(origin, FromFile):
        return origin.file
    days = (datetime.now(UTC) - datetime.fromisoformat(origin.time)).days
    age = f"{count(days, 'day')} old" if days > 0 else "under a day old"
    age = age if with_age else f"signed {origin.time[:10]}"
    text = f"entry {origin.seq}, {age}, by {origin.signer}: {shorten(origin.reason, 100)}"
    return f"{text} ({meta(origin.meta, 4)})" if origin.meta else text


def meta(recorded: Mapping[str, str], most: int | None = None) -> str:
    pairs = [f"{key}={value}" for key, value in recorded.items()]
    return ", ".join(pairs) if most is None else listing(pairs, most)


def owners(row: JudgedCell) -> str:
    return f"owner: {listing(row.owners)}" if row.owners else ""


def loss(accepted: AcceptedLoss) -> str:
    moved = numbers.movement(Movement(accepted.baseline, accepted.value, accepted.delta))
    text = (
        f"{accepted.cell} {accepted.metric} {moved}, {words(accepted.verdict)}: {accepted.reason}"
    )
    return f"{text}. It will no longer be checked." if accepted.ends_checks else text


def losses(report: CheckReport) -> list[tuple[str, list[str]]]:
    """A rebase's losses under their headings, every cause on a line of its own."""
    if not isinstance(report, RebaseReport):
        return []
    groups = (("Not accepted", report.rebase.refused), ("Accepted", report.rebase.accepted))
    return [
        (title, [loss(reasons.of_loss(each)) for each in found]) for title, found in groups if found
    ]


def needing_attention(report: CheckReport) -> list[JudgedCell]:
    """Blocking cells, worst first; then those that neither block nor are in order."""
    rows = {row.cell: row for row in (*report.cells, *report.pooled)}
    others = [
        r for r in rows.values() if not r.finding.blocks and r.finding.verdict not in _IN_ORDER
    ]
    others.sort(key=lambda row: row.finding.rank[:2])
    return [rows[cell] for cell in report.decision.blocking] + others


def faulty_figures(row: JudgedCell) -> list[JudgedFigure]:
    found = [figure for figure in row.figures if figure.finding.verdict not in _IN_ORDER]
    return sorted(found, key=lambda figure: not figure.finding.blocks)


def worst_change(row: CellReport) -> float:
    """Orders cells so that the most worrying come first."""
    gains = []
    for figure in row.figures:
        before, _, delta = figure.movement
        if before is not None and delta is not None:
            gains.append(gain(delta, figure.better) / max(1, abs(before)))
    return min(gains, default=0.0)
