"""Word and character error rates, with bootstrap intervals."""

from xlkaldi.scoring.edits import ErrorCounts, word_errors
from xlkaldi.scoring.scores import Score, line_id, paired_interval, score, transcript_line

__all__ = [
    "ErrorCounts",
    "Score",
    "line_id",
    "paired_interval",
    "score",
    "transcript_line",
    "word_errors",
]
