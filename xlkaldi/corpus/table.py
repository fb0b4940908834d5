"""A corpus as a table with one utterance a row."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from xlkaldi.corpus.audio import Audio
from xlkaldi.corpus.cells import parse_channel, parse_span
from xlkaldi.corpus.problems import Problems
from xlkaldi.corpus.reading import Reading
from xlkaldi.corpus.utterance import Utterance, clean_id, split_words
from xlkaldi.runtime.errors import InputError
from xlkaldi.text import read_lines
from xlkaldi.text.tables import Header, find_header, named_rows

_MOST_FAULTS = 200
_HEADINGS = {
    "audio": ("audio", "audio_file", "audio_path", "audio_filepath", "path", "file", "filename", "file_name", "wav"),
    "id": ("id", "utterance_id", "utt_id"),
    "speaker": ("speaker", "speaker_id", "spk_id", "client_id"),
    "text": ("text", "transcript", "transcription", "sentence"),
    "start": ("start", "start_time", "start_s", "start_seconds", "begin", "begin_time"),
    "end": ("end", "end_time", "end_s", "end_seconds", "stop"),
    "channel": ("channel",),
}


def read_table(path: Path, reading: Reading) -> Iterator[Utterance]:
    lines = read_lines(path, reading.encoding)
    header = find_header(path, lines, _HEADINGS, required=("audio",))
    if header is None:
        raise InputError(
            f"{path}:1",
            "no header row names an 'audio' column",
            "Start the table with its column names (id, speaker, audio, text), separated by tabs or commas",
        )
    if "start" in header.columns and "end" not in header.columns:
        raise InputError(f"{path}:{header.line}", "the table has a 'start' but no 'end' column", "Add it, in seconds")
    folder = path.absolute().parent
    for line, row in _rows(path, lines, header, reading.problems):
        with reading.problems.contained():
            yield _utterance(row, folder, f"{path}:{line}", reading.channel)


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


def _utterance(row: dict[str, str], folder: Path, place: str, channel: int | None) -> Utterance:
    if not row["audio"]:
        raise InputError(place, "the row names no audio file", "Fill in its 'audio' cell, or delete the row")
    start, end = parse_span(row.get("start", ""), row.get("end", ""), place)
    own_channel = parse_channel(row["channel"], place) if row.get("channel") else None
    audio = Audio(_locate(folder, row["audio"]), start, end, channel if own_channel is None else own_channel)
    recording = os.path.splitext(clean_id(row["audio"]).replace("\\", "/").removeprefix("./"))[0]  # noqa: PTH122
    if own_channel is not None:
        recording += f"-{own_channel}"
    segment = f"{recording}-{round(1000 * start):08d}" if row.get("start") else recording
    return Utterance(
        id=clean_id(row.get("id", "")) or segment,
        speaker=clean_id(row.get("speaker", "")) or recording,
        audio=audio,
        words=split_words(row["text"]) if "text" in row else None,
        origin=place,
    )


def _locate(folder: Path, name: str) -> Path:
    """The file that a cell names. Windows writes backslashes, and macOS may store accents decomposed."""
    portable = name.replace("\\", "/")
    spellings = [name, portable, unicodedata.normalize("NFC", portable), unicodedata.normalize("NFD", portable)]
    if len(set(spellings)) > 1:
        name = next((spelling for spelling in spellings if os.path.exists(folder / spelling)), name)  # noqa: PTH110
    return folder / name
