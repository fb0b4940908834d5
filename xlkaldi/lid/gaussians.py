"""A Gaussian for each language, all with one covariance."""

from dataclasses import dataclass

import numpy as np

SHRINKAGE = 0.1


@dataclass(frozen=True, eq=False)
class Gaussians:
    means: np.ndarray  # (languages, dimensions)
    covariance: np.ndarray

    @classmethod
    def fit(cls, vectors: np.ndarray, labels: np.ndarray) -> "Gaussians":
        means = np.array([vectors[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
        residuals = vectors - means[labels]
        covariance = residuals.T @ residuals / len(residuals)
        return cls(means, (1 - SHRINKAGE) * covariance + SHRINKAGE * np.diag(covariance.diagonal() + 1e-9))

    def discriminants(self) -> tuple[np.ndarray, np.ndarray]:
        """The weights and offsets that give log likelihoods, but for a constant for each vector."""
        centre = self.means.mean(axis=0)
        weights = np.linalg.solve(self.covariance, (self.means - centre).T)
        return weights, -np.einsum("ld,dl->l", self.means + centre, weights) / 2
