"""The frames of syllabic events, and the state of its event's HMM that each belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.features.space import FeatureSpace
from xlkaldi.lid.chapter.listener import Sound
from xlkaldi.lid.chapter.prosody import prosodic_frames
from xlkaldi.lid.chapter.recognisers import PhoneString
from xlkaldi.lid.chapter.triplets import cut_triplets
from xlkaldi.lid.chapter.viterbi import best_states

DIMENSIONS = 24  # LDA puts first those that tell phones apart
STRIDE = 3  # every frame lies in three triplets, so each triplet gives a third of its own


class Heard(NamedTuple):
    """One clip. With a pitch `track`, its frames are prosodic."""

    sound: Sound
    string: PhoneString
    track: np.ndarray | None

    def frame_count(self) -> int:
        return self.sound.frame_count()

    def frames(self, space: FeatureSpace) -> np.ndarray:
        if self.track is not None:
            return prosodic_frames(self.sound, self.track, self.string)
        return self.sound.with_unit_variance(self.sound.in_space(space)[:, :DIMENSIONS])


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
    def leaf_count(self) -> int:
        return self.classes**3 * self.states

    def __call__(self, batch: Sequence[Heard]) -> EventFrames:
        cuts = [cut_triplets(each.string, self.class_of_phones, self.classes) for each in batch]
        events, lengths, times, progress = map(np.concatenate, zip(*cuts, strict=True))
        owners = np.repeat(np.arange(len(batch)), [len(cut.frames) for cut in cuts])
        rows = times + np.cumsum([0, *map(Heard.frame_count, batch)])[owners]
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
