"""The feature space that a model lives in."""

from dataclasses import dataclass, replace

import numpy as np

from xlkaldi.features.front_end import FrontEnd

_SLOPE = np.array([-2, -1, 0, 1, 2]) / 10
_DELTA_FILTERS = np.array([np.eye(9)[4], np.pad(_SLOPE, 2), np.convolve(_SLOPE, _SLOPE)], np.float32)


def splice(frames: np.ndarray, context: int) -> np.ndarray:
    """Each frame with `context` neighbours on either side, as Kaldi's `splice-feats`."""
    if context == 0:
        return frames
    neighbours = np.arange(len(frames))[:, None] + np.arange(-context, context + 1)
    return frames[neighbours.clip(0, len(frames) - 1)].reshape(len(frames), -1)


def add_deltas(frames: np.ndarray) -> np.ndarray:
    """As Kaldi's `add-deltas`."""
    return (_DELTA_FILTERS @ splice(frames, 4).reshape(len(frames), 9, -1)).reshape(len(frames), -1)


@dataclass(frozen=True, eq=False)
class FeatureSpace:
    """A front end's mean-normalised frames, spliced and multiplied by `projection`; with none, given deltas."""

    front_end: FrontEnd
    projection: np.ndarray | None = None
    context: int = 0

    def apply(self, frames: np.ndarray) -> np.ndarray:
        """One utterance's frames in this space."""
        if self.projection is None:
            return add_deltas(frames)
        return splice(frames, self.context) @ self.projection.T.astype(np.float32)

    def followed_by(self, matrix: np.ndarray) -> "FeatureSpace":
        return replace(self, projection=matrix @ self.projection)
