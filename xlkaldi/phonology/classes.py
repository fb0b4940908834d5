"""Natural classes of phones, for the questions of a decision tree."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import product

from xlkaldi.phonology.chart import Segment
from xlkaldi.phonology.features import describe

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
