"""The likely sounds of one letter, in any script."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache

from xlkaldi.lexicon.alphabets import opaque
from xlkaldi.phonology import Phone
from xlkaldi.phonology.chart import DIACRITICS, LETTERS, ONSETS, TONE_LETTERS
from xlkaldi.spelling.conventions import INDIC, LATIN, OTHER_SCRIPTS, ROMANISED, Sounds
from xlkaldi.spelling.letters import script_of

INHERENT_VOWEL = INDIC["a"][0]
_LOGOGRAPHIC = ("CJK", "IDEOGRAPHIC", "TANGUT", "EGYPTIAN", "CUNEIFORM")
_ABUGIDAS = """DEVANAGARI BENGALI GURMUKHI GUJARATI ORIYA TAMIL TELUGU KANNADA MALAYALAM SINHALA MYANMAR KHMER TIBETAN
    BALINESE JAVANESE SUNDANESE BUGINESE TAGALOG CHAKMA LIMBU LEPCHA"""
_VIRAMA = 9  # a combining class
_VOWEL_MARKS = {"\u0303": "\u0303", "\u0328": "\u0303", "\u0304": "ː"}
_TONE_MARK = re.compile("MAI (EK|THO|TR?I|CH?ATT?AWA)$")


def is_logographic(letter: str) -> bool:
    return script_of(letter[0]) in _LOGOGRAPHIC


def is_vowel(sounds: Sounds) -> bool:
    return any(segment.is_vowel for sound in sounds for segment in Phone.parse(sound).features)


def has_inherent_vowel(letter: str) -> bool:
    """Whether it is an abugida's consonant."""
    is_letter = script_of(letter[0]) in _ABUGIDAS.split() and unicodedata.category(letter[0]) == "Lo"
    return is_letter and not is_vowel(likely_sounds(letter)[0]) and "CHILLU" not in unicodedata.name(letter[0])


def replaces_inherent_vowel(letter: str) -> bool:
    return unicodedata.combining(letter[0]) == _VIRAMA or "VOWEL SIGN" in unicodedata.name(letter[0], "")


@cache
def likely_sounds(letter: str) -> list[Sounds]:
    """The choices, the likeliest first. A letter of unknown sound gets an opaque name, and a silent one nothing."""
    letter = letter.lower()
    if choices := LATIN.get(letter) or OTHER_SCRIPTS.get(letter):
        return choices
    if letter in LETTERS or letter in DIACRITICS or letter in ONSETS or letter in TONE_LETTERS:
        return [(letter,)]
    bare, *marks = list(unicodedata.normalize("NFD", letter))
    if marks and (len(letter) > 1 or script_of(bare) == "LATIN"):
        kept = "".join(_VOWEL_MARKS.get(mark, "") for mark in marks)
        return [(*each[:-1], each[-1] + kept) if is_vowel(each[-1:]) else each for each in likely_sounds(bare)]
    if _TONE_MARK.search(unicodedata.name(letter[0], "")):
        return [("¹²³⁴"[ord(letter[0]) % 4],)]
    sounds = _by_name(letter) or _read(_romanised(letter), ROMANISED)
    return [sounds if sounds or not letter.isalnum() else (opaque(letter),)]


def _romanised(letter: str) -> str:
    from anyascii import anyascii

    return anyascii(letter).lower()


def _by_name(letter: str) -> Sounds:
    """Unicode's names for Indic letters tell length and retroflexion, which a romanisation drops."""
    named = re.fullmatch(r"(\w+) (?:LETTER|VOWEL SIGN) ([A-Z]{1,4})", unicodedata.name(letter[0], ""))
    if not named or named[1] not in _ABUGIDAS.split():
        return ()
    return _read(re.sub("(?<=[^aeiou])[ao]$", "", named[2].lower()), INDIC)


def _read(romanised: str, table: Mapping[str, list[Sounds]]) -> Sounds:
    keys = "|".join(sorted(table, key=len, reverse=True))
    sounds: list[str] = []
    for part in re.findall(f"{keys}|[a-z]", romanised):
        if part == "'" and sounds and not is_vowel((sounds[-1],)):
            sounds[-1] += "ʼ"
        else:
            sounds += table.get(part, [(part,)])[0]
    return tuple(sounds)
