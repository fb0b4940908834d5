"""Transcriber's .trs files."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from xlkaldi.corpus.generated import WORD_TIER, marked
from xlkaldi.formats.document import Document, seconds, writable
from xlkaldi.formats.lines import lines

_PROLOGUE = '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE Trans SYSTEM "trans-14.dtd">\n'


class _Segment(NamedTuple):
    start: int
    end: int
    texts: dict[str, str]  # by speaker


def transcriber_text(document: Document) -> str:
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
    for speakers, run in groupby(_segments(document), lambda segment: list(segment.texts)):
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


def _recognised_lines(document: Document, ids: Mapping[str, str]) -> str:
    """A copy of the draft, against which to find replacements. With no tiers, a topic's description must hold it.

    Each line follows its middle time in braces, with its speaker's id if it shares its segment.
    """
    copies = [
        f"{{{seconds((segment.start + segment.end) // 2)} {ids[name] if len(segment.texts) > 1 else ''}}} {text}"
        for segment in _spoken_segments(document)
        for name, text in segment.texts.items()
    ]
    return " ".join([WORD_TIER, *copies])


def _segments(document: Document) -> Iterator[_Segment]:
    """They cover the recording, as Transcriber requires. A pause stays in the turn of a lone speaker."""
    time, pause = 0, dict[str, str]()
    for segment in _spoken_segments(document):
        if segment.start > time:
            yield _Segment(time, segment.start, pause)
        yield segment
        time, pause = segment.end, dict.fromkeys(segment.texts, "") if len(segment.texts) == 1 else {}
    if document.end > time:
        yield _Segment(time, document.end, pause)


def _spoken_segments(document: Document) -> list[_Segment]:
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
