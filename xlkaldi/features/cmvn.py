"""Kaldi's mean and variance normalisation."""

from dataclasses import dataclass

import numpy as np

SMALLEST_VARIANCE = 1e-10


@dataclass(frozen=True)
class Cmvn:
    """The options of `apply-cmvn`. Its statistics are of all a speaker's frames, pauses included."""

    means: bool = True
    variances: bool = False
    skipped: tuple[int, ...] = ()  # dimensions left as they are

    @staticmethod
    def statistics(frames: np.ndarray) -> np.ndarray:
        """The count, then the sums, then the sums of squares."""
        return np.r_[len(frames), frames.sum(0, np.float64), np.square(frames, dtype=np.float64).sum(0)]

    def mean_and_deviation(self, statistics: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What to subtract, and what to divide by then."""
        mean, square = statistics[1:].reshape(2, -1) / statistics[0]
        deviation = np.sqrt(np.maximum(square - mean**2, SMALLEST_VARIANCE))
        normalized = ~np.isin(np.arange(len(mean)), self.skipped)
        return (
            np.where(normalized & self.means, mean, 0).astype(np.float32),
            np.where(normalized & self.variances, deviation, 1).astype(np.float32),
        )

    def kaldi_options(self) -> str:
        skipped = f" --skip-dims={':'.join(map(str, self.skipped))}" if self.skipped else ""
        return f"--norm-means={self.means} --norm-vars={self.variances}{skipped}\n".lower()
