"""Turns a written sentence into the words that were spoken."""

import unicodedata

from xlkaldi.text import clean

WITHIN_WORDS = "'\u200c\u200d"


def spoken_words(sentence: str) -> list[str]:
    """Lower-case words without punctuation; none if a digit or symbol leaves it unclear what was said."""
    text = clean(sentence).replace("İ", "i").lower()
    if any(unicodedata.category(character)[0] in "NS" or character in "#%&*/@§" for character in text):
        return []
    text = "".join(c if c in WITHIN_WORDS or unicodedata.category(c)[0] in "LM" else " " for c in text)
    return [word for token in text.split() if (word := token.strip(WITHIN_WORDS))]
