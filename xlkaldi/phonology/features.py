"""A phone's articulatory features, and the natural classes that a decision tree asks about."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from itertools import product

from xlkaldi.phonology.ipa import DIACRITICS, LETTERS, ONSETS, PLACES, Letter, Segment, read_ipa

_LENGTHS = {"long": 1.0, "half-long": 0.5, "extra-short": -0.5}
# Steps in (height, backness).
_VOWEL_SHIFTS = {"raised": (0.1, 0.0), "lowered": (-0.1, 0.0), "advanced": (0.0, -0.15), "retracted": (0.0, 0.15)}
_WIDEST_AFFRICATE = 0.6

_BROAD_PLACES = {
    "labial": {"bilabial", "labiodental"},
    "coronal": {"dental", "alveolar", "postalveolar", "retroflex", "alveolo-palatal"},
    "dorsal": {"palatal", "velar", "uvular"},
    "guttural": {"uvular", "pharyngeal", "glottal"},
    "denti-alveolar": {"dental", "alveolar"},
    "postalveolar or palatal": {"postalveolar", "retroflex", "alveolo-palatal", "palatal"},
    "anterior": {"bilabial", "labiodental", "dental", "alveolar"},
    "velar or further back": {"velar", "uvular", "pharyngeal", "glottal"},
}
_BROAD_MANNERS = {
    "obstruent": {"stop", "affricate", "fricative", "click"},
    "sonorant consonant": {"nasal", "trill", "tap", "approximant"},
    "stop or affricate": {"stop", "affricate", "click"},
    "fricative or affricate": {"fricative", "affricate"},
    "stop or nasal": {"stop", "affricate", "click", "nasal"},
    "trill or tap": {"trill", "tap"},
}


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


def natural_classes(symbols: Iterable[str]) -> dict[str, frozenset[str]]:
    """Named sets of `symbols`, none empty and no two equal. Symbols that are not IPA are in none of them.

    A phone of several segments is in "nasal" if all of them are nasal, in "starts nasal" if its first is, and in
    "ends nasal" if its last is. Where two names would give the same set, the more basic one is kept.
    """
    members: dict[tuple[int, str], set[str]] = defaultdict(set)
    for symbol in set(symbols):
        segments = describe(symbol)
        if not segments:
            continue
        names = [_class_names(segment) for segment in segments]
        for rank, name in set.intersection(*names) | _whole_phone_names(segments):
            members[rank, name].add(symbol)
        for edge, edge_names in (("starts", names[0]), ("ends", names[-1])):
            for rank, name in edge_names:
                members[rank + 10, f"{edge} {name}"].add(symbol)
    name_of: dict[frozenset[str], str] = {}
    for rank, _, name in sorted((rank, len(name), name) for rank, name in members):
        name_of.setdefault(frozenset(members[rank, name]), name)
    return {name: phones for phones, name in name_of.items()}


def _whole_phone_names(segments: tuple[Segment, ...]) -> set[tuple[int, str]]:
    vowels = sum(segment.is_vowel for segment in segments)
    holds = {
        "monophthong": vowels == len(segments) == 1,
        "diphthong": vowels > 1,
        "long vowel or diphthong": vowels > 1 or (vowels == 1 and segments[0].length > 0),
        "prenasalised": len(segments) > 1 and segments[0].manner == "nasal" and not segments[1].is_sonorant,
    }
    return {(5, name) for name in holds if holds[name]}


def _class_names(segment: Segment) -> set[tuple[int, str]]:
    """The classes of a segment, each with a rank that is lowest for the most basic."""
    traits = segment.traits
    unions = {
        "sonorant": segment.is_sonorant,
        "continuant": segment.manner not in _BROAD_MANNERS["stop or nasal"],
        "nucleus": segment.is_syllabic,
        "vowel or glide": segment.is_vowel or _is_glide(segment),
        "nasal or nasalised": segment.manner == "nasal" or "nasalised" in traits,
        "aspirated or breathy": bool(traits & {"aspirated", "breathy"}),
        "glottalic": bool(traits & {"ejective", "implosive", "glottalised", "creaky"}),
        "rounded or labialised": segment.rounded or "labialised" in traits or segment.second_place == "bilabial",
        "front vowel or palatal": (segment.is_vowel and segment.backness < 0.3 and segment.height > 0.55)
        or segment.place in ("palatal", "alveolo-palatal")
        or "palatalised" in traits,
    }
    simple, crossed = _vowel_names(segment) if segment.is_vowel else _consonant_names(segment)
    by_rank = [
        ["vowel" if segment.is_vowel else "consonant"],
        [segment.manner] * (not segment.is_vowel) + ["voiced" if segment.voiced else "voiceless"],
        [*simple, *traits] + ["long"] * (segment.length > 0),
        [name for name in unions if unions[name]],
        crossed,
    ]
    return {(rank, name) for rank, names in enumerate(by_rank) for name in names}


def _vowel_names(vowel: Segment) -> tuple[list[str], list[str]]:
    height = "close" if vowel.height > 0.75 else "mid" if vowel.height > 0.25 else "open"
    backness = "front" if vowel.backness < 0.3 else "central" if vowel.backness < 0.7 else "back"
    rounding = "rounded" if vowel.rounded else "unrounded"
    simple = [height, backness, rounding, "long" if vowel.length > 0 else "short"]
    crossed = [f"{height} {backness}", f"{height} {rounding}", f"{backness} {rounding}"]
    crossed += [f"{height} {backness} {rounding}", "upper" if vowel.height > 0.55 else "lower"]
    crossed += [f"non-{other}" for other in ("close", "open", "front", "back") if other not in (height, backness)]
    if height == "mid":
        crossed.append("close-mid" if vowel.height > 0.55 else "open-mid")
    return [f"{name} vowel" for name in simple], [f"{name} vowel" for name in crossed]


def _consonant_names(consonant: Segment) -> tuple[list[str], list[str]]:
    places = {consonant.place, consonant.second_place} - {""}
    broad_places = [name for name, members in _BROAD_PLACES.items() if members & places]
    manners = [name for name, members in _BROAD_MANNERS.items() if consonant.manner in members]
    if _is_glide(consonant):
        manners.append("glide")
    elif consonant.is_sonorant and consonant.manner != "nasal":
        manners.append("liquid")
    voicing = "voiced" if consonant.voiced else "voiceless"
    kinds = [consonant.manner, *{"obstruent", "stop or affricate"}.intersection(manners)]
    kinds += consonant.traits & {"sibilant"}
    crossed = [f"{quality} {kind}" for quality, kind in product([voicing, *places, *broad_places], kinds)]
    crossed.append(f"{voicing} consonant")
    if consonant.manner in ("stop", "affricate") and not consonant.traits & {"aspirated", "breathy"}:
        crossed.append(f"plain {voicing} stop or affricate")
    return [*places, *broad_places, *manners], crossed


def _is_glide(segment: Segment) -> bool:
    return segment.manner == "approximant" and not segment.traits & {"lateral", "rhotic"}
