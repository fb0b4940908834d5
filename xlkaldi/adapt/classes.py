"""Regression classes: which leaves share a transform."""

from collections.abc import Sequence

import numpy as np

from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.acoustic.statistics import Moments
from xlkaldi.phonology import Phone

Levels = Sequence[np.ndarray]  # a class number for every leaf; each level divides the classes of the one before

MOST_CLASSES = 256
LEAVES_PER_CLASS = 3  # at least, on average


def regression_tree(model: AcousticModel) -> Levels:
    """All leaves, then speech and silence, then twice as many clusters of like means at each level."""
    from scipy.cluster.hierarchy import fcluster, linkage

    mixtures, is_speech = model.mixtures, model.spoken_leaves
    by_leaf = Moments(
        mixtures.sum_by_leaf(Moments.of_gaussians(mixtures.weights, mixtures.means, mixtures.variances).rows)
    )
    merges = linkage(by_leaf.means / np.sqrt(by_leaf.pooled_variance), "ward")
    depth = min(len(is_speech) // LEAVES_PER_CLASS, MOST_CLASSES).bit_length()
    return _nested([is_speech, *(fcluster(merges, 2**n, "maxclust") * is_speech for n in range(1, depth))])


def phonetic_classes(model: AcousticModel) -> Levels:
    """All leaves, then speech and silence, vowels and consonants, kinds of each, and phones."""
    phones = [model.inventory.unit(unit).phone for unit in model.leaf_units]
    is_speech = model.spoken_leaves
    kinds = [_kind(phone) if spoken else ("", "") for phone, spoken in zip(phones, is_speech, strict=True)]
    return _nested([is_speech, *np.array(kinds).T, np.array(phones)])


def _kind(phone: str) -> tuple[str, str]:
    segments = Phone(phone).features
    if not segments:
        return "", ""
    if vowels := [segment for segment in segments if segment.is_vowel]:
        return "vowel", "front" if vowels[0].backness < 0.5 else "back"
    return "consonant", segments[-1].manner


def _nested(labels: Sequence[np.ndarray]) -> Levels:
    levels = [np.zeros(len(labels[0]), int)]
    for label in labels:
        numbers = np.unique(label, return_inverse=True)[1]
        levels.append(np.unique(levels[-1] * len(label) + numbers, return_inverse=True)[1])
    return levels
