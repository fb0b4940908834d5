"""Grouping stretches of speech that sound alike, to stand in for speaker labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xlkaldi.corpus import Audio
from xlkaldi.features.cache import compute_features
from xlkaldi.features.cepstra import Cepstra

CEPSTRA = Cepstra()
PITCH_HERTZ = 60, 500
HARMONICS_HERTZ = 150, 2000
PERIODIC = 0.28  # of the autocorrelation: noise reaches about 0.2, and speech in loud noise 0.35 or more
PERIODIC_FRAMES = 3  # in a row
LARGEST_MERGE_COST = 12.0  # seconds, times the squared distance in deviations of frames
FEWEST_SECONDS = 3  # of speech in a group


class Voice(NamedTuple):
    """The cepstra of a stretch's speech."""

    seconds: float
    mean: np.ndarray
    covariance: np.ndarray


def voice_of(audio: Audio) -> Voice | None:
    """None if nothing in it has a pitch, as with knocks, rustling and wind."""
    samples = audio.read(CEPSTRA.sample_rate)
    frames, active = compute_features(samples, CEPSTRA)
    if active.sum() < 2 or not _has_pitch(samples, CEPSTRA.sample_rate):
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


def _has_pitch(samples: np.ndarray, rate: int) -> bool:
    width = rate // 20
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, width), width)[:: rate // 50]
    magnitudes = np.abs(np.fft.rfft(frames * np.hanning(width).astype(np.float32), 2 * width))
    hertz = np.fft.rfftfreq(2 * width, 1 / rate)
    # Magnitudes, not powers: the few strong frequencies of a rumble would pass for a pitch.
    correlations = np.fft.irfft(magnitudes * ((HARMONICS_HERTZ[0] <= hertz) & (hertz <= HARMONICS_HERTZ[1])))
    peaks = correlations[:, rate // PITCH_HERTZ[1] : rate // PITCH_HERTZ[0]].max(axis=1)
    periodic = peaks > PERIODIC * correlations[:, 0]
    return bool((np.convolve(periodic, np.ones(PERIODIC_FRAMES, int)) == PERIODIC_FRAMES).any())
