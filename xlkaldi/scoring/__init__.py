"""Word and character error rates, with bootstrap intervals."""

from xlkaldi.scoring.details import confusions
from xlkaldi.scoring.edits import ErrorCounts, word_errors
from xlkaldi.scoring.scores import Score, line_id, paired_interval, score, transcript_line

__all__ = [
    "ErrorCounts",
    "Score",
    "confusions",
    "line_id",
    "paired_interval",
    "score",
    "transcript_line",
    "word_errors",
]
