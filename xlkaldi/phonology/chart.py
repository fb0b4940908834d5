"""The IPA chart: what each letter and each diacritic says about a sound."""

from dataclasses import dataclass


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
