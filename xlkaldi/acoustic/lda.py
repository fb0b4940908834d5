"""Linear discriminant analysis of spliced frames, with tied states as the classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
import scipy.linalg

from xlkaldi.acoustic.alignment import Alignment
from xlkaldi.acoustic.statistics import sum_by
from xlkaldi.acoustic.tree import Tree
from xlkaldi.features.space import splice
from xlkaldi.features.speech import Shard, Speech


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
    weights, leaves = unit_weights[alignment.units].astype(np.float32), alignment.leaves(tree)
    roots = np.sqrt(weights)[:, None]
    frames *= roots
    by_class = sum_by(leaves, frames * roots, tree.leaf_count).astype(float)
    return _Sums(np.bincount(leaves, weights, tree.leaf_count), by_class, (frames.T @ frames).astype(float))
