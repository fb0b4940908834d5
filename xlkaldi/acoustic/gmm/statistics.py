"""Counts, sums and sums of squares of frames."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from xlkaldi.acoustic.hmm.alignment import Alignment
from xlkaldi.features.speech import Shard, Speech

VARIANCE_FLOOR = 1e-4


def sum_by(groups: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """The sum of `rows` in each of `count` groups."""
    members = sparse.csc_array(
        (np.ones(len(groups), rows.dtype), groups, np.arange(len(groups) + 1)), (count, len(groups))
    )
    return members @ rows


@dataclass(frozen=True, eq=False)
class Moments:
    """One row a class: its occupancy, then D sums, then D sums of squares."""

    rows: np.ndarray

    @classmethod
    def of_frames(cls, frames: np.ndarray) -> "Moments":
        return cls(np.hstack([np.ones((len(frames), 1)), frames, frames * frames]))

    @classmethod
    def of_gaussians(cls, occupancy: np.ndarray, means: np.ndarray, variances: np.ndarray) -> "Moments":
        return cls(occupancy[:, None] * np.hstack([np.ones((len(means), 1)), means, variances + means**2]))

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(self.rows + other.rows)

    def grouped(self, groups: np.ndarray, count: int) -> "Moments":
        return Moments(sum_by(groups, self.rows, count))

    @property
    def occupancy(self) -> np.ndarray:
        return self.rows[:, 0]

    @property
    def sums(self) -> np.ndarray:
        return self.rows[:, 1 : 1 + self.rows.shape[1] // 2]

    @property
    def means(self) -> np.ndarray:
        return self.sums / np.maximum(self.rows[:, :1], 1e-10)

    @property
    def scatter(self) -> np.ndarray:
        """Sums of squares about each class's mean."""
        return np.maximum(self.rows[:, 1 + self.rows.shape[1] // 2 :] - self.sums * self.means, 0)

    @property
    def pooled_variance(self) -> np.ndarray:
        """Within classes."""
        return np.maximum(self.scatter.sum(0) / max(self.occupancy.sum(), 1e-10), VARIANCE_FLOOR)

    def variances(self, prior: np.ndarray, prior_weight: float) -> np.ndarray:
        """Smoothed with `prior_weight` frames of the variance `prior`."""
        variances = (self.scatter + prior_weight * prior) / np.maximum(self.rows[:, :1] + prior_weight, 1e-10)
        return np.maximum(variances, VARIANCE_FLOOR)


@dataclass(frozen=True, eq=False)
class EventStatistics:
    """The moments of each distinct (left, centre, right, state): what a tree is grown from."""

    events: np.ndarray
    moments: Moments

    @classmethod
    def collect(cls, speech: Speech, alignments: Sequence[Alignment]) -> "EventStatistics":
        events = (alignment.events[0] for alignment in alignments)
        return cls._summed([each[each[:, 1] > 0] for each in events], speech.map(_collect, alignments))

    @classmethod
    def merge(cls, parts: Iterable["EventStatistics"]) -> "EventStatistics":
        parts = list(parts)
        return cls._summed([part.events for part in parts], parts)

    @classmethod
    def _summed(cls, events: Sequence[np.ndarray], parts: Iterable["EventStatistics"]) -> "EventStatistics":
        """Knowing the `events` of all `parts` beforehand, this holds one table and one part at a time."""
        codes, total = np.unique(_codes(np.vstack(events))), np.empty(0)
        for number, part in enumerate(parts):
            if not number:
                total = np.zeros((len(codes), part.moments.rows.shape[1]), part.moments.rows.dtype)
            distinct, rows = np.unique(_codes(part.events), return_inverse=True)
            total[np.searchsorted(codes, distinct)] += part.moments.grouped(rows, len(distinct)).rows
        return cls(codes.view(np.int16).reshape(-1, 4), Moments(total))


def _codes(events: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(events, np.int16).view(np.int64).ravel()


def _collect(shard: Shard, alignment: Alignment) -> EventStatistics:
    events, rows = alignment.events
    moments = Moments.of_frames(shard.frames()).grouped(rows, len(events))
    aligned = events[:, 1] > 0
    return EventStatistics(events[aligned], Moments(moments.rows[aligned]))
