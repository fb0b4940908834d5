"""The estimator that MLLT and fMLLR share: a transform of the features, optimised row by row (Gales, 1998)."""

from dataclasses import dataclass

import numpy as np

BLOCK_FRAMES = 512


@dataclass(frozen=True, eq=False)
class RowStatistics:
    """Define the objective `count · log|det A| + Σᵢ (wᵢ·linearᵢ - wᵢ·quadraticᵢ·wᵢ / 2)` over rows wᵢ of [A b]."""

    count: float
    linear: np.ndarray  # (D, E), where E is D, or D + 1 with an offset b
    quadratic: np.ndarray  # (D, E, E)

    @classmethod
    def of_vectors(
        cls, count: float, vectors: np.ndarray, precisions: np.ndarray, pulls: np.ndarray
    ) -> "RowStatistics":
        """`vectors` is (N, E); `precisions` and `pulls` (mean times precision) are (N, D) and already weighted."""
        size = vectors.shape[1]
        rows, columns = np.triu_indices(size)
        packed = np.zeros((len(rows), precisions.shape[1]))
        for start in range(0, len(vectors), BLOCK_FRAMES):
            block = np.ascontiguousarray(vectors[start : start + BLOCK_FRAMES].T)
            packed += (block[rows] * block[columns]) @ precisions[start : start + BLOCK_FRAMES]
        quadratic = np.empty((precisions.shape[1], size, size))
        quadratic[:, rows, columns] = quadratic[:, columns, rows] = packed.T
        return cls(count, (pulls.T @ vectors).astype(float), quadratic)

    def __add__(self, other: "RowStatistics") -> "RowStatistics":
        return RowStatistics(self.count + other.count, self.linear + other.linear, self.quadratic + other.quadratic)


def best_transforms(problems: list[RowStatistics], sweeps: int) -> np.ndarray:
    """(problems, D, E), starting from the identity. Solving many at once spreads numpy's overhead."""
    counts = np.array([problem.count for problem in problems])
    quadratic = np.stack([problem.quadratic for problem in problems], axis=1)
    dimension, _, size, _ = quadratic.shape
    ridge = 1e-9 * np.trace(quadratic, axis1=2, axis2=3)[..., None, None] / size + 1e-10
    inverses = np.linalg.inv(quadratic + ridge * np.eye(size))
    centres = (inverses @ np.stack([problem.linear for problem in problems], axis=1)[..., None])[..., 0]
    transforms = np.tile(np.eye(dimension, size), (len(problems), 1, 1))
    for _ in range(sweeps):
        inverse = np.linalg.inv(transforms[..., :dimension])
        for row in range(dimension):
            cofactors = inverse[:, :, row, None]
            direction = inverses[row, :, :, :dimension] @ cofactors
            curvature = (cofactors * direction[:, :dimension]).sum((1, 2))
            slope = (cofactors[..., 0] * centres[row, :, :dimension]).sum(1)
            step = (np.copysign(np.sqrt(slope**2 + 4 * curvature * counts), slope) - slope) / (2 * curvature)
            new = step[:, None] * direction[..., 0] + centres[row]
            change = (new - transforms[:, row])[:, None, :dimension] @ inverse
            inverse -= cofactors * (change / (1 + change[:, :, row, None]))  # Sherman-Morrison
            transforms[:, row] = new
    return transforms
