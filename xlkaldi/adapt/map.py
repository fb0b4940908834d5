"""Maximum a posteriori (MAP) estimation of mixtures."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np

from xlkaldi.acoustic.mixtures import Mixtures
from xlkaldi.acoustic.statistics import VARIANCE_FLOOR, Moments, sum_by


@dataclass(frozen=True)
class PriorWeights:
    """How many frames the prior's value of each parameter is worth."""

    means: float = 5
    variances: float = 30
    weights: float = 10
    transitions: float = 10
    groups: float = 10  # for the shift that the Gaussians of a leaf, or of a phone's state, share

    def times(self, factor: float) -> "PriorWeights":
        return PriorWeights(*(factor * weight for weight in astuple(self)))


def maximum_a_posteriori(prior: Mixtures, moments: Moments, strength: PriorWeights) -> Mixtures:
    """The update of Kaldi's `gmm-est-map`."""
    occupancy = moments.occupancy[:, None]
    means = (moments.sums + strength.means * prior.means) / (occupancy + strength.means)
    scatter = moments.scatter + occupancy * (moments.means - means) ** 2
    variances = (scatter + strength.variances * prior.variances) / (occupancy + strength.variances)
    weights = moments.occupancy + strength.weights * prior.weights
    weights /= prior.sum_by_leaf(weights)[prior.leaf_of]
    return Mixtures(prior.sizes, weights, means, np.maximum(variances, VARIANCE_FLOOR))


def shifted_by_groups(prior: Mixtures, moments: Moments, levels: Sequence[np.ndarray], prior_weight: float) -> Mixtures:
    """Structural MAP of the means: Gaussians move with their group, so that those never heard move too.

    `levels` runs from coarse to fine; each gives a group number for every leaf.
    """
    means = prior.means
    for level in levels:
        groups = level[prior.leaf_of]
        residuals = np.column_stack([moments.occupancy, moments.sums - moments.occupancy[:, None] * means])
        totals = sum_by(groups, residuals, groups.max() + 1)
        means = means + (totals[:, 1:] / (totals[:, :1] + prior_weight))[groups]
    return replace(prior, means=means)
