"""Transcriber's .trs files."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from xml.etree.ElementTree import Element

from xlkaldi.corpus.cells import parse_seconds
from xlkaldi.corpus.documents import Annotation, Document, Media, Tier
from xlkaldi.corpus.generated import MARK_OR_REMAINS, WORD_TIER
from xlkaldi.corpus.noise_marks import NOISE, has_words, with_broadcast_marks
from xlkaldi.corpus.reading import Reading
from xlkaldi.corpus.utterance import clean_id
from xlkaldi.text.garbage import UNKNOWN
from xlkaldi.text.markup import place_of, read_xml


def read_transcriber(path: Path, reading: Reading) -> list[Document]:
    root = read_xml(path, "Trans", reading.encoding)
    names = {each.get("id", ""): _name(path, each) for each in root.iter("Speaker")}
    annotations: list[Annotation] = []
    for section in root.iter("Section"):
        if section.get("type") != "nontrans":
            for turn in section.findall("Turn"):
                with reading.problems.contained():
                    annotations += _segments(path, turn, names)
        elif has_words(with_broadcast_marks(" ".join(section.itertext()))):
            problem = "left out the words of a section that is marked as not transcribed"
            reading.problems.warn(place_of(path, section), problem, "If they were spoken, change its type to report")
    tier = Tier(None, annotations, kind=root.get("scribe", ""))
    return [Document(path, [tier, *_recognised_tiers(path, root, names)], [Media([root.get("audio_filename", "")])])]


def _recognised_tiers(path: Path, root: Element, names: Mapping[str, str]) -> Iterator[Tier]:
    """The copy of its lines that a draft keeps among its topics."""
    for topic in root.iter("Topic"):
        if (copy := topic.get("desc", "")).startswith(WORD_TIER):
            _, *fields = re.split(r"\{([0-9]{1,9}\.[0-9]{3}) ?([^\s{}]*)\}", copy)
            copies = [
                Annotation(float(time), float(time), text, place_of(path, topic), names.get(key, key))
                for time, key, text in zip(fields[::3], fields[1::3], fields[2::3], strict=True)
            ]
            yield Tier(WORD_TIER, copies)


def _name(path: Path, speaker: Element) -> str:
    name = clean_id(speaker.get("name", "")) or speaker.get("id", "")
    # Transcriber numbers nameless speakers anew in each file.
    return f"{clean_id(path.stem)}-{name}" if re.fullmatch(r"speaker ?#[0-9]+", name) else name


def _segments(path: Path, turn: Element, names: Mapping[str, str]) -> Iterator[Annotation]:
    """One for each stretch between two Syncs, and for each who speaks in it."""
    speakers = {str(n): names.get(key, key) for n, key in enumerate(turn.get("speaker", "").split(), 1)}
    stretches: list[list[Element]] = [[turn]]
    for child in turn:
        if child.tag == "Sync":
            stretches.append([])
        stretches[-1].append(child)
    starts = [_time(path, turn, "startTime"), *(_time(path, each[0], "time") for each in stretches[1:])]
    marker = _Marker()
    for stretch, start, end in zip(stretches, starts, [*starts[1:], _time(path, turn, "endTime")], strict=True):
        said: dict[str, list[str]] = {}
        who = "1"
        for element in stretch:
            who = element.get("nb", who) if element.tag == "Who" else who
            marker.add(element, (element.text if element is turn else element.tail) or "", said.setdefault(who, []))
        for who, words in said.items():
            yield Annotation(start, end, " ".join(words), place_of(path, stretch[0]), speakers.get(who, ""))


class _Marker:
    """Turns the events of one turn into marks. A noise behind speech leaves the words as they are."""

    def __init__(self) -> None:
        self._in_foreign = self._next_is_foreign = False

    def add(self, element: Element, text: str, words: list[str]) -> None:
        kind = element.get("type", "noise") if element.tag == "Event" else element.tag
        extent = element.get("extent", "instantaneous")
        if kind == "language" and extent != "instantaneous":
            self._in_foreign = extent == "begin" or (self._in_foreign and extent != "end")
            self._next_is_foreign = extent == "next"
            if extent == "previous" and words:
                words[-1] = UNKNOWN
        elif extent == "instantaneous" and kind in ("noise", "Vocal", "language", "pronounce"):
            words.append(NOISE if kind in ("noise", "Vocal") else UNKNOWN)
        done = 0
        for mark in MARK_OR_REMAINS.finditer(text):  # a draft's marks are no events
            self._add_words(text[done : mark.start()], words)
            words.append(mark[0].strip())
            done = mark.end()
        self._add_words(text[done:], words)

    def _add_words(self, text: str, words: list[str]) -> None:
        for word in with_broadcast_marks(text).split():
            words.append(UNKNOWN if self._in_foreign or self._next_is_foreign else word)
            self._next_is_foreign = False


def _time(path: Path, element: Element, attribute: str) -> float:
    return parse_seconds(element.get(attribute, "").strip(), place_of(path, element))
