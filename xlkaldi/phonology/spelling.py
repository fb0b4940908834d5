"""The many ways to type a phone, reduced to one."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from xlkaldi.phonology.chart import DIACRITICS, LETTERS, ONSETS, TONE_ACCENTS, TONE_LETTERS

TIE_BARS = "\u0361\u035c"
# Stress, syllable breaks, linking and intonation belong to no phone.
PROSODY = "ˈˌ.‿⁀|‖↗↘ꜛꜜ\u200c\u200d"
SILENCE_NAMES = frozenset({"sil", "spn", "nsn"})
PLAIN_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")

_LOOK_ALIKES = str.maketrans(
    {"g": "ɡ", ":": "ː", "꞉": "ː", "'": "ʼ", "’": "ʼ", "ˁ": "ˤ", "ǝ": "ə", "ә": "ə", "ꞵ": "β", "ꭓ": "χ", "∫": "ʃ"}
    | {
        "ε": "ɛ",
        "α": "ɑ",
        "γ": "ɣ",
        "φ": "ɸ",
        "ɩ": "ɪ",
        "ɷ": "ʊ",
        "ᴀ": "a",
        "ᴇ": "e\u031e",
        "ʇ": "ǀ",
        "ʖ": "ǁ",
        "ʗ": "ǃ",
        "\u200b": "",  # comes with IPA copied from the web
    }
    | {"ʦ": "t͡s", "ʣ": "d͡z", "ʧ": "t͡ʃ", "ʤ": "d͡ʒ", "ʨ": "t͡ɕ", "ʥ": "d͡ʑ", "ꭧ": "ʈ͡ʂ", "ꭦ": "ɖ͡ʐ"}
    | {"ɿ": "ɹ\u0329", "ʅ": "ɻ\u0329", "˔": "\u031d", "˕": "\u031e", "˖": "\u031f", "˗": "\u0320"}
    # These go above a letter with a descender, and mean what the mark below means.
    | {"\u030a": "\u0325", "\u030d": "\u0329", "\u0311": "\u032f"}
)
_FINAL_TONE = re.compile(f"(?:[{TONE_LETTERS}][{TONE_LETTERS}ˀ]{{0,20}})?[0-9]{{0,4}}$")
_DIACRITIC_ORDER = {mark: index for index, mark in enumerate(DIACRITICS)}
_RHOTIC_VOWELS = {"ə": "ɚ", "ɜ": "ɝ"}
_MOST_LETTERS = 4


class Letter(NamedTuple):
    """A letter of the chart with its diacritics. A superscript onset such as `ᵐ` is a letter too."""

    base: str
    marks: str


def decompose(text: str) -> str:
    """`text` with each diacritic as a character of its own, and IPA letters for their look-alikes."""
    characters = unicodedata.normalize("NFD", text).translate(_LOOK_ALIKES).translate(PLAIN_DIGITS)
    # The cedilla of ç is part of the letter, but NFD may sort other marks in front of it.
    return re.sub("c([\u0334-\u0338]*)\u0327", r"ç\1", characters)


def is_combining(character: str) -> bool:
    return unicodedata.category(character) == "Mn"


def read_ipa(text: str) -> tuple[tuple[Letter, ...], str] | None:
    """The letters and the tone of one phone, or None if `text` is not a phone in IPA."""
    characters = "".join(character for character in decompose(text) if character not in PROSODY + TIE_BARS)
    if characters[:1] == "ʼ" and characters[1:2] in LETTERS and LETTERS[characters[1]].is_vowel:
        characters = characters[1:]  # a stress mark typed as an apostrophe
    final_tone = _FINAL_TONE.search(characters)
    assert final_tone
    letters: list[Letter] = []
    tone = ""
    for character in characters[: final_tone.start()]:
        if character in LETTERS or (character in ONSETS and not letters):
            letters.append(Letter(character, ""))
        elif not letters:
            if not is_combining(character):
                return None
        elif character in TONE_ACCENTS or character in TONE_LETTERS:
            # An accent on an obstruent makes a letter of some alphabet, such as š.
            if not _bears_tone(letters[-1]):
                return None
            tone += TONE_ACCENTS.get(character, character)
        elif character in DIACRITICS or is_combining(character):
            letters[-1] = Letter(letters[-1].base, letters[-1].marks + character)
        else:
            return None
    if not 0 < len(letters) <= _MOST_LETTERS or letters[-1].base in ONSETS:
        return None
    # Digits after obstruents number the phones of a list: p1, p2.
    if final_tone[0] and not any(map(_bears_tone, letters)):
        return None
    canonical = tuple(map(_canonical, letters))
    if spell(canonical) in SILENCE_NAMES:
        return None
    return canonical, join_tones(tone, final_tone[0])


def join_tones(first: str, second: str) -> str:
    """One contour from two. A level tone has one letter, however many it was typed with."""
    contour = re.sub("[0-9]", "", first + second)
    digits = re.sub("[^0-9]", "", first + second)
    return re.sub(r"(.)\1+", r"\1", contour) + digits


def spell(letters: Iterable[Letter]) -> str:
    return unicodedata.normalize("NFC", "".join(letter.base + letter.marks for letter in letters))


def _bears_tone(letter: Letter) -> bool:
    return "\u0329" in letter.marks or (letter.base in LETTERS and LETTERS[letter.base].is_sonorant)


def _canonical(letter: Letter) -> Letter:
    base, marks = letter.base, set(letter.marks)
    if "˞" in marks and base in "əɜɚɝ":
        base = _RHOTIC_VOWELS.get(base, base)
        marks.remove("˞")
    if base == "c" and "\u0327" in marks:
        base = "ç"
    if base == "ç":
        marks.discard("\u0327")
    ordered = "".join(sorted(marks, key=lambda mark: (_DIACRITIC_ORDER.get(mark, -1), mark)))
    # A doubled length mark means overlong; any other doubled mark is a slip.
    return Letter(base, ordered + "ː" if letter.marks.count("ː") > 1 else ordered)
