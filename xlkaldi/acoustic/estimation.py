"""Accumulating statistics of aligned speech, and new mixtures from them."""

import heapq
from collections.abc import Iterable, Sequence
from functools import reduce
from operator import add

import numpy as np

from xlkaldi.acoustic.alignment import Alignment
from xlkaldi.acoustic.mixtures import Mixtures
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.acoustic.statistics import Moments
from xlkaldi.features.speech import Shard, Speech
from xlkaldi.kaldi import gmm

FEWEST_FRAMES_TO_KEEP = 3
FEWEST_FRAMES_TO_SPLIT = 15
OCCUPANCY_POWER = 0.3
SPLIT_DISTANCE = 0.2  # in standard deviations


def accumulate(
    model: AcousticModel, speech: Speech, alignments: Sequence[Alignment], observed: Speech | None = None
) -> Moments:
    """The moments of each Gaussian. With `observed`, the same speech in another form supplies the frames summed."""
    others: Iterable[Shard | None] = observed.shards if observed else [None] * len(alignments)
    return reduce(add, speech.map(_accumulate, alignments, others, model=model))


def _accumulate(shard: Shard, alignment: Alignment, observed: Shard | None, model: AcousticModel) -> Moments:
    leaves = alignment.leaves(model.tree)
    kept = np.flatnonzero(alignment.aligned)
    kept = kept[np.argsort(leaves[kept], kind="stable")]  # leaf by leaf is kinder to the processor's cache
    others = None if observed is None else observed.frames()[kept]
    return Moments(gmm.accumulate(model.mixtures.native, model.hmms, shard.frames()[kept], leaves[kept], others))


def single_gaussians(by_leaf: Moments, variance_smoothing: float) -> Mixtures:
    """A leaf with no frames gets the Gaussian of all frames."""
    overall = by_leaf.rows.sum(0) / by_leaf.occupancy.sum()
    filled = Moments(np.where(by_leaf.rows[:, :1] > 0, by_leaf.rows, overall * 1000))
    variances = filled.variances(by_leaf.pooled_variance, variance_smoothing)
    return Mixtures(np.ones(len(variances), int), np.ones(len(variances)), filled.means, variances)


def maximum_likelihood(mixtures: Mixtures, moments: Moments, variance_smoothing: float, prune: bool = True) -> Mixtures:
    """One EM step, with each variance smoothed by `variance_smoothing` frames of the pooled one.

    A Gaussian with too few frames goes if `prune` is set and its leaf has a better one; else it stays as it is.
    """
    occupancy, leaf_of = moments.occupancy, mixtures.leaf_of
    trainable = occupancy >= FEWEST_FRAMES_TO_KEEP
    kept = trainable | (mixtures.sum_by_leaf(trainable.astype(int)) == 0)[leaf_of] | (not prune)
    weights = np.where(trainable, occupancy, mixtures.weights) * kept
    means = np.where(trainable[:, None], moments.means, mixtures.means)
    smoothed = moments.variances(moments.pooled_variance, variance_smoothing)
    variances = np.where(trainable[:, None], smoothed, mixtures.variances)
    weights /= mixtures.sum_by_leaf(weights)[leaf_of]
    return Mixtures(mixtures.sum_by_leaf(kept.astype(int)), weights[kept], means[kept], variances[kept])


def split_gaussians(mixtures: Mixtures, occupancy: np.ndarray, total: int, random: np.random.Generator) -> Mixtures:
    """Grow towards `total` Gaussians, shared among leaves by a power of `occupancy`, splitting the heaviest."""
    room = np.minimum(2 * mixtures.sizes, occupancy // FEWEST_FRAMES_TO_SPLIT)
    sizes, claims = mixtures.sizes.copy(), occupancy**OCCUPANCY_POWER
    queue = [(-claims[leaf] / sizes[leaf], leaf) for leaf in np.flatnonzero(sizes < room)]
    heapq.heapify(queue)
    for _ in range(total - sizes.sum()):
        if queue:
            sizes[leaf := heapq.heappop(queue)[1]] += 1
            if sizes[leaf] < room[leaf]:
                heapq.heappush(queue, (-claims[leaf] / sizes[leaf], leaf))
    leaf_of = mixtures.leaf_of
    rank = np.argsort(np.lexsort((-mixtures.weights, leaf_of))) - mixtures.starts[leaf_of]
    copies = 1 + (rank < (sizes - mixtures.sizes)[leaf_of])
    parents = np.repeat(np.arange(len(copies)), copies)
    side = np.where(np.diff(parents, prepend=-1) > 0, 1, -1) * (copies[parents] - 1)
    steps = SPLIT_DISTANCE * np.sqrt(mixtures.variances) * random.standard_normal(mixtures.means.shape)
    means = mixtures.means[parents] + side[:, None] * steps[parents]
    return Mixtures(sizes, (mixtures.weights / copies)[parents], means, mixtures.variances[parents])
