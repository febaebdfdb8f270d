"""The items behind a verdict in words, for `explain`, the comment and the page. They are not yet escaped."""

from scorecard.advice.culprits import Culprits, Item, Trouble
from scorecard.common.errors import count, shorten
from scorecard.pairing.partners import Cause

_LONGEST_TEXT = 300
_ONLY_IN_THE_BASELINE = (Cause.ABSENT, Cause.IN_OTHER_CELL)
_TROUBLES: dict[Trouble | Cause, str] = {
    Trouble.WORSENED: "got worse in {metric}",
    Trouble.MOVED: "moved {metric} towards its limit",
    Trouble.FURTHEST: "did most to put {metric} past its bound",
    Cause.ABSENT: "of the baseline {are} absent",
    Cause.RELABELLED: "{have} another label than in the baseline",
    Cause.REWEIGHTED: "{have} another weight than in the baseline",
    Cause.IN_OTHER_UNIT: "{are} in another unit than in the baseline",
    Cause.IN_OTHER_CELL: "{are} in another cell than in the baseline",
    Cause.UNSCORED: "could not be scored in {metric}",
    Cause.REPEATS_ABSENT: "{have} fewer repeats than in the baseline",
}


def summary(found: Culprits, metric: str) -> str:
    """`metric` is its name as the report shows it, and the only text of the user's in this."""
    are, have = ("is", "has") if found.number == 1 else ("are", "have")
    trouble = _TROUBLES[found.trouble].format(metric=metric, are=are, have=have)
    sentences = [f"{count(found.number, 'item')} {trouble}."]
    if found.items and not found.are_named and found.trouble in _ONLY_IN_THE_BASELINE:
        sentences.append("A ledger keeps only digests of ids, so it cannot name them.")
        if found.old_mean is not None:
            sentences.append(
                f"In the baseline, their mean score in {metric} was {found.old_mean:.3g}."
            )
    return " ".join(sentences)


def as_table(found: Culprits) -> tuple[list[str], list[list[str]]]:
    """The head and the rows, for a report that is shared. The id comes first, and then the scores."""
    items = [item for item in found.items if item.columns]
    if not items:
        return [], []
    texts = [
        [shorten(" ".join(text.split()), _LONGEST_TEXT) for text in item.columns.values()]
        for item in items
    ]
    head = list(items[0].columns)
    if any(map(scores, items)):
        head.insert(1, "score, old → new")
        texts = [[row[0], scores(item), *row[1:]] for row, item in zip(texts, items, strict=True)]
    return head, texts


def scores(item: Item) -> str:
    """As `old → new`, with as many digits as tell them apart. Empty where an item has no score of its own."""
    both = (item.old, item.new)
    if both == (None, None):
        return ""
    for digits in range(4, 18):
        old, new = ("none" if each is None else _score(each, digits) for each in both)
        if old != new or item.old == item.new:
            break
    return f"{old} → {new}"


def _score(value: float, digits: int) -> str:
    whole = len(f"{abs(value):.0f}")
    return f"{value:,.{max(digits, min(whole, 15))}g}"
