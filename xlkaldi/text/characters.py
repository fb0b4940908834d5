"""One spelling for characters that look alike, and which marks and capitals a text uses as letters."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

import regex

from xlkaldi.text.garbage import MAY_HAVE_NOTES, is_garbage, without_brackets

ZERO_WIDTH_SPACE = "\u200b"

_ODD_SPACES = "\v\f\x85\u00a0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
# The zero-width joiner and non-joiner stay: Persian and the Indic scripts spell with them.
_INVISIBLE = "\u00ad\u034f\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"
_PLAIN = str.maketrans(
    dict.fromkeys(_ODD_SPACES, " ")
    | dict.fromkeys(_INVISIBLE, "")
    | dict.fromkeys("‘’‛", "'")
    | dict.fromkeys("\u2010\u2011", "-")
)
_PARTING_NOTHING = regex.compile(r"(?<![^\s,;])\u200b+|\u200b+(?![^\s\pM,;])|(?<=\u200b)\u200b+")

# Orthographies write glottal stops, length, tone and clitics with these.
LETTER_LIKE = "':-=?"
_CLICKS = "!|#/≠‡"
# Juǀʼhoan writes a click's voice or nasality before it.
_CLICK_ONSET = regex.compile(rf"(?:[gnGN](?=[!|]'?\p{{Ll}}))?([{_CLICKS}]{{1,2}})'?\pL(?!.*[|/]$)")
_CLICK_INSIDE = regex.compile(r"(?<=\p{Ll}\pM*)[!|#]{1,2}(?=\p{Ll})")
_SYMBOL_INSIDE = regex.compile(r"(?<=\pL\pM*)[+@$%&*~°](?=\pL)")
_STOP_INSIDE = regex.compile(r"\pL\pM*\.[\p{Ll}\p{Lm}]")
_INNER_CAPITAL = regex.compile(r"\p{LC}.*\p{Lu}")
_BARE = regex.compile(r"""[^.,;"(\[«»“”„¿¡…](?:.*[^.,;!"()\[\]«»“”„¿¡…])?""")
_WHOLLY_BRACKETED = regex.compile(r"(?:\[[^\[\]]++\][ .,;?!]*+)+")
# The languages that speakers most often switch to, where their codes are unlike the end of a word.
_COMMON_TAGS = frozenset({"eng", "fra", "spa", "por", "deu", "nld", "rus"})
_TAG = regex.compile(r"([:_/#])([a-z]{2,3}|[A-Z]{2,3})(?=\W*$)")
# A colon for length follows a vowel.
_LIKELY_TAG = regex.compile("[b-df-hj-np-tv-z]?:[a-z]{2,3}|.:(en|es|fr|pt)")
_CHEROKEE = regex.compile(r"\p{Cherokee}+")

_FEWEST_WORDS = 2
_LEAST_SHARE = 0.03  # of the distinct words
# Shares of the running words. The first is what slips of typing reach in a long text.
_SLIPS, _CLICK_SHARE, _HYPHEN_SHARE, _STOP_SHARE = 0.001, 0.01, 0.05, 0.2
_MOST_RESTARTS = 0.25  # of the words that end in a hyphen, if it is a letter
_LEAST_TAGGED = 0.8  # of the words with a colon inside, if it marks tags and not length
_LEAST_DOTLESS = 0.2  # for each i; Turkish has about 0.6
_ENOUGH_DOTTED = 50  # no Turkish text has so many i without one ı


def clean(text: str) -> str:
    """`text` in NFC, with plain spaces, apostrophes and hyphens, and without invisible marks.

    A zero-width space stays where it may part two words. NFKC would be wrong here: it turns `ʰ` into `h`.
    """
    text = text.translate(_PLAIN)
    return unicodedata.normalize("NFC", _PARTING_NOTHING.sub("", text) if ZERO_WIDTH_SPACE in text else text)


def split_at_breaks(tokens: Iterable[str]) -> list[str]:
    """`tokens` parted at each zero-width space, for where no lexicon can tell which words are spelt with one."""
    return " ".join(tokens).replace(ZERO_WIDTH_SPACE, " ").split()


class Conventions:
    """How a text is written: which marks are letters or tags, and which small letter goes with I.

    It is learnt from `sentences` as they were typed. If there is a `vocabulary`, it must spell with a mark too.
    `initials`, `medials` and `finals` are the marks that are letters in those places.
    """

    def __init__(self, sentences: Iterable[Sequence[str]], vocabulary: Collection[str], language: str | None) -> None:
        lines = [clean(" ".join(each)) for each in sentences if each]
        bracketed = [line for line in lines if _WHOLLY_BRACKETED.fullmatch(line) and not is_garbage(line)]
        self._brackets_hold_speech = 2 * len(bracketed) > len(lines)
        spoken = [_bare_words(self.unbracketed(line)) for line in lines]
        self._sentences, self._vocabulary = spoken, vocabulary
        self._tags = _COMMON_TAGS | _language_tags({word for each in spoken for word in each})
        typed = Counter(word for each in spoken for word in each)
        self._counts = Counter[str]()
        for word, count in typed.items():
            if any(map(str.isalpha, word := self.untagged(word))) and word.lower() != "!sil":
                self._counts[word] += count
        self._marked = [word for word in self._counts if not word.isalpha()]

        used = set("".join(vocabulary))
        marks = [mark for mark in LETTER_LIKE if not vocabulary or mark in used]
        symbols, clicks = self._symbols(), self._clicks()
        self.initials = {mark for mark in marks if self._is_letter(mark, 0)} | symbols | clicks
        self.finals = {mark for mark in marks if self._is_letter(mark, -1)} | symbols
        self.medials = symbols | clicks
        if self._are_common(filter(_STOP_INSIDE.search, self._marked), _STOP_SHARE):  # the IPA's syllable break
            self.medials.add(".")
        self.has_inner_capitals = any(map(has_inner_capital, vocabulary)) or (
            not vocabulary and self._are_many(filter(has_inner_capital, self._counts))
        )
        self.has_dotless_i = _has_dotless_i("".join([*self._counts, *vocabulary]), language)

    def lower(self, word: str) -> str:
        word = word.replace("İ", "i").replace("I\u0307", "i")
        word = (word.replace("I", "ı") if self.has_dotless_i else word).lower()
        if word.isascii():
            return word
        # Cherokee is written in what Unicode calls its capitals.
        return unicodedata.normalize("NFC", _CHEROKEE.sub(lambda found: found[0].upper(), word))

    def unbracketed(self, line: str) -> str:
        """`line` without its square brackets, if they hold all of it and of most other lines, as they do phonetics."""
        if not (self._brackets_hold_speech and _WHOLLY_BRACKETED.fullmatch(line)):
            return line
        return regex.sub(r"\[([^\]]*)\]", lambda found: found[0] if is_garbage(found[0]) else f"{found[1]} ", line)

    def untagged(self, token: str) -> str:
        """`token` less the code of a language at its end, as in `merci:fra`."""
        tag = None if token.isalpha() else _TAG.search(token)
        if tag and tag[2].lower() in (self._tags if tag[1] == ":" else _COMMON_TAGS if tag.start() else ()):
            return token[: tag.start()] + token[tag.end() :]
        return token

    @cached_property
    def spoken(self) -> set[str]:
        """The words outside brackets, in lower case."""
        return {self.lower(word).strip("?:") for word in self._counts}

    def _are_many(self, words: Iterable[str], share: float = _LEAST_SHARE) -> bool:
        return len(list(words)) >= max(_FEWEST_WORDS, share * len(self._counts))

    def _are_common(self, words: Iterable[str], share: float) -> bool:
        counts = [self._counts[word] for word in words]
        return len(counts) >= _FEWEST_WORDS and sum(counts) >= share * self._counts.total()

    def _is_letter(self, mark: str, edge: int) -> bool:
        at_edge = [word for word in self._marked if word[edge] == mark]
        if mark == "'":
            # After a Hebrew letter, Unicode takes it for a geresh.
            is_geresh = edge != 0 and any(regex.search(r"\p{WB=Hebrew_Letter}'$", word) for word in at_edge)
            return (is_geresh or self._are_common(at_edge, _SLIPS)) and not _apostrophes_pair_up(self._sentences)
        if mark == "-":
            listed = sum(word[edge] == mark for word in self._vocabulary)
            if edge == 0:
                return self._are_many(at_edge)
            is_usual = self._are_many(at_edge) and self._are_common(at_edge, _HYPHEN_SHARE)
            is_listed = listed >= max(_FEWEST_WORDS, _HYPHEN_SHARE * len(self._vocabulary))
            return (is_usual or is_listed) and not _hyphens_break_off(self._sentences)
        if mark == "=" or edge == 0:
            return self._are_common(at_edge, _SLIPS)
        inside = regex.compile(rf"[\pL\pM]{regex.escape(mark)}\pL")
        words = list(filter(inside.search, self._marked))
        return self._are_many(words, _LEAST_SHARE / 3) and self._are_common(words, _CLICK_SHARE / 2)

    def _clicks(self) -> set[str]:
        """A language with clicks has several, so a rare one counts too. Alone, `#` marks a topic."""
        onsets = {word: onset[1] for word in self._marked if (onset := _CLICK_ONSET.match(word))}
        inside = {word: click[0] for word in self._marked if (click := _CLICK_INSIDE.search(word))}
        onsets |= inside if self._are_many(inside) else {}
        listed = {word[0] for word in self._vocabulary if word[0] in _CLICKS and word.lower() != "!sil"}
        typed = set("".join(onsets.values()))
        has_clicks = (self._are_common(onsets, _CLICK_SHARE) and typed != {"#"}) or listed - {"#"}
        return listed | typed if has_clicks else listed

    def _symbols(self) -> set[str]:
        """Such as the `+` that is typed for ɨ."""
        words = defaultdict(list)
        for word in self._marked:
            for symbol in set(_SYMBOL_INSIDE.findall(word)):
                words[symbol].append(word)
        return {symbol for symbol in words if self._are_many(words[symbol]) and len(words[symbol]) > _FEWEST_WORDS}


def has_inner_capital(word: str) -> bool:
    """A capital after a click or a glottal stop, which have none, is the word's first."""
    return not word.islower() and not word.isupper() and bool(_INNER_CAPITAL.search(word))


def _bare_words(line: str) -> list[str]:
    tokens = split_at_breaks([without_brackets(line) if MAY_HAVE_NOTES.search(line) else line])
    return [word for token in tokens for word in ([token] if token.isalpha() else _BARE.findall(token)[:1])]


def _language_tags(words: Iterable[str]) -> set[str]:
    """The codes that follow colons, if hardly anything else does."""
    endings = (regex.search(r"(?:^|[\pL\pM]):(\pL[\w']*)", word.lower()) for word in words if ":" in word)
    found = list(filter(None, endings))
    tags = {each[1] for each in found if _LIKELY_TAG.fullmatch(each[0])} | _COMMON_TAGS
    return tags if sum(each[1] in tags for each in found) >= _LEAST_TAGGED * len(found) else set()


def _has_dotless_i(letters: str, language: str | None) -> bool:
    """The letters have the last word, since a folder named `tr` may hold any language's training speech."""
    dotless, dotted = letters.count("ı") + letters.count("İ"), letters.count("i")
    if language in ("tr", "az"):
        return dotless > 0 or dotted < _ENOUGH_DOTTED
    return dotless > _LEAST_DOTLESS * dotted


def _hyphens_break_off(sentences: Iterable[Sequence[str]]) -> bool:
    """Whether many words that end in a hyphen are started again, as in `puli- pulisi`."""
    restarts = [
        any(later.lower().startswith(word[:-1].lower()[:3]) for later in sentence[index + 1 : index + 3])
        for sentence in sentences
        for index, word in enumerate(sentence)
        if word.endswith("-") and word.strip("-")
    ]
    return sum(restarts) > _MOST_RESTARTS * len(restarts)


def _apostrophes_pair_up(sentences: Iterable[Sequence[str]]) -> bool:
    """Whether most apostrophes at the edges of words open and close quotations."""
    counts = Counter[str]()
    for sentence in sentences:
        edges = "".join("(" * word.startswith("'") + ")" * word.rstrip(":?").endswith("'") for word in sentence)
        counts.update(all=len(edges), paired=2 * edges.count("()"))
    return counts["paired"] > 0.7 * counts["all"]
