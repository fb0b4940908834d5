"""Maximum a posteriori (MAP) estimation of mixtures, and how far to trust the prior model."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np

from xlkaldi.acoustic.gmm.estimation import accumulate
from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.gmm.statistics import VARIANCE_FLOOR, Moments, sum_by
from xlkaldi.acoustic.gmm.training import Trained

FOREIGN_MISFIT = 0.012  # the least that other languages had on dev, where the usual weights were best
MOST_FACTOR = 16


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
    weights /= prior.sum_by_pdf(weights)[prior.pdf_of]
    return Mixtures(prior.sizes, weights, means, np.maximum(variances, VARIANCE_FLOOR))


def shifted_by_groups(prior: Mixtures, moments: Moments, levels: Sequence[np.ndarray], prior_weight: float) -> Mixtures:
    """Structural MAP of the means: Gaussians move with their group, so that those never heard move too.

    `levels` runs from coarse to fine; each gives a group number for every leaf.
    """
    means = prior.means
    for level in levels:
        groups = level[prior.pdf_of]
        residuals = np.column_stack([moments.occupancy, moments.sums - moments.occupancy[:, None] * means])
        totals = sum_by(groups, residuals, groups.max() + 1)
        means = means + (totals[:, 1:] / (totals[:, :1] + prior_weight))[groups]
    return replace(prior, means=means)


def misfit(start: Trained) -> float:
    """The mean squared distance, in variances, of each phone state's true mean from the model's.

    It is the product of the errors in two halves of the speech. Chance, and what is peculiar to the speakers of
    one half, then average out.
    """
    model, speech, middle = start.model, start.speech, len(start.speech.shards) // 2
    mixtures, states = model.mixtures, model.phone_states[model.mixtures.pdf_of]

    def errors(own: slice) -> tuple[np.ndarray, np.ndarray]:
        moments = accumulate(model, replace(speech, shards=speech.shards[own]), start.alignments[own])
        occupancy = moments.occupancy * model.spoken_leaves[mixtures.pdf_of]
        residuals = occupancy[:, None] * (moments.means - mixtures.means) / np.sqrt(mixtures.variances)
        frames = np.bincount(states, occupancy)
        return frames, sum_by(states, residuals, len(frames)) / np.maximum(frames, 1e-10)[:, None]

    (first_frames, first), (second_frames, second) = errors(slice(middle)), errors(slice(middle, None))
    weights = np.minimum(first_frames, second_frames)
    return float(weights @ (first * second).mean(1) / weights.sum()) if weights.any() else FOREIGN_MISFIT


def strength_from_speech(start: Trained) -> PriorWeights:
    """As in empirical Bayes, a prior is worth more frames the nearer it lies to the truth."""
    found = misfit(start) if len(start.speech.shards) > 1 else FOREIGN_MISFIT
    return PriorWeights().times(FOREIGN_MISFIT / np.clip(found, FOREIGN_MISFIT / MOST_FACTOR, FOREIGN_MISFIT))
