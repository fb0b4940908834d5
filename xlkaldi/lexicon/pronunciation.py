"""One way to say a word."""

from dataclasses import dataclass

from xlkaldi.phonology import Phone


@dataclass(frozen=True)
class Pronunciation:
    """`guessed` means that a program made it, and nobody has checked it."""

    phones: tuple[Phone, ...]
    probability: float = 1.0
    guessed: bool = False
