"""One way to say a word."""

from dataclasses import dataclass

from xlkaldi.phonology import Phone


@dataclass(frozen=True)
class Pronunciation:
    phones: tuple[Phone, ...]
    probability: float = 1.0
