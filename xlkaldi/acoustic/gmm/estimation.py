"""New Gaussian mixtures: from statistics of aligned speech, by splitting, or by merging others."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np
from scipy import sparse

from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.gmm.statistics import Moments
from xlkaldi.acoustic.hmm.alignment import Alignment
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.features.speech import Shard, Speech
from xlkaldi.kaldi import gmm

FEWEST_FRAMES_TO_KEEP = 3
FEWEST_FRAMES_TO_SPLIT = 15
OCCUPANCY_POWER = 0.3
SPLIT_DISTANCE = 0.2  # in standard deviations
ROUNDS = 4


def accumulate(
    model: AcousticModel, speech: Speech, alignments: Sequence[Alignment], observed: Speech | None = None
) -> Moments:
    """The moments of each Gaussian. With `observed`, the same speech in another form supplies the frames summed."""
    others: Iterable[Shard | None] = observed.shards if observed else [None] * len(alignments)
    return reduce(add, speech.map(_accumulate, alignments, others, model=model))


def _accumulate(shard: Shard, alignment: Alignment, observed: Shard | None, model: AcousticModel) -> Moments:
    leaves = alignment.pdfs(model.tree)
    kept = np.flatnonzero(alignment.aligned)
    kept = kept[np.argsort(leaves[kept], kind="stable")]  # leaf by leaf is kinder to the processor's cache
    others = None if observed is None else observed.frames()[kept]
    return Moments(gmm.accumulate(model.mixtures.native, model.hmms, shard.frames()[kept], leaves[kept], others))


def single_gaussians(by_pdf: Moments, variance_smoothing: float) -> Mixtures:
    """A leaf with no frames gets the Gaussian of all frames."""
    overall = by_pdf.rows.sum(0) / by_pdf.occupancy.sum()
    filled = Moments(np.where(by_pdf.rows[:, :1] > 0, by_pdf.rows, overall * 1000))
    variances = filled.variances(by_pdf.pooled_variance, variance_smoothing)
    return Mixtures(np.ones(len(variances), int), np.ones(len(variances)), filled.means, variances)


def maximum_likelihood(mixtures: Mixtures, moments: Moments, variance_smoothing: float, prune: bool = True) -> Mixtures:
    """One EM step, with each variance smoothed by `variance_smoothing` frames of the pooled one.

    A Gaussian with too few frames goes if `prune` is set and its leaf has a better one; else it stays as it is.
    """
    occupancy, pdf_of = moments.occupancy, mixtures.pdf_of
    trainable = occupancy >= FEWEST_FRAMES_TO_KEEP
    kept = trainable | (mixtures.sum_by_pdf(trainable.astype(int)) == 0)[pdf_of] | (not prune)
    weights = np.where(trainable, occupancy, mixtures.weights) * kept
    means = np.where(trainable[:, None], moments.means, mixtures.means)
    smoothed = moments.variances(moments.pooled_variance, variance_smoothing)
    variances = np.where(trainable[:, None], smoothed, mixtures.variances)
    weights /= mixtures.sum_by_pdf(weights)[pdf_of]
    return Mixtures(mixtures.sum_by_pdf(kept.astype(int)), weights[kept], means[kept], variances[kept])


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
    pdf_of = mixtures.pdf_of
    rank = np.argsort(np.lexsort((-mixtures.weights, pdf_of))) - mixtures.starts[pdf_of]
    copies = 1 + (rank < (sizes - mixtures.sizes)[pdf_of])
    parents = np.repeat(np.arange(len(copies)), copies)
    side = np.where(np.diff(parents, prepend=-1) > 0, 1, -1) * (copies[parents] - 1)
    steps = SPLIT_DISTANCE * np.sqrt(mixtures.variances) * random.standard_normal(mixtures.means.shape)
    means = mixtures.means[parents] + side[:, None] * steps[parents]
    return Mixtures(sizes, (mixtures.weights / copies)[parents], means, mixtures.variances[parents])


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
        pool = mixtures.of_pdfs(occupancy.indices[row])
        weights = pool.weights * (occupancy.data[row] / occupancy.data[row].sum())[pool.pdf_of]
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
