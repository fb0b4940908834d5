"""ELAN's .eaf files."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from xlkaldi.corpus.documents import Annotation, Document, Media, Tier
from xlkaldi.corpus.reading import Reading
from xlkaldi.corpus.utterance import clean_id
from xlkaldi.runtime.errors import InputError
from xlkaldi.text.markup import place_of, read_xml

_SAVE_AGAIN = "Open the file in ELAN, and save it again"
_DEEPEST = 50  # levels of dependent tiers; more means that they refer to each other in a ring


def read_elan(path: Path, reading: Reading) -> list[Document]:
    root = read_xml(path, "ANNOTATION_DOCUMENT", reading.encoding)
    header = root.find("HEADER")
    if header is not None and (units := header.get("TIME_UNITS", "milliseconds")) != "milliseconds":
        raise InputError(place_of(path, header), f"times are in {units}, not milliseconds", _SAVE_AGAIN)
    timeline = _Timeline(path, root)
    by_name = {tier.get("TIER_ID", ""): tier for tier in root.findall("TIER")}
    tiers = [
        Tier(clean_id(name), list(timeline.annotations(tier)), _speaker(tier, by_name), _kind(tier))
        for name, tier in by_name.items()
    ]
    return [Document(path, tiers, _media(path, root))]


class _Timeline:
    """Gives times to annotations, which may have theirs only through a parent or a neighbour."""

    def __init__(self, path: Path, root: Element) -> None:
        self._path = path
        self._times = {
            slot.get("TIME_SLOT_ID"): _seconds(path, slot, "TIME_VALUE")
            for slot in root.findall("TIME_ORDER/TIME_SLOT")
            if slot.get("TIME_VALUE")
        }
        self._by_id = {each.get("ANNOTATION_ID"): each for each in root.findall("TIER/ANNOTATION/*")}
        self._ranks = self._sibling_ranks()
        self._spans = {each: span for tier in root.findall("TIER") for each, span in self._timed_runs(tier)}

    def annotations(self, tier: Element) -> Iterator[Annotation]:
        """Parts that have no times of their own, such as the words of a sentence, come joined."""
        parts: dict[Element, list[tuple[list[int], Element]]] = defaultdict(list)
        for each in tier.findall("ANNOTATION/*"):
            *descent, anchor = self._ancestry(each)
            first, position = self._spans[anchor][:2]
            parts[first].append(([position, *(self._ranks.get(step, 0) for step in reversed(descent))], each))
        for first, members in parts.items():
            ordered = [each for _, each in sorted(members, key=lambda member: member[0])]
            text = " ".join(each.findtext("ANNOTATION_VALUE", "") for each in ordered)
            yield Annotation(*self._spans[first][2:], text, place_of(self._path, ordered[0]))

    def _ancestry(self, annotation: Element) -> list[Element]:
        line = [annotation]
        while line[-1].tag != "ALIGNABLE_ANNOTATION":
            parent = self._by_id.get(line[-1].get("ANNOTATION_REF", ""))
            if parent is None or len(line) > _DEEPEST:
                raise InputError(place_of(self._path, annotation), "this annotation has lost its parent", _SAVE_AGAIN)
            line.append(parent)
        return line

    def _sibling_ranks(self) -> dict[Element, int]:
        following = {each.get("PREVIOUS_ANNOTATION"): each for each in self._by_id.values()}
        ranks: dict[Element, int] = {}
        for first in self._by_id.values():
            each, rank = None if first.get("PREVIOUS_ANNOTATION") else first, 0
            while each is not None and each not in ranks:
                ranks[each] = rank
                each, rank = following.get(each.get("ANNOTATION_ID", "")), rank + 1
        return ranks

    def _timed_runs(self, tier: Element) -> Iterator[tuple[Element, tuple[Element, int, float, float]]]:
        """For each annotation: the first of its run between two slots with times, its position there, and the times.

        A run that lacks either time is given no length.
        """
        aligned = tier.findall("ANNOTATION/ALIGNABLE_ANNOTATION")
        untimed = {
            each.get("TIME_SLOT_REF1"): each for each in aligned if each.get("TIME_SLOT_REF1") not in self._times
        }
        placed = set()
        for first in aligned:
            if (start := self._times.get(first.get("TIME_SLOT_REF1"))) is not None:
                run = [first]
                while (slot := run[-1].get("TIME_SLOT_REF2")) in untimed:
                    run.append(untimed.pop(slot))
                placed.update(run)
                yield from ((each, (first, n, start, self._times.get(slot, start))) for n, each in enumerate(run))
        yield from ((each, (each, 0, 0.0, 0.0)) for each in aligned if each not in placed)


def _speaker(tier: Element, by_name: Mapping[str, Element]) -> str:
    for _ in range(_DEEPEST):
        if clean_id(tier.get("PARTICIPANT", "")) or tier.get("PARENT_REF") not in by_name:
            break
        tier = by_name[tier.get("PARENT_REF", "")]
    return clean_id(tier.get("PARTICIPANT", ""))


def _kind(tier: Element) -> str:
    return tier.get("LINGUISTIC_TYPE_REF", "")


def linked_paths(url: str) -> list[str]:
    """The path as ELAN reads it, which is letter for letter, and then as programs that percent-encode it mean it."""
    name = re.sub(r"^file:(//[^/]*)?(/(?=[A-Za-z]:|\.\.?/))?", "", url.replace("\\", "/"))
    return [name, unquote(name, errors="surrogateescape")] if name else []


def _media(path: Path, root: Element) -> list[Media]:
    """Sound comes before video."""
    media = []
    for each in sorted(
        root.findall("HEADER/MEDIA_DESCRIPTOR"), key=lambda each: "audio" not in each.get("MIME_TYPE", "")
    ):
        paths = [*linked_paths(each.get("RELATIVE_MEDIA_URL", "")), *linked_paths(each.get("MEDIA_URL", ""))]
        media.append(Media(paths, _seconds(path, each, "TIME_ORIGIN"), "audio" not in each.get("MIME_TYPE", "")))
    return media or [Media([name]) for header in root.findall("HEADER") if (name := header.get("MEDIA_FILE"))]


def _seconds(path: Path, element: Element, attribute: str) -> float:
    if not re.fullmatch(r"-?[0-9]{1,12}(\.[0-9]*)?", text := element.get(attribute, "").strip() or "0"):
        raise InputError(place_of(path, element), f"{text!r} is not a time in milliseconds", _SAVE_AGAIN)
    return float(text) / 1000
