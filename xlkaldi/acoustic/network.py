"""A small network whose scores the decoder adds to the Gaussians'."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from xlkaldi.runtime.arrays import read_array, write_array


@dataclass(frozen=True, eq=False)
class Network:
    """One layer of rectifiers over the frames at `offsets` from each, and an output for each leaf."""

    offsets: np.ndarray
    hidden_weights: np.ndarray  # (offsets, D, H)
    hidden_bias: np.ndarray
    output_weights: np.ndarray  # (H, leaves)
    output_bias: np.ndarray
    mix: np.ndarray  # the weights of its own scores and of the Gaussians'

    def scores(self, frames: np.ndarray) -> np.ndarray:
        """(frames, leaves): an utterance's log likelihoods, but for a constant in each frame, which no search needs."""
        hidden = np.tile(self.hidden_bias, (len(frames), 1))
        for rows, weights in zip(neighbours(len(frames), self.offsets).T, self.hidden_weights, strict=True):
            hidden += (frames @ weights)[rows]
        return np.maximum(hidden, 0) @ self.output_weights + self.output_bias

    def mixed(self, frames: np.ndarray, of_gaussians: np.ndarray) -> np.ndarray:
        return self.mix[0] * self.scores(frames) + self.mix[1] * of_gaussians

    def write(self, path: Path) -> None:
        with path.open("wb") as file:
            for field in fields(self):
                write_array(file, getattr(self, field.name))

    @classmethod
    def read(cls, path: Path) -> "Network":
        with path.open("rb") as file:
            return cls(*(read_array(file) for _ in fields(cls)))


def neighbours(length: int, offsets: np.ndarray) -> np.ndarray:
    """(length, offsets): the rows that each frame of an utterance sees. Its edges repeat."""
    return (np.arange(length)[:, None] + offsets).clip(0, length - 1)
