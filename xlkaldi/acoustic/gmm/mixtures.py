"""A diagonal Gaussian mixture for each leaf, as flat arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from xlkaldi.features.speech import Frames
from xlkaldi.kaldi.gmm import Gmms, build_gmms
from xlkaldi.kaldi.objects import Portable

BLOCK_FRAMES = 256  # keeps the scores of all Gaussians in the processor's cache
SMALLEST_POSTERIOR = 0.01


@dataclass(frozen=True, eq=False)
class Mixtures(Portable):
    """Leaf n owns the next `sizes[n]` rows of `weights` (G,), `means` (G, D) and `variances` (G, D)."""

    sizes: np.ndarray
    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @cached_property
    def native(self) -> Gmms:
        return build_gmms(self.sizes, self.weights, self.means, self.variances)

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def pdf_of(self) -> np.ndarray:
        """Each Gaussian's leaf."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def sum_by_pdf(self, by_gaussian: np.ndarray) -> np.ndarray:
        return np.add.reduceat(by_gaussian, self.starts)

    def gaussians_of(self, leaves: np.ndarray) -> np.ndarray:
        return np.concatenate([np.arange(self.sizes[leaf]) + self.starts[leaf] for leaf in leaves])

    def of_pdfs(self, leaves: np.ndarray) -> "Mixtures":
        """Copies of the mixtures of `leaves`, in that order."""
        rows = self.gaussians_of(leaves)
        return Mixtures(self.sizes[leaves], self.weights[rows], self.means[rows], self.variances[rows])

    @cached_property
    def coefficients(self) -> np.ndarray:
        """A Gaussian's weighted log density is its row times (1, x, x²)."""
        precisions = 1 / self.variances
        spread = np.log(2 * np.pi * self.variances) + self.means**2 * precisions
        constants = np.log(self.weights) - 0.5 * spread.sum(1)
        return np.column_stack([constants, self.means * precisions, -0.5 * precisions]).astype(np.float32)

    @cached_property
    def _by_size(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Leaves of one size, with their coefficients ordered so that summing a mixture adds whole rows."""
        groups = [(size, np.flatnonzero(self.sizes == size)) for size in np.unique(self.sizes)]
        return [
            (leaves, self.coefficients[(self.starts[leaves] + np.arange(size)[:, None]).ravel()])
            for size, leaves in groups
        ]

    def scores(self, frames: Frames) -> np.ndarray:
        return self.log_likelihoods(frames.transformed)

    @cached_property
    def _distinct(self) -> "tuple[Mixtures, np.ndarray] | None":
        """If pdfs have copies of one mixture, as beside a network: one of each, and which of those each pdf has."""
        numbers: dict[bytes, int] = {}
        keys = (rows.tobytes() for rows in np.split(self.coefficients, self.starts[1:]))
        own = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
        return (self.of_pdfs(np.unique(own, return_index=True)[1]), own) if len(numbers) < len(own) else None

    def log_likelihoods(self, frames: np.ndarray) -> np.ndarray:
        """(frames, pdfs)."""
        if self._distinct:
            distinct, own = self._distinct
            return distinct.log_likelihoods(frames).take(own, axis=1)
        result = np.empty((len(self.sizes), len(frames)), np.float32)
        powers = _powers(frames)
        for start in range(0, len(frames), BLOCK_FRAMES):
            block = powers[start : start + BLOCK_FRAMES].T
            for leaves, coefficients in self._by_size:
                scores = (coefficients @ block).reshape(-1, len(leaves), block.shape[1])
                best = scores.max(0)
                if len(scores) > 1:
                    scores -= best
                    best += np.log(np.exp(np.maximum(scores, -30, out=scores), out=scores).sum(0))
                result[leaves, start : start + BLOCK_FRAMES] = best
        return np.ascontiguousarray(result.T)

    def posteriors(self, frames: np.ndarray, leaves: np.ndarray) -> sparse.csr_array:
        """(frames, Gaussians): how each frame is shared among the Gaussians of its own leaf."""
        order = np.argsort(leaves, kind="stable")
        powers, counts = _powers(frames[order]), np.bincount(leaves, minlength=len(self.sizes))
        scores = np.full((len(frames), self.sizes.max()), -np.inf, np.float32)
        for end, count, first, size in zip(np.cumsum(counts), counts, self.starts, self.sizes, strict=True):
            if count:
                scores[end - count : end, :size] = powers[end - count : end] @ self.coefficients[first : first + size].T
        shares = np.exp(scores - scores.max(1, keepdims=True))
        rows, columns = np.nonzero(shares >= SMALLEST_POSTERIOR)
        kept = shares[rows, columns]
        kept /= np.bincount(rows, kept)[rows]
        positions = (order[rows], self.starts[leaves[order[rows]]] + columns)
        return sparse.csr_array((kept, positions), (len(frames), len(self.weights)))


def _powers(frames: np.ndarray) -> np.ndarray:
    return np.hstack([np.ones((len(frames), 1), np.float32), frames, frames * frames], dtype=np.float32)
