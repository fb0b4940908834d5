"""Edit distance: counting a hypothesis's errors, and aligning its words with the reference's.

Of the alignments with the fewest errors, the one with the fewest substitutions is taken, as in NIST's sclite.
"""

import math
from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein

Pair = tuple[str | None, str | None]  # None stands opposite an inserted or a deleted word

MOST_CELLS = 400_000_000
_MOST_CELLS_IN_ONE_CALL = 10_000_000  # rapidfuzz fills the whole table, and hears no signal meanwhile
_PAIRED, _INSERTED, _DELETED = range(3)


@dataclass(frozen=True)
class ErrorCounts:
    """The errors in some utterances. `words` and `characters` count the reference."""

    utterances: int
    words: int
    substitutions: int
    deletions: int
    insertions: int
    characters: int
    character_errors: int

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def wer(self) -> float:
        """Word error rate in percent; NaN if the reference has no words."""
        return 100 * self.errors / self.words if self.words else math.nan

    @property
    def cer(self) -> float:
        """Character error rate in percent, spaces aside; NaN if the reference has no characters."""
        return 100 * self.character_errors / self.characters if self.characters else math.nan

    def to_json(self) -> dict[str, Any]:
        return {
            "wer": self.wer if self.words else None,
            "cer": self.cer if self.characters else None,
            "errors": self.errors,
            **{field.name: getattr(self, field.name) for field in fields(ErrorCounts)},
        }


def word_errors(reference: Sequence[str], hypothesis: Sequence[str]) -> int:
    """The fewest substitutions, deletions and insertions that turn one sequence of words into the other."""
    _check_split(reference, hypothesis)
    return edit_distance(reference, hypothesis)


def count_errors(reference: Sequence[str], hypothesis: Sequence[str]) -> ErrorCounts:
    """The word and character errors of one utterance."""
    _check_split(reference, hypothesis)
    substitutions, deletions, insertions = edit_counts(reference, hypothesis)
    characters = "".join(reference)
    return ErrorCounts(
        utterances=1,
        words=len(reference),
        substitutions=substitutions,
        deletions=deletions,
        insertions=insertions,
        characters=len(characters),
        character_errors=edit_distance(characters, "".join(hypothesis)),
    )


def summed(counts: Collection[ErrorCounts]) -> dict[str, int]:
    """The total of each field."""
    return {field.name: sum(getattr(each, field.name) for each in counts) for field in fields(ErrorCounts)}


def _check_split(reference: Sequence[str], hypothesis: Sequence[str]) -> None:
    if isinstance(reference, str) or isinstance(hypothesis, str):
        raise TypeError("a transcript is a sequence of words, not a string: split it first")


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
    """The alignment, as pairs of a reference word and a hypothesis word. It takes a byte for each pair of positions."""
    _check_split(reference, hypothesis)
    moves = np.full((len(reference) + 1, len(hypothesis) + 1), _DELETED, np.int8)
    moves[0] = _INSERTED
    for row, (start, savings, by_pairing) in zip(moves[1:], _saving_rows(reference, hypothesis), strict=True):
        band = row[start + 1 : start + len(savings)]
        band[savings[1:] == savings[:-1]] = _INSERTED
        band[savings[1:] == by_pairing] = _PAIRED
    ref, hyp = list(reference), list(hypothesis)
    pairs: list[Pair] = []
    while ref or hyp:
        move = moves[len(ref), len(hyp)]
        pairs.append((None if move == _INSERTED else ref.pop(), None if move == _DELETED else hyp.pop()))
    return pairs[::-1]


def _error_cost(reference: Sequence[str]) -> int:
    """A substitution costs one more, and all of those together cost less than another error."""
    return len(reference) + 1


def _saving_rows(reference: Sequence[str], hypothesis: Sequence[str]) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """For each word of the reference, a row over the prefixes of the hypothesis that a best pairing can reach.

    It has the shortest one's length, the most cost that each saves over pairing nothing, and what each but the first
    saves if the two last words are paired. The next row overwrites it.
    """
    error, (ref, hyp) = _error_cost(reference), _numbered(reference, hypothesis)
    # A pairing with more gaps, and no more errors, would match more words than the longest common subsequence has.
    gaps = 2 * Levenshtein.distance(ref, hyp) - Indel.distance(ref, hyp)
    insertions = (gaps + len(hypothesis) - len(reference)) // 2
    savings, words = np.zeros(len(hyp) + 1, np.int64), np.array(hyp, np.int32)
    for position, word in enumerate(ref):
        start, end = max(0, position - (gaps - insertions)), position + insertions + 1
        band = savings[start : end + 1]
        by_pairing = band[:-1] + (error - 1)
        by_pairing[words[start:end] == word] += error + 1
        np.maximum(band[1:], by_pairing, out=band[1:])
        np.maximum.accumulate(band, out=band)
        yield start, band, by_pairing
