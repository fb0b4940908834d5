"""Finding the letters that write one sound together."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from xlkaldi.phonology import Phone
from xlkaldi.spelling.conventions import DIGRAPHS, Sounds
from xlkaldi.spelling.letters import script_of
from xlkaldi.spelling.sounds import is_vowel, likely_sounds

APOSTROPHES = "'ʼ"
_FEWEST_WORDS = 5
_BOUND_SHARE = 0.95
_MOST_PARTNERS = 3


def find_digraphs(words: Sequence[Sequence[str]]) -> dict[str, list[Sounds]]:
    """The conventional ones, consonants with an apostrophe, and pairs whose second letter hardly occurs elsewhere."""
    counts = Counter(letter for word in words for letter in word)
    consonants = {letter for letter in counts if _is_latin_consonant(letter)}
    pairs = Counter(pair for word in words for pair in pairwise(word) if pair[0] in consonants and pair[0] != pair[1])
    found: dict[str, list[Sounds]] = {}
    for second in sorted(consonants):
        partners = Counter({first: pairs[first, second] for first in sorted(consonants)}).most_common(_MOST_PARTNERS)
        partners = [(first, count) for first, count in partners if count >= _FEWEST_WORDS]
        if sum(count for _, count in partners) >= _BOUND_SHARE * counts[second]:
            found |= {first + second: [(_sound(first) + _sound(second),)] for first, _ in partners}
    found |= {first + second: [(_sound(first) + "ʼ",)] for first, second in pairs if second in APOSTROPHES}
    text = " ".join(map("".join, words))
    found = {key: choices for key, choices in found.items() if Phone.parse(choices[0][0]).is_ipa}
    found |= {key: choices for key, choices in DIGRAPHS.items() if key in text}
    if 2 * sum(pairs["y", letter] for letter in consonants) > counts["y"]:  # y is a vowel
        found.pop("ny", None)
    return found


def _sound(letter: str) -> str:
    return "j" if letter == "y" else "".join(likely_sounds(letter)[0])


def _is_latin_consonant(letter: str) -> bool:
    return script_of(letter[0]) == "LATIN" and (letter == "y" or not is_vowel(likely_sounds(letter)[0]))
