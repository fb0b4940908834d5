"""Which form of corpus a path is, and where its splits lie."""

import os
from collections.abc import Iterable
from pathlib import Path

from xlkaldi.corpus.annotated import ANNOTATION_SUFFIXES, read_annotated
from xlkaldi.corpus.audio_folder import (
    AUDIO_SUFFIXES,
    files_below,
    read_audio_file,
    read_audio_folder,
    recordings_among,
)
from xlkaldi.corpus.common_voice import read_common_voice, release_table
from xlkaldi.corpus.kaldi_data import read_kaldi_data
from xlkaldi.corpus.lhotse import is_manifest, manifest_in, read_lhotse
from xlkaldi.corpus.reading import Reading
from xlkaldi.corpus.table import read_table
from xlkaldi.corpus.utterance import Utterance, clean_id
from xlkaldi.runtime.errors import InputError
from xlkaldi.text import read_lines

_TABLE_NAMES = ("utterances.tsv", "utterances.csv")
_TABLE_SUFFIXES = (".tsv", ".csv", ".txt", ".tab")
_FORMS = (
    "Give a folder of audio, an audio file, a table (.tsv or .csv), annotations (.eaf, .TextGrid, .trs or .stm), "
    "a Kaldi data directory, a Common Voice release or a Lhotse manifest"
)


def corpus_folder(path: Path) -> Path:
    """The absolute folder of the corpus that `path` is, or is a file of."""
    path = Path(os.path.abspath(path))  # noqa: PTH100 (resolve would lose the name of a linked folder)
    if path.is_dir():
        return path
    return path.parent.parent if is_split_list(path) else path.parent


def is_split_list(path: Path) -> bool:
    return path.suffix == ".txt" and path.absolute().parent.name == "splits"


def is_corpus(path: Path) -> bool:
    """Whether its name alone shows that `path` is a corpus. A table's does not."""
    is_named = path.name == "wav.scp" or path.suffix.lower() in {*AUDIO_SUFFIXES, *ANNOTATION_SUFFIXES}
    return is_named or is_manifest(path) or is_split_list(path) or os.path.isdir(path)  # noqa: PTH112 (never raises)


def split_list(path: Path, split: str) -> Path:
    """The file that lists the ids of the split named `split` of the corpus at `path`."""
    folder = corpus_folder(path) / "splits"
    names = sorted(file.stem for file in folder.glob("*.txt"))
    if split not in names:
        fix = f"Choose from {', '.join(names)}" if names else f"List its ids in {folder / split}.txt"
        raise InputError(path, f"has no split named {split!r}", fix)
    return folder / f"{split}.txt"


def read_split(path: Path, encoding: str) -> dict[str, str]:
    """Each id of a split list, with the "file:line" that gives it."""
    ids = {clean_id(line): f"{path}:{number}" for number, line in enumerate(read_lines(path, encoding), 1)}
    ids.pop("", None)
    if not ids:
        raise InputError(path, "the split is empty", "List one utterance id a line")
    return ids


def read_utterances(path: Path, reading: Reading) -> list[Utterance]:
    utterances = list(_read(path.parent if path.name == "wav.scp" else path, reading))
    if not utterances and not reading.problems.errors:
        is_annotation = path.suffix.lower() in ANNOTATION_SUFFIXES
        fix = "Transcribe or correct some of it, or choose another --tier" if is_annotation else _FORMS
        raise InputError(path, "holds no utterances", fix)
    return utterances


def _read(path: Path, reading: Reading) -> Iterable[Utterance]:
    if path.is_dir():
        if table := next((path / name for name in _TABLE_NAMES if (path / name).is_file()), None):
            return read_table(table, reading)
        if (path / "wav.scp").is_file():
            return read_kaldi_data(path, reading)
    if table := release_table(path, None, reading.encoding):
        return read_common_voice(table, reading)
    if path.is_dir():
        return read_lhotse(manifest, reading) if (manifest := manifest_in(path)) else _read_folder(path, reading)
    if path.suffix.lower() in AUDIO_SUFFIXES:
        return [read_audio_file(path, reading.encoding, reading.channel)]
    if path.suffix.lower() in ANNOTATION_SUFFIXES:
        return read_annotated([path], path.parent, (), reading)
    if path.suffix.lower() in _TABLE_SUFFIXES:
        return read_table(path, reading)
    if is_manifest(path):
        return read_lhotse(path, reading)
    raise InputError(path, "is not a form of corpus that xlkaldi reads", _FORMS)


def _read_folder(folder: Path, reading: Reading) -> list[Utterance]:
    """The annotated stretches of recordings, and the whole of each recording that has none."""
    files = list(files_below(folder))
    recordings = recordings_among(files)
    annotations = [path for path in files if reading.annotations and path.suffix.lower() in ANNOTATION_SUFFIXES]
    annotated = read_annotated(annotations, folder, recordings, reading) if annotations else []
    used = {path.with_suffix("") for path in {each.audio.path for each in annotated}}
    rest = [path for path in recordings if Path(os.path.abspath(path)).with_suffix("") not in used]  # noqa: PTH100
    return [*annotated, *read_audio_folder(folder, rest, reading)]
