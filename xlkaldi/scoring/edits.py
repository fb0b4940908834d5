"""Counting the edits that turn a reference into a hypothesis."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from typing import Any

from xlkaldi.scoring.pairing import edit_counts, edit_distance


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
