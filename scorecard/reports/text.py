"""The terminal report: the verdict, what blocks, the grid, the pooled figure, the next step."""

from scorecard.common.errors import count
from scorecard.reports import Document, View, history, phrases
from scorecard.reports.next_step import next_step
from scorecard.reports.phrases import MARKS, Names
from scorecard.reports.remarks import remarks
from scorecard.reports.terminal import Page, Styled, fit, width_of

_MOST_FINDINGS = 8
_WHOLE_GRID = 60  # figures; of a larger grid, only the worst corner is shown
_WORST_DOMAINS = 10
_MOST_POOLED = 6
_NAME_WIDTH = 28


def render(document: Document, view: View) -> str:
    page = Page(view)
    if "cells" not in document:  # a rebase of the rules alone
        page.say(" ".join(phrases.headline(document)), "green")
        history.write(page, document["rebase"]["entry"], None)
        return str(page)
    if "passed" not in document:
        _scores(page, document)
    else:
        word, sentence = phrases.headline(document)
        page.say(f"{word} {sentence}", "green" if document["passed"] else "red")
        if document["baseline"]:
            page.say(f"Baseline: {phrases.baseline(document)}", "dim")
        history.write_standing(page, document.get("base"))
        _findings(page, document)
        _drifts(page, document)
        _grid(page, document)
        if view.everything:
            _detectable(page, document)
    _pooled(page, document)
    page.gap()
    for remark in remarks(document, view.everything or "passed" not in document):
        page.say(f"Note: {remark}", "dim")
    if "passed" in document:
        _close(page, document)
    return str(page)


def _style(judged: Document) -> str:
    return (
        "red" if judged["blocks"] else {"pass": "green", "new": ""}.get(judged["verdict"], "yellow")
    )


def _findings(page: Page, document: Document) -> None:
    rows, name = phrases.needing_attention(document), Names(document)
    accepted = {loss["cell"] for loss in document.get("rebase", {}).get("accepted", ())}
    shown = rows if page.view.everything else rows[:_MOST_FINDINGS]
    page.gap()
    for row in shown:
        status = phrases.status(row) + ", accepted" * (row["name"] in accepted)
        page.say(f"{MARKS[row['verdict']]} {fit(name(row), 150)}: {status}", _style(row))
        said = set()
        for metric_name, metric in phrases.faulty_metrics(row):
            parts = [f"{metric_name} {phrases.movement(metric)}"]
            if metric["delta"] is not None:
                parts += [f"change {phrases.change(metric)}, limit {phrases.limit(metric)}"]
            page.say("   ".join(filter(None, [*parts, phrases.flips(metric)])), indent=2)
            details = [phrases.cause(metric)]
            if metric["verdict"] not in ("no_evidence", "incomparable"):
                details.insert(0, phrases.certainty(metric))
            page.say("; ".join(filter(None, details)), "dim", indent=4, hang=0)
            page.say(metric["caption"] or "", "dim", indent=4, hang=0)
            if (noise := phrases.noise(metric)) not in said:
                said.add(noise)
                page.say(noise, indent=4, hang=0)
    if rest := rows[len(shown) :]:
        blocking = sum(row["blocks"] for row in rest)
        page.say(f"… and {len(rest):,} more cells, {blocking:,} blocking (--all shows all)")


def _drifts(page: Page, document: Document) -> None:
    for line in phrases.drifts(document):
        page.say(f"✗ {line}", "red")


def _grid(page: Page, document: Document) -> None:
    """Domains down, and a column for each metric of each capability, in blocks that fit."""
    cells = document["cells"]
    levels = {cell["evidence"] for cell in cells} - {"none"}
    rank = {row["name"]: at for at, row in enumerate(phrases.needing_attention(document))}
    worst_first = sorted(
        cells, key=lambda c: (rank.get(c["name"], len(rank)), phrases.worst_change(c))
    )
    figures = sum(len(cell["metrics"]) for cell in cells)
    whole = page.view.everything or figures <= _WHOLE_GRID
    ranked = list(dict.fromkeys(cell["domain"] for cell in worst_first))
    domains = set(ranked if whole else ranked[:_WORST_DOMAINS])
    columns: dict[tuple[str, str], dict[str, Styled]] = {}
    metric_order: dict[str, int] = {}
    for cell in worst_first:
        for name, metric in cell["metrics"].items() if cell["domain"] in domains else ():
            metric_order.setdefault(name, len(metric_order))
            entry = _entry(metric, cell["evidence"] if len(levels) > 1 else "")
            columns.setdefault((name, cell["capability"]), {})[cell["domain"]] = entry

    name_width = min(max(map(width_of, domains), default=0), _NAME_WIDTH)
    room = page.view.width - name_width - 2
    widths = {
        key: 2
        + max(*(min(width_of(name), 20) for name in key), *(len(t) for t, _ in entries.values()))
        for key, entries in columns.items()
    }
    # The columns came worst first, so the worst are the ones that stay.
    kept = _blocks(list(columns), widths, room)[: None if whole else 1]
    keys = sorted(
        (key for block in kept for key in block), key=lambda k: (metric_order[k[0]], k[1])
    )
    page.gap()
    title = f"Grid: {next(iter(metric_order))}" if len(metric_order) == 1 else "Grid: value"
    level = f"; evidence {min(levels)}" if len(levels) == 1 else ", with evidence level"
    page.say(f"{title} and change{level}", "bold")
    one_capability = Names(document).one_capability
    for block in _blocks(keys, widths, room):
        heads = [[name for name, _ in block]] * (len(metric_order) > 1)
        heads += [[capability for _, capability in block]] * (not one_capability)
        rows: list[list[str | Styled]] = [
            ["", *((fit(h, 20), "dim") for h in head)] for head in heads
        ]
        for domain in sorted({domain for key in block for domain in columns[key]}):
            label = fit(domain, name_width)
            rows.append([label + " " * (name_width - width_of(label))])
            rows[-1] += [columns[key].get(domain, "") for key in block]
        page.table(rows)
        page.gap()
    if hidden := figures - sum(len(columns[key]) for key in keys):
        page.say(f"The worst are shown; --all shows {count(hidden, 'more figure')}.", "dim", 2)


def _blocks(
    keys: list[tuple[str, str]], widths: dict[tuple[str, str], int], room: int
) -> list[list[tuple[str, str]]]:
    blocks: list[list[tuple[str, str]]] = []
    for key in keys:
        if not blocks or sum(widths[held] for held in blocks[-1]) + widths[key] > room:
            blocks.append([])
        blocks[-1].append(key)
    return blocks


def _entry(metric: Document, level: str) -> Styled:
    verdict = metric["verdict"] or "no_evidence"
    figures = ["no evidence"]
    if verdict != "no_evidence" and metric["value"] is not None:
        figures = [
            phrases.number(metric["value"], phrases.places_of(metric)),
            phrases.change(metric),
        ]
    parts = [MARKS[verdict], *figures, level.replace("none", "")]
    return " ".join(filter(None, parts)), _style(metric)


def _detectable(page: Page, document: Document) -> None:
    name = Names(document)
    rows: list[list[str | Styled]] = [
        [
            name(cell),
            metric,
            phrases.limit(m),
            f"{m['detectable_drop']:.2g}",
            "" if m["more_items"] is None else f"{m['more_items']:,}",
        ]
        for cell in document["cells"]
        for metric, m in cell["metrics"].items()
        if m["detectable_drop"]
    ]
    if rows:
        page.gap()
        page.say("The smallest drop that each cell would catch four times in five", "bold")
        head = ("cell", "metric", "limit", "detects", "more items for its limit")
        page.table([[(title, "dim") for title in head], *rows], right=(2, 3, 4))


def _pooled(page: Page, document: Document) -> None:
    figures = [(row, name, m) for row in document["pooled"] for name, m in row["metrics"].items()]
    if not figures:
        return
    page.gap()
    page.say("Pooled (never rescues a cell)" if "passed" in document else "Pooled", "bold")
    one_capability = Names(document).one_capability
    if len(figures) > _MOST_POOLED:  # those beside the worst cells matter most
        troubled = {cell["capability"] for cell in document["cells"] if cell.get("blocks")}
        figures.sort(key=lambda figure: figure[0]["capability"] not in troubled)
    shown = figures if page.view.everything else figures[:_MOST_POOLED]
    rows: list[list[str | Styled]] = [["", "", "", "", ("domain mean", "dim"), ("worst", "dim")]]
    for row, name, metric in shown:
        places = phrases.places_of(metric)
        span = phrases.interval(metric["low"], metric["high"], places)
        across = ["", ""]
        if metric["worst_domain"] is not None:
            worst = (
                f"{phrases.number(metric['worst_value'], places)} {fit(metric['worst_domain'], 24)}"
            )
            across = [phrases.number(metric["domain_mean"], places), worst]
        extra = phrases.change(metric) if "passed" in document else span
        capability = "" if one_capability else row["capability"]
        rows.append([capability, name, phrases.movement(metric), extra, *across])
    page.table(rows)
    if len(shown) < len(figures):
        page.say(f"… and {len(figures) - len(shown):,} more (--all shows all)", "dim", 2)


def _close(page: Page, document: Document) -> None:
    page.gap()
    counts = document["counts"].items()
    page.say("   ".join(f"{MARKS[v]} {n:,} {phrases.words(v)}" for v, n in counts), "bold")
    advice, command = next_step(document, page.view)
    if advice:
        page.say(f"Next: {advice}")
        page.verbatim(command)


def _scores(page: Page, document: Document) -> None:
    cells, name = document["cells"], Names(document)
    items = count(sum(row["items"] for row in document["pooled"]), "item")
    page.say(f"{count(len(cells), 'cell')}, {items}, digest {document['digest'][:12]}", "bold")
    head = ("cell", "level", "items", "metric", "value", "95% interval")
    rows: list[list[str | Styled]] = [[(title, "dim") for title in head]]
    absent = []
    for cell in cells:
        lead = [name(cell), cell["evidence"], f"{cell['items']:,}"]
        for metric_name, metric in cell["metrics"].items():
            places = phrases.places_of(metric)
            span = phrases.interval(metric["low"], metric["high"], places)
            rows.append([*lead, metric_name, phrases.number(metric["value"], places), span])
            lead = ["", "", ""]
            if metric["note"]:
                absent.append(f"{name(cell)}, {metric_name}: {metric['note']}")
    page.gap()
    page.table(rows, right=(2, 4))
    page.gap()
    for note in absent if page.view.everything else absent[:_MOST_FINDINGS]:
        page.say(note, "dim", 2)
