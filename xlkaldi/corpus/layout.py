"""Which form of corpus a path is, and where its splits lie."""

import os
from pathlib import Path

from xlkaldi.corpus.audio_folder import AUDIO_SUFFIXES, read_audio_file, read_audio_folder
from xlkaldi.corpus.kaldi_data import read_kaldi_data
from xlkaldi.corpus.table import read_table
from xlkaldi.corpus.utterance import Utterance, clean_id
from xlkaldi.runtime.errors import InputError
from xlkaldi.text import read_lines

_TABLE_NAMES = ("utterances.tsv", "utterances.csv")
_TABLE_SUFFIXES = (".tsv", ".csv", ".txt", ".tab")
_FORMS = "Give a table (.tsv or .csv), a Kaldi data directory, a folder of audio or an audio file"


def corpus_folder(path: Path) -> Path:
    """The absolute folder of the corpus that `path` is, or is a file of."""
    path = Path(os.path.abspath(path))  # noqa: PTH100 (resolve would lose the name of a linked folder)
    if path.is_dir():
        return path
    return path.parent.parent if is_split_list(path) else path.parent


def is_split_list(path: Path) -> bool:
    return path.suffix == ".txt" and path.absolute().parent.name == "splits"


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


def read_utterances(path: Path, encoding: str, channel: int | None, allow_commands: bool) -> list[Utterance]:
    if path.name == "wav.scp":
        path = path.parent
    if path.is_dir():
        tables = [path / name for name in _TABLE_NAMES if (path / name).is_file()]
        if tables:
            utterances = list(read_table(tables[0], encoding, channel))
        elif (path / "wav.scp").is_file():
            utterances = list(read_kaldi_data(path, encoding, channel, allow_commands))
        else:
            utterances = list(read_audio_folder(path, encoding, channel))
    elif path.suffix.lower() in AUDIO_SUFFIXES:
        utterances = [read_audio_file(path, encoding, channel)]
    elif path.suffix.lower() in _TABLE_SUFFIXES:
        utterances = list(read_table(path, encoding, channel))
    else:
        raise InputError(path, "is not a form of corpus that xlkaldi reads", _FORMS)
    if not utterances:
        raise InputError(path, "holds no utterances", _FORMS)
    return utterances
