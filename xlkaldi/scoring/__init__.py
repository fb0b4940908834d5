"""Word and character error rates, with bootstrap intervals."""

from xlkaldi.scoring.details import confusions
from xlkaldi.scoring.edits import ErrorCounts, word_errors
from xlkaldi.scoring.scores import Score, paired_interval, score

__all__ = [
    "ErrorCounts",
    "Score",
    "confusions",
    "paired_interval",
    "score",
    "word_errors",
]
