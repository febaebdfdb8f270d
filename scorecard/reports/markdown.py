"""The Markdown report. Where it must be short, the worst cells stay and it says what was cut."""

from collections.abc import Iterable

from scorecard.common.errors import count, shorten
from scorecard.reports import Document, View, escaping, history, phrases
from scorecard.reports.next_step import next_step
from scorecard.reports.phrases import MARKS, Names
from scorecard.reports.remarks import remarks

_LONGEST_TEXT = 400


def render(document: Document, view: View, most: int | None = None) -> str:
    return "\n\n".join(filter(None, _sections(document, view, most))) + "\n"


def render_within(document: Document, view: View, limit: int) -> str:
    """No more than `limit` bytes."""
    report = render(document, view)
    most = report.count("\n")
    while len(report.encode()) > limit and most:
        most = most * 3 // 4
        report = render(document, view, most)
    return report


def _sections(document: Document, view: View, most: int | None) -> list[str]:
    if "cells" not in document:  # a rebase of the rules alone
        return [
            " ".join(phrases.headline(document)),
            history.markdown(document["rebase"]["entry"], most),
        ]
    notes = "\n".join(
        f"- {_quote(remark)}"
        for remark in remarks(document, view.everything)[: None if most is None else most + 10]
    )
    if "passed" not in document:
        title = f"## {count(len(document['cells']), 'cell')}"
        return [title, _cells(document, document["cells"], most), _pooled(document, most), notes]
    word, sentence = phrases.headline(document)
    counts = document["counts"].items()
    advice, command = next_step(document, view)
    attention = phrases.needing_attention(document)
    listed = {row["name"] for row in attention}
    others = [cell for cell in document["cells"] if cell["name"] not in listed]
    everything = [row for row in attention if "domain" in row] + sorted(
        others, key=phrases.worst_change
    )
    grid = _cells(document, everything, most)
    return [
        f"## {'✅' if document['passed'] else '❌'} {word.capitalize()}"
        + (" " if word == "BLOCKED" else ": ")
        + sentence,
        f"Baseline: {_quote(phrases.baseline(document))}",
        _standing(document.get("base"), most),
        _findings(document, attention, most),
        "\n".join(f"- {_quote(line)}" for line in phrases.drifts(document)[:most]),
        _pooled(document, most),
        f"<details><summary>The grid</summary>\n\n{grid}\n\n</details>",
        notes,
        " · ".join(f"{MARKS[v]} {n:,} {phrases.words(v)}" for v, n in counts),
        f"**Next:** {advice}" if advice else "",
        escaping.code_block([line[:1000] for line in command]) if command else "",
    ]


def _quote(text: str) -> str:
    return escaping.markdown(shorten(text, _LONGEST_TEXT)) if text else ""


def _standing(base: Document | None, most: int | None) -> str:
    if not (base and history.standing(base)):
        return ""
    entries = base["new_entries"]
    shown = entries[: None if most is None else most + 1]
    listed = "".join(
        history.markdown(entry, 20 if most is None else min(most, 20)) for entry in shown
    )
    cut = f"- {len(entries) - len(shown):,} more cut to fit; see `scorecard log`" * (
        len(shown) < len(entries)
    )
    return f"⚠️ {_quote(history.standing(base))}\n\n{listed}{cut}".strip()


def table(head: Iterable[str], rows: list[list[str]], most: int | None = None) -> str:
    if not rows:
        return ""
    head = list(head)
    lines = ["| " + " | ".join(row) + " |" for row in [head, ["---"] * len(head), *rows[:most]]]
    if most is not None and len(rows) > most:
        lines.append(
            f"\n{count(len(rows) - most, 'more row')} cut to fit; the full report has all."
        )
    return "\n".join(lines)


def _findings(document: Document, attention: list[Document], most: int | None) -> str:
    name = Names(document)
    rows = [
        [
            _quote(name(row)),
            _quote(metric_name),
            f"{MARKS[metric['verdict']]} {phrases.status(metric)}",
            phrases.movement(metric),
            phrases.change(metric),
            phrases.limit(metric),
            phrases.flips(metric),
            "<br>".join(
                filter(
                    None,
                    [
                        phrases.certainty(metric),
                        _quote(phrases.cause(metric)),
                        phrases.noise(metric),
                    ],
                )
            ),
        ]
        for row in attention
        for metric_name, metric in phrases.faulty_metrics(row)
    ]
    head = ("Cell", "Metric", "Verdict", "Baseline → now", "Change", "Limit", "Items", "Why")
    return table(head, rows, most)


def _cells(document: Document, cells: list[Document], most: int | None) -> str:
    name, judged = Names(document), "passed" in document
    rows = []
    for cell in cells:
        for metric_name, metric in cell["metrics"].items():
            places = phrases.places_of(metric)
            span = phrases.interval(metric["low"], metric["high"], places)
            value = None if metric.get("verdict") == "no_evidence" else metric["value"]
            row = [_quote(name(cell)), cell["evidence"], f"{cell['items']:,}", _quote(metric_name)]
            row += [phrases.number(value, places), "" if value is None else span]
            if judged:
                verdict = metric["verdict"] or "no_evidence"
                row += [phrases.change(metric), f"{MARKS[verdict]} {phrases.words(verdict)}"]
            rows.append(row)
    head = ["Cell", "Evidence", "Items", "Metric", "Value", "95% interval"]
    return table(head + ["Change", "Verdict"] * judged, rows, most)


def _pooled(document: Document, most: int | None) -> str:
    rows = []
    for row in document["pooled"]:
        for name, metric in row["metrics"].items():
            places, worst = phrases.places_of(metric), metric["worst_domain"]
            value = " ".join(
                filter(None, [phrases.movement(metric), _bracketed(phrases.change(metric))])
            )
            across = ["", ""]
            if worst is not None:
                lowest = f"{phrases.number(metric['worst_value'], places)} {_quote(worst)}"
                across = [phrases.number(metric["domain_mean"], places), lowest]
            rows.append([_quote(row["capability"]), _quote(name), value, *across])
    return table(("Pooled", "Metric", "All items", "Mean of domains", "Worst domain"), rows, most)


def _bracketed(text: str) -> str:
    return f"({text})" if text else ""
