"""How a foreign model sees neighbouring frames: deltas, or splicing and a matrix."""

from dataclasses import dataclass

import numpy as np

from xlkaldi.features.cepstra import ImportedCepstra
from xlkaldi.features.space import FeatureSpace
from xlkaldi.runtime.errors import InputError

WIDEST_CONTEXT = 50


@dataclass(frozen=True)
class Deltas:
    """As `add-deltas`, for a model of `dimension`."""

    dimension: int
    order: int = 2
    window: int = 2

    def takes(self, width: int) -> bool:
        """Whether frames of `width` coefficients lead to the model's dimension."""
        return width * (self.order + 1) == self.dimension

    def space(self, front_end: ImportedCepstra) -> tuple[FeatureSpace, np.ndarray]:
        """Also gives the offset that the model expects on top of that space."""
        offset = np.zeros(self.dimension)
        if self == Deltas(self.dimension):
            return FeatureSpace(front_end), offset
        slope, filters = np.arange(-self.window, self.window + 1), [np.ones(1)]
        for _ in range(self.order):
            filters.append(np.convolve(filters[-1], slope / (slope @ slope)))
        padded = [np.pad(taps, (self.order - n) * self.window) for n, taps in enumerate(filters)]
        return FeatureSpace(front_end, np.kron(padded, np.eye(front_end.dimension)), self.order * self.window), offset


@dataclass(frozen=True, eq=False)
class Splicing:
    """As `splice-feats` and then `transform-feats`, whose matrix may end in a column of offsets."""

    matrix: np.ndarray
    left: int
    right: int

    @classmethod
    def checked(cls, matrix: np.ndarray, left: int, right: int, dimension: int, place: str) -> "Splicing":
        if len(matrix) != dimension:
            problem = f"this gives {len(matrix)} dimensions and the model has {dimension}"
            raise InputError(place, problem, "Take both from one stage")
        if not 0 <= min(left, right) <= max(left, right) <= WIDEST_CONTEXT:
            raise InputError(
                place, f"it can't follow a splice of {left} and {right} frames", "Correct the splice options"
            )
        return cls(matrix, left, right)

    def takes(self, width: int) -> bool:
        return self.matrix.shape[1] - width * (self.left + 1 + self.right) in (0, 1)

    def space(self, front_end: ImportedCepstra) -> tuple[FeatureSpace, np.ndarray]:
        width, context = front_end.dimension, max(self.left, self.right)
        linear, offset = np.hsplit(self.matrix, [width * (self.left + 1 + self.right)])
        # A feature space splices both sides alike, so the shorter side gains columns of zeros.
        padding = (context - self.left) * width, (context - self.right) * width
        return FeatureSpace(front_end, np.pad(linear, ((0, 0), padding)), context), offset.sum(1)
