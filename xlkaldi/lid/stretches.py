"""Stretches of one language in a long recording."""

from collections.abc import Sequence

import numpy as np

from xlkaldi.corpus import Audio

SHORT_PIECE_SECONDS = 2.5
SWITCH_COST = 3.0  # in log probability
MOST_PIECE_COST = 4.5  # under two switches, so that one odd piece never makes a stretch inside another
LONGEST_PAUSE_SECONDS = 10.0  # a longer one ends a stretch


def with_neighbours(count: int) -> list[np.ndarray]:
    """The numbers of each piece and of those beside it. One alone is too short to show that its language is new."""
    return [np.arange(max(number - 1, 0), min(number + 2, count)) for number in range(count)]


def smoothed(log_probabilities: np.ndarray) -> np.ndarray:
    """A label for each row of (pieces, labels), by Viterbi's search with a cost for each change."""
    gains = np.maximum(log_probabilities, -MOST_PIECE_COST)
    moves = -SWITCH_COST * (1 - np.eye(gains.shape[1]))
    totals, origins = np.zeros(gains.shape[1]), []
    for row in gains:
        candidates = totals + moves
        origins.append(candidates.argmax(axis=1))
        totals = candidates.max(axis=1) + row
    path = [totals.argmax()]
    for origin in origins[:0:-1]:
        path.append(origin[path[-1]])
    return np.array(path[::-1])


def runs_of(labels: np.ndarray, pieces: Sequence[Audio]) -> list[np.ndarray]:
    """The numbers of the pieces of each stretch."""
    starts, ends = np.array([span_of(each) for each in pieces]).T
    breaks = (np.diff(labels) != 0) | (starts[1:] - ends[:-1] > LONGEST_PAUSE_SECONDS)
    return np.split(np.arange(len(pieces)), np.flatnonzero(breaks) + 1)


def span_of(audio: Audio) -> tuple[float, float]:
    return audio.start, audio.start + audio.seconds
