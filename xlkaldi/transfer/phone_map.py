"""Which source states stand in for each target state."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from xlkaldi.lang.inventory import Inventory
from xlkaldi.phonology import distance


class PhoneState(NamedTuple):
    phone: str
    state: int


@dataclass(frozen=True)
class PhoneMap:
    """From each state of each target phone to source states, with weights that sum to one."""

    states: Mapping[PhoneState, Mapping[PhoneState, float]]

    def best(self, target: PhoneState) -> PhoneState:
        options = self.states[target]
        return max(options, key=options.__getitem__)

    @classmethod
    def from_phones(cls, phones: Mapping[str, str], target: Inventory, source: Inventory) -> "PhoneMap":
        """State by state along each pair of phones. Silences and noises map to the source's silence."""
        states = {}
        for phone in target.by_phone:
            other = phones[phone] if phone in target.spoken_phones else source.unit(source.silence).phone
            count, other_count = target.states_of(phone), source.states_of(other)
            for state in range(count):
                states[PhoneState(phone, state)] = {
                    PhoneState(other, (2 * state + 1) * other_count // (2 * count)): 1.0
                }
        return cls(states)


def map_by_articulation(target: Inventory, source: Inventory, seconds: Mapping[str, float]) -> PhoneMap:
    """Each target phone to the nearest source phone. One heard for few `seconds` counts as further off."""

    def best(phone: str) -> str:
        costs = {other: distance(phone, other) + 0.6 * math.exp(-seconds[other] / 10) for other in source.spoken_phones}
        return min(costs, key=costs.__getitem__)

    return PhoneMap.from_phones({phone: best(phone) for phone in target.spoken_phones}, target, source)
