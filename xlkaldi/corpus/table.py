"""A corpus as a table with one utterance a row, and the times and channels that tables and other lists give."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from xlkaldi.corpus.audio import Audio
from xlkaldi.corpus.reading import Problems, Reading
from xlkaldi.corpus.utterance import Utterance, clean_id, split_words
from xlkaldi.runtime.errors import InputError
from xlkaldi.text import read_lines
from xlkaldi.text.files import refuse_interlinear
from xlkaldi.text.tables import Header, find_header, heading_key, named_rows, split_heading

_MOST_FAULTS = 200
_AUDIO = "audio audio_file audio_path audio_filepath path file filename file_name wav file_path wav_filename wav_path"
_HEADINGS = {
    "audio": tuple(_AUDIO.split()),
    "id": ("id", "utterance_id", "utt_id"),
    "speaker": ("speaker", "speaker_id", "spk_id", "client_id", "participant"),
    "text": ("text", "transcript", "transcription", "sentence"),
    "channel": ("channel",),
}

_TIME = re.compile(
    r"(?:(?:([0-9]{1,3}):)?([0-9]{1,4}):)?((?:[0-9]{1,9}(?:[.,][0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?)"
)
_TIME_CODE = re.compile(r"([0-9]{1,3}):([0-9]{2}):([0-9]{2})[:;]([0-9]{2})")
_FRAME_RATES = {"pal": 25, "pal_50": 50, "ntsc": 30}
_MILLISECONDS = ("ms", "msec", "millis", "milliseconds")
_COUNTS = ("sample", "samples", "frame", "frames")
# Where a table gives a time in several units, the first of these is taken: a spreadsheet may round a clock time.
_UNITS = ("", "s", "sec", "secs", "seconds", "ss_msec", *_MILLISECONDS, "hh_mm_ss_ms", "hh_mm_ss", *_FRAME_RATES)
_NAMES = {
    "start": ("start", "begin", "tmin", "xmin", "onset"),
    "end": ("end", "stop", "tmax", "xmax", "offset"),
    "duration": ("duration", "dur"),
}
_HEADING = re.compile(
    rf"(?:time_?)?({'|'.join(name for names in _NAMES.values() for name in names)})"
    rf"(?:_?time)?(?:_in)?_?({'|'.join(_UNITS + _COUNTS)})"
)
# ELAN words its headings in the user's language, but their order and their units are fixed.
_ELAN_HEADING = re.compile(r"(.+) - (hh:mm:ss\.ms|ss\.msec|msec|PAL|PAL-50|NTSC)", re.IGNORECASE)


def read_table(path: Path, reading: Reading) -> Iterator[Utterance]:
    lines = read_lines(path, reading.encoding)
    header = find_header(path, lines, _HEADINGS, required=("audio",))
    if header is None:
        refuse_interlinear(path, lines)
        raise InputError(
            f"{path}:1",
            "no header row names an 'audio' column",
            "Start the table with its column names (id, speaker, audio, text), separated by tabs or commas",
        )
    times = TimeColumns.named(split_heading(lines[header.line - 1], header.delimiter), f"{path}:{header.line}")
    numbered = replace(header, columns={**header.columns, **{str(number): number for number in times.numbers}})
    folder = path.absolute().parent
    for line, row in _rows(path, lines, numbered, reading.problems):
        with reading.problems.contained():
            cells = [row.get(str(number), "") for number in range(header.width)]
            span, is_timed = times.span(cells, place := f"{path}:{line}"), times.start and cells[times.start.number]
            yield _utterance(row, span, bool(is_timed), folder, place, reading)


def _rows(path: Path, lines: list[str], header: Header, problems: Problems) -> Iterator[tuple[int, dict[str, str]]]:
    """A row that can't be split into cells stops the splitting, which starts again without the lines up to it."""
    while True:
        try:
            yield from named_rows(path, lines, header)
            return
        except InputError as error:
            problems.fail(error)
            faulty = int(error.place.rpartition(":")[2])
            if not any(lines[header.line : faulty]) or len(problems.errors) > _MOST_FAULTS:
                return
            lines[header.line : faulty] = [""] * (faulty - header.line)


def _utterance(
    row: dict[str, str], span: tuple[float, float | None], is_timed: bool, folder: Path, place: str, reading: Reading
) -> Utterance:
    if not row["audio"]:
        raise InputError(place, "the row names no audio file", "Fill in its 'audio' cell, or delete the row")
    own_channel = parse_channel(row["channel"], place) if row.get("channel") else None
    channel = reading.channel if own_channel is None else own_channel
    audio = Audio(reading.files.locate(folder, row["audio"]), *span, channel)
    recording = os.path.splitext(clean_id(row["audio"]).replace("\\", "/").removeprefix("./"))[0]  # noqa: PTH122
    if own_channel is not None:
        recording += f"-{own_channel}"
    segment = f"{recording}-{round(1000 * audio.start):08d}" if is_timed else recording
    return Utterance(
        id=clean_id(row.get("id", "")) or segment,
        speaker=clean_id(row.get("speaker", "")) or recording,
        audio=audio,
        words=split_words(row["text"]) if "text" in row else None,
        origin=place,
    )


class TimeColumn(NamedTuple):
    number: int
    unit: str


@dataclass(frozen=True)
class TimeColumns:
    """The columns that give a row's stretch of audio. `numbers` has those of all its times, in every unit."""

    start: TimeColumn | None = None
    end: TimeColumn | None = None
    duration: TimeColumn | None = None
    numbers: frozenset[int] = frozenset()

    @classmethod
    def named(cls, headings: Sequence[str], place: str) -> "TimeColumns":
        found = _time_headings(headings, place)
        columns = {
            role: next((found[name, unit] for name in names for unit in _UNITS if (name, unit) in found), None)
            for role, names in _NAMES.items()
        }
        start, end, duration = columns.values()
        names = {name for name, _ in found}
        if not start and not names.intersection(_NAMES["end"][:-1]):
            # With a duration, as in NeMo's manifests, an offset is the start. Alone it says nothing.
            start, end = end if duration else None, None
        if not (start and (end or duration)):
            if counts := [headings[column.number] for (_, unit), column in found.items() if unit in _COUNTS]:
                raise InputError(place, f"the column {counts[0]!r} is not in seconds", "Give start and end in seconds")
            if names.intersection(_NAMES["start"][:-1]):
                raise InputError(place, "the table has a 'start' but no 'end' column", "Add it, in seconds")
            start = None  # an onset alone is a syllable's
        return cls(start, end, duration if start else None, frozenset(each.number for each in found.values()))

    def span(self, cells: Sequence[str], place: str) -> tuple[float, float | None]:
        start, end, duration = (
            _in_seconds(cells[column.number], column.unit, place) if column else ""
            for column in (self.start, self.end, None if self.end else self.duration)
        )
        if self.start and not start and end:
            raise InputError(place, "the row has an end but no start", "Fill it in, with 0 for the recording's start")
        first, last = parse_span(start, end, place)
        return first, round(first + parse_seconds(duration, place), 6) if duration else last


def is_export_heading(heading: str) -> bool:
    """Whether ELAN or Praat names a column of times so."""
    return heading_key(heading) == "tmin" or bool(_ELAN_HEADING.fullmatch(heading))


def _time_headings(headings: Sequence[str], place: str) -> dict[tuple[str, str], TimeColumn]:
    """By their names in English, and their units."""
    found: dict[tuple[str, str], TimeColumn] = {}
    translated: dict[str, str] = {}
    for number, heading in enumerate(headings):
        if english := _HEADING.fullmatch(heading_key(heading)):
            name, unit = english.groups()
        elif elan := _ELAN_HEADING.fullmatch(heading):
            name, unit = translated.setdefault(elan[1], [*_NAMES][min(len(translated), 2)]), heading_key(elan[2])
        else:
            continue
        if heading_key(heading) in map(heading_key, headings[:number]):
            raise InputError(place, f"two columns are named {heading_key(heading)!r}", "Rename one of them")
        found.setdefault((name, unit), TimeColumn(number, unit))
    return found


def _in_seconds(text: str, unit: str, place: str) -> str:
    if not text or (unit not in _MILLISECONDS and unit not in _FRAME_RATES):
        return text
    if unit in _MILLISECONDS:
        # A spreadsheet's 2,970 or 2.970 is not three milliseconds.
        if not re.fullmatch(r"[0-9]{1,12}((?![.,][0-9]{3}$)[.,][0-9]+)?([eE][-+]?[0-9]{1,2})?", text):
            raise InputError(place, f"{text!r} is not a time in milliseconds", "Write it with digits alone, as 83500")
        return f"{float(text.replace(',', '.')) / 1000:.6f}"
    if not (code := _TIME_CODE.fullmatch(text)):
        raise InputError(place, f"{text!r} is not a time code", "Give hours to frames, such as 00:01:23:12")
    hours, minutes, seconds, frames = map(int, code.groups())
    minutes += 60 * hours
    frames += _FRAME_RATES[unit] * (60 * minutes + seconds)
    if unit == "ntsc":  # 29.97 frames a second, so nine minutes in ten skip two frame numbers
        return f"{(frames - 2 * (minutes - minutes // 10)) * 1.001 / 30:.3f}"
    return f"{frames / _FRAME_RATES[unit]:.3f}"


def parse_span(start: str, end: str, place: str) -> tuple[float, float | None]:
    """A segment's start and end in seconds. An end that is empty, or Kaldi's -1, is the end of the recording."""
    first = parse_seconds(start, place) if start else 0.0
    last = None if re.fullmatch(r"(-1([.,]0*)?)?", end) else parse_seconds(end, place)
    if last is not None and last < first:
        raise InputError(place, f"the segment ends ({end}) before it starts ({start})", "Give its end, not its length")
    return first, last


def parse_channel(text: str, place: str) -> int:
    if not re.fullmatch("[0-9]{1,3}", text):
        raise InputError(place, f"{text!r} is not a channel", "Give 0 for the first (left) channel, 1 for the second")
    return int(text)


def nist_channel(text: str, place: str) -> int:
    """A is 1, and B is 2."""
    if not re.fullmatch("[0-9]{1,3}|[A-Za-z]", text):
        raise InputError(place, f"{text!r} is not a channel", "Give 1 or A for the first, 2 or B for the second")
    return int(text) if text.isdigit() else ord(text.upper()) - ord("A") + 1


def parse_seconds(text: str, place: str) -> float:
    time = _TIME.fullmatch(text)
    if not time:
        raise InputError(place, f"{text!r} is not a time", "Give seconds, such as 83.5, or 0:01:23.5")
    hours, minutes, seconds = time.groups("0")
    return 3600 * int(hours) + 60 * int(minutes) + float(seconds.replace(",", "."))
