"""What to do after a report: a sentence, and the lines of a command to paste."""

import shlex

from scorecard.common.errors import count
from scorecard.reports import Document, View, escaping
from scorecard.reports.phrases import needing_attention

Step = tuple[str, list[str]]
_MOST_ACCEPTS = 8


def next_step(document: Document, view: View) -> Step:
    blocking = [row for row in needing_attention(document) if row["blocks"]]
    if "rebase" in document:
        return _after_rebase(document["rebase"], blocking, view)
    if "file" in document["baseline"]:
        advice = "Mend what is listed above, or set limits that fit. `scorecard explain` shows the items."
        return "" if document["passed"] else advice, []
    if document["passed"]:
        return _after_pass(document, view)
    if not blocking:
        advice = "Check the cells' names and limits. To make this run the baseline:"
        return advice, _rebase(view, [], "why it is intended")
    losses = [row["name"] for row in blocking if any(m["accept"] for m in row["metrics"].values())]
    if not losses:
        return "Give these cells what they lack, or change their rules and rebase.", []
    behind = (document.get("base") or {}).get("behind")
    then = "it is intended, merge the base and" if behind else "it is intended,"
    advice = f"`scorecard explain` shows what broke. If {then} accept it:"
    return advice, _rebase(view, losses, "why it is intended")


def _after_rebase(rebase: Document, blocking: list[Document], view: View) -> Step:
    accepted = [loss["cell"] for loss in rebase["accepted"]]
    if rebase["refused"]:
        losses = list(dict.fromkeys([loss["cell"] for loss in rebase["refused"]] + accepted))
        advice = "Mend what is listed above. If the change is intended, accept it:"
        return advice, _rebase(view, losses, rebase["reason"])
    if not rebase["written"]:
        return "Run it again without --dry-run to sign it.", []
    waiting = sum(row["name"] not in accepted for row in blocking)
    still = f" `check` will still block on {count(waiting, 'cell')}." * bool(waiting)
    return f"Commit the ledger with the config.{still}", [
        f"git add {shlex.quote(rebase['ledger'])}"
    ]


def _after_pass(document: Document, view: View) -> Step:
    new = sum(any(m["verdict"] == "new" for m in c["metrics"].values()) for c in document["cells"])
    if document["partial"] or not (new or document["improved"]):
        return "", []
    if new:
        advice = f"{count(new, 'cell')} not in the baseline, wholly or in part. To gate all:"
        return advice, _rebase(view, [], "new cells")
    advice = f"{count(len(document['improved']), 'cell')} clearly improved. To keep the gain:"
    return advice, _rebase(view, [], "what improved it")


def _rebase(view: View, losses: list[str], reason: str) -> list[str]:
    parts = [shlex.join(["scorecard", "rebase", *view.arguments])]
    parts += [
        _option("--accept", name) for name in (["*"] if len(losses) > _MOST_ACCEPTS else losses)
    ]
    parts.append(_option("--reason", reason))
    if len(" ".join(parts)) <= view.width - 2:
        return [" ".join(parts)]
    return " \\\n  ".join(parts).split("\n")


def _option(name: str, value: str) -> str:
    return f"{name}{'=' if value.startswith('-') else ' '}{escaping.shell(value)}"
