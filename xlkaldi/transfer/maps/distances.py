"""Distances between diagonal Gaussians. Arguments broadcast, and their last axis is the dimension."""

from collections.abc import Callable

import numpy as np

from xlkaldi.transfer.maps.phone_models import PhoneModels

Gaussians = tuple[np.ndarray, np.ndarray]  # means, variances
Distance = Callable[[Gaussians, Gaussians], np.ndarray]


def bhattacharyya(first: Gaussians, second: Gaussians, mean_weight: float = 0.5) -> np.ndarray:
    """`mean_weight` shares the distance between its mean and variance terms; one half gives the plain distance."""
    (mean, variance), (other_mean, other_variance) = first, second
    average = (variance + other_variance) / 2
    mean_term = ((mean - other_mean) ** 2 / average).sum(-1) / 8
    variance_term = (np.log(average).sum(-1) - (np.log(variance).sum(-1) + np.log(other_variance).sum(-1)) / 2) / 2
    return 2 * (mean_weight * mean_term + (1 - mean_weight) * variance_term)


def mahalanobis(first: Gaussians, second: Gaussians) -> np.ndarray:
    """Squared, for each dimension on average, under the geometric mean of the two variances."""
    (mean, variance), (other_mean, other_variance) = first, second
    return ((mean - other_mean) ** 2 / np.sqrt(variance * other_variance)).mean(-1)


def kullback_leibler(first: Gaussians, second: Gaussians) -> np.ndarray:
    """The log-likelihood lost, for each frame of `first`, by modelling it with `second`."""
    (mean, variance), (other_mean, other_variance) = first, second
    spread = ((variance + (mean - other_mean) ** 2) / other_variance - 1).sum(-1)
    return (spread + np.log(other_variance).sum(-1) - np.log(variance).sum(-1)) / 2


def symmetric_kullback_leibler(first: Gaussians, second: Gaussians) -> np.ndarray:
    return kullback_leibler(first, second) + kullback_leibler(second, first)


def state_distances(target: PhoneModels, source: PhoneModels, distance: Distance) -> np.ndarray:
    """(target phones, source phones, states), between like-numbered states; NaN for a state never heard."""
    by_phone = zip(target.means, target.variances, strict=True)
    values = np.array([distance(gaussians, (source.means, source.variances)) for gaussians in by_phone])
    return np.where((target.frames[:, None] > 0) & (source.frames > 0), values, np.nan)
