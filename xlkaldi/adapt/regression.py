"""Affine transforms shared by classes of leaves, fitted by weighted least squares. MLLR and its kin are uses of it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from xlkaldi.acoustic.linear_transforms import RowStatistics
from xlkaldi.adapt.classes import Levels

FRAMES_PER_COEFFICIENT = 10.0
GAUSSIANS_PER_COEFFICIENT = 2
FRAMES_TO_BE_HEARD = 3


@dataclass(frozen=True, eq=False)
class LeafTransforms:
    """Leaf n has the transform [A b] in `matrices[classes[n]]`, of shape (D, D + 1)."""

    classes: np.ndarray
    matrices: np.ndarray

    def apply(self, vectors: np.ndarray, leaves: np.ndarray) -> np.ndarray:
        """Each row of `vectors` through the transform of its leaf."""
        result, classes = np.empty_like(vectors), self.classes[leaves]
        for number in np.unique(classes):
            rows, matrix = classes == number, self.matrices[number]
            result[rows] = vectors[rows] @ matrix[:, :-1].T + matrix[:, -1]
        return result


@dataclass(frozen=True, eq=False)
class Regression:
    """A row for each Gaussian. The error is the sum of `occupancy · precisions · (targets - transformed inputs)²`."""

    leaves: np.ndarray
    occupancy: np.ndarray
    inputs: np.ndarray
    targets: np.ndarray
    precisions: np.ndarray

    @property
    def weights(self) -> np.ndarray:
        return self.occupancy[:, None] * self.precisions

    def error(self, outputs: np.ndarray) -> float:
        return float((self.weights * (self.targets - outputs) ** 2).sum())

    def fit(self, levels: Levels, solve: "Solver") -> LeafTransforms:
        """From the identity down, each class corrects its parent's transform as far as `solve` trusts its data."""
        dimension = self.inputs.shape[1]
        found = LeafTransforms(np.zeros_like(levels[0]), np.eye(dimension, dimension + 1)[None])
        for depth, level in enumerate(levels):
            residuals = self.targets - found.apply(self.inputs, self.leaves)
            parents = found.classes[np.unique(level, return_index=True)[1]]
            matrices = found.matrices[parents]
            # An only child has its parent's data, which must not count twice.
            for number in np.flatnonzero((np.bincount(parents)[parents] > 1) | (depth == 0)):
                rows = np.flatnonzero((level[self.leaves] == number) & (self.occupancy > 0))
                if len(rows):
                    matrices[number] += self._correction(rows, residuals, solve)
            found = LeafTransforms(level, matrices)
        return found

    def _correction(self, rows: np.ndarray, residuals: np.ndarray, solve: "Solver") -> np.ndarray:
        """Inputs are centred on the class and scaled by the whole model's spread, so that solvers need no units."""
        occupancy = self.occupancy[rows]
        centre, spread = occupancy @ self.inputs[rows] / occupancy.sum(), self.inputs.std(0) + 1e-6
        inputs = (self.inputs[rows] - centre) / spread
        matrix = solve(Regression(self.leaves[rows], occupancy, inputs, residuals[rows], self.precisions[rows]))
        slopes = matrix[:, :-1] / spread
        return np.column_stack([slopes, matrix[:, -1] - slopes @ centre])

    def full(self, prior_frames: np.ndarray | float = 0.0) -> np.ndarray:
        """(D, D + 1). `prior_frames`, for each coefficient or for all, pull it towards zero."""
        extended = np.pad(self.inputs, ((0, 0), (0, 1)), constant_values=1)
        statistics = RowStatistics.of_vectors(0, extended, self.weights, self.weights * self.targets)
        ridge = (prior_frames + 1e-6) * self._mean_precisions[:, None] * np.ones(extended.shape[1])
        quadratic = statistics.quadratic + ridge[:, :, None] * np.eye(extended.shape[1])
        return np.linalg.solve(quadratic, statistics.linear[..., None])[..., 0]

    def diagonal(self, prior_frames: float = 0.0) -> np.ndarray:
        """As `full`, with a slope on its own input alone for each output."""
        weights, inputs, ridge = self.weights, self.inputs, (prior_frames + 1e-6) * self._mean_precisions
        count, linear, square = ((weights * inputs**power).sum(0) for power in range(3))
        count, square = count + ridge, square + ridge
        total, product = (weights * self.targets).sum(0), (weights * self.targets * inputs).sum(0)
        slopes = (count * product - linear * total) / (count * square - linear**2)
        return np.column_stack([np.diag(slopes), (total - slopes * linear) / count])

    def offset(self) -> np.ndarray:
        """As `full`, with no slopes."""
        offsets = np.average(self.targets, 0, self.weights)
        return np.column_stack([np.zeros((len(offsets), len(offsets))), offsets])

    def supports(self, coefficients: int, frames_each: float) -> bool:
        """Whether there are frames enough, in Gaussians enough, to fit so many coefficients for each output."""
        seen = np.minimum(self.occupancy / FRAMES_TO_BE_HEARD, 1).sum()
        enough_gaussians = coefficients == 1 or seen >= GAUSSIANS_PER_COEFFICIENT * (coefficients + 3)
        return bool(enough_gaussians and self.occupancy.sum() >= frames_each * coefficients)

    @property
    def _mean_precisions(self) -> np.ndarray:
        return self.weights.sum(0) / self.occupancy.sum()


Solver = Callable[[Regression], np.ndarray]


def least_squares(problem: Regression, frames_per_coefficient: float = FRAMES_PER_COEFFICIENT) -> np.ndarray:
    """The richest that the data supports of a full matrix, a diagonal one, an offset and nothing."""
    dimension = problem.inputs.shape[1]
    for coefficients, solve in ((dimension + 1, problem.full), (2, problem.diagonal), (1, problem.offset)):
        if problem.supports(coefficients, frames_per_coefficient):
            return solve()
    return np.zeros((dimension, dimension + 1))
