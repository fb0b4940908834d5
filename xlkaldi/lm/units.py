"""Sentences of words as sentences of characters or phones."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from xlkaldi.lexicon import Lexicon
from xlkaldi.lm.symbols import UNKNOWN_WORD, words_of

WORD_GAP = "<space>"


def characters(sentence: Sequence[str]) -> list[str]:
    """Each character with its combining marks, and `<space>` between words."""
    return [unit for word in words_of(sentence) for unit in (WORD_GAP, *_characters(word))][1:]


def phones(sentence: Sequence[str], lexicon: Lexicon) -> list[str]:
    """The likeliest pronunciation of each word, or the first of equals. A word that has none is one `<unk>`."""
    units: list[str] = []
    for word in words_of(sentence):
        if word in lexicon:
            units += map(str, max(lexicon[word], key=lambda entry: entry.probability).phones)
        else:
            units.append(UNKNOWN_WORD)
    return units


@lru_cache(100_000)
def _characters(word: str) -> tuple[str, ...]:
    if word == UNKNOWN_WORD:
        return (word,)
    units: list[str] = []
    for character in word:
        if units and unicodedata.combining(character):
            units[-1] += character
        else:
            units.append(character)
    return tuple(units)
