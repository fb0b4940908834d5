"""One language of a Common Voice release: tables beside a folder of clips."""

from collections.abc import Iterator
from pathlib import Path

from xlkaldi.corpus.audio import Audio
from xlkaldi.corpus.reading import Reading
from xlkaldi.corpus.utterance import Utterance, clean_id, split_words
from xlkaldi.runtime.errors import InputError
from xlkaldi.text.files import stream_lines

_COLUMNS = ("client_id", "path", "sentence")
_SPEAKER_DIGITS = 12


def release_table(path: Path, split: str | None, encoding: str) -> Path | None:
    """The table that `path` is or, for a release's folder, that of `split` or of the validated clips."""
    names = [split] if split else ["validated", "train"]
    for table in [path / f"{name}.tsv" for name in names] if path.is_dir() else [] if split else [path]:
        beside_clips = table.suffix == ".tsv" and table.is_file() and (table.parent / "clips").is_dir()
        if beside_clips and set(_COLUMNS) <= set(_cells(next(filter(None, stream_lines(table, encoding)), ""))):
            return table
    return None


def read_common_voice(table: Path, reading: Reading) -> Iterator[Utterance]:
    # Not the csv module: sentences hold unbalanced quotation marks, which it would read across lines.
    rows = (
        (number, _cells(line)) for number, line in enumerate(stream_lines(table, reading.encoding), 1) if line.strip()
    )
    _, header = next(rows, (1, [""]))
    if not set(_COLUMNS) <= set(header):
        raise InputError(f"{table}:1", f"the columns {', '.join(_COLUMNS)} are not all here", "Give a release's table")
    positions, clips = [header.index(column) for column in _COLUMNS], table.absolute().parent / "clips"
    for number, cells in rows:
        if len(cells) <= max(positions) or not cells[positions[1]]:
            reading.problems.warn(f"{table}:{number}", "left out a row that is not whole", "Unpack the release again")
        elif cells != header:
            client, name, sentence = (cells[position] for position in positions)
            # The first releases name their clips without the extension.
            audio = Audio(clips / (name if "." in name else f"{name}.mp3"), channel=reading.channel)
            key = clean_id(audio.path.stem)
            yield Utterance(
                key, clean_id(client)[:_SPEAKER_DIGITS] or key, audio, split_words(sentence), f"{table}:{number}"
            )


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("\t")]
