"""NIST's segment time mark (STM) files."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from xlkaldi.corpus.cells import parse_seconds
from xlkaldi.corpus.documents import Annotation, Document, Media, Tier
from xlkaldi.corpus.noise_marks import with_broadcast_marks
from xlkaldi.corpus.reading import Reading
from xlkaldi.corpus.utterance import clean_id
from xlkaldi.runtime.errors import InputError
from xlkaldi.text import clean, read_lines

_NOT_SPEAKERS = ("inter_segment_gap", "excluded_region")
_ALTERNATIVES = re.compile(r"\{([^{}/]*)/[^{}]*\}")


def read_stm(path: Path, reading: Reading) -> list[Document]:
    recordings: dict[str, list[Annotation]] = defaultdict(list)
    for number, line in enumerate(read_lines(path, reading.encoding), 1):
        if (fields := clean(line).split()) and not fields[0].startswith(";;"):
            with reading.problems.contained():
                annotation = _segment(fields, f"{path}:{number}")
                recordings[fields[0]].append(annotation)
    return [
        Document(path, [Tier(None, _from_channel_zero(annotations, reading.channel))], [Media([name])], name)
        for name, annotations in recordings.items()
    ]


def _segment(fields: list[str], place: str) -> Annotation:
    if len(fields) < 5:
        fix = "Give a recording, a channel, a speaker, a start, an end and the words, or start a remark with ;;"
        raise InputError(place, "the line is not a segment", fix)
    _, channel, speaker, start, end, *words = fields
    if not re.fullmatch("[0-9]{1,3}|[A-Za-z]", channel):
        raise InputError(place, f"{channel!r} is not a channel", "Give 1 or A for the first, 2 or B for the second")
    if words and re.fullmatch("<.*>", words[0]):  # the labels of the segment's categories
        del words[0]
    text = _ALTERNATIVES.sub(lambda found: found[1].replace("@", ""), " ".join(words))
    if speaker.lower() in _NOT_SPEAKERS or "ignore_time_segment_in_scoring" in text.lower():
        text = ""
    number = int(channel) if channel.isdigit() else ord(channel.upper()) - ord("A") + 1
    times = parse_seconds(start, place), parse_seconds(end, place)
    return Annotation(*times, with_broadcast_marks(text), place, clean_id(speaker), number)


def _from_channel_zero(annotations: list[Annotation], chosen: int | None) -> list[Annotation]:
    """Converters write channel 1 whatever the recording has, so `chosen` overrides a channel that is the only one."""
    channels = {each.channel for each in annotations}
    if chosen is not None and len(channels) == 1:
        return [replace(each, channel=chosen) for each in annotations]
    return annotations if 0 in channels else [replace(each, channel=(each.channel or 1) - 1) for each in annotations]
