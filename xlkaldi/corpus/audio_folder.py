"""A corpus as audio files, each with an optional transcript beside it."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from xlkaldi.corpus.audio import Audio
from xlkaldi.corpus.audio_decoding import NEED_FFMPEG
from xlkaldi.corpus.reading import FileFinder, Reading
from xlkaldi.corpus.utterance import Utterance, clean_id, split_words
from xlkaldi.runtime.errors import InputError
from xlkaldi.text import read_lines
from xlkaldi.text.files import refuse_interlinear

_READABLE = ".wav .wave .flac .mp3 .ogg .oga .opus .sph .nist .aif .aiff .aifc .au .caf .w64 .rf64"
AUDIO_SUFFIXES = NEED_FFMPEG.union(_READABLE.split())
_TRANSCRIPT_SUFFIXES = (".txt", ".lab", ".txt.txt")
_TIME = r"[0-9]{1,12}(?:[:.,][0-9]{1,9}){0,3}"
_NOT_PLAIN = {
    "subtitles": re.compile(rf"{_TIME} --> {_TIME}"),
    "labels with times": re.compile(rf"\A(?:{_TIME}[ \t]+{_TIME}[ \t](?=.*[^\W\d]).*\n+){{2,}}\Z"),
    "a table with times": re.compile(rf"(?:^|\t){_TIME}\t{_TIME}\t", re.MULTILINE),
    "a TextGrid": re.compile(r'\AFile type = "ooTextFile'),
    "XML": re.compile(r"\A<\?xml"),
    "rich text (RTF)": re.compile(r"\A\{\\rtf"),
}
# TIMIT and the corpora that copy its layout give the first and the last sample before the sentence.
_SAMPLE_NUMBERS = re.compile(r"\A0 [0-9]{4,} ")


def read_audio_folder(folder: Path, recordings: Iterable[Path], reading: Reading) -> Iterator[Utterance]:
    for path in recordings:
        name = clean_id(path.relative_to(folder).with_suffix("").as_posix())
        with reading.problems.contained():
            yield _utterance(path, name, folder_speaker(name), reading)


def folder_speaker(name: str) -> str:
    """The speaker of a recording with no label: its subfolder, or else itself."""
    return name.rpartition("/")[0].strip() or name


def recordings_among(files: Sequence[Path]) -> list[Path]:
    """The audio files among `files`, less each video or M4A whose sound lies beside it."""
    plain = {path.with_suffix("") for path in files if path.suffix.lower() in AUDIO_SUFFIXES - NEED_FFMPEG}
    found = (path for path in files if path.suffix.lower() in AUDIO_SUFFIXES)
    return [path for path in found if path.suffix.lower() not in NEED_FFMPEG or path.with_suffix("") not in plain]


def read_audio_file(path: Path, reading: Reading) -> Utterance:
    return _utterance(path, clean_id(path.stem), clean_id(path.stem), reading)


def sidecar_file(recording: Path, suffixes: Sequence[str], files: FileFinder) -> Path | None:
    """The file beside `recording` that has its name, in any case, and the first of `suffixes`."""
    folder = recording.parent
    # Where Ba.wav and ba.wav are two recordings, ba.txt is the second's alone.
    has_twin = len(files.spellings(folder, recording.name)) > 1
    # Windows hides extensions, so a transcript often ends up as name.wav.txt.
    for stem in recording.stem, recording.name:
        for suffix in suffixes:
            names = [name for name in files.spellings(folder, stem + suffix) if (folder / name).is_file()]
            exact = [name for name in names if clean_id(name[: -len(suffix)]) == clean_id(stem)]
            if len(names) > 1 and not exact and not has_twin:
                raise InputError(recording, f"its transcript may be {' or '.join(names)}", "Rename or remove one")
            if fitting := exact if has_twin else exact or names:
                return folder / fitting[0]
    return None


def transcript_of(recording: Path, files: FileFinder) -> Path | None:
    return sidecar_file(recording, _TRANSCRIPT_SUFFIXES, files)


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


def _utterance(path: Path, name: str, speaker: str, reading: Reading) -> Utterance:
    audio = Audio(path.absolute(), channel=reading.channel)
    if transcript := transcript_of(path, reading.files):
        lines = read_lines(transcript, reading.encoding)
        try:
            return Utterance(name, speaker, audio, _plain_words(transcript, lines), f"{transcript}:1")
        except InputError:
            # Such a file is an annotation, and whole recordings are read whatever annotations lie beside them.
            if reading.annotations:
                raise
    return Utterance(name, speaker, audio, None, str(path))


def _plain_words(path: Path, lines: Sequence[str]) -> tuple[str, ...]:
    refuse_interlinear(path, lines)
    text = "\n".join(map(str.strip, lines)).strip() + "\n"
    for kind, sign in _NOT_PLAIN.items():
        if sign.search(text):
            fix = "Leave only the words in it, or import it into ELAN and put the .eaf beside the recording"
            raise InputError(path, f"this is {kind}, not a plain transcript", fix)
    return split_words(_SAMPLE_NUMBERS.sub("", text))
