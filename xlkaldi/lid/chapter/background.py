"""Background models: mixtures of all the languages' speech."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from xlkaldi.acoustic.gmm.estimation import maximum_likelihood, single_gaussians, split_gaussians
from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.gmm.statistics import Moments
from xlkaldi.runtime.errors import InputError

VARIANCE_SMOOTHING = 10  # frames
PASSES_A_DOUBLING, FINAL_PASSES = 2, 2
SAMPLE_A_GAUSSIAN = 100  # frames; small mixtures need no more, so the early passes cost little
FEWEST_SAMPLED = 20_000


def check_heard(amounts: Sequence[int]) -> None:
    """`amounts` are each training clip's frames or tokens of speech."""
    if not any(amounts):
        raise InputError("the training clips", "no speech was heard in them", "Give recordings of speech")


def sample_of_clips(frames: Sequence[int], most: int, random: np.random.Generator) -> np.ndarray:
    """The numbers of clips that have about `most` of `frames` among them."""
    check_heard(frames)
    order = random.permutation(len(frames))
    return np.sort(order[: np.searchsorted(np.cumsum(np.array(frames)[order]), most) + 1])


def moments_under(posteriors: sparse.csr_array, frames: np.ndarray) -> Moments:
    return Moments(posteriors.T @ Moments.of_frames(frames).rows)


def leaf_gaussians(frames: np.ndarray, leaves: np.ndarray, leaf_count: int) -> Mixtures:
    return single_gaussians(Moments.of_frames(frames).grouped(leaves, leaf_count), VARIANCE_SMOOTHING)


def train_background(
    frames: np.ndarray, leaves: np.ndarray, leaf_count: int, gaussians: int, random: np.random.Generator
) -> Mixtures:
    """Up to `gaussians` in all, by doubling. A leaf with no frames keeps the Gaussian of all frames."""
    order = random.permutation(len(frames))
    frames, leaves = frames[order], leaves[order]
    mixtures, occupancy = leaf_gaussians(frames, leaves, leaf_count), np.bincount(leaves, minlength=leaf_count)
    doublings = int(np.ceil(np.log2(max(gaussians / leaf_count, 1)))) + (leaf_count > 1)
    for growing in [n % PASSES_A_DOUBLING == 0 for n in range(doublings * PASSES_A_DOUBLING)] + [False] * FINAL_PASSES:
        if growing:
            mixtures = split_gaussians(mixtures, occupancy, gaussians, random)
        used = slice(max(SAMPLE_A_GAUSSIAN * len(mixtures.weights), FEWEST_SAMPLED))
        moments = moments_under(mixtures.posteriors(frames[used], leaves[used]), frames[used])
        mixtures = maximum_likelihood(mixtures, moments, VARIANCE_SMOOTHING, prune=False)
    return mixtures
