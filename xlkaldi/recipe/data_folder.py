"""A `data` folder's own features, with its own CMVN."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from xlkaldi.features.activity import find_speech
from xlkaldi.features.front_end import FrontEnd
from xlkaldi.features.recipe_features import RecipeFeatures
from xlkaldi.features.speech import Item, Speech
from xlkaldi.lang.lang import Lang
from xlkaldi.recipe.listed_matrices import ListedMatrix, read_listing
from xlkaldi.recipe.tables import is_count, read_table
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.workspace import Workspace

PREPARATION = "the recipe's data preparation"
_DEFAULT_FRAME_RATE = 100
_TYPICAL_FRAMES = 500  # lengths only balance the shards, so a guess will do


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
