"""Which source sounds stand in for each target phone, and why."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from xlkaldi.acoustic.hmm.inventory import Inventory
from xlkaldi.transfer.phone_matrix import PhoneMatrix


class PhoneState(NamedTuple):
    phone: str
    state: int


class StandIn(NamedTuple):
    """A source phone, or one state of it, counted from 0."""

    phone: str
    state: int | None = None


def corresponding_state(state: int, count: int, other_count: int) -> int:
    """The state, of `other_count`, that lies as far through a phone as `state` of `count` does."""
    return (2 * state + 1) * other_count // (2 * count)


@dataclass(frozen=True)
class PhoneMap:
    """Each target phone's stand-ins, which share its states in order. It holds for any topology.

    `scores` compares every target phone with every source phone, and `counts` has how often each was heard.
    """

    stand_ins: Mapping[str, tuple[StandIn, ...]]
    method: str = field(default="given", compare=False)
    scores: PhoneMatrix | None = field(default=None, compare=False, repr=False)
    counts: Mapping[str, int] = field(default_factory=dict, compare=False, repr=False)
    places: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)  # of a table's rows

    @classmethod
    def of_phones(cls, phones: Mapping[str, str]) -> "PhoneMap":
        """From one source phone for each target phone."""
        return cls({ours: (StandIn(theirs),) for ours, theirs in phones.items()})

    def changed(self, stand_ins: Mapping[str, tuple[StandIn, ...]]) -> "PhoneMap":
        """A copy in which these phones have these stand-ins."""
        return replace(self, stand_ins={**self.stand_ins, **stand_ins})

    def states(self, phone: str, target: Inventory, source: Inventory) -> list[PhoneState]:
        """The source state for each state of `phone`. Silences and noises map to the source's silence."""
        spoken = not target.by_phone[phone] & target.nonspeech
        parts = self.stand_ins[phone] if spoken else (StandIn(source.unit(source.silence).phone),)
        count = target.states_of(phone)
        chain = [
            PhoneState(part.phone, corresponding_state(n, count, source.states_of(part.phone)))
            if part.state is None
            else PhoneState(part.phone, part.state)
            for part in parts
            for n in range(count)
        ]
        # The outer states are those that meet the neighbours, so a sequence keeps its first and its last.
        return [chain[n * (len(chain) - 1) // max(count - 1, 1)] for n in range(count)]
