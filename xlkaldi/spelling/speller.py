"""What every way of pronouncing a word offers."""

from collections.abc import Collection
from typing import Protocol

from xlkaldi.phonology import Phone
from xlkaldi.runtime.errors import InputError

Phones = tuple[Phone, ...]


class Speller(Protocol):
    def say(self, words: Collection[str]) -> dict[str, Phones]:
        """The phones of those `words` that it can pronounce whole."""

    def refusal(self, word: str) -> InputError:
        """Why `say` left `word` out."""
