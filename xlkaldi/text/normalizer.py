"""From tokens as people type them to the words of a vocabulary."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

import regex

from xlkaldi.runtime.progress import some_of
from xlkaldi.text import garbage
from xlkaldi.text.characters import (
    LETTER_LIKE,
    ZERO_WIDTH_SPACE,
    Conventions,
    clean,
    has_inner_capital,
    split_at_breaks,
)
from xlkaldi.text.garbage import EVENT_TAG, FRAGMENT, NOISE, UNKNOWN, is_garbage, is_marked_word
from xlkaldi.text.numerals import Numerals, find_language

_NEVER_LETTERS = '.,;"()[]'
# Sk is left out because it holds the tone letters. Accents are typed as quotes, and the rest follow an emoji.
_MARK = r"[\pP\p{Sm}\p{Sc}\p{So}\p{Cc}\p{Cf}`´\ufe0e\ufe0f\p{Emoji_Modifier}]"
_LETTERS = regex.compile(rf"(?!{_MARK}).(?:.*(?!{_MARK}).)?")
_LETTER = r"[\p{WB=ALetter}\p{WB=Hebrew_Letter}]"
# Unicode's rules for word breaks (UAX 29: WB4 to WB7c, and WB13), except that a full stop ends a word.
_JOINING = regex.compile(
    r"[\p{WB=ALetter}\p{WB=Format}\p{WB=ZWJ}\u200c\p{WB=ExtendNumLet}]"
    rf"|(?<={_LETTER}\pM*)[\p{{WB=MidLetter}}`´](?={_LETTER})"
    r'|(?<=\p{WB=Hebrew_Letter}\pM*)"(?=\p{WB=Hebrew_Letter})'
    r"|(?<=\d).(?=\d)"
)
# A geresh, the raised dot for length, and the joiner of Malayalam's final consonants. Greek's raised dot is a pause.
_FINAL_LETTERS = regex.compile(r"(?:\p{WB=ALetter}|(?<!\p{Greek}{2}\pM*)·|(?<=\p{ccc=Virama})\u200d)*")
_BETWEEN_PARTS = regex.compile(rf"([{regex.escape(LETTER_LIKE)}`´\p{{WB=ExtendNumLet}}])")
# Armenian's marks of intonation, and the stroke that stretches Arabic, stand inside words and spell nothing.
_ORNAMENTS = dict.fromkeys(map(ord, "՛՜՞ـ"))
_LOOSE_SPELLING = str.maketrans("ʼʻꞌ`´׳״ς‧", "''''''\"σ·", f"\u200c\u200d{ZERO_WIDTH_SPACE}") | _ORNAMENTS
_SILENCE = frozenset({"<s>", "</s>", "<eps>", "<sil>", "[sil]", "[silence]", "!sil"})
_CHAT_CODE = regex.compile(r"&[+=-]\pL")
_SIGNED_NUMBER = regex.compile(r"(?<!\S)(?:\p{Sc} ?(\d[\d.,]*\b)(?!\S\w)|(\d[\d.,]*+) ?[%‰°\p{Sc}](?!\w))")
_SENTENCE_PUNCTUATION = regex.compile(r'^[\p{Ps}\p{Pi}\p{Pf}"¿¡.,…—–]+|(?!:)[\p{Term}\p{Pe}\p{Pi}\p{Pf}"…—–]{1,5}$')
_UNSPACED = regex.compile(r"[\p{Line_Break=Complex_Context}\p{Line_Break=Ideographic}]{25}")
# No word has more marks than this at one edge; the limit keeps a row of dashes cheap.
_MOST_EDGE_MARKS = 3
_MOST_PARTS = 8  # of a word that is spelt with zero-width spaces
_EXAMPLES, _LONGEST_EXAMPLE = 2, 30


class Normalizer:
    """Drops capitals, punctuation and notes, except where the vocabulary spells words with them.

    If `language` is the code or English name of one that we know, numerals that the vocabulary lacks are spelt out.
    With a vocabulary, that needs all of the number's words to be in it, since the language may be just a folder's name.
    `sample` is sentences as typed, which show what marks are letters. In `prose`, round brackets hold words.
    """

    def __init__(
        self,
        vocabulary: Collection[str] | None = None,
        language: str | None = None,
        sample: Iterable[Sequence[str]] = (),
        prose: bool = False,
    ) -> None:
        vocabulary = vocabulary or ()
        known_language = find_language(language or "")
        self._numerals = Numerals(known_language) if known_language else None
        self._prose = prose
        self._exact = {clean(word): word for word in sorted(vocabulary)} | {word: word for word in vocabulary}
        spellings = [word for word in self._exact if any(map(str.isalpha, word)) and not is_garbage(word)]
        self._conventions = Conventions(sample, spellings, known_language.code if known_language else None)
        # Lower-case spellings come last, so that they win over names.
        by_case = sorted(self._exact, key=lambda word: (word == word.lower(), word))
        self._by_lower_case = {self._loose(word): self._exact[word] for word in by_case}
        self._by_upper_case = {_in_capitals(loose): word for loose, word in self._by_lower_case.items()}
        self._initials = {word[0] for word in spellings} - set(_NEVER_LETTERS)
        self._finals = {word[-1] for word in spellings} - set(_NEVER_LETTERS)
        self._medials = {letter for word in spellings for letter in word[1:-1]} - set(_NEVER_LETTERS)
        self._medials |= self._conventions.medials
        self._seen: dict[str, tuple[str, ...]] = {}
        self._changes: dict[str, dict[str, None]] = defaultdict(dict)

    @property
    def changes(self) -> str:
        """What was changed so far, besides capitals and sentence punctuation, with examples. It may be empty."""
        return "; ".join(f"{kind}: {some_of(list(examples), _EXAMPLES)}" for kind, examples in self._changes.items())

    def words(self, tokens: Sequence[str]) -> tuple[str, ...]:
        """The words of `tokens`, in the vocabulary's own spelling. Unknown words stay, in lower case."""
        tokens = self.joined(tokens)
        for token in tokens:
            if token not in self._seen:
                self._seen[token] = self.token_words(token)
        return tuple(word for token in tokens for word in self._seen[token])

    def joined(self, tokens: Sequence[str]) -> Sequence[str]:
        """`tokens`, with the parts of each numeral in one, and with a mark for each note and each marked stretch."""
        if garbage.MAY_HAVE_NOTES.search(line := " ".join(tokens)):
            line = " ".join(garbage.without_stretches(self._conventions.unbracketed(clean(line)).split()))
            tokens = garbage.without_notes(line, self._was_said, self._exact, self._record).split()
        tokens = self._numerals.joined(tokens) if self._numerals else tokens
        if not self._prose and _SIGNED_NUMBER.search(line):
            return _SIGNED_NUMBER.sub(self._with_unknown_sign, " ".join(tokens)).split()
        return tokens

    def token_words(self, token: str) -> tuple[str, ...]:
        """The words of one of the `joined` tokens, for callers that keep their own cache."""
        return tuple(word for each in clean(token).split() for part in self._parted(each) for word in self._read(part))

    def _record(self, kind: str, example: str) -> None:
        self._changes[kind][example if len(example) <= _LONGEST_EXAMPLE else f"{example[:_LONGEST_EXAMPLE]}…"] = None

    def _was_said(self, aside: str) -> bool:
        """Round brackets hold notes and spoken words alike. Only the latter occur elsewhere too."""
        if self._prose:
            return True
        parts = split_at_breaks([aside])
        words = [found[0] for part in parts if (found := _LETTERS.search(part)) and not found[0].isdecimal()]
        known = [
            word for word in words if self._known(word) or self._conventions.lower(word) in self._conventions.spoken
        ]
        return not words or 2 * len(known) > len(words)

    def _with_unknown_sign(self, number: regex.Match[str]) -> str:
        """The sign of `50%` was said, but we don't know how."""
        if self._known(number[0]) or not self._numerals:
            return number[0]
        self._record("signs taken for unknown words", number[0])
        return f"{number[1] or number[2]} {UNKNOWN} "

    def _parted(self, token: str) -> Iterator[str]:
        """A zero-width space parts words, unless a word of the vocabulary has it, or its parts alone are no words."""
        if ZERO_WIDTH_SPACE not in token:
            yield token
            return
        parts, start = token.split(ZERO_WIDTH_SPACE), 0
        while start < len(parts):
            ends = range(min(len(parts), start + _MOST_PARTS), start + 1, -1)
            end = next((end for end in ends if self._is_one_word(parts[start:end])), start + 1)
            if start:
                self._changes["words parted at"]["zero-width spaces"] = None
            yield ZERO_WIDTH_SPACE.join(parts[start:end])
            start = end

    def _is_one_word(self, parts: Sequence[str]) -> bool:
        word = self._known_within(ZERO_WIDTH_SPACE.join(parts))
        return word is not None and (ZERO_WIDTH_SPACE in word or not all(map(self._known_within, parts)))

    def _known_within(self, token: str) -> str | None:
        letters = _LETTERS.search(token)
        return letters and next(filter(None, map(self._known, _trimmings(token, *letters.span()))), None)

    def _read(self, token: str) -> list[str]:
        if token in self._exact:
            return [self._exact[token]]
        if (untagged := self._conventions.untagged(token)) != token and not self._known_within(token):
            self._record("tags removed", token)
            token = untagged
        words = self._words([token])
        self._record_change(token if token.isalpha() else _SENTENCE_PUNCTUATION.sub("", token), words)
        return words

    def _record_change(self, typed: str, words: Sequence[str]) -> None:
        change = f"{typed} → {' '.join(words)}"
        if not words:
            if regex.fullmatch(r"[\pS%&#@]+", typed):
                self._record("signs left out", typed)
        elif FRAGMENT in words and typed != FRAGMENT:
            self._record("broken-off words set aside", typed)
        elif words[0].isalpha() and not any(map(str.isalpha, typed)):
            self._record("numbers spelt out", change)
        elif len(words) > 1:
            self._record("words split", change)
        elif not is_garbage(words[0]) and _marks_in(typed) > _marks_in(words[0]):
            self._record("marks removed", change)
        elif _UNSPACED.search(typed):
            self._record("text with no spaces taken for one word", typed)

    def _words(self, tokens: Sequence[str]) -> list[str]:
        words, waiting = list[str](), list(reversed(tokens))
        while waiting:
            words += filter(None, self._resolve(waiting.pop(), waiting))
        return words

    def _resolve(self, token: str, waiting: list[str]) -> list[str]:
        """The pieces of a token that has several words go back on the stack `waiting`."""
        if token in self._exact:
            return [self._exact[token]]
        if is_marked_word(token) and "@" not in self._conventions.medials.intersection(token):
            return [self._known(token.strip(_NEVER_LETTERS)) or UNKNOWN]
        if token.isalpha():
            return [self._known(token) or self._without_capitals(token)]
        if token.lower() in _SILENCE:
            return []
        if tag := EVENT_TAG.fullmatch(token.rstrip(".,;!?")):
            return [self._known(tag[0]) or tag[0]]
        if _CHAT_CODE.match(token):
            return [NOISE if token[1] == "=" else FRAGMENT]
        if not (letters := _LETTERS.search(token)):
            return []
        start, end = self._with_edge_letters(token, *letters.span())
        is_broken_off = token[end : end + 2].count("-") == 1 and token[end] == "-" and not token[end - 1].isdecimal()
        for spelling in _trimmings(token, start, end + is_broken_off):
            if word := self._known(spelling):
                return [word]
        for index in range(*letters.span()):
            if self._separates_words(token, index):
                waiting += filter(None, reversed(token.split("--" if token[index] == "-" else token[index])))
                return []
        if is_broken_off:
            return [FRAGMENT]
        if parts := self._known_parts(token[start:end]) or self._spelt_out(token[start:end]):
            return parts
        if start == letters.start() > 0 and token[start - 1] in self._initials:
            start -= 1
        if end == letters.end() and token[end : end + 1] in self._finals:
            end += 1
        return [self._without_capitals(token[start:end])]

    def _with_edge_letters(self, token: str, start: int, end: int) -> tuple[int, int]:
        """The span, widened over the marks that are surely letters."""
        if token[start:end].isdecimal():
            return start, end
        earliest = max(0, start - _MOST_EDGE_MARKS)
        initials = self._conventions.initials
        # A click may have a glottal stop after it, and one is typed ||.
        if token[start - 1 : start] == "'" and start > 1 and token[start - 2] in self._conventions.medials & initials:
            start -= 1
        while start > earliest and token[start - 1] in self._conventions.medials & initials:
            start -= 1
        if start and token[start - 1] in initials and token[start] not in initials:
            start -= 1
        end = found.end() if (found := _FINAL_LETTERS.match(token, end)) else end
        return start, end + (token[end : end + 1] in self._conventions.finals)

    def _known(self, spelling: str) -> str | None:
        word = (
            self._exact.get(spelling)
            or self._exact.get(self._without_first_capital(spelling))
            or self._by_lower_case.get(self._loose(spelling))
        )
        if word is None and spelling != spelling.lower() and not self._conventions.has_dotless_i:
            # Capitals can stand for several spellings: SS for German ß, and Greek ones have no accents.
            return self._by_upper_case.get(self._loose(spelling).upper())
        return word

    def _separates_words(self, token: str, index: int) -> bool:
        mark = token[index]
        if token[index : index + 2] == "--":
            return True
        return not (
            _LETTERS.match(mark) or mark in LETTER_LIKE or mark in self._medials or _JOINING.match(token, index)
        )

    def _known_parts(self, spelling: str) -> list[str]:
        """The known words that a compound or a contraction consists of, or nothing."""
        pieces = _BETWEEN_PARTS.split(spelling)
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
                words = self._words(split_at_breaks([clean(reading)]))
                if not self._exact or all(word in self._exact for word in words):
                    return words
        return []

    def _without_capitals(self, word: str) -> str:
        word = word.translate(_ORNAMENTS)
        if self._conventions.has_inner_capitals and has_inner_capital(word):
            return self._without_first_capital(word)
        return self._conventions.lower(word)

    def _without_first_capital(self, word: str) -> str:
        first = next((index for index, each in enumerate(word, 1) if each.lower() != each.upper()), 0)
        return self._conventions.lower(word[:first]) + word[first:]

    def _loose(self, word: str) -> str:
        return self._conventions.lower(word).translate(_LOOSE_SPELLING)


def _trimmings(token: str, start: int, end: int) -> Iterator[str]:
    """`token` with ever more punctuation cut from its edges, down to `token[start:end]`."""
    firsts = range(max(0, start - _MOST_EDGE_MARKS), start + 1)
    lasts = range(end, min(len(token), end + _MOST_EDGE_MARKS) + 1)
    yield from sorted((token[first:last] for first in firsts for last in lasts), key=len, reverse=True)


def _marks_in(word: str) -> int:
    return (
        0 if word.isascii() and word.isalpha() else len(regex.findall(rf"(?![\u200b-\u200d])(?:{_MARK}|[ʼʻꞌـ])", word))
    )


def _in_capitals(word: str) -> str:
    if word.isascii() or not regex.fullmatch(r"\p{Greek}{2,}", word):
        return word.upper()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", word).replace("\u0301", "").upper())
