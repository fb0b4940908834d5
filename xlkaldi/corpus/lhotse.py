"""Lhotse's manifests: cuts, or supervisions with their recordings."""

import json
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from xlkaldi.corpus.audio import Audio
from xlkaldi.corpus.reading import Reading
from xlkaldi.corpus.utterance import Utterance, clean_id, split_words
from xlkaldi.runtime.errors import InputError, parameter
from xlkaldi.text import read_lines

_MANIFEST = re.compile(r".*\.jsonl?(\.gz)?", re.IGNORECASE)
_SAVE_AUDIO = "Write the audio to files with Lhotse's save_audios"
Record = dict[str, Any]


def is_manifest(path: Path) -> bool:
    return bool(_MANIFEST.fullmatch(path.name))


def manifest_in(folder: Path) -> Path | None:
    """The folder's supervisions, or else its cuts."""
    for kind in "supervisions", "cuts":
        # A plain .json with a longer name may be the transcript of a recording such as power_cuts.wav.
        named = re.compile(rf"{kind}\.json|([^.].*[_.-])?{kind}[_.-].*(jsonl|gz)")
        found = sorted(path for path in folder.glob("*.json*") if is_manifest(path) and named.fullmatch(path.name))
        if len(found) > 1:
            names = ", ".join(path.name for path in found)
            raise InputError(folder, f"it has several manifests: {names}", "Give the path of one")
        if found:
            return found[0]
    return None


def read_lhotse(path: Path, reading: Reading) -> list[Utterance]:
    if "recordings" in path.name and (supervisions := _sibling(path, "recordings", "supervisions")):
        path = supervisions
    records = list(_records(path, reading))
    recordings = _recordings(path, reading) if any("recording_id" in record for _, record in records) else {}
    utterances: dict[tuple[str, Audio], Utterance] = {}  # a supervision is in each cut that it crosses
    for place, record in records:
        with reading.problems.contained(), _as_manifest(place):
            utterances |= {
                (each.id, each.audio): each for each in _utterances(record, recordings, path, place, reading)
            }
    return list(utterances.values())


def _utterances(
    record: Record, recordings: dict[str, Record], path: Path, place: str, reading: Reading
) -> Iterator[Utterance]:
    offset = 0.0
    if "recording_id" in record:
        if record["recording_id"] not in recordings:
            raise InputError(place, f"there is no recording {record['recording_id']!r}", "Add it, or delete this line")
        recording, segments = recordings[record["recording_id"]], [record]
    elif "sources" in record:
        recording, segments = record, [record | {"start": 0}]
    elif "recording" in record:
        recording, offset = record["recording"], _seconds(record["start"])
        whole = {"id": record["id"], "start": 0, "duration": record["duration"]}
        segments = [{"channel": record.get("channel")} | each for each in record.get("supervisions") or [whole]]
    else:
        raise InputError(place, "this is no supervision, recording or cut of one recording", _SAVE_AUDIO)
    for segment in segments:
        start = round(offset + _seconds(segment["start"]), 6)
        end = round(start + _seconds(segment["duration"]), 6)
        audio = replace(_audio(recording, segment.get("channel"), path, place, reading), start=start, end=end)
        speaker = recording["id"] if segment.get("speaker") in (None, "") else segment["speaker"]
        words = None if segment.get("text") is None else split_words(_text(segment["text"]))
        yield Utterance(clean_id(str(segment["id"])), clean_id(str(speaker)), audio, words, place)


def _audio(recording: Record, channels: int | list[int] | None, path: Path, place: str, reading: Reading) -> Audio:
    # Resampling alone leaves the times as they are.
    if any(each["name"] != "Resample" for each in recording.get("transforms") or ()):
        raise InputError(place, "the recording is transformed as it is loaded", _SAVE_AUDIO)
    wanted = channels if isinstance(channels, list) else [] if channels is None else [channels]
    sources = [each for each in recording["sources"] if not wanted or wanted[0] in each["channels"]]
    if not sources:
        raise InputError(place, f"the recording has no channel {wanted[0]}", "Correct the channel")
    source, folder = sources[0], path.absolute().parent
    channel = source["channels"].index(wanted[0]) if len(wanted) == 1 else reading.channel
    if source["type"] == "command":
        if not reading.allow_commands:
            raise InputError(
                place, "the audio comes from a command", f"If you trust it, pass {parameter('allow_commands')}"
            )
        return Audio(path.absolute(), channel=channel, command=_text(source["source"]).strip())
    if source["type"] != "file":
        raise InputError(place, f"the audio is not a file but of the type {source['type']!r}", _SAVE_AUDIO)
    named = reading.files.locate_in_recipe(folder, _text(source["source"]), place)
    return Audio(next(filter(os.path.exists, [named, folder / named.name]), named), channel=channel)


def _recordings(path: Path, reading: Reading) -> dict[str, Record]:
    if not (listing := _sibling(path, "supervisions", "recordings")):
        fix = 'Put them beside it, under its name with "recordings" for "supervisions"'
        raise InputError(path, "the recordings of these supervisions are missing", fix)
    return {str(record.get("id")): record for _, record in _records(listing, reading)}


def _sibling(path: Path, kind: str, other: str) -> Path | None:
    stem = re.sub(r"\.jsonl?(\.gz)?$", "", path.name).replace(kind, other)
    paths = [path.with_name(stem + suffix) for suffix in (".jsonl.gz", ".jsonl", ".json.gz", ".json")]
    return next((each for each in paths if each != path and each.is_file()), None)


def _records(path: Path, reading: Reading) -> Iterator[tuple[str, Record]]:
    lines = read_lines(path, reading.encoding)
    is_list = next(filter(str.strip, lines), "").lstrip().startswith("[")
    for number, text in enumerate(["\n".join(lines)] if is_list else lines, 1):
        if text.strip():
            with reading.problems.contained(), _as_manifest(place := f"{path}:{number}"):
                content = json.loads(text)
                yield from [(place, {**record}) for record in (content if is_list else [content])]


@contextmanager
def _as_manifest(place: str) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(place, f"this is not a Lhotse manifest ({reason})", "Write it again with Lhotse") from None


def _text(value: str) -> str:
    """JSON can escape what no text file holds: NUL, and half a surrogate pair, which `encode` refuses."""
    if b"\0" in value.encode():
        raise ValueError("a text has a NUL in it")
    return value


def _seconds(value: float) -> float:
    if not math.isfinite(value) or abs(value) > 1e9:
        raise ValueError(f"{value} is not a time")
    return float(value)
