"""A small network whose scores the decoder adds to the Gaussians'."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from xlkaldi.features.speech import Frames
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
    reads_front_end: bool = False

    def scores(self, frames: Frames) -> np.ndarray:
        return self.log_likelihoods(frames.read_front_end() if self.reads_front_end else frames.transformed)

    def log_likelihoods(self, frames: np.ndarray) -> np.ndarray:
        """(frames, pdfs): an utterance's log likelihoods, but for a constant in each frame, which no search needs."""
        hidden = np.tile(self.hidden_bias, (len(frames), 1))
        for rows, weights in zip(neighbours(len(frames), self.offsets).T, self.hidden_weights, strict=True):
            hidden += (frames @ weights)[rows]
        return np.maximum(hidden, 0) @ self.output_weights + self.output_bias

    def write(self, path: Path) -> None:
        with path.open("wb") as file:
            for field in fields(self)[:-1]:
                write_array(file, getattr(self, field.name))

    @classmethod
    def read(cls, path: Path, reads_front_end: bool) -> "Network":
        with path.open("rb") as file:
            arrays = {field.name: read_array(file) for field in fields(cls)[:-1]}
        return cls(**arrays, reads_front_end=reads_front_end)


def neighbours(length: int, offsets: np.ndarray) -> np.ndarray:
    """(length, offsets): the rows that each frame of an utterance sees. Its edges repeat."""
    return (np.arange(length)[:, None] + offsets).clip(0, length - 1)
