"""Nuisance attribute projection: ignoring the ways in which clips of one language differ, such as voice and channel."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.gmm.statistics import Moments, sum_by

MOST_DIRECTIONS = 30
CLIPS_A_DIRECTION = 40
CLIP_PRIOR = 4  # frames


@dataclass(frozen=True, eq=False)
class Nuisance:
    """`directions` are orthonormal rows, among shifts of all the means times `scale` (Gaussians, D)."""

    directions: np.ndarray
    scale: np.ndarray

    @classmethod
    def estimate(cls, background: Mixtures, by_clip: Iterable[Moments], languages: np.ndarray) -> "Nuisance":
        scale = np.sqrt(background.weights[:, None] / background.variances)
        count = min(len(languages) // CLIPS_A_DIRECTION, MOST_DIRECTIONS)
        if not count:
            return cls(np.zeros((0, scale.size)), scale)
        shifts = np.empty((len(languages), scale.size), np.float32)
        for row, moments in zip(shifts, by_clip, strict=True):
            frames = moments.occupancy[:, None]
            row[:] = (scale * (moments.sums - frames * background.means) / (frames + CLIP_PRIOR)).ravel()
        sizes = np.bincount(languages).clip(1).astype(np.float32)
        shifts -= (sum_by(languages, shifts, len(sizes)) / sizes[:, None])[languages]
        # There are far fewer clips than dimensions, so the clips' products are the smaller problem.
        spreads, mixes = eigh(shifts @ shifts.T, subset_by_index=(len(shifts) - count, len(shifts) - 1))
        real = spreads > 1e-4 * max(spreads.max(), 1e-4)
        return cls((mixes[:, real] / np.sqrt(spreads[real])).T @ shifts, scale)

    def removed_from(self, shift: np.ndarray) -> np.ndarray:
        """`shift` is (Gaussians, D), from the background's means."""
        along = self.directions @ (shift * self.scale).ravel()
        return shift - (along @ self.directions).reshape(shift.shape) / self.scale
