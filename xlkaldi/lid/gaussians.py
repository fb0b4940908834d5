"""A Gaussian for each language, all with one covariance."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg

from xlkaldi.lid.fusion import balanced_weights

SHRINKAGE = 0.5  # towards the diagonal, as there are fewer speakers than dimensions


@dataclass(frozen=True, eq=False)
class Gaussians:
    means: np.ndarray  # (languages, dimensions)
    root: np.ndarray  # the covariance's lower Cholesky factor

    @classmethod
    def fit(cls, vectors: np.ndarray, labels: np.ndarray) -> "Gaussians":
        """A mean for each label that occurs. All count alike in the covariance, however many vectors they have."""
        present, labels = np.unique(labels, return_inverse=True)
        means = np.array([vectors[labels == label].mean(axis=0) for label in range(len(present))])
        residuals = (vectors - means[labels]) * np.sqrt(balanced_weights(labels) / len(labels))[:, None]
        covariance = residuals.T @ residuals
        variances = covariance.diagonal() + 1e-4 * vectors.var(axis=0).mean() + 1e-12
        return cls(means, np.linalg.cholesky((1 - SHRINKAGE) * covariance + SHRINKAGE * np.diag(variances)))

    def whitened(self, vectors: np.ndarray) -> np.ndarray:
        """Measured from the centre of the means, with a covariance of 1."""
        return scipy.linalg.solve_triangular(self.root, (vectors - self.means.mean(axis=0)).T, lower=True).T

    def discriminants(self) -> tuple[np.ndarray, np.ndarray]:
        """The weights and offsets that give log likelihoods, but for a constant for each vector."""
        centre = self.means.mean(axis=0)
        weights = scipy.linalg.cho_solve((self.root, True), (self.means - centre).T)
        return weights, -np.einsum("ld,dl->l", self.means + centre, weights) / 2
