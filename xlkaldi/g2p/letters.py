"""The letters of a word, as the models see them."""

import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator

from xlkaldi.text import clean


def letters_of(word: str) -> str:
    """Accents and the parts of a Hangul syllable count as letters, so that what is learned of one carries over."""
    return unicodedata.normalize("NFD", clean(word))


def is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")


def with_their_marks(text: str) -> list[str]:
    """`text` cut before each character that is not a combining mark."""
    clusters: list[str] = []
    for character in text:
        if clusters and is_mark(character):
            clusters[-1] += character
        else:
            clusters.append(character)
    return clusters


def batches_by(shapes: Iterable[Hashable], size: int) -> Iterator[list[int]]:
    """The indices of equal `shapes`, at most `size` at a time. Such batches need no padding."""
    groups = defaultdict(list)
    for index, shape in enumerate(shapes):
        groups[shape].append(index)
    for indices in groups.values():
        for start in range(0, len(indices), size):
            yield indices[start : start + size]
