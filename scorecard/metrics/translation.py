"""Corpus BLEU and chrF, with sacreBLEU's default settings. Both run from 0 to 100."""

import string
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Annotated, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scorecard.common import digests
from scorecard.common.arrays import (
    Array,
    Digests,
    Floats,
    Indices,
    position_within,
    starts,
    sum_by,
    to_arrow,
    to_numpy,
)
from scorecard.metrics.forms import STRAY, Formula, Terms, Totals
from scorecard.metrics.kinds import TEXTS, Value
from scorecard.metrics.registry import Within, metric
from scorecard.metrics.rows import Rows
from scorecard.metrics.text import is_blank

_ROW_BITS = 24  # more than a batch needs
_BLEU_ORDER, _CHARACTER_ORDER, _BETA = 4, 6, 2
# The tokenizer "13a" of the WMT evaluations: first these replacements, and then the patterns.
_REPLACEMENTS = (
    *(("<skipped>", ""), ("-\n", ""), ("\n", " ")),
    *(("&quot;", '"'), ("&amp;", "&"), ("&lt;", "<"), ("&gt;", ">")),
)
_SPLITS = (
    (r"[!-&(-+/:-@\[-`{-~]", r" \0 "),
    (r"(\D)([.,])", r"\1 \2 "),
    (r"([.,])(\D)", r" \1 \2"),
    (r"(\d)-", r"\1 - "),
)


class Units(NamedTuple):
    """The words or the characters of some texts, in order."""

    row: Indices
    unit: Digests


class Grams(NamedTuple):
    """The distinct n-grams of each row, sorted by a key that stands for both."""

    key: Digests
    row: Indices
    times: Indices

    def times_in(self, other: Grams) -> Indices:
        at = other.key.searchsorted(self.key)
        return np.append(other.times, 0)[at] * (np.append(other.key, digests.BLANK)[at] == self.key)


class Texts(NamedTuple):
    row: Indices  # at most once each
    text: pa.Array


@metric("higher", takes=TEXTS)
def bleu(rows: Rows) -> Terms:
    """The BLEU score of all predictions together, against one reference or several."""
    size, (output, references) = len(rows), _texts(rows)
    said, theirs = _words(output), list(map(_words, references))
    length, nearest = sum_by(said.row, None, size), np.full(size, np.inf)
    for texts, words in zip(references, theirs, strict=True):
        own = np.full(size, np.inf)
        own[texts.row] = sum_by(words.row, None, size)[texts.row]
        # Of two that are equally near, the shorter counts.
        closer = abs(own - length + 0.25) < abs(nearest - length + 0.25)
        nearest = np.where(closer, own, nearest)

    numbers: dict[str, Array] = {"length": length, "reference": nearest}
    orders = zip(*(_grams(each, _BLEU_ORDER) for each in (said, *theirs)), strict=True)
    for n, (grams, *others) in enumerate(orders):
        allowed = np.max([grams.times_in(other) for other in others], axis=0)
        numbers[f"shared{n}"] = sum_by(grams.row, np.minimum(grams.times, allowed), size)
        numbers[f"said{n}"] = (length - n).clip(0)
    return _terms(_bleu, numbers, np.where(is_blank(output.text), nearest, 0))


@metric("higher", takes=TEXTS)
def chrf(rows: Rows, *, word_order: Annotated[int, Within(minimum=0, maximum=4)] = 0) -> Terms:
    """The F-score of character n-grams over all predictions. With word_order 2, it is chrF++."""
    size, (output, references) = len(rows), _texts(rows)

    def orders(texts: Texts) -> list[Grams]:
        of_words = _grams(_words_and_marks(texts), word_order) if word_order else ()
        return [*_grams(_characters(texts), _CHARACTER_ORDER), *of_words]

    said, best, numbers = orders(output), np.full(size, -np.inf), dict[str, Array]()
    for texts in references:  # each row goes by the reference that suits it best
        own: dict[str, Array] = {}
        for n, (grams, other) in enumerate(zip(said, orders(texts), strict=True)):
            own[f"wanted{n}"] = wanted = sum_by(other.row, other.times, size)
            own[f"said{n}"] = sum_by(grams.row, grams.times, size) * (wanted > 0)
            shared = np.minimum(grams.times, grams.times_in(other))
            own[f"shared{n}"] = sum_by(grams.row, shared, size)
        score = np.full(size, -np.inf)
        score[texts.row] = _chrf(own)[texts.row]
        numbers = {k: np.where(score > best, v, numbers.get(k, np.nan)) for k, v in own.items()}
        best = np.maximum(best, score)
    return _terms(_chrf, numbers, numbers["wanted0"] * is_blank(output.text))


def _terms(value: Callable[[Totals], Floats], numbers: dict[str, Array], stray: Floats) -> Terms:
    """A model that says too much could gain by saying nothing, unless that counts as wrong words."""

    def strict(t: Totals) -> Floats:
        return value(t | {name: t[name] + t[STRAY] for name in t if name.startswith("said")})

    formula = Formula(value, bounds=(0, 100))
    return Terms(replace(formula, strict=replace(formula, value=strict)), numbers | {STRAY: stray})


@np.errstate(all="ignore")
def _bleu(t: Totals) -> Floats:
    logs = halvings = np.zeros_like(t["length"], np.float64)
    for n in range(_BLEU_ORDER):
        # An order with no match is taken to have half of one, the next such a quarter.
        unmatched = t[f"shared{n}"] < 1e-9
        halvings = halvings + unmatched
        logs = logs + np.log(np.where(unmatched, 0.5**halvings, t[f"shared{n}"]) / t[f"said{n}"])
    brevity = np.minimum(1 - t["reference"] / t["length"], 0)
    is_defined = (t["shared0"] > 1e-9) & (t[f"said{_BLEU_ORDER - 1}"] > 1e-9)
    score = np.where(is_defined, 100 * np.exp(brevity + logs / _BLEU_ORDER), 0)
    return np.where(t["n"] > 0, score, np.nan)


@np.errstate(all="ignore")
def _chrf(t: Totals) -> Floats:
    orders = range(sum(name.startswith("said") for name in t))
    shared, said, wanted = (
        np.array([t[f"{k}{n}"] for n in orders]) for k in ("shared", "said", "wanted")
    )
    counts = (said > 1e-9) & (wanted > 1e-9)
    precision, recall = (
        np.where(counts, shared / of, 0).sum(axis=0) / counts.sum(axis=0) for of in (said, wanted)
    )
    score = np.nan_to_num((1 + _BETA**2) * precision * recall / (_BETA**2 * precision + recall))
    return np.where(t.get("n", 1) > 0, 100 * score, np.nan)


def _texts(rows: Rows) -> tuple[Texts, list[Texts]]:
    """The predictions; and each row's first reference, each row's second, and so on."""
    label, output = rows.text("label"), Texts(np.arange(len(rows)), rows.text("prediction"))
    row = output.row
    if rows.meaning == Value.ANSWERS:
        answers = rows.members("label")
        row, label = answers.row, answers.texts.take(to_arrow(answers.spelling))
    given = np.flatnonzero(~is_blank(label))
    place = position_within(row[given])
    turns = (given[place == turn] for turn in range(place.max(initial=0) + 1))
    return output, [Texts(row[each], label.take(to_arrow(each))) for each in turns]


def _words(texts: Texts) -> Units:
    text = pc.utf8_rtrim_whitespace(texts.text)
    for old, new in _REPLACEMENTS:
        text = pc.replace_substring(text, old, new)
    text = pc.replace_substring_regex(text, r"(?s)^(.+)$", r" \1 ")
    for pattern, replacement in _SPLITS:
        text = pc.replace_substring_regex(text, pattern, replacement)
    return _units(*_split(texts.row, text))


def _words_and_marks(texts: Texts) -> Units:
    """A mark at a word's end is split off, or else one at its start."""
    row, words = _split(texts.row, texts.text)
    mark = "[" + "".join(f"\\{each}" for each in string.punctuation) + "]"
    at_the_end = pc.match_substring_regex(words, f"{mark}$")
    split = pc.if_else(
        at_the_end,
        pc.replace_substring_regex(words, ".$", r" \0"),
        pc.replace_substring_regex(words, f"^({mark})(.+)", r"\1 \2"),
    )
    return _units(*_split(row, split))


def _characters(texts: Texts) -> Units:
    packed = ["".join(text.split()) for text in texts.text.to_pylist()]
    codes = np.frombuffer("".join(packed).encode("utf-32-le"), np.uint32)
    return Units(np.repeat(texts.row, list(map(len, packed))), digests.mix(codes))


def _split(row: Indices, text: pa.Array) -> tuple[Indices, pa.Array]:
    split = pc.utf8_split_whitespace(text)
    kept = ~is_blank(split.flatten())
    return row[to_numpy(pc.list_parent_indices(split))][kept], split.flatten().filter(
        to_arrow(kept)
    )


def _units(row: Indices, words: pa.Array) -> Units:
    encoded = words.dictionary_encode()
    return Units(row, digests.of_texts(encoded.dictionary)[to_numpy(encoded.indices)])


def _grams(units: Units, longest: int) -> Iterator[Grams]:
    # The row goes in a key's top bits, so that one sort of plain integers does all the counting.
    shift = 64 - _ROW_BITS
    gram = np.zeros(len(units.row), np.uint64)
    for n in range(longest):
        gram = digests.mix(gram[: max(len(units.row) - n, 0)]) ^ units.unit[n:]
        row = units.row[: len(gram)]
        keys = (row.astype(np.uint64) << shift | digests.mix(gram) >> _ROW_BITS)[
            row == units.row[n:]
        ]
        keys.sort()
        first = np.flatnonzero(starts(keys))
        yield Grams(
            keys[first], (keys[first] >> shift).astype(np.intp), np.diff(first, append=len(keys))
        )
