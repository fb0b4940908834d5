"""Whether two sets of words are spelt alike, as those of one language are."""

import unicodedata
from collections.abc import Collection

from xlkaldi import lm

_MOST_WORDS = 5000
_HELD_OUT = 4  # one word in so many


def strangeness(words: Collection[str], known: Collection[str]) -> float:
    """How many times more the letters of `words` surprise a model of `known` than its own do. Accents don't count."""
    theirs, ours = _spelt(words), _spelt(known)
    learnt = [word for number, word in enumerate(ours) if number % _HELD_OUT]
    model = lm.train(learnt, 2, {letter for word in theirs + ours for letter in word}, smoothing="witten-bell")
    return lm.perplexity(model, theirs).ppl / lm.perplexity(model, ours[::_HELD_OUT]).ppl


def _spelt(words: Collection[str]) -> list[list[str]]:
    sample = sorted(words)[:: len(words) // _MOST_WORDS + 1]
    return [list(filter(str.isalpha, unicodedata.normalize("NFD", word.lower()))) or ["-"] for word in sample]
