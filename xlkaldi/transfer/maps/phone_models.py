"""One Gaussian for each state of each phone: the form in which two languages are compared."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xlkaldi.acoustic.statistics import EventStatistics, Moments
from xlkaldi.acoustic.tree import CENTRE, STATE
from xlkaldi.lang.inventory import Inventory
from xlkaldi.transfer.phone_map import corresponding_state
from xlkaldi.transfer.source import Source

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
