"""Running text as sentences of words."""

import os
import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import cache
from itertools import chain, pairwise

from xlkaldi.text.characters import clean
from xlkaldi.text.files import stream_lines
from xlkaldi.text.normalizer import Normalizer

_END = ""  # stands among the words where a sentence ends
_MOST_REMEMBERED_TOKENS = 500_000
_ENDING_NAMES = re.compile(
    r"FULL STOP|(QUESTION|EXCLAMATION) MARK|DANDA|HORIZONTAL ELLIPSIS|TIBETAN MARK \w* ?SHAD|KHMER SIGN KHAN"
    r"|MYANMAR SIGN SECTION|MUCAAD|CHEIKHEI"
)
# These open a sentence, or stand inside a word.
_OTHER_NAMES = re.compile(r"INVERTED|INITIAL|ARMENIAN (QUESTION|EXCLAMATION)")
_INITIALS = re.compile(r"\W*((?:[^\W\d]\.)+)\W*")


def read_sentences(
    path: str | os.PathLike[str],
    *,
    encoding: str = "utf-8",
    vocabulary: Collection[str] | None = None,
    language: str | None = None,
    normalize: bool = True,
) -> Iterator[tuple[str, ...]]:
    """The sentences of a text file, which may be gzipped, with their words as `Normalizer` gives them.

    A sentence ends at a line's end or at the sentence punctuation of any script, and none is empty. Without
    `normalize`, each line is one sentence and its tokens stay as they are. The file is read as the result is used.
    """
    lines = map(str.split, stream_lines(path, encoding))
    if not normalize:
        yield from map(tuple, filter(None, lines))
        return
    normalizer = Normalizer(vocabulary, language)
    words_of = _WordsAndEnds(normalizer).__getitem__
    for tokens in lines:
        words = (*chain.from_iterable(map(words_of, normalizer.joined(tokens))), _END)
        start = 0
        while start < len(words):
            end = words.index(_END, start)
            if end > start:
                yield words[start:end]
            start = end + 1


class _WordsAndEnds(dict[str, tuple[str, ...]]):
    """Each token's words, with `_END` after any that ends a sentence."""

    def __init__(self, normalizer: Normalizer) -> None:
        self._words = normalizer.token_words

    def __missing__(self, token: str) -> tuple[str, ...]:
        if len(self) >= _MOST_REMEMBERED_TOKENS:
            self.clear()
        self[token] = words = self._words(token) if token.isalnum() else self._with_ends(clean(token))
        return words

    def _with_ends(self, token: str) -> tuple[str, ...]:
        words = self._words(token)
        ends = list(_sentence_ends().finditer(token))
        if not ends or _is_initials(token):
            return words
        cuts = [0, *(end.end() for end in ends), len(token)]
        pieces = [self._words(token[start:stop]) for start, stop in pairwise(cuts)]
        if tuple(chain.from_iterable(pieces)) != words:
            # A mark inside the token is one of its letters, so only the last can end a sentence.
            ends, pieces = ([], [words]) if pieces[-1] else (ends[-1:], [words, ()])
        for index, end in enumerate(ends):
            if not (pieces[index] and pieces[index][-1].endswith(end[0])):
                pieces[index] += (_END,)
        return tuple(chain.from_iterable(pieces))


def _is_initials(token: str) -> bool:
    """Whether `token` is like `J.` or `e.g.`."""
    initials = _INITIALS.fullmatch(token)
    return bool(initials and (initials[1].isupper() or initials[1].count(".") > 1))


@cache
def _sentence_ends() -> re.Pattern[str]:
    names = {mark: unicodedata.name(mark) for mark in map(chr, range(0x20000)) if unicodedata.category(mark) == "Po"}
    marks = "".join(
        mark for mark, name in names.items() if _ENDING_NAMES.search(name) and not _OTHER_NAMES.search(name)
    )
    # Greek asks with a semicolon.
    return re.compile(rf"(?!(?<=\d)\.\d)[{marks}]+|(?<=[\u0370-\u03ff]);")
