"""A word as letters, each with its combining marks and its tone."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from xlkaldi.phonology.chart import LETTERS, TONE_ACCENTS

_ACCENTED_SCRIPTS = ("LATIN", "GREEK", "CYRILLIC", "HANGUL")
_VOWELS = {letter for letter, sound in LETTERS.items() if sound.is_vowel} | set("ǝɩɷαεηιουωаеиоуыэюяіәөү")
_NASALS = "mnŋ"
_ACUTE, _CIRCUMFLEX, _TILDE, _MACRON, _HOOK, _DOT_BELOW = "\u0301\u0302\u0303\u0304\u0309\u0323"
_NUKTA = 7  # a combining class
_KATAKANA_TO_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}
# Thai and Lao write these vowels before the consonant that they follow.
_EARLY_VOWEL = re.compile("([เ-ไເ-ໄ])(.)")
# The i of き is not said in きょ.
SMALL_KANA = "ぁぃぅぇぉゃゅょゎ"


class Letter(NamedTuple):
    text: str
    tone: str = ""


@cache
def script_of(character: str) -> str:
    """The first word of its Unicode name, such as LATIN or CJK."""
    return unicodedata.name(character, "UNNAMED").partition(" ")[0]


def is_positional_form(letter: str) -> bool:
    """Whether it is the shape that another letter takes in some places, and so has the same sound."""
    return bool(re.search("VOWEL SIGN|JONGSEONG|HIRAGANA LETTER SMALL|FINAL", unicodedata.name(letter[0], "")))


class Accents:
    """Which accents mark tone, judging by all those that `words` have."""

    def __init__(self, words: Iterable[str]) -> None:
        text = unicodedata.normalize("NFD", " ".join(words).lower())
        self._tones = dict(TONE_ACCENTS)
        if text.count(_HOOK) > text.count(" ") / 50:  # as in Vietnamese, whose circumflex makes other vowels
            del self._tones[_CIRCUMFLEX]
            self._tones |= {_HOOK: "˧˩˧", _TILDE: "˧˥", _DOT_BELOW: "˨˩"}
        elif self._tones.keys() & set(re.findall("(?<=[aeiou]).", text)) == {_MACRON}:
            del self._tones[_MACRON]  # alone, it marks length
        # Beside ś, ń is a consonant of its own.
        self._bearers = _VOWELS if f"s{_ACUTE}" in text else _VOWELS | set(_NASALS)

    def letters(self, word: str) -> list[Letter]:
        letters: list[Letter] = []
        for character in _characters(word):
            if not letters or not _joins(character):
                letters.append(Letter(character))
                continue
            text, tone = letters[-1]
            bare = text[0].lower()
            if character in self._tones and bare in self._bearers and text + character != "n\u030c":
                letters[-1] = Letter(text, tone + self._tones[character])
            else:
                letters[-1] = Letter(text + character, tone)
        return [Letter(unicodedata.normalize("NFC", text), tone) for text, tone in letters]


def _characters(word: str) -> str:
    word = _EARLY_VOWEL.sub(r"\2\1", unicodedata.normalize("NFC", word).translate(_KATAKANA_TO_HIRAGANA))
    return "".join(
        unicodedata.normalize("NFD", each) if script_of(each) in _ACCENTED_SCRIPTS else each for each in word
    )


def _joins(character: str) -> bool:
    """Vowel signs combine too, but they are sounds of their own."""
    return script_of(character) == "COMBINING" or unicodedata.combining(character) == _NUKTA
