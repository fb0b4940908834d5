"""A corpus as a Kaldi data directory."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from xlkaldi.corpus.audio import Audio
from xlkaldi.corpus.reading import Reading
from xlkaldi.corpus.table import nist_channel, parse_channel, parse_span
from xlkaldi.corpus.utterance import Track, Utterance, clean_id, split_words
from xlkaldi.runtime.errors import InputError, parameter
from xlkaldi.text import read_lines


class _Line(NamedTuple):
    value: str
    place: str


def read_kaldi_data(folder: Path, reading: Reading) -> Iterator[Utterance]:
    recordings = _read_keyed(folder / "wav.scp", reading)
    texts, speakers, segments, sides = (
        _read_keyed(folder / name, reading) if (folder / name).is_file() else {}
        for name in ("text", "utt2spk", "segments", "reco2file_and_channel")
    )
    audio = {}
    for key, line in recordings.items():
        with reading.problems.contained():
            audio[key] = _audio(line, folder, reading)
    tracks = _tracks(sides, reading)
    audio |= _sides_of_one_file(audio, tracks, sides)
    faulty = recordings.keys() - audio.keys()
    segmented = (folder / "segments").is_file()
    utterances = segments if segmented else recordings
    if orphans := [key for key in texts if key not in utterances]:
        place, listing = texts[orphans[0]].place, "segments" if segmented else "wav.scp"
        if len(orphans) == len(texts):
            raise InputError(place, f"no id here, such as {orphans[0]!r}, is in {listing}", "Use the same ids in both")
        problem = f"left out {orphans[0]!r} and all other ids not in {listing} ({len(orphans)} in all)"
        reading.problems.warn(place, problem, "Add them there, or delete them here")
    for key, line in utterances.items():
        if (clean_id(" ".join(line.value.split()[:1])) if segmented else key) in faulty:
            continue
        with reading.problems.contained():
            recording, stretch = _segment(line, audio) if segmented else (key, audio[key])
            yield Utterance(
                id=key,
                speaker=(clean_id(speakers[key].value) if key in speakers else "") or recording,
                audio=stretch,
                words=split_words(texts[key].value) if key in texts else None,
                origin=texts.get(key, line).place,
                track=tracks.get(recording),
            )


def _read_keyed(path: Path, reading: Reading) -> dict[str, _Line]:
    lines: dict[str, _Line] = {}
    for number, line in enumerate(read_lines(path, reading.encoding), 1):
        first, *rest = line.split(maxsplit=1) or [""]
        if not (key := clean_id(first)):
            continue
        if key in lines:
            problem = f"the id {key!r} is also at {lines[key].place}"
            reading.problems.fail(InputError(f"{path}:{number}", problem, "Keep one of them"))
        lines[key] = _Line("".join(rest).strip(), f"{path}:{number}")
    return lines


def _tracks(sides: dict[str, _Line], reading: Reading) -> dict[str, Track]:
    """Each recording's. Kaldi's references are sorted by file and channel."""
    tracks = {}
    for rank, (key, line) in enumerate(sorted(sides.items(), key=lambda item: item[1].value.split())):
        with reading.problems.contained():
            if len(fields := line.value.split()) != 2:
                raise InputError(line.place, "the line is not a file and a channel", "Write it like: call-A call A")
            tracks[key] = Track(rank, *fields)
    return tracks


def _sides_of_one_file(audio: dict[str, Audio], tracks: dict[str, Track], sides: dict[str, _Line]) -> dict[str, Audio]:
    """Where wav.scp gives both sides of a call the same file, each takes its own channel of it."""
    uses = Counter((audio[key], tracks[key].file) for key in tracks if key in audio)
    shared = [key for key in tracks if key in audio and uses[audio[key], tracks[key].file] > 1]
    numbers = {key: nist_channel(tracks[key].channel, sides[key].place) for key in shared}
    first = 0 if 0 in numbers.values() else 1
    return {key: replace(audio[key], channel=number - first) for key, number in numbers.items()}


def _audio(line: _Line, folder: Path, reading: Reading) -> Audio:
    folder, channel = folder.resolve(), reading.channel
    if not line.value.rstrip("| "):
        raise InputError(line.place, "the line names no audio", "Write the file's path after the id")
    if line.value.endswith("|"):
        if not reading.allow_commands:
            raise InputError(
                line.place, "the audio comes from a command", f"If you trust it, pass {parameter('allow_commands')}"
            )
        return Audio(folder / "wav.scp", channel=channel, command=line.value[:-1].strip())
    if re.search(r"\.ark:[0-9]+$", line.value):
        raise InputError(line.place, "the audio is inside a Kaldi archive", "Extract it with Kaldi's wav-copy")
    name = re.sub(r"""^(["'])(.*)\1$""", r"\2", line.value)
    return Audio(reading.files.locate_in_recipe(folder, name, line.place), channel=channel)


def _segment(line: _Line, recordings: dict[str, Audio]) -> tuple[str, Audio]:
    fields = line.value.split()
    if len(fields) not in (3, 4):
        raise InputError(line.place, "the line is not a segment", "Give an id, a recording, a start and an end")
    recording = clean_id(fields[0])
    if recording not in recordings:
        raise InputError(line.place, f"the recording {recording!r} is not in wav.scp", "Add it, or delete this line")
    start, end = parse_span(fields[1], fields[2], line.place)
    channel = parse_channel(fields[3], line.place) if fields[3:] else recordings[recording].channel
    return recording, replace(recordings[recording], start=start, end=end, channel=channel)
