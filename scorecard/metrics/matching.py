"""One-to-one matching of what was predicted to what is true, within each row."""

from typing import Annotated

import numpy as np

from scorecard.common.arrays import Digests, Indices, Mask, spans
from scorecard.common.digests import mix
from scorecard.metrics.registry import Within
from scorecard.metrics.rows import class_of

Pairs = list[Annotated[list[str], Within(minItems=2, maxItems=2)]]


def accepted(label: Digests, prediction: Digests, equivalent: Pairs | None) -> Mask:
    """Whether the two classes are a listed pair, either way round. Pairs do not chain."""
    listed = np.array([[class_of(name) for name in pair] for pair in equivalent or ()], np.uint64)
    one, other = listed.reshape(-1, 2).T
    return np.isin(mix(label) ^ prediction, np.append(mix(one) ^ other, mix(other) ^ one))


def within_rows(true_row: Indices, guess_row: Indices) -> tuple[Indices, Indices]:
    """Every pair of a truth and a guess from the same row. Both are sorted by row."""
    first, last = guess_row.searchsorted(true_row), guess_row.searchsorted(true_row, "right")
    return spans(first, last - first)


def partners(truth: Indices, guess: Indices, sizes: tuple[int, int], *rounds: Mask) -> Indices:
    """Each truth's guess, or -1. Each round matches as many as it can of what is still free."""
    partner, taken = np.full(sizes[0], -1), np.zeros(sizes[1], np.bool_)
    for allowed in rounds:
        edges = allowed & (partner[truth] < 0) & ~taken[guess]
        left, right = truth[edges], guess[edges]
        if len(left) and max(np.bincount(left).max(), np.bincount(right).max()) > 1:
            from scipy.sparse import csgraph, csr_array

            ends = np.array([left, right], np.int32)
            graph = csr_array((np.ones(len(left), np.int8), tuple(ends)), shape=sizes)
            chosen = csgraph.maximum_bipartite_matching(graph, perm_type="column")
            left, right = np.flatnonzero(chosen >= 0), chosen[chosen >= 0]
        partner[left], taken[right] = right, True
    return partner
