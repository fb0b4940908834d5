"""New mixtures made of other mixtures' Gaussians, with no frames."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from xlkaldi.acoustic.mixtures import Mixtures
from xlkaldi.acoustic.statistics import Moments

ROUNDS = 4


def joined(*parts: Mixtures) -> Mixtures:
    """The leaves of all `parts`, in order."""
    fields = ("sizes", "weights", "means", "variances")
    return Mixtures(*(np.concatenate([getattr(part, name) for part in parts]) for name in fields))


def merged(mixtures: Mixtures, occupancy: sparse.csr_array, size: int) -> Mixtures:
    """New leaf n pools the old leaves, weighted by row n of `occupancy`, into at most `size` Gaussians.

    Each new leaf keeps the mean and the variance of its pool.
    """
    parts = []
    for leaf in range(occupancy.shape[0]):
        row = slice(*occupancy.indptr[leaf : leaf + 2])
        pool = mixtures.of_leaves(occupancy.indices[row])
        weights = pool.weights * (occupancy.data[row] / occupancy.data[row].sum())[pool.leaf_of]
        parts.append(_reduced(Moments.of_gaussians(weights, pool.means, pool.variances), size))
    return joined(*parts)


def _reduced(gaussians: Moments, size: int) -> Mixtures:
    """Hard EM in which whole Gaussians take the place of frames."""
    # Several leaves may hold copies of one Gaussian, which must not start two clusters.
    fingerprints = gaussians.means @ np.sqrt(np.arange(gaussians.means.shape[1]) + np.pi)
    _, copies = np.unique(fingerprints.round(7), return_inverse=True)
    clusters = gaussians = gaussians.grouped(copies, copies.max() + 1)
    if len(gaussians.rows) > size:
        clusters = Moments(gaussians.rows[_seeds(gaussians, size)])
        for _ in range(ROUNDS):
            nearest = (gaussians.rows @ _as_mixture(clusters).coefficients.T).argmax(1)
            used, members = np.unique(nearest, return_inverse=True)
            clusters = gaussians.grouped(members, len(used))
    return _as_mixture(clusters)


def _seeds(gaussians: Moments, count: int) -> list[int]:
    """The heaviest Gaussian, and then each time the one that loses most by having only those to join."""
    mixture = _as_mixture(gaussians)
    coefficients = replace(mixture, weights=np.ones_like(mixture.weights)).coefficients
    seeds, losses = [int(gaussians.occupancy.argmax())], np.full(len(coefficients), np.inf)
    alone = (gaussians.rows * coefficients).sum(1)
    while len(seeds) < count:
        losses = np.minimum(losses, alone - gaussians.rows @ coefficients[seeds[-1]])
        losses[seeds] = -np.inf
        seeds.append(int(losses.argmax()))
    return seeds


def _as_mixture(gaussians: Moments) -> Mixtures:
    weights = gaussians.occupancy
    return Mixtures(
        np.array([len(weights)]), weights / weights.sum(), gaussians.means, gaussians.variances(np.zeros(1), 0)
    )
