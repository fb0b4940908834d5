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
from xlkaldi.features.space import FeatureSpace
from xlkaldi.lid.chapter.front_end import (
    ClipFeatures,
    SharedFrontEnd,
    analysed_further,
    front_end_of,
    once_for,
    pitch_tracks,
    prosodic_frames,
    source_of,
)
from xlkaldi.lid.chapter.gmm_ubm import AdaptedMixtures, adapt, leaf_gaussians, sample_of_clips, train_background
from xlkaldi.lid.chapter.recognisers import SILENT, PhoneString, class_of_groups, cut_triplets
from xlkaldi.lid.metrics import equal_error_rate
from xlkaldi.lid.system import (
    Arrays,
    Clips,
    Setup,
    digest_of,
    mixture_arrays,
    nested,
    part,
    restore_mixtures,
    speaker_folds,
)

DIMENSIONS = 24  # LDA puts first those that tell phones apart
STRIDE = 3  # every frame lies in three triplets, so each triplet gives a third of its own

BACKGROUND_FRAMES = 250_000
MOST_GAUSSIANS = 4096


def best_states(likelihoods: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """A state for each row of `likelihoods` (frames, states), which holds segments of `lengths` end to end.

    A path starts in the first state and steps on by one at most, at no cost. It ends in the last that it can reach.
    """
    order = np.argsort(-lengths, kind="stable")
    starts, states = (np.cumsum(lengths) - lengths)[order], likelihoods.shape[1]
    running = np.searchsorted(-lengths[order], -np.arange(lengths.max(initial=0)))
    scores = np.full((states, len(lengths)), -np.inf, np.float32)
    scores[0] = 0
    steps = []
    for time, count in enumerate(running):
        now, stepped = scores[:, :count], np.zeros((states, count), bool)
        if time:
            stepped[1:] = now[:-1] > now[1:]
            now[1:] = np.maximum(now[:-1], now[1:])
        now += likelihoods[starts[:count] + time].T
        steps.append(stepped)
    path, state = np.empty(len(likelihoods), int), np.minimum(lengths[order], states) - 1
    for time, count in reversed(list(enumerate(running))):
        path[starts[:count] + time] = state[:count]
        state[:count] -= steps[time][state[:count], np.arange(count)]
    return path


class DecodedClip(NamedTuple):
    """A clip's features and recognised phones. With a pitch `track`, its frames are prosodic."""

    features: ClipFeatures
    string: PhoneString
    track: np.ndarray | None

    def frame_count(self) -> int:
        return self.features.frame_count()

    def frames(self, space: FeatureSpace) -> np.ndarray:
        if self.track is not None:
            return prosodic_frames(self.features, self.track, self.string)
        return self.features.with_unit_variance(self.features.in_space(space)[:, :DIMENSIONS])


class EventFrames(NamedTuple):
    frames: np.ndarray
    leaves: np.ndarray  # the event's number times the states, plus the state
    owners: np.ndarray  # the clip's place in its batch


@dataclass(frozen=True, eq=False)
class EventAligner:
    """`gaussians` has one for each leaf. Without them, a triplet's states are spread evenly over its three phones."""

    space: FeatureSpace
    class_of_phones: np.ndarray
    classes: int
    states: int
    gaussians: Mixtures | None = None

    @property
    def pdf_count(self) -> int:
        return self.classes**3 * self.states

    def __call__(self, batch: Sequence[DecodedClip]) -> EventFrames:
        cuts = [cut_triplets(each.string, self.class_of_phones, self.classes) for each in batch]
        events, lengths, times, progress = map(np.concatenate, zip(*cuts, strict=True))
        owners = np.repeat(np.arange(len(batch)), [len(cut.frames) for cut in cuts])
        rows = times + np.cumsum([0, *map(DecodedClip.frame_count, batch)])[owners]
        frames, event_of = np.vstack([each.frames(self.space) for each in batch]), np.repeat(events, lengths)
        if self.gaussians is None:
            states = (progress * self.states).astype(int)
        else:
            states = best_states(self._likelihoods(self.gaussians, frames, rows, event_of), lengths)
        triplets = np.repeat(np.concatenate([np.arange(len(cut.events)) for cut in cuts]), lengths)
        kept = (times + triplets) % STRIDE == 0
        return EventFrames(frames[rows[kept]], (event_of * self.states + states)[kept], owners[kept])

    def _likelihoods(self, gaussians: Mixtures, frames: np.ndarray, rows: np.ndarray, events: np.ndarray) -> np.ndarray:
        """(rows, states), each under its own event."""
        result, order = (
            np.empty((len(rows), self.states), np.float32),
            np.argsort(events.astype(np.int16), kind="stable"),
        )
        powers = np.hstack([np.ones((len(frames), 1), np.float32), frames, frames * frames])
        by_event = gaussians.coefficients.reshape(self.classes**3, self.states, -1)
        members = np.split(order, np.cumsum(np.bincount(events, minlength=len(by_event)))[:-1])
        for coefficients, own in zip(by_event, members, strict=True):
            result[own] = powers[rows[own]] @ coefficients.T
        return result


class EventTotals(NamedTuple):
    """The frame counts and scores of the events that one clip has."""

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

    def decoded(self, clips: Clips, front_end: SharedFrontEnd) -> list[DecodedClip]:
        tracks: Sequence[np.ndarray | None] = pitch_tracks(clips) if self.prosodic else [None] * len(clips)
        analyses = zip(front_end.features(clips), front_end.phones(clips), tracks, strict=True)
        return [DecodedClip(clip, string, track) for clip, (string,), track in analyses]

    def aligner(self, front_end: SharedFrontEnd, gaussians: Mixtures | None = None) -> EventAligner:
        class_of_phones = class_of_groups(self.classes)[front_end.recogniser.groups]
        return EventAligner(front_end.space, class_of_phones, self.classes, self.states, gaussians)

    def train(self, clips: Clips, languages: np.ndarray, setup: Setup) -> "EventScorer":
        front_end = front_end_of(source_of(setup))
        key = (self, front_end.digest, setup.seed, *languages.tolist())
        return once_for(clips, key, lambda: self._train(clips, languages, front_end, np.random.default_rng(setup.seed)))

    def _train(
        self, clips: Clips, languages: np.ndarray, front_end: SharedFrontEnd, random: np.random.Generator
    ) -> "EventScorer":
        decoded, aligner = self.decoded(clips, front_end), self.aligner(front_end)
        sizes = [_spoken_frames(each) for each in decoded]
        sample = [decoded[n] for n in sample_of_clips(sizes, BACKGROUND_FRAMES, random)]
        frames, leaves, _ = aligner(sample)
        if self.states > 1:
            aligner = replace(aligner, gaussians=leaf_gaussians(frames, leaves, aligner.pdf_count))
            frames, leaves, _ = aligner(sample)
        gaussians = min(int(sum(sizes) / (languages.max() + 1) / self.frames_a_gaussian), MOST_GAUSSIANS)
        background = train_background(frames, leaves, aligner.pdf_count, gaussians, random)
        mixtures = adapt(background, decoded, sizes, languages, aligner, self.strength, clips.workspace)
        return EventScorer(self, front_end, aligner, mixtures)

    def restore(self, arrays: Arrays) -> "EventScorer":
        front_end = SharedFrontEnd.restore(part(arrays, "listener"))
        aligner = self.aligner(front_end, restore_mixtures(part(arrays, "aligner")) if self.states > 1 else None)
        return EventScorer(self, front_end, aligner, AdaptedMixtures.restore(part(arrays, "mixtures")))


@dataclass(frozen=True, eq=False)
class EventScorer:
    design: EventDesign
    front_end: SharedFrontEnd
    aligner: EventAligner
    mixtures: AdaptedMixtures

    @cached_property
    def digest(self) -> str:
        return digest_of(self.arrays())

    def readapted(self, clips: Clips, languages: np.ndarray) -> "EventScorer":
        """The same background model, adapted to these clips alone."""
        decoded, background = self.design.decoded(clips, self.front_end), self.mixtures.background
        sizes, strength = [_spoken_frames(each) for each in decoded], self.design.strength
        return replace(
            self, mixtures=adapt(background, decoded, sizes, languages, self.aligner, strength, clips.workspace)
        )

    def totals(self, clips: Clips) -> list[EventTotals]:
        """Each clip's scores by event. They are cached, since every choice of events starts from them."""
        analyse = partial(_totals, aligner=self.aligner, mixtures=self.mixtures)
        decoded = self.design.decoded(clips, self.front_end)
        return analysed_further(clips, (self.design, self.digest), decoded, analyse, DecodedClip.frame_count)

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
        return nested(listener=self.front_end.arrays(), aligner=aligner, mixtures=self.mixtures.arrays())


def _spoken_frames(decoded: DecodedClip) -> int:
    phones, lengths = decoded.string
    return int(lengths[phones != SILENT].sum()) if len(phones) >= 3 else 0


def _totals(batch: Sequence[DecodedClip], aligner: EventAligner, mixtures: AdaptedMixtures) -> list[EventTotals]:
    frames, leaves, owners = aligner(batch)
    events = aligner.classes**3
    pairs, rows, counts = np.unique(owners * events + leaves // aligner.states, return_inverse=True, return_counts=True)
    sums = sum_by(rows, mixtures.log_ratios(frames, leaves), len(pairs))
    edges = np.searchsorted(pairs, np.arange(len(batch) + 1) * events)
    return [EventTotals(pairs[a:b] % events, counts[a:b], sums[a:b]) for a, b in pairwise(edges)]


@dataclass(frozen=True)
class TopDesign:
    """The models are those of `whole`, and are trained once for every `count`."""

    whole: EventDesign
    count: int

    def train(self, clips: Clips, languages: np.ndarray, setup: Setup) -> "TopScorer":
        whole = self.whole.train(clips, languages, setup)
        ranking = once_for(clips, ("ranking", whole.digest), lambda: ranked_events(whole, clips, languages))
        return TopScorer(whole, ranking[: self.count])

    def restore(self, arrays: Arrays) -> "TopScorer":
        return TopScorer(self.whole.restore(arrays), arrays["events"])


@dataclass(frozen=True, eq=False)
class TopScorer:
    whole: EventScorer
    events: np.ndarray

    def scores(self, clips: Clips) -> np.ndarray:
        return self.whole.scores(clips, self.events)

    def arrays(self) -> Arrays:
        return {**self.whole.arrays(), "events": self.events}


def ranked_events(whole: EventScorer, clips: Clips, languages: np.ndarray) -> np.ndarray:
    """By the EER of each alone, on speakers whom the languages' models leave out. With none to spare, by frequency."""
    held = speaker_folds(clips.utterances, languages) == 0
    events = whole.design.classes**3
    if not held.any():
        frames = sum(np.bincount(each.events, each.frames, events) for each in whole.totals(clips))
        return np.argsort(-np.asarray(frames), kind="stable")
    judge = whole.readapted(clips.subset(np.flatnonzero(~held).tolist()), languages[~held])
    scores = np.zeros((events, held.sum(), languages.max() + 1), np.float32)
    for number, totals in enumerate(judge.totals(clips.subset(np.flatnonzero(held).tolist()))):
        scores[totals.events, number] = totals.log_ratios / totals.frames[:, None]
    return np.argsort([equal_error_rate(each, languages[held]) for each in scores], kind="stable")
