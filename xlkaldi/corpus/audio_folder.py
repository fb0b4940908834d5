"""A corpus as audio files, each with an optional transcript beside it."""

import os
from collections.abc import Iterator
from pathlib import Path

from xlkaldi.corpus.audio import Audio
from xlkaldi.corpus.utterance import Utterance, clean_id, split_words
from xlkaldi.runtime.errors import InputError
from xlkaldi.text import read_lines

_READABLE = ".wav .wave .flac .mp3 .ogg .oga .opus .sph .nist .aif .aiff .aifc .au .caf .w64 .rf64"
# Found too, so that the user hears that they need converting.
_UNREADABLE = ".m4a .aac .wma .amr .3gp .webm .mp4 .mov"
AUDIO_SUFFIXES = frozenset(f"{_READABLE} {_UNREADABLE}".split())
_TRANSCRIPT_SUFFIXES = (".txt", ".TXT", ".lab", ".LAB")


def read_audio_folder(folder: Path, encoding: str, channel: int | None) -> Iterator[Utterance]:
    for path in _audio_files(folder, ancestors=frozenset()):
        below = path.relative_to(folder)
        name = clean_id(below.with_suffix("").as_posix())
        speaker = clean_id(below.parent.as_posix()) if below.parent.parts else name
        yield _utterance(path, name, speaker, encoding, channel)


def read_audio_file(path: Path, encoding: str, channel: int | None) -> Utterance:
    return _utterance(path, clean_id(path.stem), clean_id(path.stem), encoding, channel)


def _audio_files(folder: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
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
            yield from _audio_files(Path(entry), ancestors | {folder.resolve()})
        elif Path(entry).suffix.lower() in AUDIO_SUFFIXES:
            yield Path(entry)


def _utterance(path: Path, name: str, speaker: str, encoding: str, channel: int | None) -> Utterance:
    audio = Audio(path.absolute(), channel=channel)
    # Windows hides extensions, so a transcript often ends up as name.wav.txt.
    beside = [path.with_name(stem + suffix) for stem in (path.stem, path.name) for suffix in _TRANSCRIPT_SUFFIXES]
    transcript = next(filter(os.path.isfile, beside), None)
    if transcript is None:
        return Utterance(name, speaker, audio, None, str(path))
    return Utterance(name, speaker, audio, split_words(" ".join(read_lines(transcript, encoding))), f"{transcript}:1")
