"""How alike two phones sound, from their places on the IPA chart.

One unit is about a change of manner (t to s) or of major place (p to t). Length or aspiration costs a fraction of it.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from itertools import combinations_with_replacement

from xlkaldi.phonology.features import describe
from xlkaldi.phonology.ipa import LETTERS, PLACES, Segment

NON_IPA_DISTANCE = 10.0

_OTHER_SPELLING = 0.01
_EXTRA_SEGMENT = 0.3
_VOWEL_TO_CONSONANT = 3.0
_SYLLABICITY = 0.45
_VOICING = 0.55
_LENGTH = 0.2
_ROUNDING = 0.55
_FARTHEST_PLACES = 1.2
_SECOND_PLACE = 0.35
# Retroflexes and palatals are neighbours on the chart, but the tongue takes opposite shapes for them.
_CURLED_TO_DOMED = 0.35
_PALATAL_PLACES = ("alveolo-palatal", "palatal")
_UNRELATED_MANNERS = 1.6
_MANNERS = {
    frozenset(pair.split()): cost
    for pair, cost in {
        "stop affricate": 0.6,
        "stop fricative": 1.0,
        "stop click": 0.7,
        "stop tap": 0.8,
        "stop nasal": 1.2,
        "stop trill": 1.2,
        "stop approximant": 1.3,
        "affricate fricative": 0.55,
        "affricate click": 0.8,
        "fricative approximant": 0.6,
        "fricative trill": 0.7,
        "fricative tap": 0.9,
        "nasal approximant": 1.1,
        "nasal tap": 1.2,
        "trill tap": 0.25,
        "trill approximant": 0.6,
        "tap approximant": 0.5,
    }.items()
}
_MINOR_TRAIT = 0.08
_TRAITS = {
    "lateral": 0.6,
    "sibilant": 0.45,
    "nasalised": 0.4,
    "rhotic": 0.35,
    "aspirated": 0.3,
    "breathy": 0.3,
    "ejective": 0.3,
    "palatalised": 0.3,
    "implosive": 0.25,
    "labialised": 0.25,
    "velarised": 0.2,
    "pharyngealised": 0.25,
    "creaky": 0.2,
    "glottalised": 0.2,
    # Counted through `is_syllabic`.
    "syllabic": 0.0,
    "non-syllabic": 0.0,
}
# The vowel that each approximant becomes when it is held, by (place, second place, rhotic).
_HELD_APPROXIMANTS = {
    ("palatal", "", False): LETTERS["i"],
    ("palatal", "bilabial", False): LETTERS["y"],
    ("velar", "", False): LETTERS["ɯ"],
    ("velar", "bilabial", False): LETTERS["u"],
    ("alveolar", "", True): replace(LETTERS["ɚ"], height=0.8),
    ("postalveolar", "", True): replace(LETTERS["ɚ"], height=0.7),
    ("retroflex", "", True): replace(LETTERS["ɚ"], height=0.65),
}


def distance(a: str, b: str) -> float:
    """A symmetric distance between two symbols: 0 only if they are identical, and large if either is not IPA."""
    if a == b:
        return 0.0
    first, second = _weighted_segments(a), _weighted_segments(b)
    if not first or not second:
        return NON_IPA_DISTANCE
    longer, shorter = (first, second) if len(first) >= len(second) else (second, first)
    best = math.inf
    for partners in _alignments(len(longer), len(shorter)):
        cost = total_weight = 0.0
        for (segment, weight), index in zip(longer, partners, strict=True):
            partner, partner_weight = shorter[index]
            cost += weight * partner_weight * _segment_distance(segment, partner)
            total_weight += weight * partner_weight
        best = min(best, cost / total_weight)
    return round(_OTHER_SPELLING + best + _EXTRA_SEGMENT * (len(longer) - len(shorter)), 6)


def nearest(symbol: str, candidates: Iterable[str]) -> list[tuple[str, float]]:
    """Every candidate with its distance from `symbol`, nearest first. Ties are in alphabetical order."""
    ranked = sorted((distance(symbol, candidate), candidate) for candidate in set(candidates))
    return [(candidate, gap) for gap, candidate in ranked]


@lru_cache(maxsize=4096)
def _weighted_segments(symbol: str) -> tuple[tuple[Segment, float], ...]:
    """A phone's segments. Its head counts double: a diphthong's nucleus, or the stop of a prenasalised stop."""
    segments = describe(symbol)
    if len(segments) < 2:
        return tuple((segment, 1.0) for segment in segments)
    head = min(segments, key=lambda s: (not s.is_syllabic, s.is_sonorant, s.height))
    # Lexicons write the same diphthong as ai, ai̯ and aj.
    vowels = [_held(segment) or segment if head.is_vowel else segment for segment in segments]
    return tuple(
        (replace(vowel, traits=vowel.traits - {"non-syllabic"}), 2.0 if segment is head else 1.0)
        for segment, vowel in zip(segments, vowels, strict=True)
    )


@lru_cache(maxsize=64)
def _alignments(longer: int, shorter: int) -> list[tuple[int, ...]]:
    """The ways to give each segment of the longer phone a partner, in order and using every partner."""
    return [way for way in combinations_with_replacement(range(shorter), longer) if len(set(way)) == shorter]


@lru_cache(maxsize=65536)
def _segment_distance(a: Segment, b: Segment) -> float:
    shared = _LENGTH * abs(a.length - b.length) + _SYLLABICITY * (a.is_syllabic != b.is_syllabic)
    if not a.is_vowel and not b.is_vowel:
        return shared + _consonant_distance(a, b)
    first, second = _held(a), _held(b)
    if first and second:
        return shared + _vowel_distance(first, second) + _MINOR_TRAIT * (a.is_vowel != b.is_vowel)
    consonant = b if a.is_vowel else a
    return shared + _VOWEL_TO_CONSONANT - 0.6 * consonant.is_sonorant - 0.3 * consonant.voiced


def _held(segment: Segment) -> Segment | None:
    """`segment` as a vowel, if it is one or is a glide."""
    if segment.is_vowel:
        return segment
    if segment.manner != "approximant" or "lateral" in segment.traits:
        return None
    vowel = _HELD_APPROXIMANTS.get((segment.place, segment.second_place, "rhotic" in segment.traits))
    return vowel and replace(vowel, voiced=segment.voiced, traits=segment.traits)


def _vowel_distance(a: Segment, b: Segment) -> float:
    # Backness and rounding are heard less as the mouth opens.
    closeness = 0.5 + (a.height + b.height) / 4
    quality = math.hypot(1.8 * (a.height - b.height), 1.3 * closeness * (a.backness - b.backness))
    rounding = _ROUNDING * closeness * (a.rounded != b.rounded)
    return quality + rounding + _VOICING * (a.voiced != b.voiced) + _trait_distance(a, b)


def _consonant_distance(a: Segment, b: Segment) -> float:
    manner = 0.0 if a.manner == b.manner else _MANNERS.get(frozenset((a.manner, b.manner)), _UNRELATED_MANNERS)
    return manner + _place_distance(a, b) + _VOICING * (a.voiced != b.voiced) + _trait_distance(a, b)


def _place_distance(a: Segment, b: Segment) -> float:
    gap = abs(PLACES[a.place] - PLACES[b.place])
    for one, other in ((a, b), (b, a)):
        if one.second_place and not other.second_place:
            gap = min(gap, abs(PLACES[one.second_place] - PLACES[other.place]))
        if other.place in _PALATAL_PLACES:
            if one.place == "retroflex":
                gap += _CURLED_TO_DOMED
            elif "palatalised" in one.traits - other.traits:
                gap = max(gap / 2 - _TRAITS["palatalised"], 0.0)  # nʲ is nearly ɲ
    # Languages swap one r for another, and h for x, across a wide gap.
    if "rhotic" in a.traits & b.traits or (a.manner == b.manner == "fricative" and "glottal" in (a.place, b.place)):
        gap *= 0.6
    return min(gap, _FARTHEST_PLACES) + 0.05 * gap + _SECOND_PLACE * (a.second_place != b.second_place)


def _trait_distance(a: Segment, b: Segment) -> float:
    return math.fsum(_TRAITS.get(trait, _MINOR_TRAIT) for trait in a.traits ^ b.traits)
