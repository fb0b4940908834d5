"""The 20 groups of phones, and their 4 or 6 broad classes (the thesis's Table 9.2 and section 9.6.2)."""

import numpy as np

from xlkaldi.phonology import Segment
from xlkaldi.phonology.features import describe
from xlkaldi.phonology.ipa import PLACES

_VOWELS = ("i", "u", "o", "e", "a", "diphthong")
_SONORANTS = ("nasal", "r", "l", "j", "w")
_FRICATIVES = ("s", "z")
_SILENCE_AND_STOPS = ("pause", "b", "p", "d", "t", "g", "k")
GROUPS = _VOWELS + _SONORANTS + _FRICATIVES + _SILENCE_AND_STOPS
PAUSE = GROUPS.index("pause")

_CONSONANTS = (_SONORANTS, _FRICATIVES, _SILENCE_AND_STOPS)
_CLASSES = {
    4: (_VOWELS, *_CONSONANTS),
    6: (("i", "u"), ("o", "a"), ("e", "diphthong"), *_CONSONANTS),
    len(GROUPS): tuple((group,) for group in GROUPS),
}


def class_of_groups(classes: int) -> np.ndarray:
    """Each group's class, among 4, 6 or 20."""
    numbers = {group: number for number, members in enumerate(_CLASSES[classes]) for group in members}
    return np.array([numbers[group] for group in GROUPS])


def group_of(phone: str) -> str | None:
    """None for a symbol that is not IPA."""
    segments = describe(phone)
    if vowels := [segment for segment in segments if segment.is_vowel]:
        return "diphthong" if len(vowels) > 1 else _vowel_group(vowels[0])
    obstruents = [segment for segment in segments if not segment.is_sonorant]
    return _consonant_group((obstruents or segments)[0]) if segments else None


def _vowel_group(vowel: Segment) -> str:
    back = vowel.backness >= 0.7
    if vowel.height > 0.75:
        return "u" if back else "i"
    if vowel.height > 0.25:
        return "o" if back else "e"
    return "a"


def _consonant_group(consonant: Segment) -> str:
    if consonant.manner == "nasal":
        return "nasal"
    if consonant.manner in ("fricative", "affricate"):
        return "z" if consonant.voiced else "s"
    labial = PLACES[consonant.place] < PLACES["dental"]
    dorsal = PLACES[consonant.place] >= PLACES["palatal"]
    if not consonant.is_sonorant:
        return ("pb" if labial else "kg" if dorsal else "td")[consonant.voiced]
    if "lateral" in consonant.traits:
        return "l"
    if consonant.manner != "approximant" or not (labial or dorsal):
        return "r"
    return "j" if consonant.place == "palatal" else "w"
