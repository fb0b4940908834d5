"""A `data` folder: its features, CMVN and parallel jobs, and its speech in a source's features."""

import os
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from xlkaldi.acoustic.hmm.lang import Lang
from xlkaldi.corpus import Corpus
from xlkaldi.features.activity import find_speech
from xlkaldi.features.cepstra import RecipeFeatures
from xlkaldi.features.extraction import extract
from xlkaldi.features.front_end import FrontEnd
from xlkaldi.features.speech import Item, Speech
from xlkaldi.kaldi.objects import read_listed_matrix
from xlkaldi.recipe.tables import is_count, read_table, require_file
from xlkaldi.runtime.errors import InputError, KaldiError
from xlkaldi.runtime.workspace import Workspace
from xlkaldi.transfer.source import Source

PREPARATION = "the recipe's data preparation"
_DEFAULT_FRAME_RATE = 100
_TYPICAL_FRAMES = 500  # lengths only balance the shards, so a guess will do
# A file, an offset and a range of rows and columns. Kaldi would run a location with a bar in it.
_LOCATION = re.compile(r"(?P<file>[^|]+?)(:(?P<offset>[0-9]{1,18}))?(\[[0-9:,]+\])?")
# The rows and columns of a binary matrix, plain or compressed.
_SIZE = re.compile(rb"\0B(?:[FD]M \x04(.{4})\x04(.{4})|CM[23]? .{8}(.{4})(.{4}))", re.DOTALL)
_HEADER_BYTES = 22
_SPLITTER = "utils/split_data.sh"


@dataclass(frozen=True)
class ListedMatrix:
    """One line of the file `listing`, which the stage `made_by` writes."""

    listing: Path
    key: str
    location: str
    made_by: str

    def read(self) -> np.ndarray:
        if not _has_sound_size(self.location):
            raise self.fault("is cut short or damaged")
        try:
            matrix = read_listed_matrix(self.location)
        except KaldiError:
            raise self.fault("is cut short or damaged") from None
        if not matrix.size or not np.isfinite(matrix).all():
            raise self.fault("is empty or not finite")
        return matrix

    def fault(self, problem: str) -> InputError:
        described = f"the matrix of {self.key}, at {self.location}, {problem}"
        return InputError(self.listing, described, f"Run {self.made_by} again")


@dataclass(frozen=True)
class DataFolder:
    path: Path
    items: list[Item]
    front_end: RecipeFeatures

    @classmethod
    def read(cls, path: Path, normalize_variance: bool, transcribed: bool = True) -> "DataFolder":
        features = read_listing(path / "feats.scp", "steps/make_mfcc.sh")
        statistics = read_listing(path / "cmvn.scp", "steps/compute_cmvn_stats.sh")
        speakers = read_table(path / "utt2spk", PREPARATION)
        texts = read_table(path / "text", PREPARATION) if transcribed else dict.fromkeys(features, "")
        for utterance in features:
            for name, table in (("utt2spk", speakers), ("text", texts)):
                if utterance not in table:
                    raise InputError(path / name, f"utterance {utterance} is missing", "Run utils/fix_data_dir.sh")
            if speakers[utterance] not in statistics:
                problem = f"speaker {speakers[utterance]} is missing"
                raise InputError(path / "cmvn.scp", problem, "Run steps/compute_cmvn_stats.sh again")
        dimension = next(iter(features.values())).read().shape[1]
        front_end, lengths = RecipeFeatures(dimension, _frame_rate(path), normalize_variance), _lengths(path)
        cmvn = {name: _cmvn(statistics[name], front_end) for name in dict.fromkeys(map(speakers.__getitem__, features))}
        items = [
            Item(
                utterance,
                speakers[utterance],
                tuple(texts[utterance].split()),
                lengths.get(utterance, _TYPICAL_FRAMES) / front_end.frame_rate,
                partial(_load, listed, *cmvn[speakers[utterance]]),
            )
            for utterance, listed in features.items()
        ]
        return cls(path, items, front_end)

    def check_words(self, lang: Lang, lang_folder: Path) -> None:
        """With the wrong `lang` every word is garbage, and training would still run to its end."""
        words = [word for item in self.items for word in item.words]
        known = sum(word in lang.pronunciations for word in words)
        if 2 * known <= len(words):
            problem = f"only {known} of its {len(words)} words are in {lang_folder / 'words.txt'}"
            raise InputError(self.path / "text", problem, "Give the lang folder that goes with these transcripts")

    def check_features(self, expected: FrontEnd, exp: Path) -> None:
        """`expected` is the front end of the model in `exp`."""
        if self.front_end != expected:
            problem = f"these features differ in size or rate from those that trained {exp}"
            raise InputError(self.path / "feats.scp", problem, "Compute them with the training data's configuration")

    def speech(self, workspace: Workspace) -> Speech:
        return Speech.gather(self.items, self.front_end, workspace, centre=False)


def _frame_rate(folder: Path) -> int:
    path = folder / "frame_shift"
    if not path.exists():
        return _DEFAULT_FRAME_RATE
    try:
        (shift,) = map(float, read_table(path, PREPARATION))
    except ValueError:
        shift = 0
    if not 0.001 <= shift <= 0.1:
        raise InputError(path, "this is not a frame shift", "Write it in seconds, such as 0.01")
    return round(1 / shift)


def _lengths(folder: Path) -> dict[str, int]:
    path = folder / "utt2num_frames"
    table = read_table(path, PREPARATION) if path.exists() else {}
    return {utterance: int(frames) for utterance, frames in table.items() if is_count(frames)}


def _cmvn(listed: ListedMatrix, front_end: RecipeFeatures) -> tuple[np.ndarray, np.ndarray]:
    """What `apply-cmvn` subtracts, and what it then divides by."""
    statistics = listed.read().astype(float)
    if statistics.shape != (2, front_end.dimension + 1) or statistics[0, -1] < 1:
        raise listed.fault(f"holds no statistics of {front_end.dimension}-dimensional features")
    mean, square = statistics[:, :-1] / statistics[0, -1]
    variance = np.maximum(square - mean**2, 1e-20) if front_end.normalize_variance else np.ones_like(mean)
    return mean, np.sqrt(variance)


def _load(
    listed: ListedMatrix, mean: np.ndarray, deviation: np.ndarray, front_end: FrontEnd
) -> tuple[np.ndarray, np.ndarray]:
    frames = listed.read()
    if frames.shape[1] != len(mean):
        raise listed.fault(f"has {frames.shape[1]} dimensions where the first has {len(mean)}")
    # The first coefficient is C0 or log energy, whose steps are about a decibel or coarser.
    active = find_speech(frames[:, 0], front_end.frame_rate)
    return ((frames - mean) / deviation).astype(np.float32), active


def _has_sound_size(location: str) -> bool:
    """Kaldi allocates whatever a header asks for, and crashes on a negative size."""
    if not (parts := _LOCATION.fullmatch(location)):
        return False
    with Path(parts["file"]).open("rb") as file:
        offset = int(parts["offset"] or 0)
        if (left := os.fstat(file.fileno()).st_size - offset) <= 0:
            return False
        file.seek(offset)
        header = file.read(_HEADER_BYTES)
    if not (size := _SIZE.match(header)):
        return not header.startswith(b"\0")
    rows, columns = (int.from_bytes(field, "little") for field in size.groups() if field)
    return max(rows, columns, rows * columns) <= left


def read_listing(path: Path, made_by: str) -> dict[str, ListedMatrix]:
    locations = read_table(path, made_by)
    if not locations:
        raise InputError(path, "this file is empty", f"Run {made_by} again")
    files = {}
    for key, location in locations.items():
        if not (match := _LOCATION.fullmatch(location)):
            raise InputError(path, f"{key} has a command or nothing in place of an archive", f"Make it with {made_by}")
        files[match["file"]] = key
    for file, key in files.items():
        if file == "-" or not os.path.isfile(file):  # noqa: PTH113 (never raises)
            fix = f"Work from the recipe's folder, or run {made_by} again"
            raise InputError(path, f"{key} is in {file}, which is missing", fix)
    return {key: ListedMatrix(path, key, location, made_by) for key, location in locations.items()}


def split_utterances(data: DataFolder, jobs: int) -> list[set[str]]:
    """The recipe's own script splits them, since the next stage pairs its split with our `ali.N.gz`."""
    utterances, speakers = {item.id for item in data.items}, {item.speaker for item in data.items}
    if jobs == 1:
        return [utterances]
    if jobs > len(speakers):
        problem = f"{len(speakers)} speakers can't fill {jobs} jobs"
        raise InputError(data.path / "utt2spk", problem, f"Give --nj {len(speakers)} or less")
    split = data.path / f"split{jobs}"
    if Path(_SPLITTER).is_file():
        done = subprocess.run([_SPLITTER, data.path, str(jobs)], capture_output=True, text=True, errors="replace")
        if done.returncode:
            said = " ".join((done.stdout + done.stderr).split())
            raise InputError(data.path, f"{_SPLITTER} failed ({said})", "Run utils/fix_data_dir.sh")
    elif not split.is_dir():
        fix = "Work from the recipe's folder, or leave out --nj"
        raise InputError(split, f"this is missing, and there is no {_SPLITTER} here to make it", fix)
    members = [set(read_table(split / str(job) / "utt2spk", PREPARATION)) for job in range(1, jobs + 1)]
    if not utterances <= set().union(*members):
        raise InputError(split, "this split lacks some utterances", f"Delete it, and run {_SPLITTER} again")
    return members


def normalizes_variance(source: Source) -> bool:
    front_end = source.model.space.front_end
    return isinstance(front_end, RecipeFeatures) and front_end.normalize_variance


def source_features(source: Source, data: DataFolder, allow_commands: bool) -> Callable[[Speech], Speech]:
    """From the recipe's speech to the source's features: the same ones, or else its own, from `wav.scp`."""
    front_end = source.model.space.front_end
    if not isinstance(front_end, RecipeFeatures):
        audio = _read_audio(data, allow_commands)
        return lambda speech: extract(audio, front_end, speech.workspace)
    if front_end != data.front_end:
        problem = f"this source is of {front_end} features and {data.path} gives {data.front_end} ones"
        raise InputError(source.folder, problem, "Use one feature configuration and one --norm-vars for both")
    return lambda speech: speech


def _read_audio(data: DataFolder, allow_commands: bool) -> Corpus:
    """The utterances of `feats.scp`, with their words spelt exactly as the recipe spells them."""
    listing = require_file(data.path / "wav.scp", PREPARATION)
    words = {item.id: item.words for item in data.items}
    corpus = Corpus.read(listing, allow_commands=allow_commands).subset(words).readable()
    return Corpus((replace(each, words=words[each.id]) for each in corpus), corpus.language, corpus.origin)
