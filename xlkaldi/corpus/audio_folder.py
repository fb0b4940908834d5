"""A corpus as audio files, each with an optional transcript beside it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from xlkaldi.corpus.audio import Audio
from xlkaldi.corpus.ffmpeg import NEED_FFMPEG
from xlkaldi.corpus.reading import Reading
from xlkaldi.corpus.utterance import Utterance, clean_id, split_words
from xlkaldi.runtime.errors import InputError
from xlkaldi.text import read_lines

_READABLE = ".wav .wave .flac .mp3 .ogg .oga .opus .sph .nist .aif .aiff .aifc .au .caf .w64 .rf64"
AUDIO_SUFFIXES = NEED_FFMPEG.union(_READABLE.split())
_TRANSCRIPT_SUFFIXES = (".txt", ".TXT", ".lab", ".LAB")


def read_audio_folder(folder: Path, recordings: Iterable[Path], reading: Reading) -> Iterator[Utterance]:
    for path in recordings:
        name = clean_id(path.relative_to(folder).with_suffix("").as_posix())
        with reading.problems.contained():
            yield _utterance(path, name, folder_speaker(name), reading.encoding, reading.channel)


def folder_speaker(name: str) -> str:
    """The speaker of a recording with no label: its subfolder, or else itself."""
    return name.rpartition("/")[0].strip() or name


def recordings_among(files: Sequence[Path]) -> list[Path]:
    """Less each video or M4A whose sound lies beside it."""
    plain = {path.with_suffix("") for path in files if path.suffix.lower() in AUDIO_SUFFIXES - NEED_FFMPEG}
    found = (path for path in files if path.suffix.lower() in AUDIO_SUFFIXES)
    return [path for path in found if path.suffix.lower() not in NEED_FFMPEG or path.with_suffix("") not in plain]


def read_audio_file(path: Path, encoding: str, channel: int | None) -> Utterance:
    return _utterance(path, clean_id(path.stem), clean_id(path.stem), encoding, channel)


def files_below(folder: Path, ancestors: frozenset[Path] = frozenset()) -> Iterator[Path]:
    if folder.resolve() in ancestors:  # a link back to a folder above
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise InputError(folder, f"cannot be listed ({error.strerror})", "Check its permissions") from None
    for entry in entries:
        # macOS leaves a hidden ._name.wav, which is not audio, beside each file that it copies.
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            yield from files_below(Path(entry), ancestors | {folder.resolve()})
        else:
            yield Path(entry)


def _utterance(path: Path, name: str, speaker: str, encoding: str, channel: int | None) -> Utterance:
    audio = Audio(path.absolute(), channel=channel)
    # Windows hides extensions, so a transcript often ends up as name.wav.txt.
    beside = [path.with_name(stem + suffix) for stem in (path.stem, path.name) for suffix in _TRANSCRIPT_SUFFIXES]
    transcript = next(filter(os.path.isfile, beside), None)
    if transcript is None:
        return Utterance(name, speaker, audio, None, str(path))
    return Utterance(name, speaker, audio, split_words(" ".join(read_lines(transcript, encoding))), f"{transcript}:1")
