"""Reports on the ledger's entries."""

from collections.abc import Iterator

from scorecard.common.errors import count, listing
from scorecard.common.jsontext import to_json
from scorecard.reports import Document, View, escaping, phrases
from scorecard.reports.terminal import Page

_MOST_CHANGES = 6


def render(entries: list[Document], format: str, view: View) -> str:
    if format == "json":
        return to_json({"format": 1, "entries": entries})
    most = None if view.everything else _MOST_CHANGES
    if format == "markdown":
        return "".join(markdown(entry, most) for entry in entries)
    page = Page(view)
    for entry in entries:
        page.gap()
        write(page, entry, most)
    return str(page)


def render_trend(trend: Document, format: str, view: View) -> str:
    entries = trend["entries"]
    rows = []
    for figure in trend["figures"]:
        known = [value for value in figure["values"] if value is not None] or [None]
        ends = {"baseline": known[0], "value": figure["values"][-1]}
        rows.append(
            [figure["cell"], figure["metric"], _sparkline(figure["values"]), phrases.movement(ends)]
        )
    return _table(
        trend,
        f"Entries {entries[0]} to {entries[-1]}; each line has its own scale",
        rows,
        format,
        view,
    )


def render_between(found: Document, format: str, view: View) -> str:
    rows = [
        [
            c["cell"],
            c["metric"],
            phrases.movement(c),
            phrases.change(c) or "new" * (c["baseline"] is None),
        ]
        for c in found["changes"]
    ]
    title = f"From entry {found['from']} to entry {found['to']}: {count(len(rows), 'figure')} changed, worst first"
    return _table(found, title, rows, format, view)


def _table(document: Document, title: str, rows: list[list[str]], format: str, view: View) -> str:
    if format == "json":
        return to_json(document)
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


def lines(entry: Document) -> list[str]:
    return [_title(entry), *_details(entry, _MOST_CHANGES)]


def render_verified(facts: Document, format: str, view: View) -> str:
    if format == "json":
        return to_json(facts)
    page, base = Page(view), facts["base"]
    files = count(facts["item_files"], "item file")
    page.say(f"Verified up to entry {facts['seq']}: signatures, links and {files}.", "green")
    page.verbatim([facts["hash"]])
    if facts["private"]:
        page.say("Private item files are checked when `check` reads them.")
    if base is None:
        page.say(
            "The tail is unchecked: a chain cannot show that its last entries were removed, or "
            "that it was rebuilt. `--base origin/main` does."
        )
    elif not standing(base):
        page.say(f"It is the same as on {base['ref']}.")
    write_standing(page, base)
    return str(page)


def standing(base: Document | None) -> str:
    """How the branch's ledger stands to the base's, if there is anything to say."""
    if base is None:
        return ""
    ref, added = base["ref"], len(base["new_entries"])
    if base["behind"]:
        return (
            f"This branch's ledger is only behind {ref}, so entry {base['seq']} from there is used."
        )
    if not base["seq"]:
        return f"This branch adds the ledger. Nothing on {ref} vouches for it: review its keys."
    return f"This branch moves the baseline: {added:,} signed since {ref}." if added else ""


def write_standing(page: Page, base: Document | None) -> None:
    if base and standing(base):
        page.gap()
        page.say(standing(base), "yellow")
        for entry in base["new_entries"]:
            write(page, entry, None if page.view.everything else _MOST_CHANGES)


def write(page: Page, entry: Document, most: int | None) -> None:
    page.say(_title(entry), "bold")
    for line in _details(entry, most):
        page.say(line, indent=2)


def markdown(entry: Document, most: int | None) -> str:
    lines = [f"  - {escaping.markdown(line[:400])}\n" for line in _details(entry, most)]
    return f"- {escaping.markdown(_title(entry)[:400])}\n" + "".join(lines)


def _title(entry: Document) -> str:
    commit = f" at {entry['commit'][:8]}" if entry["commit"] else ""
    when = entry["time"][:16].replace("T", " ")
    return f"Entry {entry['seq']}, {when} UTC, by {entry['signer']}{commit}: {entry['reason']}"


def _details(entry: Document, most: int | None) -> Iterator[str]:
    if entry["seq"] == 1:
        yield f"first baseline, {count(entry['cells'], 'cell')}; may sign: {listing(entry['signers'])}"
    for key in ("config_changed", "keys_added", "keys_revoked"):
        if entry[key]:
            yield f"{phrases.words(key)}: {listing(entry[key])}"
    for key, verb in (("rules_removed", "removed"), ("rules_added", "added")):
        for rule in entry[key][:most]:
            yield f"{verb} rule {', '.join(f'{name}: {value}' for name, value in rule.items())}"
        if most is not None and len(entry[key]) > most:
            yield f"{verb} {len(entry[key]) - most:,} more rules"
    for axis, names in entry["renamed"].items():
        yield f"renamed {axis}: {listing(f'{old} → {new}' for old, new in names.items())}"
    accepted = {(loss["cell"], loss["metric"]) for loss in entry["accepted"]}
    others = [c for c in entry["changes"] if (c["cell"], c["metric"]) not in accepted]
    for label, changes in (("accepted", entry["accepted"]), ("moved", others)):
        for change in changes[:most]:
            why = (
                f", {phrases.words(change['verdict'])}: {change['reason']}"
                if "verdict" in change
                else ""
            )
            delta = (
                f" ({phrases.change(change)})" if change["delta"] is not None and not why else ""
            )
            yield f"{label} {change['cell']} {change['metric']} {phrases.movement(change)}{delta}{why}"
        if most is not None and len(changes) > most:
            yield f"{label} {len(changes) - most:,} more (`scorecard log --all`)"
