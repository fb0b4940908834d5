"""The units that a model tells apart, their ids in Kaldi, and their HMM topology."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from xlkaldi.kaldi.hmm import count_states
from xlkaldi.phonology import Phone

POSITIONS = "BIES"  # first, inner, last and only phone of a word
SHORTEST_PHONE_SECONDS = 0.033


class Unit(NamedTuple):
    """A phone with its place in the word, its tone and its language; each of the three may be empty."""

    phone: str
    position: str = ""
    tone: str = ""
    language: str = ""

    def __str__(self) -> str:
        marks = (f"@{self.language}" if self.language else "") + (f"_{self.position}" if self.position else "")
        return f"{Phone(self.phone, self.tone)}{marks}"


SILENCE, GARBAGE = Unit("sil"), Unit("spn")


@dataclass(frozen=True, order=True)
class TaggedPhone(Phone):
    """A phone of one language, whose units are not those of the same phone in another."""

    language: str = ""


def _unit(phone: Phone, position: str) -> Unit:
    if isinstance(phone, TaggedPhone) and phone.symbol not in (SILENCE.phone, GARBAGE.phone):
        return Unit(phone.symbol, position, phone.tone, phone.language)
    return Unit(phone.symbol, position, phone.tone)


def units_of(phones: Sequence[Phone]) -> list[Unit]:
    """The units of one word."""
    positions = "S" if len(phones) == 1 else "B" + "I" * (len(phones) - 2) + "E"
    return [_unit(phone, position) for phone, position in zip(phones, positions, strict=True)]


@dataclass(frozen=True)
class Inventory:
    """Units with ids from 1, in order. Id 0 is the context beyond an utterance's edge."""

    units: tuple[Unit, ...]
    topology: str
    nonspeech: frozenset[int]  # silences and noises
    silence: int  # the one that may come between words

    @classmethod
    def for_phones(cls, phones: Iterable[Phone], frame_rate: int = 100) -> "Inventory":
        spoken = sorted({_unit(phone, position) for phone in phones for position in POSITIONS})
        units = (SILENCE, GARBAGE, *spoken)
        nonspeech = frozenset(n for n, unit in enumerate(units, 1) if unit.phone in (SILENCE.phone, GARBAGE.phone))
        return cls(units, left_to_right(range(1, len(units) + 1), frame_rate), nonspeech, 1)

    def at_frame_rate(self, frame_rate: int) -> "Inventory":
        """The same units, with our topology for that rate."""
        return replace(self, topology=left_to_right(range(1, len(self.units) + 1), frame_rate))

    @cached_property
    def ids(self) -> dict[Unit, int]:
        return {unit: n for n, unit in enumerate(self.units, 1)}

    @cached_property
    def by_phone(self) -> dict[str, frozenset[int]]:
        """The ids of each phone's units."""
        groups: dict[str, set[int]] = {}
        for n, unit in enumerate(self.units, 1):
            groups.setdefault(unit.phone, set()).add(n)
        return {phone: frozenset(ids) for phone, ids in groups.items()}

    @cached_property
    def phone_numbers(self) -> np.ndarray:
        """Indexed by id: the place of the unit's phone in `by_phone`, from 1."""
        numbers = np.zeros(len(self.units) + 1, np.int16)
        for number, ids in enumerate(self.by_phone.values(), 1):
            numbers[list(ids)] = number
        return numbers

    @property
    def spoken_phones(self) -> list[str]:
        return [phone for phone, ids in self.by_phone.items() if not ids & self.nonspeech]

    @property
    def phones(self) -> list[Phone]:
        """The spoken phones, with each of their tones."""
        return sorted({Phone(unit.phone, unit.tone) for unit, n in self.ids.items() if n not in self.nonspeech})

    @cached_property
    def state_counts(self) -> np.ndarray:
        """Emitting states, indexed by id."""
        counts = count_states(self.topology)
        return np.array([counts.get(n, 0) for n in range(len(self.units) + 1)])

    @cached_property
    def is_speech(self) -> np.ndarray:
        """Indexed by id."""
        return np.array([n > 0 and n not in self.nonspeech for n in range(len(self.units) + 1)])

    def grouped_by(self, key: Callable[[Unit], Hashable]) -> list[frozenset[int]]:
        """The ids of the units that have each value of `key`."""
        groups: dict[Hashable, set[int]] = {}
        for unit, unit_id in self.ids.items():
            groups.setdefault(key(unit), set()).add(unit_id)
        return list(map(frozenset, groups.values()))

    def unit(self, unit_id: int) -> Unit:
        return self.units[unit_id - 1]

    def states_of(self, phone: str) -> int:
        return int(self.state_counts[min(self.by_phone[phone])])

    def to_json(self) -> dict[str, Any]:
        units = ["\t".join(unit) for unit in self.units]
        return {"units": units, "topology": self.topology, "nonspeech": sorted(self.nonspeech), "silence": self.silence}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Inventory":
        units = tuple(Unit(*fields.split("\t")) for fields in stored["units"])
        return cls(units, stored["topology"], frozenset(stored["nonspeech"]), stored["silence"])


def symbol_table(symbols: Iterable[object]) -> str:
    """The content of a `phones.txt` or `words.txt`, with ids from 0."""
    return "".join(f"{symbol} {n}\n" for n, symbol in enumerate(symbols))


def left_to_right(units: Iterable[int], frame_rate: int) -> str:
    """The same chain of states for every unit id: three at 100 frames a second, and two at 50."""
    count = min(max(round(SHORTEST_PHONE_SECONDS * frame_rate), 1), 3)
    leave = 0.25 if count == 3 else 0.5
    states = "".join(
        f"<State> {n} <PdfClass> {n} <Transition> {n} {1 - leave} <Transition> {n + 1} {leave} </State>\n"
        for n in range(count)
    )
    return (
        f"<Topology>\n<TopologyEntry>\n<ForPhones>\n{' '.join(map(str, units))}\n</ForPhones>\n"
        f"{states}<State> {count} </State>\n</TopologyEntry>\n</Topology>\n"
    )
