"""One language of a Common Voice release: tables beside a folder of clips."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from xlkaldi.corpus.audio import Audio
from xlkaldi.corpus.reading import Reading
from xlkaldi.corpus.utterance import Utterance, clean_id, split_words
from xlkaldi.runtime.errors import InputError
from xlkaldi.text.files import read_lines, stream_lines
from xlkaldi.text.tables import find_header, split_rows

_COLUMNS = {name: (name,) for name in ("client_id", "path", "sentence")}
_SPEAKER_DIGITS = 12
_OPENING_LINES = 20


def release_table(path: Path, split: str | None, encoding: str) -> Path | None:
    """The table that `path` is or, for a release's folder, that of `split` or of the validated clips."""
    if path.is_dir():
        tables = [path / f"{name}.tsv" for name in ([split] if split else ["validated", "train"])]
    else:
        tables = [] if split else [path]
    for table in tables:
        if table.suffix.lower() == ".tsv" and table.is_file() and (table.parent / "clips").is_dir():
            opening = list(islice(stream_lines(table, encoding), _OPENING_LINES))
            if find_header(table, opening, _COLUMNS, _COLUMNS):
                return table
    return None


def read_common_voice(table: Path, reading: Reading) -> Iterator[Utterance]:
    lines, clips = read_lines(table, reading.encoding), table.absolute().parent / "clips"
    if not (header := find_header(table, lines, _COLUMNS, _COLUMNS)):
        raise InputError(f"{table}:1", f"the columns {', '.join(_COLUMNS)} are not all here", "Give a release's table")
    rows = split_rows(table, lines, header.delimiter, header.line)
    _, headings = next(rows)
    for number, cells in rows:
        place = f"{table}:{number}"
        if len(cells) <= max(header.columns.values()) or not cells[header.columns["path"]]:
            reading.problems.warn(place, "left out a row that is not whole", "Unpack the release again")
        elif cells != headings:
            client, name, sentence = (cells[header.columns[column]] for column in _COLUMNS)
            # The first releases name their clips without the extension.
            audio = Audio(clips / (name if "." in name else f"{name}.mp3"), channel=reading.channel)
            key = clean_id(audio.path.stem)
            yield Utterance(key, clean_id(client)[:_SPEAKER_DIGITS] or key, audio, split_words(sentence), place)
