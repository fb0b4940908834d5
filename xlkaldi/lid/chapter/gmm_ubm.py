"""The baseline: one mixture of all speech, adapted to each language (section 9.6.1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.gmm.statistics import Moments, sum_by
from xlkaldi.adapt.map import PriorWeights
from xlkaldi.features.space import splice
from xlkaldi.lid.chapter.adapted import AdaptedMixtures, adapt, top_posteriors
from xlkaldi.lid.chapter.background import moments_under, sample_of_clips, train_background
from xlkaldi.lid.chapter.batches import batches
from xlkaldi.lid.chapter.listener import Listener, Sound, listener_of, source_of
from xlkaldi.lid.chapter.nuisance import Nuisance
from xlkaldi.lid.chapter.storage import nested, part
from xlkaldi.lid.clips import Clips
from xlkaldi.lid.system import Arrays, Setup

MOST_GAUSSIANS = 256
NUISANCE_CLIPS = 2000
FRAMES_A_GAUSSIAN = 20  # of a language
BACKGROUND_FRAMES = 120_000
STRENGTH = PriorWeights(means=16, weights=1000)
STRIDE = 2  # neighbouring frames say nearly the same
CEPSTRA = 7  # the later ones tell more of the speaker
DELTA_REACH, DELTA_SHIFT = 7, 3  # five deltas, three frames apart


@dataclass(frozen=True, eq=False)
class GmmUbm:
    listener: Listener
    mixtures: AdaptedMixtures

    @classmethod
    def train(cls, clips: Clips, languages: np.ndarray, setup: Setup) -> "GmmUbm":
        listener, random = listener_of(source_of(setup)), np.random.default_rng(setup.seed)
        sounds = listener.sounds(clips)
        sizes = [int(sound.active.sum()) for sound in sounds]
        frames, leaves, _ = _observe([sounds[n] for n in sample_of_clips(sizes, BACKGROUND_FRAMES, random)])
        gaussians = min(sum(sizes) // (int(languages.max()) + 1) // FRAMES_A_GAUSSIAN, MOST_GAUSSIANS)
        background = train_background(frames, leaves, 1, gaussians, random)
        sample = random.permutation(np.flatnonzero(sizes))[:NUISANCE_CLIPS]
        nuisance = Nuisance.estimate(background, (_moments(sounds[n], background) for n in sample), languages[sample])
        return cls(listener, adapt(background, sounds, sizes, languages, _observe, STRENGTH, clips.workspace, nuisance))

    def scores(self, clips: Clips) -> np.ndarray:
        sounds = self.listener.sounds(clips)
        score = partial(_scores, mixtures=self.mixtures)
        parts = clips.workspace.map(score, batches(sounds, map(Sound.frame_count, sounds)))
        return np.vstack([np.empty((0, self.mixtures.slopes.shape[2])), *parts])

    def arrays(self) -> Arrays:
        return nested(listener=self.listener.arrays(), mixtures=self.mixtures.arrays())

    @classmethod
    def restore(cls, arrays: Arrays) -> "GmmUbm":
        return cls(Listener.restore(part(arrays, "listener")), AdaptedMixtures.restore(part(arrays, "mixtures")))


def _features(sound: Sound) -> np.ndarray:
    """Of the speech alone: cepstra, and their shifted deltas."""
    cepstra = sound.cepstra[:, :CEPSTRA].astype(np.float32)
    around = splice(cepstra, DELTA_REACH).reshape(len(cepstra), -1, CEPSTRA)
    deltas = around[:, 2::DELTA_SHIFT] - around[:, :-2:DELTA_SHIFT]
    frames = np.hstack([cepstra, deltas.reshape(len(cepstra), -1)])
    return sound.with_unit_variance(frames)[sound.active][::STRIDE]


def _observe(sounds: Sequence[Sound]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Frames of speech, their one leaf, and how many each clip has."""
    parts = [_features(sound) for sound in sounds]
    counts = np.array([len(each) for each in parts])
    return np.vstack(parts), np.zeros(counts.sum(), int), counts


def _moments(sound: Sound, background: Mixtures) -> Moments:
    frames, leaves, _ = _observe([sound])
    return moments_under(top_posteriors(background, frames, leaves), frames)


def _scores(sounds: Sequence[Sound], mixtures: AdaptedMixtures) -> np.ndarray:
    frames, leaves, counts = _observe(sounds)
    totals = sum_by(np.repeat(np.arange(len(sounds)), counts), mixtures.log_ratios(frames, leaves), len(sounds))
    return totals / np.maximum(counts, 1)[:, None]
