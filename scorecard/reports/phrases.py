"""The words and figures that all reports share. They are not yet escaped."""

import math
import shlex
from datetime import UTC, datetime

from scorecard.errors import count, listing, shorten
from scorecard.reports import Document, View, escaping

MARKS = {
    "regressed": "✗",
    "no_evidence": "?",
    "incomparable": "≠",
    "unproven": "!",
    "inconclusive": "~",
    "new": "+",
    "pass": "✓",
}
_MOST_ACCEPTS = 8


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


def cause(metric: Document) -> str:
    """The reason for a verdict, unless the figures say it already, and the rule behind it."""
    reason = metric["reason"] or ""
    if not reason.startswith("worse by") or reason.endswith(")"):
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


def remarks(document: Document) -> list[str]:
    """The document's notes, and what the figures alone would not show."""
    cells, name = document["cells"], Names(document)
    found = list(document["notes"])
    counted = {
        "added": "not in the baseline; changes are measured on the shared items",
        "missing": "in the baseline but absent, unscored or relabelled now",
        "unscored": "unscored: a label or a number is blank",
        "blank": "with a blank prediction, which counts as wrong",
    }
    for key, meaning in counted.items():
        per_cell = [
            cell.get(key) or max(m.get(key, 0) for m in cell["metrics"].values()) for cell in cells
        ]
        if sum(per_cell) and (key != "added" or document["baseline"]):
            where = [name(cell) for cell, amount in zip(cells, per_cell, strict=True) if amount]
            place = shorten(where[0]) if len(where) == 1 else count(len(where), "cell")
            found.append(f"{count(sum(per_cell), 'item')} ({place}) {meaning}.")
    lowered: dict[str, list[str]] = {}
    for cell in cells:
        if cell["evidence_reason"]:
            key = f"{cell['evidence']} because {cell['evidence_reason']}"
            lowered.setdefault(key, []).append(name(cell))
    found += [f"{listing(names, 3)}: {why}." for why, names in list(lowered.items())[:5]]
    if len(lowered) > 5:
        found.append("More cells are below their declared level; the JSON report has each reason.")
    classes: dict[str, set[int]] = {}
    for cell in cells:
        for metric, figures in cell["metrics"].items():
            if figures.get("classes"):
                classes.setdefault(metric, set()).add(figures["classes"])
    for metric, sizes in classes.items():
        span = " to ".join(f"{size:,}" for size in sorted({min(sizes), max(sizes)}))
        found.append(f"{metric} is the mean over {span} classes.")
    return found


def next_step(document: Document, view: View) -> tuple[str, list[str]]:
    """A sentence, and the lines of a command to paste."""
    rebase = document.get("rebase")
    rows = [row for row in needing_attention(document) if row["blocks"]]
    if rebase and rebase["written"]:
        waiting = [
            row for row in rows if row["name"] not in {a["cell"] for a in rebase["accepted"]}
        ]
        still = f" `check` will still block on {count(len(waiting), 'cell')}." * bool(waiting)
        return f"Commit the ledger with the config.{still}", [
            shlex.join(["git", "add", rebase["ledger"]])
        ]
    if rebase and not rebase["refused"]:
        return "Run it again without --dry-run to sign it.", []
    if document["passed"]:
        new = sum(
            any(m["verdict"] == "new" for m in c["metrics"].values()) for c in document["cells"]
        )
        if not new or "file" in document["baseline"]:
            return "", []
        command = shlex.join(["scorecard", "rebase", *view.arguments, "--reason", "new cells"])
        return f"{count(new, 'cell')} not in the baseline, wholly or in part. To gate all:", [
            command
        ]
    if "file" in document["baseline"]:
        return "Mend what is listed above, or set limits that fit in thresholds.yaml.", []
    names = [row["name"] for row in rows if any(m["accept"] for m in row["metrics"].values())]
    if rebase:
        names = list(dict.fromkeys(loss["cell"] for loss in rebase["refused"] + rebase["accepted"]))
    if rows and not names:
        return "Give these cells what they lack, or change their rules and rebase.", []
    advice = "Mend what is listed above. If the change is intended, accept it:"
    if (document.get("base") or {}).get("behind"):
        advice = "Mend what is listed above. If it is intended, merge the base and accept it:"
    if not names:
        advice = "Check the cells' names and limits. To make this run the baseline:"
    accepts = ["*"] if len(names) > _MOST_ACCEPTS else names
    reason = rebase["reason"] if rebase else "why it is intended"
    parts = [shlex.join(["scorecard", "rebase", *view.arguments])]
    parts += [*(_option("--accept", name) for name in accepts), _option("--reason", reason)]
    if len(" ".join(parts)) <= view.width - 2:
        return advice, [" ".join(parts)]
    return advice, " \\\n  ".join(parts).split("\n")


def _option(name: str, value: str) -> str:
    return f"{name}{'=' if value.startswith('-') else ' '}{escaping.shell(value)}"
