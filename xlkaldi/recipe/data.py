"""A `data` folder's own features, with its own CMVN."""

from functools import partial
from pathlib import Path

import numpy as np

from xlkaldi.features.activity import find_speech
from xlkaldi.features.recipe_features import RecipeFeatures
from xlkaldi.features.speech import Item
from xlkaldi.kaldi.archives import read_listed_matrix
from xlkaldi.recipe.tables import read_table
from xlkaldi.runtime.errors import InputError

_FIX = "Run utils/fix_data_dir.sh and steps/compute_cmvn_stats.sh"
_TYPICAL_FRAMES = 500


def read_data(folder: Path, normalize_variance: bool, transcribed: bool = True) -> tuple[list[Item], RecipeFeatures]:
    features = _locations(folder / "feats.scp", "steps/make_mfcc.sh")
    statistics = _locations(folder / "cmvn.scp", "steps/compute_cmvn_stats.sh")
    speakers = read_table(folder / "utt2spk", "the recipe's data preparation")
    texts = read_table(folder / "text", "the recipe's data preparation") if transcribed else dict.fromkeys(features, "")
    for utterance in features:
        if speakers.get(utterance) not in statistics or utterance not in texts:
            raise InputError(folder, f"utterance {utterance} has no speaker, CMVN statistics or text", _FIX)
    lengths = read_table(folder / "utt2num_frames", "") if (folder / "utt2num_frames").exists() else {}
    shift = next(iter(read_table(folder / "frame_shift", ""))) if (folder / "frame_shift").exists() else 0.01
    dimension = read_listed_matrix(next(iter(features.values()))).shape[1]
    front_end = RecipeFeatures(dimension, round(1 / float(shift)), normalize_variance)
    items = [
        Item(
            utterance,
            speakers[utterance],
            tuple(texts[utterance].split()),
            int(lengths.get(utterance, _TYPICAL_FRAMES)) / front_end.frame_rate,
            partial(_load, location, statistics[speakers[utterance]], front_end),
        )
        for utterance, location in features.items()
    ]
    return items, front_end


def _locations(path: Path, made_by: str) -> dict[str, str]:
    locations = read_table(path, made_by)
    if not locations or any(not location or location.endswith("|") for location in locations.values()):
        raise InputError(path, "this must list archives, not commands or nothing", f"Make it with {made_by}")
    return locations


def _load(location: str, statistics_location: str, front_end: RecipeFeatures) -> tuple[np.ndarray, np.ndarray]:
    frames, statistics = read_listed_matrix(location), read_listed_matrix(statistics_location)
    if frames.shape[1] != front_end.dimension or statistics.shape != (2, front_end.dimension + 1):
        raise InputError(location, "these features or their CMVN statistics differ in size from the rest", _FIX)
    if not np.isfinite(frames).all():
        raise InputError(location, "these features are not finite", "Compute them again with dither")
    # The first coefficient is C0 or log energy, whose steps are about a decibel or coarser.
    active = find_speech(frames[:, 0], front_end.frame_rate)
    mean, square = statistics[:, :-1] / statistics[0, -1]
    deviation = np.sqrt(np.maximum(square - mean**2, 1e-20)) if front_end.normalize_variance else 1
    return (frames - mean) / deviation, active
