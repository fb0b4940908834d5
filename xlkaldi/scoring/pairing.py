"""Pairing the words of a reference with those of a hypothesis.

Of the pairings with the fewest errors, the one with the fewest substitutions is taken, as in NIST's sclite.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

Pair = tuple[str | None, str | None]  # None stands opposite an inserted or a deleted word

MOST_CELLS = 400_000_000
_PAIRED, _INSERTED, _DELETED = range(3)


def edit_counts(reference: Sequence[str], hypothesis: Sequence[str]) -> tuple[int, int, int]:
    """Substitutions, deletions and insertions, in memory that grows with the lengths, not their product."""
    error = _error_cost(reference)
    cost = Levenshtein.distance(reference, hypothesis, weights=(error, error, error + 1))
    errors, substitutions = divmod(cost, error)
    deletions = (errors - substitutions + len(reference) - len(hypothesis)) // 2
    return substitutions, deletions, errors - substitutions - deletions


def paired(reference: Sequence[str], hypothesis: Sequence[str]) -> list[Pair]:
    """It takes a byte for each pair of positions."""
    moves = np.full((len(reference) + 1, len(hypothesis) + 1), _DELETED, np.int8)
    for row, (costs, by_pairing) in zip(moves, _cost_rows(reference, hypothesis), strict=True):
        row[1:][np.diff(costs) == _error_cost(reference)] = _INSERTED
        row[1:][costs[1:] == by_pairing] = _PAIRED
    said, heard = list(reference), list(hypothesis)
    pairs: list[Pair] = []
    while said or heard:
        move = moves[len(said), len(heard)]
        pairs.append((None if move == _INSERTED else said.pop(), None if move == _DELETED else heard.pop()))
    return pairs[::-1]


def _error_cost(reference: Sequence[str]) -> int:
    """A substitution costs one more, and all of those together cost less than another error."""
    return len(reference) + 1


def _cost_rows(reference: Sequence[str], hypothesis: Sequence[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each prefix of the reference: the cost of each prefix of the hypothesis, and of pairing their last words."""
    error, numbers = _error_cost(reference), {word: number for number, word in enumerate(hypothesis)}
    heard = np.array([numbers[word] for word in hypothesis], np.int64)
    costs = insertions = error * np.arange(len(hypothesis) + 1)
    yield costs, np.full(len(hypothesis), -1)
    for word in reference:
        by_pairing = costs[:-1] + (error + 1) * (heard != numbers.get(word, -1))
        costs = costs + error
        np.minimum(costs[1:], by_pairing, out=costs[1:])
        costs = np.minimum.accumulate(costs - insertions) + insertions
        yield costs, by_pairing
