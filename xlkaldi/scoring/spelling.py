"""Bringing references into the recogniser's spelling."""

import unicodedata
from collections.abc import Iterable

from xlkaldi.runtime.progress import log
from xlkaldi.scoring.scores import Transcripts
from xlkaldi.text import Normalizer
from xlkaldi.text.characters import split_at_breaks
from xlkaldi.text.garbage import is_no_word


def spelt_like(
    references: Transcripts, hypotheses: Transcripts, language: str | None = None
) -> dict[str, tuple[str, ...]]:
    """`references` without capitals and punctuation, except where the recogniser uses these as letters.

    Notes, noises and fragments are no words, unless the recogniser writes them.
    Numbers are spelt out if `language` is known, in the recogniser's words where it has a way to say them.
    """
    references = {key: split_at_breaks(words) for key, words in references.items()}
    vocabulary = {word for words in hypotheses.values() for word in words}
    tokens = {token for words in references.values() for token in words}
    if _marks(tokens) <= _marks(vocabulary):
        # Such a reference has no punctuation: "ka:" is a word, even if the recogniser only ever wrote "ka".
        recognised = {word.lower() for word in vocabulary}
        vocabulary |= {token for token in tokens - recognised if token.islower() and _marks([token])}
    normalizer, numbers = Normalizer(vocabulary, language, references.values()), Normalizer(None, language)
    spoken = {
        key: tuple(word for word in normalizer.words(words) if word in vocabulary or not is_no_word(word))
        for key, words in references.items()
    }
    if normalizer.changes:
        log.info("In the reference, %s", normalizer.changes)
    unheard_numbers = {
        word: normalizer.words(numbers.token_words(word))
        for word in set[str]().union(*spoken.values()) - vocabulary
        if word[0].isdecimal() and not any(map(str.isalpha, word))
    }
    return spoken | {
        key: tuple(part for word in words for part in unheard_numbers.get(word, [word]))
        for key, words in spoken.items()
        if not unheard_numbers.keys().isdisjoint(words)
    }


def _marks(words: Iterable[str]) -> set[tuple[str, bool, bool]]:
    """Each punctuation mark or symbol, with whether it opens and whether it closes its word."""
    return {
        (character, index == 0, index == len(word) - 1)
        for word in words
        if not word.isalpha()
        for index, character in enumerate(word)
        if unicodedata.category(character)[0] in "PS"
    }
