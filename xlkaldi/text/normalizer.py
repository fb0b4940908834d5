"""From tokens as people type them to the words of a vocabulary."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence

from xlkaldi.text.characters import clean
from xlkaldi.text.garbage import EVENT_TAG, UNKNOWN, is_marked_word, without_stretches
from xlkaldi.text.languages import find_language
from xlkaldi.text.numerals import Numerals

# Orthographies write glottal stops, length, tone and clitics with these.
_LETTER_LIKE = "':-=?"
_NEVER_LETTERS = '.,;"()[]'
# Accents typed as quotes, and the style and skin tones that follow an emoji.
_OTHER_MARKS = "`´\ufe0e\ufe0f" + "".join(map(chr, range(0x1F3FB, 0x1F400)))
_JOINERS = "\u200c\u200d"
_SILENCE = frozenset({"<s>", "</s>", "<eps>", "<sil>", "[sil]", "[silence]", "!sil"})
_LOOSE_SPELLING = str.maketrans("ʼʻꞌ`´", "'''''", _JOINERS)
# No word has more marks than this at one edge; the limit keeps a row of dashes cheap.
_MOST_EDGE_MARKS = 3


class Normalizer:
    """Drops capitals and punctuation, except where the vocabulary spells words with them.

    If `language` is the code or English name of one that we know, numerals that the vocabulary lacks are spelt out.
    With a vocabulary, that needs all of the number's words to be in it, since the language may be just a folder's name.
    """

    def __init__(self, vocabulary: Collection[str] | None = None, language: str | None = None) -> None:
        vocabulary = vocabulary or ()
        known_language = find_language(language or "")
        self._numerals = Numerals(known_language) if known_language else None
        self._exact = {clean(word): word for word in sorted(vocabulary)} | {word: word for word in vocabulary}
        # Lower-case spellings come last, so that they win over names.
        by_case = sorted(self._exact, key=lambda word: (word == word.lower(), word))
        self._by_lower_case = {_loose(word): self._exact[word] for word in by_case}
        self._by_upper_case = {_loose(word).upper(): self._exact[word] for word in by_case}
        spellings = [word for word in self._exact if any(map(str.isalpha, word)) and not EVENT_TAG.fullmatch(word)]
        self._initials = {word[0] for word in spellings} - set(_NEVER_LETTERS)
        self._finals = {word[-1] for word in spellings} - set(_NEVER_LETTERS)
        self._medials = {letter for word in spellings for letter in word[1:-1]} - set(_NEVER_LETTERS)
        self._has_inner_capitals = any(_has_inner_capital(word) for word in spellings)
        self._seen: dict[str, tuple[str, ...]] = {}

    def words(self, tokens: Sequence[str]) -> tuple[str, ...]:
        """The words of `tokens`, in the vocabulary's own spelling. Unknown words stay, in lower case."""
        tokens = self.joined(tokens)
        for token in tokens:
            if token not in self._seen:
                self._seen[token] = self.token_words(token)
        return tuple(word for token in tokens for word in self._seen[token])

    def joined(self, tokens: Sequence[str]) -> Sequence[str]:
        """`tokens`, with the parts of each numeral in one, and with stretches marked as garbage made unknown."""
        tokens = without_stretches(tokens)
        return self._numerals.joined(tokens) if self._numerals else tokens

    def token_words(self, token: str) -> tuple[str, ...]:
        """The words of one of the `joined` tokens, for callers that keep their own cache."""
        words, waiting = list[str](), clean(token).split()[::-1]
        while waiting:
            words += self._resolve(waiting.pop(), waiting)
        return tuple(words)

    def _resolve(self, token: str, waiting: list[str]) -> list[str]:
        """The pieces of a token that has several words go back on the stack `waiting`."""
        if token in self._exact:
            return [self._exact[token]]
        if is_marked_word(token):
            return [self._known(token.strip(_NEVER_LETTERS)) or UNKNOWN]
        if token.isalpha():
            return [self._known(token) or self._without_capitals(token)]
        if token.lower() in _SILENCE:
            return []
        if tag := EVENT_TAG.fullmatch(token.rstrip(".,;!?")):
            return [self._known(tag[0]) or tag[0]]
        letters = [index for index, character in enumerate(token) if not _is_punctuation(character)]
        if not letters:
            return []
        start, end = letters[0], letters[-1] + 1
        for spelling in _trimmings(token, start, end):
            if word := self._known(spelling):
                return [word]
        for index in range(start, end):
            if self._separates_words(token, index):
                waiting += filter(None, reversed(token.split(token[index])))
                return []
        if parts := self._known_parts(token[start:end]) or self._spelt_out(token[start:end]):
            return parts
        if start and token[start - 1] in self._initials:
            start -= 1
        if token[end : end + 1] in self._finals:
            end += 1
        return [self._without_capitals(token[start:end])]

    def _known(self, spelling: str) -> str | None:
        word = (
            self._exact.get(spelling)
            or self._exact.get(_lower(spelling[:1]) + spelling[1:])
            or self._by_lower_case.get(_loose(spelling))
        )
        if word is None and spelling != spelling.lower():
            # A capital can stand for several letters: I for Turkish ı, SS for German ß.
            return self._by_upper_case.get(_loose(spelling).upper())
        return word

    def _separates_words(self, token: str, index: int) -> bool:
        mark = token[index]
        if not _is_punctuation(mark) or mark in _JOINERS:
            return False
        if token[index : index + 2] == "--":
            return True
        in_number = token[index - 1].isdigit() and token[index + 1].isdigit()
        return not (in_number or mark in _LETTER_LIKE or mark in self._medials)

    def _known_parts(self, spelling: str) -> list[str]:
        """The known words that a compound or a contraction consists of, or nothing."""
        pieces = re.split(f"([{re.escape(_LETTER_LIKE)}])", spelling)
        parts, marks = pieces[::2], pieces[1::2]
        # A mark that the vocabulary spells with tells words apart, so dropping it could give another word.
        if not self._medials.intersection(marks) and (word := self._known("".join(parts))):
            return [word]
        words = []
        for before, part, after in zip(["", *marks], parts, [*marks, ""], strict=True):
            word = (self._known(part + after) if after else None) or (self._known(before + part) if before else None)
            if word is None and not self._medials.intersection({before, after} - {"-"}):
                word = self._known(part)
            if word is None:
                return []
            words.append(word)
        return words

    def _spelt_out(self, numeral: str) -> list[str]:
        """The first reading of `numeral` that the vocabulary allows, or nothing."""
        if self._numerals and numeral[0].isdecimal():
            for reading in self._numerals.readings(numeral):
                words = self.token_words(reading)
                if not self._exact or all(word in self._exact for word in words):
                    return list(words)
        return []

    def _without_capitals(self, word: str) -> str:
        if self._has_inner_capitals and _has_inner_capital(word):
            return _lower(word[0]) + word[1:]
        return _lower(word)


def _trimmings(token: str, start: int, end: int) -> Iterator[str]:
    """`token` with ever more punctuation cut from its edges, down to `token[start:end]`."""
    firsts = range(max(0, start - _MOST_EDGE_MARKS), start + 1)
    lasts = range(end, min(len(token), end + _MOST_EDGE_MARKS) + 1)
    yield from sorted((token[first:last] for first in firsts for last in lasts), key=len, reverse=True)


def _is_punctuation(character: str) -> bool:
    category = unicodedata.category(character)
    # Sk is left out because it holds the tone letters.
    return category[0] == "P" or category in ("Sm", "Sc", "So", "Cc", "Cf") or character in _OTHER_MARKS


def _has_inner_capital(word: str) -> bool:
    return not word.isupper() and any(map(str.isupper, word[1:]))


def _lower(word: str) -> str:
    return unicodedata.normalize("NFC", word.replace("İ", "i").lower())


def _loose(word: str) -> str:
    return _lower(word).translate(_LOOSE_SPELLING)
