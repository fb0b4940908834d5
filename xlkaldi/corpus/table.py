"""A corpus as a table with one utterance a row."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from xlkaldi.corpus.audio import Audio
from xlkaldi.corpus.cells import TimeColumns, parse_channel
from xlkaldi.corpus.problems import Problems
from xlkaldi.corpus.reading import Reading
from xlkaldi.corpus.utterance import Utterance, clean_id, split_words
from xlkaldi.runtime.errors import InputError
from xlkaldi.text import read_lines
from xlkaldi.text.interlinear import refuse_interlinear
from xlkaldi.text.tables import Header, find_header, named_rows, split_heading

_MOST_FAULTS = 200
_AUDIO = "audio audio_file audio_path audio_filepath path file filename file_name wav file_path wav_filename wav_path"
_HEADINGS = {
    "audio": tuple(_AUDIO.split()),
    "id": ("id", "utterance_id", "utt_id"),
    "speaker": ("speaker", "speaker_id", "spk_id", "client_id", "participant"),
    "text": ("text", "transcript", "transcription", "sentence"),
    "channel": ("channel",),
}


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
