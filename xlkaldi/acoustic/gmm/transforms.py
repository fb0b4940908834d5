"""Transforms of the features: LDA and MLLT for all speech, and fMLLR for each speaker."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np
import scipy.linalg

from xlkaldi.acoustic.gmm.statistics import sum_by
from xlkaldi.acoustic.hmm.aligner import align
from xlkaldi.acoustic.hmm.alignment import Alignment
from xlkaldi.acoustic.hmm.lang import Lang
from xlkaldi.acoustic.hmm.tree import Tree
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.features.space import splice
from xlkaldi.features.speech import Shard, Speech

BLOCK_FRAMES = 512
MLLT_SWEEPS = 20
FMLLR_PRIOR_FRAMES = 200.0
FMLLR_SWEEPS = 10
BATCH_SPEAKERS = 16
Transforms = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Scatter:
    """Covariances within and between classes, and the weighted count of frames behind them."""

    within: np.ndarray
    between: np.ndarray
    count: float

    def __add__(self, other: "Scatter") -> "Scatter":
        """Pooled by their counts. Neither's classes are told apart from the other's."""
        share = other.count / (self.count + other.count)
        within, between = (
            ours + share * (theirs - ours)
            for ours, theirs in ((self.within, other.within), (self.between, other.between))
        )
        return Scatter(within, between, self.count + other.count)

    def projection(self, dimension: int, shrinkage: float = 0.0) -> np.ndarray:
        """(dimension, D), whitening the within-class covariance after moving it towards its diagonal."""
        variances = np.diag(self.within) + 1e-6 * np.trace(self.within) / len(self.within) + 1e-10
        within = (1 - shrinkage) * self.within + np.diag(variances - (1 - shrinkage) * np.diag(self.within))
        size = len(within)
        _, vectors = scipy.linalg.eigh(self.between, within, subset_by_index=(max(size - dimension, 0), size - 1))
        return vectors.T[::-1].copy()


@dataclass(frozen=True, eq=False)
class _Sums:
    counts: np.ndarray
    by_class: np.ndarray
    products: np.ndarray

    def __add__(self, other: "_Sums") -> "_Sums":
        return _Sums(self.counts + other.counts, self.by_class + other.by_class, self.products + other.products)


def class_scatter(
    speech: Speech, alignments: Sequence[Alignment], tree: Tree, unit_weights: np.ndarray, context: int
) -> Scatter:
    """Of front-end frames spliced with `context` neighbours, each weighted by its unit."""
    sums = reduce(add, speech.map(_sum, alignments, tree=tree, unit_weights=unit_weights, context=context))
    total, mean = sums.counts.sum(), sums.by_class.sum(0) / sums.counts.sum()
    explained = sums.by_class.T @ (sums.by_class / np.maximum(sums.counts, 1e-10)[:, None]) / total
    return Scatter(sums.products / total - explained, explained - np.outer(mean, mean), total)


def _sum(shard: Shard, alignment: Alignment, tree: Tree, unit_weights: np.ndarray, context: int) -> _Sums:
    frames = np.concatenate([splice(utterance, context) for utterance in shard.utterances()])
    weights, leaves = unit_weights[alignment.units].astype(np.float32), alignment.pdfs(tree)
    roots = np.sqrt(weights)[:, None]
    frames *= roots
    by_class = sum_by(leaves, frames * roots, tree.pdf_count).astype(float)
    return _Sums(np.bincount(leaves, weights, tree.pdf_count), by_class, (frames.T @ frames).astype(float))


@dataclass(frozen=True, eq=False)
class RowStatistics:
    """Define the objective `count · log|det A| + Σᵢ (wᵢ·linearᵢ - wᵢ·quadraticᵢ·wᵢ / 2)` over rows wᵢ of [A b]."""

    count: float
    linear: np.ndarray  # (D, E), where E is D, or D + 1 with an offset b
    quadratic: np.ndarray  # (D, E, E)

    @classmethod
    def of_vectors(
        cls, count: float, vectors: np.ndarray, precisions: np.ndarray, pulls: np.ndarray
    ) -> "RowStatistics":
        """`vectors` is (N, E); `precisions` and `pulls` (mean times precision) are (N, D) and already weighted."""
        size = vectors.shape[1]
        rows, columns = np.triu_indices(size)
        packed = np.zeros((len(rows), precisions.shape[1]))
        for start in range(0, len(vectors), BLOCK_FRAMES):
            block = np.ascontiguousarray(vectors[start : start + BLOCK_FRAMES].T)
            packed += (block[rows] * block[columns]) @ precisions[start : start + BLOCK_FRAMES]
        quadratic = np.empty((precisions.shape[1], size, size))
        quadratic[:, rows, columns] = quadratic[:, columns, rows] = packed.T
        return cls(count, (pulls.T @ vectors).astype(float), quadratic)

    def __add__(self, other: "RowStatistics") -> "RowStatistics":
        return RowStatistics(self.count + other.count, self.linear + other.linear, self.quadratic + other.quadratic)


def best_transforms(problems: list[RowStatistics], sweeps: int) -> np.ndarray:
    """(problems, D, E), starting from the identity. Solving many at once spreads numpy's overhead."""
    counts = np.array([problem.count for problem in problems])
    quadratic = np.stack([problem.quadratic for problem in problems], axis=1)
    dimension, _, size, _ = quadratic.shape
    ridge = 1e-9 * np.trace(quadratic, axis1=2, axis2=3)[..., None, None] / size + 1e-10
    inverses = np.linalg.inv(quadratic + ridge * np.eye(size))
    centres = (inverses @ np.stack([problem.linear for problem in problems], axis=1)[..., None])[..., 0]
    transforms = np.tile(np.eye(dimension, size), (len(problems), 1, 1))
    for _ in range(sweeps):
        inverse = np.linalg.inv(transforms[..., :dimension])
        for row in range(dimension):
            cofactors = inverse[:, :, row, None]
            direction = inverses[row, :, :, :dimension] @ cofactors
            curvature = (cofactors * direction[:, :dimension]).sum((1, 2))
            slope = (cofactors[..., 0] * centres[row, :, :dimension]).sum(1)
            step = (np.copysign(np.sqrt(slope**2 + 4 * curvature * counts), slope) - slope) / (2 * curvature)
            new = step[:, None] * direction[..., 0] + centres[row]
            change = (new - transforms[:, row])[:, None, :dimension] @ inverse
            inverse -= cofactors * (change / (1 + change[:, :, row, None]))  # Sherman-Morrison
            transforms[:, row] = new
    return transforms


def estimate_mllt(model: AcousticModel, speech: Speech, alignments: Sequence[Alignment]) -> np.ndarray:
    return best_transforms([reduce(add, speech.map(_statistics, alignments, model=model))], MLLT_SWEEPS)[0]


def refit_mllt(model: AcousticModel, speech: Speech, alignments: Sequence[Alignment]) -> tuple[AcousticModel, Speech]:
    rotation = estimate_mllt(model, speech, alignments)
    mixtures = replace(model.mixtures, means=model.mixtures.means @ rotation.T)
    return replace(model, space=model.space.followed_by(rotation), mixtures=mixtures), speech.rotated(rotation)


def _statistics(shard: Shard, alignment: Alignment, model: AcousticModel) -> RowStatistics:
    spoken, mixtures = model.inventory.is_speech[alignment.units], model.mixtures
    frames = shard.frames()[spoken]
    shares = mixtures.posteriors(frames, alignment.pdfs(model.tree)[spoken]).tocoo()
    residuals = frames[shares.row] - mixtures.means.astype(np.float32)[shares.col]
    precisions = shares.data[:, None] / mixtures.variances.astype(np.float32)[shares.col]
    return RowStatistics.of_vectors(len(frames), residuals, precisions, np.zeros_like(precisions))


def estimate_fmllr(
    model: AcousticModel, speech: Speech, alignments: Sequence[Alignment], prior_frames: float | None = None
) -> Transforms:
    """By speaker. Each also gets `prior_frames` drawn from the model, so a brief speaker stays near the identity."""
    prior = _prior(model, FMLLR_PRIOR_FRAMES if prior_frames is None else prior_frames)
    shard_counts = Counter(speaker for shard in speech.shards for speaker in set(shard.speakers))
    spread = frozenset(speaker for speaker, count in shard_counts.items() if count > 1)
    transforms, pending = Transforms(), dict[str, RowStatistics]()
    for solved, parts in speech.map(_estimate, alignments, model=model, prior=prior, spread=spread):
        transforms |= solved
        for speaker, part in parts.items():
            pending[speaker] = pending.get(speaker, prior) + part
            shard_counts[speaker] -= 1
        # A speaker's statistics are forty times the size of their transform, so they don't wait for the end.
        finished = [speaker for speaker in pending if not shard_counts[speaker]]
        if len(finished) >= BATCH_SPEAKERS:
            transforms |= _solve({speaker: pending.pop(speaker) for speaker in finished[:BATCH_SPEAKERS]})
    return transforms | _solve(pending)


def refit_fmllr(model: AcousticModel, speech: Speech, alignments: Sequence[Alignment]) -> tuple[AcousticModel, Speech]:
    """The speech with new transforms. Its present ones only decide which Gaussians the frames belong to."""
    return model, speech.with_transforms(estimate_fmllr(model, speech, alignments))


def align_adapting(model: AcousticModel, lang: Lang, speech: Speech) -> tuple[Speech, list[Alignment]]:
    """Align with any model: in two passes, with fMLLR between them, if it is speaker-adaptive."""
    alignments = align(model.first_pass(), lang, speech)
    if model.unadapted is None:
        return speech, alignments
    for _ in range(2):
        _, speech = refit_fmllr(model, speech, alignments)
    return speech, align(model, lang, speech)


def _estimate(
    shard: Shard, alignment: Alignment, model: AcousticModel, prior: RowStatistics, spread: frozenset[str]
) -> tuple[Transforms, dict[str, RowStatistics]]:
    """Transforms of the speakers who are wholly in this shard, and statistics of the others."""
    spoken, mixtures = np.flatnonzero(model.inventory.is_speech[alignment.units]), model.mixtures
    shares = mixtures.posteriors(shard.frames()[spoken], alignment.pdfs(model.tree)[spoken])
    precisions = shares @ (1 / mixtures.variances).astype(np.float32)
    pulls = shares @ (mixtures.means / mixtures.variances).astype(np.float32)
    extended = np.pad(shard.frames(adapted=False)[spoken], ((0, 0), (0, 1)), constant_values=1)
    parts = {}
    for speaker, span in shard.speaker_spans.items():
        own = slice(*np.searchsorted(spoken, [span.start, span.stop]))
        parts[speaker] = RowStatistics.of_vectors(own.stop - own.start, extended[own], precisions[own], pulls[own])
    whole = {speaker: prior + part for speaker, part in parts.items() if speaker not in spread}
    return _solve(whole), {speaker: part for speaker, part in parts.items() if speaker in spread}


def _solve(by_speaker: dict[str, RowStatistics]) -> Transforms:
    speakers, transforms = list(by_speaker), Transforms()
    for start in range(0, len(speakers), BATCH_SPEAKERS):
        batch = speakers[start : start + BATCH_SPEAKERS]
        transforms |= zip(batch, best_transforms([by_speaker[speaker] for speaker in batch], FMLLR_SWEEPS), strict=True)
    return transforms


def _prior(model: AcousticModel, frames: float) -> RowStatistics:
    """The expected statistics of speech that the model itself generates."""
    mixtures, table = model.mixtures, model.hmms.table
    occupancy = np.zeros(len(mixtures.sizes))
    spoken = table.pdf[model.inventory.is_speech[table.unit]]
    occupancy[spoken] = model.occupancy[spoken] + 1
    weights = (frames * occupancy / occupancy.sum())[mixtures.pdf_of] * mixtures.weights
    precisions, dimension = weights[:, None] / mixtures.variances, mixtures.means.shape[1]
    extended = np.pad(mixtures.means, ((0, 0), (0, 1)), constant_values=1)
    statistics = RowStatistics.of_vectors(frames, extended, precisions, precisions * mixtures.means)
    statistics.quadratic[:, np.arange(dimension), np.arange(dimension)] += precisions.T @ mixtures.variances
    return statistics
