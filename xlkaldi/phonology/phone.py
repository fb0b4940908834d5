"""A phone with its tone, and parsing a word's transcription, with or without spaces, into phones."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from xlkaldi.phonology.features import describe
from xlkaldi.phonology.ipa import (
    DIACRITICS,
    LETTERS,
    ONSETS,
    PROSODY,
    SILENCE_NAMES,
    TIE_BARS,
    TONE_LETTERS,
    Segment,
    decompose,
    is_combining,
    join_tones,
    read_ipa,
    spell,
)

SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
RAISED = str.maketrans("0123456789₀₁₂₃₄₅₆₇₈₉", SUPERSCRIPTS * 2)
# A tone changed by sandhi follows the word's own: after a raised minus, or in letters with the stem on the left.
_CHANGED_LETTERS = "꜒꜓꜔꜕꜖"
SANDHI_MARKS = f"⁻⁽⁾{_CHANGED_LETTERS}"
# A lone plain digit is left out: X-SAMPA and practical alphabets write phones with them.
TONE = re.compile(f"[{TONE_LETTERS}][{TONE_LETTERS}ˀ]*|[{SUPERSCRIPTS}]{{1,4}}|[1-5]{{2,3}}")
_TONE_MARKS = TONE_LETTERS + SUPERSCRIPTS + SANDHI_MARKS
_ANY_MARK = re.compile(f"[{_TONE_MARKS}1-5]")
_PART = re.compile(f"[{_TONE_MARKS}][{_TONE_MARKS}ˀ]*|[1-5]{{2,3}}(?:[-⁻][1-5]{{1,3}})?")
_WITH_SANDHI = re.compile(f"([^{_TONE_MARKS}]+)([{_TONE_MARKS}]*[{SANDHI_MARKS}][{_TONE_MARKS}]*)")
_LEVELS = str.maketrans("HML", "˦˧˨")
_FINAL = re.compile(f"(.*?)_?((?<![A-Z])[HML]{{1,3}}|[0-9₀-₉{SUPERSCRIPTS}]{{1,3}}|[{TONE_LETTERS}]+)")

_DIACRITIC = f"[\u0300-\u035b\u035d-\u0360\u0362-\u036f\u1dc0-\u1dff{''.join(DIACRITICS)}]"
_VOWEL = f"[{''.join(letter for letter, segment in LETTERS.items() if segment.is_vowel)}]"
_AFFRICATE = f"t\u032a?[sʃɕʂɬ]|d\u032a?[zʒʑʐɮ]|t\u0320ʃ|d\u0320ʒ|ʈʂ|ɖʐ|pf|bv|[kɡŋqɢɴ][{TIE_BARS}]?[ʘǀǁǃǂ]"
_TONE = f"[{TONE_LETTERS}][{TONE_LETTERS}ˀ]*|[0-9]+"
# ⁿ between two letters starts the second: prenasalisation is far more common than nasal release.
_DIACRITICS = f"(?:(?!ⁿ[^{PROSODY}]){_DIACRITIC})*"
_OFFGLIDE = f"{_VOWEL}(?={_DIACRITIC}*\u032f){_DIACRITICS}"
_UNSPACED_PHONE = re.compile(
    f"{_TONE}|[{PROSODY}]"
    f"|[{''.join(ONSETS)}]?(?:{_VOWEL}{_DIACRITICS}(?:{_OFFGLIDE})*|(?:{_AFFRICATE}|.){_DIACRITICS})(?:[{TIE_BARS}].{_DIACRITICS})*"
)
_LONGEST_PHONE = 4


@dataclass(frozen=True, order=True)
class Phone:
    """A canonical, toneless `symbol` and a `tone` in tone letters or digits. `parse` makes one from any spelling."""

    symbol: str
    tone: str = ""

    @staticmethod
    @lru_cache(maxsize=4096)
    def parse(text: str) -> "Phone":
        """The phone that `text` writes. A name that is not IPA, such as `AH0`, becomes the symbol as it stands."""
        if len(text.split()) != 1:
            raise ValueError(f"{text!r} is not one phone")
        reading = read_ipa(text.strip())
        if reading is None:
            return Phone(unicodedata.normalize("NFC", text.strip()))
        letters, tone = reading
        return Phone(spell(letters), tone)

    def __str__(self) -> str:
        return self.symbol + self.tone

    @property
    def features(self) -> tuple[Segment, ...]:
        """The articulatory features of each segment, in order; none if the symbol is not IPA."""
        return describe(self.symbol)

    @property
    def is_ipa(self) -> bool:
        return bool(self.features)


def with_whole_tones(tokens: Iterable[str]) -> list[str]:
    """Each run of tone marks as one token, the tone as it is spoken, after its vowel: ¹ ³ ⁻ ³ ⁵ becomes ³⁵."""
    if not _ANY_MARK.search("".join(tokens := list(tokens))):
        return tokens
    pieces = [piece for token in tokens for piece in _sandhi_apart(token)]
    runs: list[tuple[bool, str]] = []
    for piece, following in zip(pieces, [*pieces[1:], ""], strict=False):
        in_run = bool(runs) and runs[-1][0]
        is_part = bool(_PART.fullmatch(piece) or (in_run and piece == "ˀ" and _PART.fullmatch(following)))
        if is_part and in_run and TONE.fullmatch(_spoken(runs[-1][1] + piece) or "˧"):
            piece = runs.pop()[1] + piece
        runs.append((is_part, piece))
    whole = [spoken for is_tone, text in runs if (spoken := _spoken(text) if is_tone else text)]
    is_before = bool(whole) and whole[0][0] in _TONE_MARKS and not TONE.fullmatch(whole[-1])
    return _moved_after_vowels(whole) if is_before else whole


def tones_follow_syllables(transcriptions: Sequence[Sequence[str]]) -> bool:
    """Whether a lexicon ends its syllables with tones, as in `m a n 3`, `m a n³⁵` or `m a H`.

    One entry can't tell: a digit or a capital may name a phone, and a nasal may have a tone of its own.
    """
    ends = [tokens for tokens in transcriptions if tokens and _FINAL.fullmatch(tokens[-1])]
    if 2 * len(ends) <= len(transcriptions):
        return False
    toned = sum(any(map(_is_nucleus, with_tones_apart(tokens))) and _starts_plainly(tokens[0]) for tokens in ends)
    on_vowels = sum(
        _is_nucleus(tokens[-2]) and bool(Phone.parse(tokens[-2]).tone) and not _FINAL.fullmatch(tokens[-1])
        for tokens in transcriptions
        if len(tokens) > 1
    )
    return 10 * toned > 9 * len(ends) and 10 * on_vowels < len(ends)


def with_tones_apart(tokens: Sequence[str]) -> list[str]:
    """For a lexicon whose tones follow syllables: each as a token that can only be a tone."""
    apart = []
    for token in tokens:
        found = _FINAL.fullmatch(token)
        if found and (not found[1] or Phone.parse(found[1]).is_ipa) and not Phone.parse(found[1] or "a").tone:
            apart += [found[1], found[2].translate(RAISED).translate(_LEVELS)]
        else:
            apart.append(token)
    return list(filter(None, apart))


def _sandhi_apart(token: str) -> Sequence[str]:
    return found.groups() if (found := _WITH_SANDHI.fullmatch(token)) else [token]


def _spoken(run: str) -> str:
    changed = "".join(mark for mark in run if mark in _CHANGED_LETTERS)
    last = re.split("[-⁻]", re.sub("[⁽⁾]", "", run))[-1]
    tone = changed.translate(str.maketrans(_CHANGED_LETTERS, TONE_LETTERS)) or last
    return tone.translate(RAISED) if "-" in run else tone


def _moved_after_vowels(tokens: list[str]) -> list[str]:
    moved, waiting = [], list[str]()
    for token in tokens:
        if TONE.fullmatch(token):
            waiting.append(token)
        else:
            moved.append(token)
            if _is_nucleus(token):
                moved, waiting = moved + waiting, []
    return moved + waiting


def _is_nucleus(token: str) -> bool:
    return any(segment.is_syllabic for segment in Phone.parse(token).features)


def _starts_plainly(token: str) -> bool:
    """Whether a word's first phone is no numbered name, such as p1 or 7."""
    return not _FINAL.fullmatch(token) or any(map(_is_nucleus, with_tones_apart([token])))


def split_unspaced(text: str) -> list[str]:
    """The tokens of IPA written without spaces, for `parse_tokens`.

    Affricates, tied letters and a vowel with its non-syllabic offglide stay together; other letters stand alone.
    """
    # An apostrophe that follows no obstruent marks stress, not an ejective.
    characters = re.sub("(?<![ptʈckqfθsʃʂɕxχɬʷʲ])ʼ", "ˈ", decompose(text))
    characters = re.sub("(?<=[0-9])-(?=[0-9])", "⁻", characters)
    return [token.translate(RAISED) for token in _UNSPACED_PHONE.findall(characters) if token != "-"]


@lru_cache(maxsize=4096)
def spans_phones(token: str) -> bool:
    """Whether `token` is IPA that cannot be one phone: it is too long, or has a consonant before a vowel."""
    characters = decompose(token)
    others = set(characters).difference(LETTERS, DIACRITICS, ONSETS, PROSODY, TONE_LETTERS, SANDHI_MARKS, "0123456789-")
    if token in SILENCE_NAMES or not all(map(is_combining, others)):
        return False
    letters = [character for character in characters if character in LETTERS]
    return len(letters) > _LONGEST_PHONE or any(
        LETTERS[second].is_vowel and not LETTERS[first].is_vowel and first not in "jwɥ"
        for first, second in pairwise(letters)
    )


def parse_tokens(tokens: Iterable[str]) -> tuple[Phone, ...]:
    """The phones of one word. A tone on its own joins the last syllable's nucleus; a diacritic, the last phone."""
    phones: list[Phone] = []
    for token in with_whole_tones(tokens):
        if not token.strip(PROSODY + TIE_BARS + "#"):
            continue
        if TONE.fullmatch(token) and (nucleus := _last_nucleus(phones)) is not None:
            phones[nucleus] = Phone.parse(phones[nucleus].symbol + join_tones(phones[nucleus].tone, decompose(token)))
        elif all(is_combining(mark) or mark in DIACRITICS for mark in token):
            if phones and (marked := Phone.parse(phones[-1].symbol + token + phones[-1].tone)).is_ipa:
                phones[-1] = marked
            elif not all(map(is_combining, token)):
                phones.append(Phone.parse(token))
        else:
            phones.append(Phone.parse(token))
    return tuple(phones)


def _last_nucleus(phones: list[Phone]) -> int | None:
    """Where a tone belongs: on the last vowel that has none, or else on a sonorant such as a bare nasal."""
    sonorant = None
    for index, phone in reversed(list(enumerate(phones))):
        if phone.tone and sonorant is not None:
            break
        if any(segment.is_syllabic for segment in phone.features):
            return index
        if sonorant is None and any(segment.is_sonorant for segment in phone.features):
            sonorant = index
    return sonorant
