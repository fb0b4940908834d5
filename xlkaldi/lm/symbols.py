"""The symbols of a language model that are not words, and what a word may look like."""

from collections.abc import Sequence

from xlkaldi.runtime.errors import InputError

SENTENCE_START = "<s>"
SENTENCE_END = "</s>"
UNKNOWN_WORD = "<unk>"
MARKERS = (SENTENCE_START, SENTENCE_END, UNKNOWN_WORD)

# Kaldi labels empty and back-off arcs with these, and stops at a model that has them as words.
_KALDI_LABELS = ("<eps>", "#0")


def check_word(word: str, place: object) -> None:
    """Raise `InputError` unless `word` can stand in an ARPA file that Kaldi compiles."""
    if word in _KALDI_LABELS:
        raise InputError(place, f"Kaldi reserves {word!r}, so it cannot be a word", "Remove or respell it")
    if word.split() != [word] or "\0" in word:
        raise InputError(place, f"the word {word!r} is empty or has a space or a null in it", "Remove or respell it")


def words_of(sentence: Sequence[str]) -> list[str]:
    """`sentence` without the `<s>` and `</s>` that text prepared for other tools may bring."""
    check_split(sentence)
    return [word for word in sentence if word not in (SENTENCE_START, SENTENCE_END)]


def check_split(words: object) -> None:
    if isinstance(words, str):
        raise TypeError("expected a sequence of words, not a string: split it first")
