"""The Gaussian back end, and the fusion and calibration of scores by multiclass logistic regression."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.linalg
from scipy.optimize import minimize
from scipy.special import log_softmax

SHRINKAGE = 0.5  # towards the diagonal, as there are fewer speakers than dimensions

USUAL_HALF_SECONDS = 4.0
# Deviations of the priors, which decide what a few held-out clips can't.
WEIGHT_DEVIATION, OFFSET_DEVIATION, LOG_HALF_DEVIATION = 30.0, 0.5, 0.7


@dataclass(frozen=True, eq=False)
class Gaussians:
    """A Gaussian for each language, all with one covariance."""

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


@dataclass(frozen=True, eq=False)
class Fusion:
    """A weight for each system and an offset for each language.

    Their sum counts for more in a longer clip, up to a limit, since more of one voice tells less and less. A clip of
    `half_seconds` reaches half of the limit.
    """

    weights: np.ndarray
    offsets: np.ndarray
    half_seconds: np.ndarray

    @classmethod
    def fit(cls, scores: Sequence[np.ndarray], labels: np.ndarray, seconds: np.ndarray) -> "Fusion":
        """From each system's (clips, languages) for held-out speakers. All languages are equally likely beforehand."""
        centred, labels, seconds = _centred(scores), np.asarray(labels), np.asarray(seconds, float)
        spreads = centred.std(axis=(1, 2)) + 1e-12
        inputs, (systems, clips, languages) = centred / spreads[:, None, None], centred.shape
        shares = balanced_weights(labels)[:, None]
        # Laplace's rule: clips that are all right don't prove that the next one will be.
        targets = (np.eye(languages)[labels] * clips + 1 / languages) / (clips + 1)
        deviations = np.repeat([WEIGHT_DEVIATION, OFFSET_DEVIATION, LOG_HALF_DEVIATION], [systems, languages, 1])

        def unpacked(values: np.ndarray) -> Fusion:
            return cls(values[:systems] / spreads, values[systems:-1], USUAL_HALF_SECONDS * np.exp(values[-1]))

        def cost(values: np.ndarray) -> tuple[float, np.ndarray]:
            fusion = unpacked(values)
            logits, trust = fusion.log_likelihoods(scores, seconds), fusion._trust(seconds)
            logs = log_softmax(logits, axis=1)
            errors = shares * (np.exp(logs) - targets)
            by_weight, by_offset = np.tensordot(inputs, errors * trust), (errors * trust).sum(axis=0)
            slope = np.r_[by_weight, by_offset, (errors * logits * (trust - 1)).sum()]
            penalty = np.square(values / deviations).sum() / 2
            return penalty - (shares * targets * logs).sum(), slope + values / deviations**2

        # A negative weight would only be chance, or the bias of holding speakers out.
        bounds = [(0, None)] * systems + [(None, None)] * languages + [(-4, 4)]
        return unpacked(minimize(cost, np.zeros(len(deviations)), jac=True, method="L-BFGS-B", bounds=bounds).x)

    def log_likelihoods(self, scores: Sequence[np.ndarray], seconds: np.ndarray) -> np.ndarray:
        """(clips, languages): log likelihoods, but for a constant in each clip."""
        return self._trust(seconds) * (np.tensordot(self.weights, _centred(scores), 1) + self.offsets)

    def log_probabilities(self, scores: Sequence[np.ndarray], seconds: np.ndarray) -> np.ndarray:
        """(clips, languages), given that each clip is in one of the languages."""
        return log_softmax(self.log_likelihoods(scores, seconds), axis=1)

    def _trust(self, seconds: np.ndarray) -> np.ndarray:
        column = np.asarray(seconds, float)[:, None]
        return column / (column + self.half_seconds)


def balanced_weights(labels: np.ndarray) -> np.ndarray:
    """A weight for each clip, with a mean of 1 and the same sum for each label."""
    counts = np.bincount(labels)
    return len(labels) / np.count_nonzero(counts) / counts[labels]


def _centred(scores: Sequence[np.ndarray]) -> np.ndarray:
    stacked = np.array(scores, float)
    return stacked - stacked.mean(axis=2, keepdims=True)
