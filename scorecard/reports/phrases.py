"""The words and figures that all reports share. They are not yet escaped."""

import math
from datetime import UTC, datetime

from scorecard.common.errors import count, shorten
from scorecard.reports import Document

MARKS = {
    "regressed": "✗",
    "no_evidence": "?",
    "incomparable": "≠",
    "unproven": "!",
    "inconclusive": "~",
    "new": "+",
    "pass": "✓",
}


def words(verdict: str) -> str:
    return verdict.replace("_", " ")


def decimals(*values: float | None) -> int:
    """About three significant digits, and more if two different values would look alike."""
    known = {value for value in values if value is not None}
    largest = max(map(abs, known), default=0)
    places = 3 if largest == 0 else 3 - max(math.floor(math.log10(largest)), 0)
    if 0 < largest < 0.01:
        places = 2 - math.floor(math.log10(largest))
    places = max(places, 0)
    apart = (
        n for n in range(places, places + 7) if len({f"{v:.{n}f}" for v in known}) == len(known)
    )
    return next(apart, places)


def number(value: float | None, places: int | None = None, sign: str = "") -> str:
    if value is None:
        return "no evidence"
    places = decimals(value) if places is None else places
    return (
        f"{value:{sign},.{places}f}" if places <= 10 and abs(value) < 1e12 else f"{value:{sign}.3e}"
    )


def interval(low: float | None, high: float | None, places: int, sign: str = "") -> str:
    if low is None or high is None:
        return ""
    return f"{number(low, places, sign)} to {number(high, places, sign)}"


def places_of(metric: Document) -> int:
    baseline, delta = metric.get("baseline"), metric.get("delta")
    if baseline is None or delta is None:
        return decimals(metric["value"], baseline)
    return decimals(baseline, baseline + delta)


def movement(metric: Document) -> str:
    """`baseline → now`, both on the shared items where there is a change to show."""
    baseline, delta, places = metric.get("baseline"), metric.get("delta"), places_of(metric)
    now = metric["value"] if baseline is None or delta is None else baseline + delta
    return (
        number(now, places)
        if baseline is None
        else f"{number(baseline, places)} → {number(now, places)}"
    )


def change(metric: Document) -> str:
    return "" if metric.get("delta") is None else number(metric["delta"], places_of(metric), "+")


def limit(metric: Document) -> str:
    return "" if metric.get("max_drop") is None else f"{metric['max_drop']:.6g}"


def flips(metric: Document) -> str:
    if metric.get("lost") is None or metric["delta"] is None:
        return ""
    return f"{round(metric['lost'], 1):,} lost, {round(metric['gained'], 1):,} gained"


def certainty(metric: Document) -> str:
    span = interval(metric["delta_low"], metric["delta_high"], places_of(metric), "+")
    parts = [f"95% interval {span}"] if span else []
    parts += [] if metric["p"] is None else [f"p {metric['p']:.2g}"]
    return ", ".join(parts)


def noise(metric: Document) -> str:
    """Whether noise could explain a drop, in plain words."""
    if (
        metric["verdict"] not in ("regressed", "inconclusive", "unproven")
        or metric["delta"] is None
    ):
        return ""
    chance = metric["p_adjusted"]
    worse = metric["delta"] * (1 if metric["better"] == "lower" else -1) > 0
    reach = ""
    if metric["detectable_drop"] and metric["detectable_drop"] > metric["max_drop"]:
        reach = f"This cell can detect a drop of {metric['detectable_drop']:.2g}"
        more = metric["more_items"] and float(f"{metric['more_items']:.2g}")
        reach += f"; its limit needs about {more:,.0f} more items." if more else "."
    if not worse:
        return reach
    if chance is None:
        return "There is too little to tell whether noise could explain it."
    if chance <= metric["rules"].get("significance", {}).get("value", 0.05):
        return "Noise is an unlikely cause, even in a grid of this size."
    return (
        f"Noise could explain it: {min(chance, 0.99):.0%} of unchanged runs would show as clear a drop "
        f"in some cell. {reach}"
    ).strip()


def cause(metric: Document) -> str:
    """The reason for a verdict, unless the figures say it already, and the rule behind it."""
    reason = metric["reason"] or ""
    if not reason.startswith("worse by") or reason.endswith(")") or ", but " in reason:
        return reason
    places = {
        rule["from"].replace(", line ", ":")
        for key, rule in metric["rules"].items()
        if key.endswith("_drop")
    }
    return f"limit from {' and '.join(sorted(places))}" if places else "0 is the default limit"


class Names:
    """Leaves out an axis that the data does not have."""

    def __init__(self, document: Document) -> None:
        self.one_capability = all(row["capability"] == "default" for row in document["pooled"])
        self.one_capability &= all(row["capability"] == "default" for row in document["cells"])

    def __call__(self, row: Document) -> str:
        return row["domain"] if self.one_capability and "domain" in row else row["name"]


def headline(document: Document) -> tuple[str, str]:
    """The verdict in a word, and in a sentence."""
    if "cells" not in document:
        written = document["rebase"]["written"]
        return (
            ("REBASED", "the rules are signed") if written else ("DRY RUN", "nothing was written")
        )
    cells, counts = document["cells"], document["counts"]
    if rebase := document.get("rebase"):
        entry = f"entry {rebase['seq']}"
        if rebase["refused"]:
            worse = count(len({loss["cell"] for loss in rebase["refused"]}), "cell")
            return "REFUSED", f"{worse} would be dropped or worsened; nothing was written"
        if rebase["written"]:
            return "REBASED", f"{entry} holds {count(len(cells), 'cell')}"
        return "DRY RUN", f"{entry} would hold {count(len(cells), 'cell')}; nothing was written"
    scope = " (partial: only some cells were checked)" * document["partial"]
    if document["blocking"]:
        blocked = sum(cell["blocks"] for cell in cells)
        causes = [f"{blocked:,} of {count(len(cells), 'cell')}"] * bool(blocked)
        if pooled := len(document["blocking"]) - blocked:
            causes.append(count(pooled, "pooled figure"))
        return "BLOCKED", f"by {' and '.join(causes)}{scope}"
    if not document["passed"]:
        return "BLOCKED", f"because no cell could be compared with the baseline{scope}"
    passes = counts.get("pass", 0)
    rest = "; the others do not block" * (passes < len(cells))
    return "PASSED", f"{passes:,} of {count(len(cells), 'cell')} inside every limit{rest}{scope}"


def baseline(document: Document) -> str:
    origin = document["baseline"]
    if "seq" not in origin:
        return origin.get("file", "none yet")
    return (
        f"entry {origin['seq']}, {age(origin['time'])}, by {origin['signer']}: "
        f"{shorten(origin['reason'], 100)}"
    )


def age(time: str) -> str:
    days = (datetime.now(UTC) - datetime.fromisoformat(time)).days
    return f"{count(days, 'day')} old" if days > 0 else "under a day old"


def needing_attention(document: Document) -> list[Document]:
    """Blocking cells, worst first; then those that neither block nor are in order."""
    rows = {row["name"]: row for row in document["cells"] + document["pooled"]}
    quiet = (None, "pass", "new")
    others = [row for row in rows.values() if not row["blocks"] and row["verdict"] not in quiet]
    others.sort(key=lambda row: list(MARKS).index(row["verdict"]))
    return [rows[name] for name in document["blocking"]] + others


def drifts(document: Document) -> list[str]:
    """The losses that a rebase found against an older entry than the baseline."""
    rebase = document.get("rebase", {})
    return [
        f"{loss['cell']}{state}: {loss['metric']} {movement(loss)}, {loss['reason']}"
        for key, state in (("refused", ""), ("accepted", " (accepted)"))
        for loss in rebase.get(key, ())
        if "anchor" in loss
    ]


def faulty_metrics(row: Document) -> list[tuple[str, Document]]:
    found = [(n, m) for n, m in row["metrics"].items() if m["verdict"] not in (None, "pass", "new")]
    return sorted(found, key=lambda pair: not pair[1]["blocks"])


def status(row: Document) -> str:
    quiet = row["verdict"] not in ("pass", "new") and not row["blocks"]
    return words(row["verdict"]) + " (does not block)" * quiet


def worst_change(row: Document) -> float:
    """Orders cells so that the most worrying come first."""
    return min(
        (
            (-m["delta"] if m["better"] == "lower" else m["delta"]) / max(1, abs(m["baseline"]))
            for m in row["metrics"].values()
            if m.get("delta") is not None
        ),
        default=0.0,
    )
