"""One language of a Common Voice release, of scripted or of spontaneous speech: tables beside a folder of clips."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from xlkaldi.corpus.audio import Audio
from xlkaldi.corpus.reading import Problems, Reading
from xlkaldi.corpus.utterance import Utterance, clean_id, split_words
from xlkaldi.runtime.errors import InputError
from xlkaldi.text.files import read_lines, stream_lines
from xlkaldi.text.garbage import NOISE, UNKNOWN
from xlkaldi.text.tables import find_header, split_rows

_SPEAKER_DIGITS = 12
_OPENING_LINES = 20
_TAG = re.compile(r"\[([^\[\]]*)\]|<([^<>]*)>")
_MARKS = {"disfluency": UNKNOWN, "unclear": "[unclear]", "silence": ""}


class _Kind(NamedTuple):
    """The folder of the clips, and the columns of their speakers, files and words."""

    clips: str
    columns: tuple[str, str, str]

    @property
    def headings(self) -> Mapping[str, Sequence[str]]:
        return {name: (name,) for name in (*self.columns, "split")}


_SCRIPTED = _Kind("clips", ("client_id", "path", "sentence"))
_SPONTANEOUS = _Kind("audios", ("client_id", "audio_file", "transcription"))


def release_table(path: Path, split: str | None, encoding: str) -> Path | None:
    """The table that `path` is or, for a release's folder, that of `split` or of the validated clips."""
    if not path.is_dir():
        tables = [] if split else [path]
    elif split:
        tables = [path / f"{split}.tsv"]
    else:
        tables = [path / "validated.tsv", path / "train.tsv", *spontaneous_tables(path)]
    for table in tables:
        kind = _kind(table)
        if table.suffix.lower() == ".tsv" and table.is_file() and (table.parent / kind.clips).is_dir():
            opening = list(islice(stream_lines(table, encoding), _OPENING_LINES))
            if find_header(table, opening, kind.headings, kind.columns):
                return table
    return None


def spontaneous_tables(folder: Path) -> list[Path]:
    """The table of a release of spontaneous speech, or none."""
    tables = sorted(folder.glob("ss-corpus-*.tsv"))
    if len(tables) > 1:
        raise InputError(folder, f"it has several tables: {', '.join(each.name for each in tables)}", "Give one's path")
    return tables


def read_common_voice(table: Path, reading: Reading) -> Iterator[Utterance]:
    rows, kind = list(_rows(table, reading)), _kind(table)
    clips, clients = table.absolute().parent / kind.clips, {clean_id(row["client_id"]) for _, row in rows}
    # A release's ids are long hashes. Other ids may differ only at their ends.
    digits = _SPEAKER_DIGITS if len({each[:_SPEAKER_DIGITS] for each in clients}) == len(clients) else None
    for place, row in rows:
        client, name, text = (row[column] for column in kind.columns)
        # The first releases name their clips without the extension.
        file = name if "." in name else f"{name}.mp3"
        path = reading.files.locate(clips.parent if file.startswith(f"{kind.clips}/") else clips, file)
        words = split_words(text) if kind is _SCRIPTED else split_words(_TAG.sub(_as_mark, text)) if text else None
        key = _clip_id(name)
        yield Utterance(key, clean_id(client)[:digits] or key, Audio(path, channel=reading.channel), words, place)


def published_splits(folder: Path, encoding: str = "utf-8") -> dict[str, dict[str, str]]:
    """The splits that a release of spontaneous speech has in a column: each one's ids, with their "file:line"."""
    splits: dict[str, dict[str, str]] = {}
    quietly = Reading(encoding, problems=Problems(gathering=True))
    for place, row in (each for table in spontaneous_tables(folder) for each in _rows(table, quietly)):
        if row.get("split"):
            splits.setdefault(row["split"].lower(), {})[_clip_id(row["audio_file"])] = place
    return splits


def _kind(table: Path) -> _Kind:
    is_spontaneous = table.name.startswith("ss-corpus") or (table.parent / _SPONTANEOUS.clips).is_dir()
    return _SPONTANEOUS if is_spontaneous and not (table.parent / _SCRIPTED.clips).is_dir() else _SCRIPTED


def _rows(table: Path, reading: Reading) -> Iterator[tuple[str, dict[str, str]]]:
    lines, kind = read_lines(table, reading.encoding), _kind(table)
    if not (header := find_header(table, lines, kind.headings, kind.columns)):
        problem = f"the columns {', '.join(kind.columns)} are not all here"
        raise InputError(f"{table}:1", problem, "Give a release's table")
    rows = split_rows(table, lines, header.delimiter, header.line)
    _, headings = next(rows)
    for number, cells in rows:
        place = f"{table}:{number}"
        row = {column: cells[index] for column, index in header.columns.items() if index < len(cells)}
        if not row.keys() >= set(kind.columns) or not row[kind.columns[1]] or any(cells[header.width :]):
            reading.problems.warn(place, "left out a row that is not whole", "Unpack the release again")
        elif cells != headings:
            yield place, row


def _clip_id(name: str) -> str:
    return clean_id(Path(name).stem)


def _as_mark(tag: re.Match[str]) -> str:
    """Contributors also make up tags, in their own languages."""
    return f" {_MARKS.get((tag[1] or tag[2] or '').strip().lower(), NOISE)} "
