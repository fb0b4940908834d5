"""Transcriber's .trs files: reading and writing them."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from xlkaldi.corpus.drafts import MARK_OR_REMAINS, WORD_TIER, marked
from xlkaldi.corpus.reading import Reading
from xlkaldi.corpus.stm import with_broadcast_marks
from xlkaldi.corpus.table import parse_seconds
from xlkaldi.corpus.tiers import Annotation, Document, Media, Tier, has_words
from xlkaldi.corpus.timed_text import TimedText, lines, seconds, writable
from xlkaldi.corpus.utterance import clean_id
from xlkaldi.text.files import place_of, read_xml
from xlkaldi.text.garbage import NOISE, UNKNOWN

_PROLOGUE = '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE Trans SYSTEM "trans-14.dtd">\n'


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
    """An annotation for each stretch between two Syncs, and for each who speaks in it."""
    speakers = {str(n): names.get(key, key) for n, key in enumerate(turn.get("speaker", "").split(), 1)}
    stretches: list[list[Element]] = [[turn]]
    for child in turn:
        if child.tag == "Sync":
            stretches.append([])
        stretches[-1].append(child)
    starts = [_time(path, turn, "startTime"), *(_time(path, each[0], "time") for each in stretches[1:])]
    marker = _EventMarker()
    for stretch, start, end in zip(stretches, starts, [*starts[1:], _time(path, turn, "endTime")], strict=True):
        said: dict[str, list[str]] = {}
        who = "1"
        for element in stretch:
            who = element.get("nb", who) if element.tag == "Who" else who
            marker.add(element, (element.text if element is turn else element.tail) or "", said.setdefault(who, []))
        for who, words in said.items():
            yield Annotation(start, end, " ".join(words), place_of(path, stretch[0]), speakers.get(who, ""))


class _EventMarker:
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


class _Segment(NamedTuple):
    start: int
    end: int
    texts: dict[str, str]  # by speaker


def transcriber_text(document: TimedText) -> str:
    root = Element("Trans", scribe="xlkaldi", version="1")
    if document.audio:
        root.set("audio_filename", writable(document.audio.stem))
    names = sorted({each.speaker for each in document.passages})
    ids = {name: f"spk{number}" for number, name in enumerate(names, 1)} if any(names) else {}
    if ids:
        listing = SubElement(root, "Speakers")
        for name, key in ids.items():
            SubElement(listing, "Speaker", id=key, name=name or "unknown")
    if not document.of_phones:
        SubElement(SubElement(root, "Topics"), "Topic", id="to1", desc=_recognised_lines(document, ids))
    section = SubElement(SubElement(root, "Episode"), "Section", _times(0, document.end), type="report")
    for speakers, run in groupby(_covering_segments(document), lambda segment: list(segment.texts)):
        segments = list(run)
        turn = SubElement(section, "Turn", _times(segments[0].start, segments[-1].end))
        if ids and speakers:
            turn.set("speaker", " ".join(ids[name] for name in speakers))
        for segment in segments:
            before = SubElement(turn, "Sync", time=seconds(segment.start))
            for number, text in enumerate(filter(None, segment.texts.values()), 1):
                before = SubElement(turn, "Who", nb=str(number)) if len(speakers) > 1 else before
                # What is in square brackets is no transcript.
                before.tail = f"\n[{text}]\n" if document.of_phones else f"\n{marked(text)}\n"
    indent(root, "")
    return _PROLOGUE + tostring(root, "unicode") + "\n"


def _recognised_lines(document: TimedText, ids: Mapping[str, str]) -> str:
    """A copy of the draft, against which to find replacements. With no tiers, a topic's description must hold it.

    Each line follows its middle time in braces, with its speaker's id if it shares its segment.
    """
    copies = [
        f"{{{seconds((segment.start + segment.end) // 2)} {ids[name] if len(segment.texts) > 1 else ''}}} {text}"
        for segment in _spoken_segments(document)
        for name, text in segment.texts.items()
    ]
    return " ".join([WORD_TIER, *copies])


def _covering_segments(document: TimedText) -> Iterator[_Segment]:
    """Segments that cover the recording, as Transcriber requires. A pause stays in the turn of a lone speaker."""
    time, pause = 0, dict[str, str]()
    for segment in _spoken_segments(document):
        if segment.start > time:
            yield _Segment(time, segment.start, pause)
        yield segment
        time, pause = segment.end, dict.fromkeys(segment.texts, "") if len(segment.texts) == 1 else {}
    if document.end > time:
        yield _Segment(time, document.end, pause)


def _spoken_segments(document: TimedText) -> list[_Segment]:
    """Lines that overlap share a segment."""
    segments: list[_Segment] = []
    for line in lines(document):
        overlaps = segments and line.start < segments[-1].end
        start, end, texts = segments.pop() if overlaps else _Segment(line.start, line.end, {})
        texts[line.speaker] = f"{texts.get(line.speaker, '')} {line.text}".lstrip()
        segments.append(_Segment(start, max(end, line.end), texts))
    return segments


def _times(start: int, end: int) -> dict[str, str]:
    return {"startTime": seconds(start), "endTime": seconds(end)}
