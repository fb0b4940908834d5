"""A GMM or an HMM for each syllabic event and language (sections 9.6 and 9.8.2)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.gmm.statistics import sum_by
from xlkaldi.adapt.map import PriorWeights
from xlkaldi.lid.chapter.adapted import AdaptedMixtures, adapt
from xlkaldi.lid.chapter.background import leaf_gaussians, sample_of_clips, train_background
from xlkaldi.lid.chapter.batches import analysed_further, once_for
from xlkaldi.lid.chapter.classes import class_of_groups
from xlkaldi.lid.chapter.event_frames import EventAligner, Heard
from xlkaldi.lid.chapter.listener import Listener, listener_of, source_of
from xlkaldi.lid.chapter.prosody import pitch_tracks
from xlkaldi.lid.chapter.recognisers import SILENT
from xlkaldi.lid.chapter.storage import digest_of, mixture_arrays, nested, part, restore_mixtures
from xlkaldi.lid.clips import Clips
from xlkaldi.lid.system import Arrays, Setup

BACKGROUND_FRAMES = 250_000
MOST_GAUSSIANS = 4096


class EventTotals(NamedTuple):
    """Of the events that one clip has."""

    events: np.ndarray
    frames: np.ndarray
    log_ratios: np.ndarray  # (events, languages), summed over the frames


@dataclass(frozen=True)
class EventDesign:
    """One state makes a GMM. There is a Gaussian for every `frames_a_gaussian` frames of the average language."""

    classes: int
    states: int
    frames_a_gaussian: float
    strength: PriorWeights
    prosodic: bool = False

    def heard(self, clips: Clips, listener: Listener) -> list[Heard]:
        tracks: Sequence[np.ndarray | None] = pitch_tracks(clips) if self.prosodic else [None] * len(clips)
        analyses = zip(listener.sounds(clips), listener.phones(clips), tracks, strict=True)
        return [Heard(sound, string, track) for sound, (string,), track in analyses]

    def aligner(self, listener: Listener, gaussians: Mixtures | None = None) -> EventAligner:
        class_of_phones = class_of_groups(self.classes)[listener.recogniser.groups]
        return EventAligner(listener.space, class_of_phones, self.classes, self.states, gaussians)

    def train(self, clips: Clips, languages: np.ndarray, setup: Setup) -> "EventScorer":
        listener = listener_of(source_of(setup))
        key = (self, listener.digest, setup.seed, *languages.tolist())
        return once_for(clips, key, lambda: self._train(clips, languages, listener, np.random.default_rng(setup.seed)))

    def _train(
        self, clips: Clips, languages: np.ndarray, listener: Listener, random: np.random.Generator
    ) -> "EventScorer":
        heard, aligner = self.heard(clips, listener), self.aligner(listener)
        sizes = [_spoken_frames(each) for each in heard]
        sample = [heard[n] for n in sample_of_clips(sizes, BACKGROUND_FRAMES, random)]
        frames, leaves, _ = aligner(sample)
        if self.states > 1:
            aligner = replace(aligner, gaussians=leaf_gaussians(frames, leaves, aligner.leaf_count))
            frames, leaves, _ = aligner(sample)
        gaussians = min(int(sum(sizes) / (languages.max() + 1) / self.frames_a_gaussian), MOST_GAUSSIANS)
        background = train_background(frames, leaves, aligner.leaf_count, gaussians, random)
        mixtures = adapt(background, heard, sizes, languages, aligner, self.strength, clips.workspace)
        return EventScorer(self, listener, aligner, mixtures)

    def restore(self, arrays: Arrays) -> "EventScorer":
        listener = Listener.restore(part(arrays, "listener"))
        aligner = self.aligner(listener, restore_mixtures(part(arrays, "aligner")) if self.states > 1 else None)
        return EventScorer(self, listener, aligner, AdaptedMixtures.restore(part(arrays, "mixtures")))


@dataclass(frozen=True, eq=False)
class EventScorer:
    design: EventDesign
    listener: Listener
    aligner: EventAligner
    mixtures: AdaptedMixtures

    @cached_property
    def digest(self) -> str:
        return digest_of(self.arrays())

    def readapted(self, clips: Clips, languages: np.ndarray) -> "EventScorer":
        """The same background model, adapted to these clips alone."""
        heard, background = self.design.heard(clips, self.listener), self.mixtures.background
        sizes, strength = [_spoken_frames(each) for each in heard], self.design.strength
        return replace(
            self, mixtures=adapt(background, heard, sizes, languages, self.aligner, strength, clips.workspace)
        )

    def totals(self, clips: Clips) -> list[EventTotals]:
        """They are kept, since every choice of events starts from them."""
        analyse = partial(_totals, aligner=self.aligner, mixtures=self.mixtures)
        heard = self.design.heard(clips, self.listener)
        return analysed_further(clips, (self.design, self.digest), heard, analyse, Heard.frame_count)

    def scores(self, clips: Clips, events: np.ndarray | None = None) -> np.ndarray:
        """The mean over the frames of `events`, or of all. A clip with none scores 0."""
        counted = np.zeros(self.design.classes**3, bool)
        counted[slice(None) if events is None else events] = True
        scores = np.zeros((len(clips), self.mixtures.slopes.shape[2]))
        for row, totals in zip(scores, self.totals(clips), strict=True):
            kept = counted[totals.events]
            row += totals.log_ratios[kept].sum(0) / max(totals.frames[kept].sum(), 1)
        return scores

    def arrays(self) -> Arrays:
        aligner = mixture_arrays(self.aligner.gaussians) if self.aligner.gaussians else {}
        return nested(listener=self.listener.arrays(), aligner=aligner, mixtures=self.mixtures.arrays())


def _spoken_frames(heard: Heard) -> int:
    phones, lengths = heard.string
    return int(lengths[phones != SILENT].sum()) if len(phones) >= 3 else 0


def _totals(batch: Sequence[Heard], aligner: EventAligner, mixtures: AdaptedMixtures) -> list[EventTotals]:
    frames, leaves, owners = aligner(batch)
    events = aligner.classes**3
    pairs, rows, counts = np.unique(owners * events + leaves // aligner.states, return_inverse=True, return_counts=True)
    sums = sum_by(rows, mixtures.log_ratios(frames, leaves), len(pairs))
    edges = np.searchsorted(pairs, np.arange(len(batch) + 1) * events)
    return [EventTotals(pairs[a:b] % events, counts[a:b], sums[a:b]) for a, b in pairwise(edges)]
