"""From a phone's letters and diacritics to its articulatory features."""

from dataclasses import replace
from functools import lru_cache

from xlkaldi.phonology.chart import DIACRITICS, LETTERS, ONSETS, PLACES, Segment
from xlkaldi.phonology.spelling import Letter, read_ipa

_LENGTHS = {"long": 1.0, "half-long": 0.5, "extra-short": -0.5}
# Steps in (height, backness).
_VOWEL_SHIFTS = {"raised": (0.1, 0.0), "lowered": (-0.1, 0.0), "advanced": (0.0, -0.15), "retracted": (0.0, 0.15)}
_WIDEST_AFFRICATE = 0.6


@lru_cache(maxsize=4096)
def describe(symbol: str) -> tuple[Segment, ...]:
    """The segments of a phone, in order; none if it is not IPA. An affricate or a geminate is one segment."""
    reading = read_ipa(symbol)
    segments: list[Segment] = []
    for letter in reading[0] if reading else ():
        segment = _segment(letter)
        while segments and (fused := _fuse(segments[-1], segment)):
            segments.pop()
            segment = fused
        segments.append(segment)
    return tuple(segments)


def _fuse(first: Segment, second: Segment) -> Segment | None:
    """The one sound that two neighbouring letters of a phone write, if they write one."""
    traits = first.traits | second.traits
    length = max(first.length, second.length)
    if replace(first, length=second.length) == second:
        return replace(second, length=length + 1)
    if second.manner == "click" and first.manner in ("stop", "nasal") and first.place in ("velar", "uvular"):
        nasal = {"nasalised"} if first.manner == "nasal" else set()
        return replace(second, voiced=first.voiced, traits=traits | nasal)
    if first.manner in ("stop", "affricate", "click") and (second.place, second.manner) == ("glottal", "fricative"):
        return replace(first, traits=traits | {"breathy" if first.voiced else "aspirated"})
    if first.manner == "stop" and abs(PLACES[first.place] - PLACES.get(second.place, -1.0)) <= _WIDEST_AFFRICATE:
        if second.manner == "fricative":
            return replace(second, manner="affricate", voiced=first.voiced, length=length, traits=traits)
        if second.manner == "affricate":
            return replace(second, length=length + 1)
    if first.manner == second.manner in ("stop", "nasal") and (first.place, second.place) == ("velar", "bilabial"):
        return replace(first, second_place="bilabial", length=length, traits=traits)
    return None


def _segment(letter: Letter) -> Segment:
    segment = LETTERS[ONSETS.get(letter.base, letter.base)]
    for mark in letter.marks:
        segment = _modified(segment, DIACRITICS.get(mark, f"U+{ord(mark):04X}"))
    return segment


def _modified(segment: Segment, diacritic: str) -> Segment:
    if diacritic in _LENGTHS:
        return replace(segment, length=segment.length + _LENGTHS[diacritic])
    if diacritic in ("voiced", "voiceless"):
        return replace(segment, voiced=diacritic == "voiced")
    if segment.is_vowel:
        if diacritic in _VOWEL_SHIFTS:
            up, back = _VOWEL_SHIFTS[diacritic]
            return replace(segment, height=segment.height + up, backness=segment.backness + back)
        if diacritic == "centralised":
            return replace(segment, backness=0.5 + (segment.backness - 0.5) / 3)
        if diacritic == "mid-centralised":
            return replace(segment, height=(segment.height + 0.5) / 2, backness=(segment.backness + 0.5) / 2)
    elif diacritic == "dental":
        return replace(segment, place="labiodental" if segment.place in ("bilabial", "labiodental") else "dental")
    elif diacritic == "retracted" and segment.place == "alveolar":
        return replace(segment, place="postalveolar")
    elif diacritic == "lowered" and segment.manner == "fricative":
        return replace(segment, manner="approximant")
    elif diacritic == "raised" and segment.manner in ("approximant", "trill"):
        return replace(segment, manner="fricative")
    elif diacritic == "aspirated" and segment.voiced and not segment.is_sonorant:
        diacritic = "breathy"  # bʰ is the usual way to type bʱ
    names = {"labialised", "palatalised"} if diacritic == "labio-palatalised" else {diacritic}
    return replace(segment, traits=segment.traits | names)
