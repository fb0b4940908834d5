"""Word and character error rates, with bootstrap intervals."""

from xlkaldi.scoring.edits import ErrorCounts, word_errors
from xlkaldi.scoring.lines import line_id, transcript_line
from xlkaldi.scoring.scores import Score, paired_interval, score

__all__ = [
    "ErrorCounts",
    "Score",
    "line_id",
    "paired_interval",
    "score",
    "transcript_line",
    "word_errors",
]
