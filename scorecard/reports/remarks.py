"""The notes under a report: what its figures alone would not show. They are not yet escaped."""

from collections.abc import Iterator

from scorecard.common.errors import count, listing, shorten
from scorecard.reports import Document
from scorecard.reports.phrases import Names, interval, movement, places_of

_MOST_OF_A_KIND = 5
_GUARDS = {"significance", "min_z", "min_lost"}
_COUNTED = {
    "added": "not in the baseline; changes are measured on the shared items",
    "missing": "in the baseline but absent, unscored or relabelled now",
    "unscored": "unscored: a label or a number is blank",
    "blank": "with a blank prediction, which counts as wrong",
}


def remarks(document: Document, everything: bool = False) -> list[str]:
    cells, name = document["cells"], Names(document)
    counted = [key for key in _COUNTED if key != "added" or document.get("baseline")]
    return [
        *_indices(document),
        *document["notes"],
        *_items(cells, name, counted),
        *_levels(cells, name),
        *_repeats(cells, name),
        *_blind_spots(cells),
        *_captions(document, name, everything),
    ]


def _items(cells: list[Document], name: Names, keys: list[str]) -> Iterator[str]:
    for key in keys:
        amounts = [c.get(key) or max(m.get(key, 0) for m in c["metrics"].values()) for c in cells]
        if where := [name(cell) for cell, amount in zip(cells, amounts, strict=True) if amount]:
            place = shorten(where[0]) if len(where) == 1 else count(len(where), "cell")
            yield f"{count(sum(amounts), 'item')} ({place}) {_COUNTED[key]}."


def _levels(cells: list[Document], name: Names) -> Iterator[str]:
    lowered: dict[str, list[str]] = {}
    for cell in cells:
        if cell["evidence_reason"]:
            why = f"{cell['evidence']} because {cell['evidence_reason']}"
            lowered.setdefault(why, []).append(name(cell))
    for why, names in list(lowered.items())[:_MOST_OF_A_KIND]:
        yield f"{listing(names, 3)}: {why}."
    if len(lowered) > _MOST_OF_A_KIND:
        yield "More cells are below their declared level; the JSON report has each reason."


def _repeats(cells: list[Document], name: Names) -> Iterator[str]:
    repeated = [
        (c, n, m) for c in cells for n, m in c["metrics"].items() if m.get("run_spread") is not None
    ]
    if repeated:
        cell, metric, widest = max(
            repeated, key=lambda r: r[2]["run_spread"] / max(1, abs(r[2]["value"]))
        )
        runs = max(figures["runs"] for *_, figures in repeated)
        yield (
            f"Up to {runs:,} runs are averaged. They differ most in {name(cell)}, where {metric} "
            f"has a standard deviation of {widest['run_spread']:.2g}."
        )
    if flaky := sum(max(m.get("flaky", 0) for m in cell["metrics"].values()) for cell in cells):
        yield f"Flaky, passing only in some runs: {count(flaky, 'item')}."


def _blind_spots(cells: list[Document]) -> Iterator[str]:
    def blind(metric: Document) -> bool:
        guarded = _GUARDS & metric["rules"].keys()
        return bool(guarded) and (metric["detectable_drop"] or 0) > metric["max_drop"]

    passing = (cell for cell in cells if cell.get("verdict") == "pass")
    if number := sum(any(map(blind, cell["metrics"].values())) for cell in passing):
        yield (
            f"In {count(number, 'passing cell')} the guards could hide a drop past the limit. "
            "--all shows what each can detect."
        )


def _captions(document: Document, name: Names, everything: bool) -> Iterator[str]:
    """What a metric wants said beside its figure. Cells that share the words share a line."""
    captions: dict[str, dict[str, list[str]]] = {}
    in_cells = {
        (cell["capability"], metric) for cell in document["cells"] for metric in cell["metrics"]
    }
    for row in document["cells"] + document["pooled"]:
        for metric, figures in row["metrics"].items():
            if figures["caption"] and (
                "domain" in row or (row["capability"], metric) not in in_cells
            ):
                captions.setdefault(metric, {}).setdefault(figures["caption"], []).append(name(row))
    for metric, places in captions.items():
        shown = list(places.items())[: None if everything else _MOST_OF_A_KIND]
        for caption, names in shown:
            where = f" in {listing(names, 2)}" if len(places) > 1 or len(names) == 1 else ""
            yield f"{metric}{where}: {caption}."
        if len(shown) < len(places):
            yield f"{metric} has {count(len(places) - len(shown), 'more note')}, which --all shows."


def _indices(document: Document) -> Iterator[str]:
    for index in document["indices"]:
        span = interval(index["low"], index["high"], places_of(index))
        yield (
            f"The index {index['name']}, the mean of {count(index['cells'], 'cell')}: {movement(index)}"
            + f" (95% interval {span})" * bool(span)
            + "."
        )
