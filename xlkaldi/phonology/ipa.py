"""The IPA: what each letter and diacritic says about a sound, and one spelling for the many ways to type a phone."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

# Each place's position along the vocal tract, spaced by how different neighbouring places sound.
PLACES = {
    "bilabial": 0.0,
    "labiodental": 0.2,
    "dental": 0.75,
    "alveolar": 0.9,
    "postalveolar": 1.25,
    "retroflex": 1.35,
    "alveolo-palatal": 1.45,
    "palatal": 1.7,
    "velar": 2.2,
    "uvular": 2.5,
    "pharyngeal": 2.9,
    "glottal": 3.15,
}

# For each place, the voiceless and the voiced letters of each manner.
_CONSONANTS = {
    "bilabial": {"stop": ("pƥ", "bɓ"), "nasal": ("", "m"), "trill": ("", "ʙ"), "fricative": ("ɸ", "β")},
    "labiodental": {"nasal": ("", "ɱ"), "tap": ("", "ⱱ"), "fricative": ("f", "v"), "approximant": ("", "ʋ")},
    "dental": {"fricative": ("θ", "ð")},
    "alveolar": {
        "stop": ("tƭ", "dɗ"),
        "nasal": ("", "n"),
        "trill": ("", "r"),
        "tap": ("", "ɾɺ"),
        "fricative": ("sɬ", "zɮ"),
        "approximant": ("", "ɹlɫ"),
    },
    "postalveolar": {"fricative": ("ʃɧ", "ʒ")},
    "retroflex": {
        "stop": ("ʈ", "ɖᶑ"),
        "nasal": ("", "ɳ"),
        "tap": ("", "ɽ"),
        "fricative": ("ʂꞎ", "ʐ"),
        "approximant": ("", "ɻɭ"),
    },
    "alveolo-palatal": {"stop": ("ȶ", "ȡ"), "nasal": ("", "ȵ"), "fricative": ("ɕ", "ʑ"), "approximant": ("", "ȴ")},
    "palatal": {"stop": ("cƈ", "ɟʄ"), "nasal": ("", "ɲ"), "fricative": ("ç", "ʝ"), "approximant": ("", "jɥʎ")},
    "velar": {"stop": ("kƙ", "ɡɠ"), "nasal": ("", "ŋ"), "fricative": ("x", "ɣ"), "approximant": ("ʍ", "wɰʟ")},
    "uvular": {"stop": ("qʠ", "ɢʛ"), "nasal": ("", "ɴ"), "trill": ("", "ʀ"), "fricative": ("χ", "ʁ")},
    "pharyngeal": {"stop": ("ʡ", ""), "fricative": ("ħʜ", "ʕʢ")},
    "glottal": {"stop": ("ʔ", ""), "fricative": ("h", "ɦ")},
}
_CLICKS = {"ʘ": "bilabial", "ǀ": "dental", "ǁ": "alveolar", "ǃ": "postalveolar", "ǂ": "palatal"}
_SECOND_PLACES = {"w": "bilabial", "ʍ": "bilabial", "ɥ": "bilabial", "ɧ": "velar"}

# The unrounded and the rounded letters at each (height, backness).
_VOWELS = {
    (1.0, 0.0): ("i", "y"),
    (1.0, 0.5): ("ɨ", "ʉ"),
    (1.0, 1.0): ("ɯ", "u"),
    (0.85, 0.15): ("ɪ", "ʏ"),
    (0.85, 0.5): ("ᵻ", "ᵿ"),
    (0.85, 0.85): ("", "ʊ"),
    (0.65, 0.0): ("e", "ø"),
    (0.65, 0.5): ("ɘ", "ɵ"),
    (0.65, 0.9): ("ɤ", ""),
    (0.65, 1.0): ("", "o"),
    (0.5, 0.5): ("əɚ", ""),
    (0.4, 0.0): ("ɛ", "œ"),
    (0.4, 0.5): ("ɜɝ", "ɞ"),
    (0.35, 0.85): ("ʌ", ""),
    (0.4, 1.0): ("", "ɔ"),
    (0.15, 0.05): ("æ", ""),
    (0.15, 0.5): ("ɐ", ""),
    # The chart puts a at the front, but most languages write their central open vowel with it.
    (0.0, 0.4): ("a", ""),
    (0.0, 0.2): ("", "ɶ"),
    (0.0, 0.9): ("ɑ", "ɒ"),
}

_LETTER_TRAITS = {
    "lateral": "lɫɭȴʎʟɬɮꞎɺǁ",
    "sibilant": "szʃʒʂʐɕʑ",
    "rhotic": "rɾɺɽɹɻʀʁɚɝ",
    "implosive": "ɓɗᶑʄɠʛƥƭƈƙʠ",
    "velarised": "ɫ",
    "epiglottal": "ʜʢʡ",
}

# In the order in which a canonical symbol writes them.
DIACRITICS = {
    "\u0334": "velarised",
    "\u032a": "dental",
    "\u033a": "apical",
    "\u033b": "laminal",
    "\u033c": "linguolabial",
    "\u031f": "advanced",
    "\u0320": "retracted",
    "\u031d": "raised",
    "\u031e": "lowered",
    "\u0318": "advanced tongue root",
    "\u0319": "retracted tongue root",
    "\u0339": "more rounded",
    "\u031c": "less rounded",
    "\u0325": "voiceless",
    "\u032c": "voiced",
    "\u0324": "breathy",
    "\u0330": "creaky",
    "\u0348": "fortis",
    "\u0349": "lenis",
    "\u0329": "syllabic",
    "\u032f": "non-syllabic",
    "\u0308": "centralised",
    "\u033d": "mid-centralised",
    "\u0303": "nasalised",
    "\u0306": "extra-short",
    "\u031a": "unreleased",
    "˞": "rhotic",
    "ʳ": "rhotic",
    "ⁿ": "nasal release",
    "ˡ": "lateral release",
    "ˢ": "fricative release",
    "ᶻ": "fricative release",
    "ᶿ": "fricative release",
    "ˣ": "fricative release",
    "ᵊ": "vowel release",
    "ᵝ": "compressed",
    "ʲ": "palatalised",
    "ᶣ": "labio-palatalised",
    "ʷ": "labialised",
    "ˠ": "velarised",
    "ˤ": "pharyngealised",
    "ˀ": "glottalised",
    "ʰ": "aspirated",
    "ʱ": "breathy",
    "˭": "unaspirated",
    "ʼ": "ejective",
    "ˑ": "half-long",
    "ː": "long",
}

# Superscripts that stand before a letter, and the brief sound that each one writes.
ONSETS = {"ᵐ": "m", "ᶬ": "ɱ", "ⁿ": "n", "ᶯ": "ɳ", "ᶮ": "ɲ", "ᵑ": "ŋ", "ᶰ": "ɴ", "ᵏ": "k", "ᶢ": "ɡ", "ʰ": "h", "ˀ": "ʔ"}

TONE_LETTERS = "˥˦˧˨˩"
TONE_ACCENTS = {
    "\u030b": "˥",
    "\u0301": "˦",
    "\u0304": "˧",
    "\u0300": "˨",
    "\u030f": "˩",
    "\u030c": "˩˥",
    "\u0302": "˥˩",
    "\u1dc4": "˦˥",
    "\u1dc5": "˩˨",
    "\u1dc6": "˧˨",
    "\u1dc7": "˦˧",
    "\u1dc8": "˧˦˧",
    "\u1dc9": "˧˨˧",
}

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


@dataclass(frozen=True)
class Segment:
    """The articulatory features of one sound. A diphthong or a prenasalised stop is a sequence of segments.

    `manner` is vowel, stop, affricate, fricative, nasal, trill, tap, approximant or click. A consonant has a `place`,
    and a `second_place` if it is doubly articulated. A vowel has a `height` (0 open, 1 close) and a `backness`
    (0 front, 1 back). `length` is 0 for a plain sound and 1 for a long one. `traits` holds the rest, by name.
    """

    manner: str
    place: str = ""
    second_place: str = ""
    voiced: bool = True
    height: float = 0.0
    backness: float = 0.0
    rounded: bool = False
    length: float = 0.0
    traits: frozenset[str] = frozenset()

    @property
    def is_vowel(self) -> bool:
        return self.manner == "vowel"

    @property
    def is_sonorant(self) -> bool:
        return self.manner in ("vowel", "nasal", "trill", "tap", "approximant")

    @property
    def is_syllabic(self) -> bool:
        return "non-syllabic" not in self.traits if self.is_vowel else "syllabic" in self.traits


def _letters() -> dict[str, Segment]:
    def traits(letter: str) -> frozenset[str]:
        return frozenset(trait for trait, letters in _LETTER_TRAITS.items() if letter in letters)

    chart = {letter: Segment("click", place, voiced=False, traits=traits(letter)) for letter, place in _CLICKS.items()}
    for place, manners in _CONSONANTS.items():
        for manner, (voiceless, voiced) in manners.items():
            for letter in voiceless + voiced:
                second_place = _SECOND_PLACES.get(letter, "")
                chart[letter] = Segment(manner, place, second_place, letter in voiced, traits=traits(letter))
    for (height, backness), (unrounded, rounded) in _VOWELS.items():
        for letter in unrounded + rounded:
            chart[letter] = Segment(
                "vowel", height=height, backness=backness, rounded=letter in rounded, traits=traits(letter)
            )
    return chart


LETTERS = _letters()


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
