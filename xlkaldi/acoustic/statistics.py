"""Counts, sums and sums of squares of frames."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from xlkaldi.acoustic.alignment import Alignment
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
        return cls.merge(speech.map(_collect, alignments))

    @classmethod
    def merge(cls, parts: Iterable["EventStatistics"]) -> "EventStatistics":
        pending: list[EventStatistics] = []
        for part in parts:
            pending.append(part)
            # Merging whenever the new parts outweigh the old keeps both memory and time linear.
            if sum(len(each.events) for each in pending) > 2 * max(len(pending[0].events), 50_000):
                pending = [cls._joined(pending)]
        return cls._joined(pending)

    @classmethod
    def _joined(cls, parts: Sequence["EventStatistics"]) -> "EventStatistics":
        events = np.ascontiguousarray(np.vstack([part.events for part in parts]), np.int16)
        _, first, rows = np.unique(events.view(np.int64).ravel(), return_index=True, return_inverse=True)
        return cls(events[first], Moments(np.vstack([part.moments.rows for part in parts])).grouped(rows, len(first)))


def _collect(shard: Shard, alignment: Alignment) -> EventStatistics:
    events, rows = alignment.events
    moments = Moments.of_frames(shard.frames()).grouped(rows, len(events))
    aligned = events[:, 1] > 0
    return EventStatistics(events[aligned], Moments(moments.rows[aligned]))
