"""Pairing the words of a reference with those of a hypothesis.

Of the pairings with the fewest errors, the one with the fewest substitutions is taken, as in NIST's sclite.
"""

from collections import Counter, deque
from collections.abc import Iterator, Sequence

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein

Pair = tuple[str | None, str | None]  # None stands opposite an inserted or a deleted word

MOST_CELLS = 400_000_000
_MOST_CELLS_IN_ONE_CALL = 10_000_000  # rapidfuzz fills the whole table, and hears no signal meanwhile
_PAIRED, _INSERTED, _DELETED = range(3)


def edit_distance(reference: Sequence[str], hypothesis: Sequence[str]) -> int:
    if len(reference) * len(hypothesis) <= _MOST_CELLS_IN_ONE_CALL:
        return Levenshtein.distance(reference, hypothesis)
    return Levenshtein.distance(*_numbered(reference, hypothesis))


def _numbered(reference: Sequence[str], hypothesis: Sequence[str]) -> tuple[list[int], list[int]]:
    """The commonest first, since rapidfuzz is several times faster on numbers under 256."""
    numbers = {each: number for number, (each, _) in enumerate(Counter([*reference, *hypothesis]).most_common())}
    return [numbers[each] for each in reference], [numbers[each] for each in hypothesis]


def edit_counts(reference: Sequence[str], hypothesis: Sequence[str]) -> tuple[int, int, int]:
    """Substitutions, deletions and insertions, in memory that grows with the lengths, not their product."""
    error = _error_cost(reference)
    if len(reference) * len(hypothesis) <= _MOST_CELLS_IN_ONE_CALL:
        cost = Levenshtein.distance(reference, hypothesis, weights=(error, error, error + 1))
    else:
        _, savings, _ = deque(_saving_rows(reference, hypothesis), 1)[0]
        cost = error * (len(reference) + len(hypothesis)) - int(savings[-1])
    errors, substitutions = divmod(cost, error)
    deletions = (errors - substitutions + len(reference) - len(hypothesis)) // 2
    return substitutions, deletions, errors - substitutions - deletions


def paired(reference: Sequence[str], hypothesis: Sequence[str]) -> list[Pair]:
    """It takes a byte for each pair of positions."""
    moves = np.full((len(reference) + 1, len(hypothesis) + 1), _DELETED, np.int8)
    moves[0] = _INSERTED
    for row, (start, savings, by_pairing) in zip(moves[1:], _saving_rows(reference, hypothesis), strict=True):
        band = row[start + 1 : start + len(savings)]
        band[savings[1:] == savings[:-1]] = _INSERTED
        band[savings[1:] == by_pairing] = _PAIRED
    said, heard = list(reference), list(hypothesis)
    pairs: list[Pair] = []
    while said or heard:
        move = moves[len(said), len(heard)]
        pairs.append((None if move == _INSERTED else said.pop(), None if move == _DELETED else heard.pop()))
    return pairs[::-1]


def _error_cost(reference: Sequence[str]) -> int:
    """A substitution costs one more, and all of those together cost less than another error."""
    return len(reference) + 1


def _saving_rows(reference: Sequence[str], hypothesis: Sequence[str]) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """For each word of the reference, a row over the prefixes of the hypothesis that a best pairing can reach.

    It has the shortest one's length, the most cost that each saves over pairing nothing, and what each but the first
    saves if the two last words are paired. The next row overwrites it.
    """
    error, (said, heard) = _error_cost(reference), _numbered(reference, hypothesis)
    # A pairing with more gaps, and no more errors, would match more words than the longest common subsequence has.
    gaps = 2 * Levenshtein.distance(said, heard) - Indel.distance(said, heard)
    insertions = (gaps + len(hypothesis) - len(reference)) // 2
    savings, words = np.zeros(len(heard) + 1, np.int64), np.array(heard, np.int32)
    for position, word in enumerate(said):
        start, end = max(0, position - (gaps - insertions)), position + insertions + 1
        band = savings[start : end + 1]
        by_pairing = band[:-1] + (error - 1)
        by_pairing[words[start:end] == word] += error + 1
        np.maximum(band[1:], by_pairing, out=band[1:])
        np.maximum.accumulate(band, out=band)
        yield start, band, by_pairing
