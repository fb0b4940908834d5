"""How far to trust a prior model, found from the speech that adapts it."""

from dataclasses import replace

import numpy as np

from xlkaldi.acoustic.estimation import accumulate
from xlkaldi.acoustic.statistics import sum_by
from xlkaldi.acoustic.training import Trained
from xlkaldi.adapt.map import PriorWeights

FOREIGN_MISFIT = 0.012  # the least that other languages had on dev, where the usual weights were best
MOST_FACTOR = 16


def misfit(start: Trained) -> float:
    """The mean squared distance, in variances, of each phone state's true mean from the model's.

    It is the product of the errors in two halves of the speech. Chance, and what is peculiar to the speakers of
    one half, then average out.
    """
    model, speech, middle = start.model, start.speech, len(start.speech.shards) // 2
    mixtures, states = model.mixtures, model.phone_states[model.mixtures.leaf_of]

    def errors(own: slice) -> tuple[np.ndarray, np.ndarray]:
        moments = accumulate(model, replace(speech, shards=speech.shards[own]), start.alignments[own])
        occupancy = moments.occupancy * model.spoken_leaves[mixtures.leaf_of]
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
