"""The front end that all the systems share: warped cepstra, and the phones heard in them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np

from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.corpus import Audio
from xlkaldi.features.cepstra import Cepstra
from xlkaldi.features.extraction import fresh_features
from xlkaldi.features.space import FeatureSpace
from xlkaldi.lid.chapter.batches import analysed_further
from xlkaldi.lid.chapter.recognisers import PhoneRecogniser, PhoneString, pooled, recogniser_of
from xlkaldi.lid.chapter.storage import digest_of, mixture_arrays, nested, part, restore_mixtures
from xlkaldi.lid.chapter.warping import best_warp
from xlkaldi.lid.clips import Clips
from xlkaldi.lid.system import Arrays, Setup
from xlkaldi.runtime.errors import InputError
from xlkaldi.transfer.source import Source

WARP_GAUSSIANS = 96
FEWEST_FRAMES_TO_SCALE = 10


class Sound(NamedTuple):
    """One clip, in 27 bytes a frame."""

    cepstra: np.ndarray  # less their mean, and warped
    active: np.ndarray
    warp: float

    def frame_count(self) -> int:
        return len(self.active)

    def in_space(self, space: FeatureSpace) -> np.ndarray:
        return space.apply(self.cepstra.astype(np.float32))

    def with_unit_variance(self, frames: np.ndarray) -> np.ndarray:
        """Any features of this clip's frames, scaled by their spread over its speech."""
        return frames / (frames[self.active].std(0) + 1e-2) if self.active.sum() >= FEWEST_FRAMES_TO_SCALE else frames


@dataclass(frozen=True, eq=False)
class Listener:
    """`speech` is one mixture of all the source's speech, by which warps are chosen."""

    speech: Mixtures
    recogniser: PhoneRecogniser

    @property
    def space(self) -> FeatureSpace:
        return self.recogniser.space

    @cached_property
    def digest(self) -> str:
        return digest_of(self.arrays())

    def sounds(self, clips: Clips) -> list[Sound]:
        analyse = partial(_sound, space=self.space, speech=self.speech)
        return clips.analysed(
            ("sounds", self.digest), lambda audios, workspace: workspace.map(analyse, audios, title="Computing cepstra")
        )

    def phones(self, clips: Clips, recognisers: Sequence[PhoneRecogniser] = ()) -> list[list[PhoneString]]:
        """For each clip, what each of `recognisers` hears; with none, the multilingual one."""
        recognisers = recognisers or [self.recogniser]
        key = ("phones", self.digest, *(digest_of(each.arrays()) for each in recognisers))
        analyse = partial(_phones, recognisers=recognisers)
        return analysed_further(clips, key, self.sounds(clips), analyse, Sound.frame_count)

    def arrays(self) -> Arrays:
        space = self.space
        return {
            "features": np.array(json.dumps(space.front_end.settings())),
            "context": np.array(space.context),
            **({} if space.projection is None else {"projection": space.projection}),
            **nested(speech=mixture_arrays(self.speech), recogniser=self.recogniser.arrays()),
        }

    @classmethod
    def restore(cls, arrays: Arrays) -> "Listener":
        cepstra = Cepstra(**json.loads(str(arrays["features"])))
        space = FeatureSpace(cepstra, arrays.get("projection"), int(arrays["context"]))
        return cls(restore_mixtures(part(arrays, "speech")), PhoneRecogniser.restore(part(arrays, "recogniser"), space))


_built_in_source = lru_cache(maxsize=1)(Source.read_default)


def source_of(setup: Setup) -> Source:
    return setup.source or _built_in_source()


@lru_cache(maxsize=2)
def listener_of(source: Source) -> Listener:
    model = source.model.first_pass()
    if not isinstance(model.space.front_end, Cepstra):
        problem = f"this system needs a source on our own MFCC or PLP, and this one is on {model.space.front_end}"
        raise InputError(source.folder, problem, "Use the built-in source, or build one with --features mfcc")
    return Listener(pooled(model, [model.spoken_leaves], WARP_GAUSSIANS), recogniser_of(source))


def _sound(audio: Audio, space: FeatureSpace, speech: Mixtures) -> Sound:
    assert isinstance(space.front_end, Cepstra)
    frames, active = fresh_features(audio, space.front_end)
    centred = frames - (frames[active] if active.any() else frames).mean(0)
    warp, warped = best_warp(centred, active, space.front_end.band, space, speech)
    return Sound(warped.astype(np.float16), active, warp)


def _phones(sounds: Sequence[Sound], recognisers: Sequence[PhoneRecogniser]) -> list[list[PhoneString]]:
    projected = ((sound.in_space(recognisers[0].space), sound.active) for sound in sounds)
    return [[each.recognise(frames, active) for each in recognisers] for frames, active in projected]
