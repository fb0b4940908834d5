"""Grouping stretches of speech that sound alike, to stand in for speaker labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xlkaldi.corpus import Audio
from xlkaldi.features.cache import fresh_features
from xlkaldi.features.cepstra import Cepstra

CEPSTRA = Cepstra()
LARGEST_MERGE_COST = 12.0  # seconds, times the squared distance in deviations of frames
FEWEST_SECONDS = 3  # of speech in a group


class Voice(NamedTuple):
    """The cepstra of a stretch's speech."""

    seconds: float
    mean: np.ndarray
    covariance: np.ndarray


def voice_of(audio: Audio) -> Voice | None:
    """None if nothing in it sounds like speech, as with knocks, rustling and wind."""
    frames, active = fresh_features(audio, CEPSTRA)
    if active.sum() < 2:
        return None
    return Voice(active.sum() / CEPSTRA.frame_rate, frames[active].mean(axis=0), np.cov(frames[active].T))


def group_voices(voices: Sequence[Voice]) -> list[int]:
    """A group's number for each, by Ward's merging. Parting one speaker does little harm, so it stops early."""
    seconds = np.array([voice.seconds for voice in voices])
    within = np.average([voice.covariance for voice in voices], axis=0, weights=seconds)
    whitening = np.linalg.cholesky(np.linalg.inv(within + 1e-3 * np.eye(len(within))))
    means, groups = np.array([voice.mean for voice in voices]) @ whitening, np.arange(len(voices))

    def merge_costs(group: int) -> np.ndarray:
        costs = np.square(means - means[group]).sum(axis=1) / (1 / seconds + 1 / seconds[group])
        return np.where((groups == np.arange(len(groups))) & (groups != group), costs, np.inf)

    costs = np.array([merge_costs(group) for group in range(len(groups))])
    for _ in voices[1:]:
        allowed = costs if costs.min() < LARGEST_MERGE_COST else np.where(seconds < FEWEST_SECONDS, costs, np.inf)
        kept, gone = divmod(int(allowed.argmin()), len(groups))
        if np.isinf(allowed[kept, gone]):
            break
        means[kept] = np.average(means[[kept, gone]], axis=0, weights=seconds[[kept, gone]])
        seconds[kept] += seconds[gone]
        groups[groups == gone] = kept
        costs[gone] = costs[:, gone] = np.inf
        costs[kept] = costs[:, kept] = merge_costs(kept)
    return groups.tolist()
