"""One Gaussian for each state of each phone, and the distances by which two languages' phones are compared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from xlkaldi.acoustic.gmm.statistics import EventStatistics, Moments
from xlkaldi.acoustic.hmm.inventory import Inventory
from xlkaldi.acoustic.hmm.tree import CENTRE, STATE
from xlkaldi.transfer.phone_map import corresponding_state
from xlkaldi.transfer.source import Source

Gaussians = tuple[np.ndarray, np.ndarray]  # means, variances
Distance = Callable[[Gaussians, Gaussians], np.ndarray]
VARIANCE_SMOOTHING = 20  # frames


@dataclass(frozen=True, eq=False)
class PhoneModels:
    """`frames` is (phones, states); `means` and `variances` are (phones, states, dimensions)."""

    phones: tuple[str, ...]
    frames: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @classmethod
    def of_source(cls, source: Source, phones: Sequence[str], states: int) -> "PhoneModels":
        rows = source.statistics.monophone_states
        return cls._pool(source.model.inventory, rows[:, 1], rows[:, 2], source.statistics.monophones, phones, states)

    @classmethod
    def of_target(cls, inventory: Inventory, statistics: EventStatistics, states: int) -> "PhoneModels":
        numbers, events = inventory.phone_numbers[statistics.events[:, CENTRE]], statistics.events
        return cls._pool(inventory, numbers, events[:, STATE], statistics.moments, inventory.spoken_phones, states)

    @classmethod
    def _pool(
        cls,
        inventory: Inventory,
        phone_of_row: np.ndarray,
        state_of_row: np.ndarray,
        moments: Moments,
        phones: Sequence[str],
        states: int,
    ) -> "PhoneModels":
        most, numbers = int(inventory.state_counts.max()), {phone: n for n, phone in enumerate(inventory.by_phone, 1)}
        by_state = moments.grouped(phone_of_row.astype(int) * most + state_of_row, (len(numbers) + 1) * most)
        wanted = [
            numbers[phone] * most + corresponding_state(state, states, inventory.states_of(phone))
            for phone in phones
            for state in range(states)
        ]
        chosen, shape = Moments(by_state.rows[wanted]), (len(phones), states, -1)
        variances = chosen.variances(by_state.pooled_variance, VARIANCE_SMOOTHING).reshape(shape)
        return cls(tuple(phones), chosen.occupancy.reshape(shape[:2]), chosen.means.reshape(shape), variances)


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
