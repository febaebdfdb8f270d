"""Reports on the ledger's entries."""

from collections.abc import Iterator

from scorecard.common.errors import count, listing
from scorecard.common.jsontext import to_json
from scorecard.ledger.history import Between, Logged, Moved, Standing, Trend, Verified
from scorecard.reports import View, escaping, numbers, phrases
from scorecard.reports.json import versioned
from scorecard.reports.model import Movement
from scorecard.reports.terminal import Page

_MOST_CHANGES = 6


def render(entries: list[Logged], format: str, view: View) -> str:
    if format == "json":
        return to_json(versioned({"entries": entries}))
    most = None if view.everything else _MOST_CHANGES
    if format == "markdown":
        return "".join(markdown(entry, most) for entry in entries)
    page = Page(view)
    for entry in entries:
        page.gap()
        write(page, entry, most)
    return str(page)


def render_trend(trend: Trend, format: str, view: View) -> str:
    if format == "json":
        return to_json(versioned(trend))
    rows = []
    for course in trend.figures:
        first = next((value for value in course.values if value is not None), None)
        ends = numbers.movement(Movement(first, course.values[-1], None))
        rows.append([course.cell, course.metric, _sparkline(course.values), ends])
    title = f"Entries {trend.entries[0]} to {trend.entries[-1]}; each line has its own scale"
    return _table(title, rows, format, view)


def render_between(between: Between, format: str, view: View) -> str:
    first, last, changes = between
    if format == "json":
        return to_json(versioned({"from": first, "to": last, "changes": changes}))
    rows = []
    for each in changes:
        change = "new" if each.baseline is None else numbers.change(_movement(each))
        rows.append([each.cell, each.metric, numbers.movement(_movement(each)), change])
    title = f"From entry {first} to entry {last}: {count(len(rows), 'figure')} changed, worst first"
    return _table(title, rows, format, view)


def render_verified(verified: Verified, format: str, view: View) -> str:
    if format == "json":
        return to_json(versioned(verified))
    page, files = Page(view), count(verified.item_files, "item file")
    page.say(f"Verified up to entry {verified.seq}: signatures, links and {files}.", "green")
    page.verbatim([verified.hash])
    if verified.private:
        page.say("Private item files are checked when `check` reads them.")
    if verified.base is None:
        page.say(
            "The tail is unchecked: a chain cannot show that its last entries were removed, or "
            "that it was rebuilt. `--base origin/main` does."
        )
    elif not standing(verified.base):
        page.say(f"It is the same as on {verified.base.ref}.")
    write_standing(page, verified.base)
    return str(page)


def standing(base: Standing) -> str:
    """How the branch's ledger stands to the base's, if there is anything to say."""
    ref, added = base.ref, len(base.new_entries)
    if base.behind:
        return f"This branch's ledger is only behind {ref}, so entry {base.seq} from there is used."
    if not base.seq and added:
        return f"This branch adds the ledger. Nothing on {ref} vouches for it: review its keys."
    return f"This branch moves the baseline: {added:,} signed since {ref}." if added else ""


def write_standing(page: Page, base: Standing | None) -> None:
    if base and standing(base):
        page.gap()
        page.say(standing(base), "yellow")
        for entry in base.new_entries:
            write(page, entry, None if page.view.everything else _MOST_CHANGES)


def write(page: Page, entry: Logged, most: int | None) -> None:
    page.say(_title(entry), "bold")
    for line in _details(entry, most):
        page.say(line, indent=2)


def lines(entry: Logged) -> list[str]:
    return [_title(entry), *_details(entry, _MOST_CHANGES)]


def markdown(entry: Logged, most: int | None) -> str:
    lines = [f"  - {escaping.markdown(line[:400])}\n" for line in _details(entry, most)]
    return f"- {escaping.markdown(_title(entry)[:400])}\n" + "".join(lines)


def _movement(moved: Moved) -> Movement:
    return Movement(moved.baseline, moved.value, moved.delta)


def _table(title: str, rows: list[list[str]], format: str, view: View) -> str:
    page = Page(view)
    page.say(title, "bold")
    if rows:
        page.table(rows)
    return page.as_format(format)


def _sparkline(values: list[float | None]) -> str:
    known = [value for value in values if value is not None] or [0]
    low, span = min(known), max(known) - min(known)
    return "".join(
        "·" if v is None else "▁▂▃▄▅▆▇█"[round(7 * (v - low) / span) if span else 3] for v in values
    )


def _title(entry: Logged) -> str:
    commit = f" at {entry.commit[:8]}" if entry.commit else ""
    when = entry.time[:16].replace("T", " ")
    return f"Entry {entry.seq}, {when} UTC, by {entry.signer}{commit}: {entry.reason}"


def _details(entry: Logged, most: int | None) -> Iterator[str]:
    if entry.meta:
        yield f"meta: {phrases.meta(entry.meta)}"
    if entry.seq == 1:
        yield f"first baseline, {count(entry.cells, 'cell')}; may sign: {listing(entry.signers)}"
    for label, names in (
        ("config changed", entry.config_changed),
        ("keys added", entry.keys_added),
        ("keys revoked", entry.keys_revoked),
    ):
        if names:
            yield f"{label}: {listing(names)}"
    for verb, rules in (("removed", entry.rules_removed), ("added", entry.rules_added)):
        shown = [", ".join(f"{key}: {value}" for key, value in rule.items()) for rule in rules]
        yield from _some(f"{verb} rule", shown, most)
    for axis, renames in entry.renamed.items():
        yield f"renamed {axis}: {listing(f'{old} → {new}' for old, new in renames.items())}"
    yield from _some("accepted", list(map(phrases.loss, entry.accepted)), most)
    accepted = {(loss.cell, loss.metric) for loss in entry.accepted}
    others = [each for each in entry.changes if (each.cell, each.metric) not in accepted]
    yield from _some("moved", list(map(_moved, others)), most)


def _moved(moved: Moved) -> str:
    text = f"{moved.cell} {moved.metric} {numbers.movement(_movement(moved))}"
    return text if moved.delta is None else f"{text} ({numbers.change(_movement(moved))})"


def _some(label: str, lines: list[str], most: int | None) -> Iterator[str]:
    yield from (f"{label} {line}" for line in lines[:most])
    if most is not None and len(lines) > most:
        yield f"{label} {len(lines) - most:,} more (`scorecard log --all`)"
