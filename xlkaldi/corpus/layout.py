"""Which form of corpus a path is, and where its splits lie."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from xlkaldi.corpus.annotated import ANNOTATION_SUFFIXES, read_annotated
from xlkaldi.corpus.audio import Audio
from xlkaldi.corpus.audio_folder import (
    AUDIO_SUFFIXES,
    files_below,
    read_audio_file,
    read_audio_folder,
    recordings_among,
    sidecar_file,
    transcript_of,
)
from xlkaldi.corpus.common_voice import published_splits, read_common_voice, release_table
from xlkaldi.corpus.exports import is_export, read_export
from xlkaldi.corpus.kaldi_data import read_kaldi_data
from xlkaldi.corpus.lhotse import is_manifest, manifest_in, read_lhotse
from xlkaldi.corpus.reading import Reading
from xlkaldi.corpus.stm import stm_tracks
from xlkaldi.corpus.table import read_table
from xlkaldi.corpus.utterance import Track, Utterance, clean_id
from xlkaldi.runtime.errors import InputError, parameter
from xlkaldi.text import read_lines
from xlkaldi.text.files import INTERLINEAR_SUFFIXES, refuse_interlinear

_TABLE_NAMES = ("utterances.tsv", "utterances.csv")
_TABLE_SUFFIXES = (".tsv", ".csv", ".txt", ".tab", ".table")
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
    suffixes = {*AUDIO_SUFFIXES, *ANNOTATION_SUFFIXES, *INTERLINEAR_SUFFIXES}
    is_named = path.name == "wav.scp" or path.suffix.lower() in suffixes
    return is_named or is_manifest(path) or is_split_list(path) or os.path.isdir(path)  # noqa: PTH112 (never raises)


def split_list(path: Path, split: str) -> Path:
    """The file that lists the ids of the split named `split` of the corpus at `path`."""
    folder = corpus_folder(path) / "splits"
    names = sorted({*(file.stem for file in folder.glob("*.txt")), *published_splits(folder.parent)})
    if split not in names:
        fix = f"Choose from {', '.join(names)}" if names else f"List its ids in {folder / split}.txt"
        raise InputError(path, f"has no split named {split!r}", fix)
    return folder / f"{split}.txt"


def read_split(path: Path, encoding: str) -> dict[str, str]:
    """Each id of a split list, with the "file:line" that gives it."""
    if not path.exists() and (published := published_splits(corpus_folder(path), encoding).get(path.stem)):
        return published
    ids = {clean_id(line): f"{path}:{number}" for number, line in enumerate(read_lines(path, encoding), 1)}
    ids.pop("", None)
    if not ids:
        raise InputError(path, "the split is empty", "List one utterance id a line")
    return ids


def read_utterances(path: Path, reading: Reading) -> list[Utterance]:
    utterances = list(_read(path.parent if path.name == "wav.scp" else path, reading))
    if not utterances and not reading.problems.errors:
        is_annotation = path.suffix.lower() in ANNOTATION_SUFFIXES
        fix = (
            f"Transcribe or correct some of it, or choose another {parameter('tiers', '--tier')}"
            if is_annotation
            else _FORMS
        )
        raise InputError(path, "holds no utterances", fix)
    return utterances


def _read(path: Path, reading: Reading) -> Iterable[Utterance]:
    suffix = path.suffix.lower()
    if path.is_dir():
        tables = list(filter(Path.is_file, (reading.files.locate(path, name) for name in _TABLE_NAMES)))
        if len(tables) > 1:
            raise InputError(path, f"it has both {tables[0].name} and {tables[1].name}", "Remove the older one")
        if tables:
            return _read_table(tables[0], reading)
        if (path / "wav.scp").is_file():
            return _unambiguous(read_kaldi_data(path, reading), reading)
    if table := release_table(path, None, reading.encoding):
        return _unambiguous(read_common_voice(table, reading), reading)
    if manifest := manifest_in(path) if path.is_dir() else is_manifest(path) and path:
        return _unambiguous(read_lhotse(manifest, reading), reading)
    if path.is_dir():
        return _read_folder(path, reading)
    if suffix in AUDIO_SUFFIXES:
        export = _export_beside(path, reading) if reading.annotations else None
        return _read_table(export, reading) if export else [read_audio_file(path, reading)]
    if suffix in ANNOTATION_SUFFIXES:
        return _read_annotations([path], path.parent, (), reading)
    if suffix in _TABLE_SUFFIXES:
        return _read_table(path, reading)
    refuse_interlinear(path)
    raise InputError(path, "is not a form of corpus that xlkaldi reads", _FORMS)


def _read_table(path: Path, reading: Reading) -> Iterable[Utterance]:
    if is_export(path, reading.encoding):
        return read_annotated([path], path.parent, (), reading, read_export)
    return _unambiguous(read_table(path, reading), reading)


def _unambiguous(utterances: Iterable[Utterance], reading: Reading) -> Iterator[Utterance]:
    """Different texts for one stretch of audio are the sign of times that are missing, or that we failed to read."""
    first: dict[Audio, Utterance] = {}
    faulty: set[Audio] = set()
    for each in utterances:
        twin = first.setdefault(each.audio, each) if each.words else each
        if twin.words != each.words and each.audio not in faulty:
            faulty.add(each.audio)
            name = "its recording" if each.audio.command else each.audio.path.name
            if each.audio.end is None and not each.audio.start:
                problem = f"this text and another, at {twin.origin}, are each given for the whole of {name}"
                fix = "Give each its times, in columns named start and end or in Kaldi's segments file, or keep one"
            else:
                problem = f"the same stretch of {name} has another text at {twin.origin}"
                fix = "Keep one of them, or correct its times or its channel"
            reading.problems.fail(InputError(each.origin, problem, fix))
        if twin.words == each.words:
            yield each


def _read_annotations(
    files: Sequence[Path], folder: Path, recordings: Sequence[Path], reading: Reading
) -> list[Utterance]:
    utterances = read_annotated(files, folder, recordings, reading) if files else []
    used = {each.origin.rpartition(":")[0] for each in utterances}
    tracks: dict[str, Track] = {}
    for path in files:
        if path.suffix.lower() == ".stm" and str(path) in used:
            tracks |= stm_tracks(path, reading.encoding, len(tracks))
    return [replace(each, track=tracks.get(each.origin)) for each in utterances]


def _read_folder(folder: Path, reading: Reading) -> list[Utterance]:
    """The annotated stretches of recordings, and the whole of each recording that has none."""
    files = list(files_below(folder))
    recordings = recordings_among(files)
    if not reading.annotations:
        return list(read_audio_folder(folder, recordings, reading))
    annotations = [path for path in files if path.suffix.lower() in ANNOTATION_SUFFIXES]
    annotated = _read_annotations(annotations, folder, recordings, reading)
    exports, plain = list[Path](), list[Path]()
    for recording in _unused(recordings, annotated):
        with reading.problems.contained():
            export = _export_beside(recording, reading)
            (exports if export else plain).append(export or recording)
    if exports:
        annotated += read_annotated(exports, folder, recordings, reading, read_export)
    utterances = [*annotated, *read_audio_folder(folder, _unused(plain, annotated), reading)]
    if not any(each.words for each in utterances) and not reading.problems.errors:
        for path in files:
            refuse_interlinear(path)
    return utterances


def _unused(recordings: Sequence[Path], annotated: Sequence[Utterance]) -> list[Path]:
    used = {path.with_suffix("") for path in {each.audio.path for each in annotated}}
    return [path for path in recordings if Path(os.path.abspath(path)).with_suffix("") not in used]  # noqa: PTH100


def _export_beside(recording: Path, reading: Reading) -> Path | None:
    """ELAN names its export .txt, like a plain transcript."""
    transcript = transcript_of(recording, reading.files)
    if not transcript and (interlinear := sidecar_file(recording, INTERLINEAR_SUFFIXES, reading.files)):
        refuse_interlinear(interlinear)
    table = transcript or sidecar_file(recording, _TABLE_SUFFIXES, reading.files)
    return table if table and is_export(table, reading.encoding) else None
