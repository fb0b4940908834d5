"""The front end that the chapter's systems share: cepstra with VTLN, phone strings and prosody."""

import json
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import chain, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.corpus import Audio
from xlkaldi.features.cepstra import Cepstra
from xlkaldi.features.extraction import fresh_features
from xlkaldi.features.space import FeatureSpace, add_deltas, splice
from xlkaldi.kaldi import signal
from xlkaldi.lid.chapter.recognisers import PhoneRecogniser, PhoneString, pooled, recogniser_of
from xlkaldi.lid.system import Arrays, Clips, Setup, digest_of, mixture_arrays, nested, part, restore_mixtures
from xlkaldi.runtime.errors import InputError, parameter
from xlkaldi.runtime.workspace import Workspace
from xlkaldi.transfer.source import Source

WARP_GAUSSIANS = 96
FEWEST_FRAMES_TO_SCALE = 10

_built_in_source = lru_cache(maxsize=1)(Source.read_default)

WARPS = tuple(np.exp(np.linspace(-0.16, 0.16, 9)).tolist())
FRAMES_TO_JUDGE = 150
# Kaldi's defaults.
CEPSTRA, MEL_BINS, LIFTER = 13, 23, 22

PITCH_RATE = 4000  # Kaldi's tracker works at this rate
SHORTEST_SECONDS = 0.2
VOICED = -0.2  # Kaldi's voicing feature falls below this where the cross-correlation passes a half
SLOPE_REACH = 4  # lines are fitted to nine frames
USUAL_PITCH_SLOPE = 0.02
LONG_FRAMES = 8
SHAPES = 5  # unvoiced, or pitch and energy each rising or falling

T = TypeVar("T")
R = TypeVar("R")

BATCH_FRAMES = 40_000


class ClipFeatures(NamedTuple):
    """One clip's cepstra after CMN and VTLN, with its frames of speech marked `active`. It takes 27 bytes a frame."""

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
class SharedFrontEnd:
    """Turns clips into features and phone strings. `speech` is a GMM of the source, by which VTLN chooses warps.

    Scorers store its arrays under the prefix "listener".
    """

    speech: Mixtures
    recogniser: PhoneRecogniser

    @property
    def space(self) -> FeatureSpace:
        return self.recogniser.space

    @cached_property
    def digest(self) -> str:
        return digest_of(self.arrays())

    def features(self, clips: Clips) -> list[ClipFeatures]:
        analyse = partial(_clip_features, space=self.space, speech=self.speech)
        return clips.analysed(
            ("features", self.digest),
            lambda audios, workspace: workspace.map(analyse, audios, title="Computing cepstra"),
        )

    def phones(self, clips: Clips, recognisers: Sequence[PhoneRecogniser] = ()) -> list[list[PhoneString]]:
        """For each clip, the phone string from each of `recognisers`; by default, from the multilingual one."""
        recognisers = recognisers or [self.recogniser]
        key = ("phones", self.digest, *(digest_of(each.arrays()) for each in recognisers))
        analyse = partial(_phones, recognisers=recognisers)
        return analysed_further(clips, key, self.features(clips), analyse, ClipFeatures.frame_count)

    def arrays(self) -> Arrays:
        space = self.space
        return {
            "features": np.array(json.dumps(space.front_end.settings())),
            "context": np.array(space.context),
            **({} if space.projection is None else {"projection": space.projection}),
            **nested(speech=mixture_arrays(self.speech), recogniser=self.recogniser.arrays()),
        }

    @classmethod
    def restore(cls, arrays: Arrays) -> "SharedFrontEnd":
        cepstra = Cepstra(**json.loads(str(arrays["features"])))
        space = FeatureSpace(cepstra, arrays.get("projection"), int(arrays["context"]))
        return cls(restore_mixtures(part(arrays, "speech")), PhoneRecogniser.restore(part(arrays, "recogniser"), space))


def source_of(setup: Setup) -> Source:
    return setup.source or _built_in_source()


@lru_cache(maxsize=2)
def front_end_of(source: Source) -> SharedFrontEnd:
    model = source.model.first_pass()
    if not isinstance(model.space.front_end, Cepstra):
        problem = f"this system needs a source on our own MFCC or PLP, and this one is on {model.space.front_end}"
        raise InputError(
            source.folder, problem, f"Use the built-in source, or build one with {parameter('features')} mfcc"
        )
    return SharedFrontEnd(pooled(model, [model.spoken_leaves], WARP_GAUSSIANS), recogniser_of(source))


def _clip_features(audio: Audio, space: FeatureSpace, speech: Mixtures) -> ClipFeatures:
    assert isinstance(space.front_end, Cepstra)
    frames, active = fresh_features(audio, space.front_end)
    centred = frames - (frames[active] if active.any() else frames).mean(0)
    warp, warped = best_warp(centred, active, space.front_end.band, space, speech)
    return ClipFeatures(warped.astype(np.float16), active, warp)


def _phones(features: Sequence[ClipFeatures], recognisers: Sequence[PhoneRecogniser]) -> list[list[PhoneString]]:
    projected = ((clip.in_space(recognisers[0].space), clip.active) for clip in features)
    return [[each.recognise(frames, active) for each in recognisers] for frames, active in projected]


@lru_cache(maxsize=64)
def warp_matrix(warp: float, band: tuple[int, int], dimension: int) -> np.ndarray:
    """It moves what lay at `warp` times a frequency to that frequency. Dimensions after the cepstra stay."""
    low, high = np.log1p(np.array(band) / 700)
    step, bins, orders = (high - low) / (MEL_BINS + 1), np.arange(MEL_BINS), np.arange(CEPSTRA)
    moved = (np.log1p(warp * np.expm1(low + step * (bins + 1))) - low) / step - 1
    lifter = 1 + LIFTER / 2 * np.sin(np.pi * orders / LIFTER)

    def to_spectrum(places: np.ndarray) -> np.ndarray:
        return np.cos(np.pi * np.outer(places.clip(-0.5, MEL_BINS - 0.5) + 0.5, orders) / MEL_BINS) / lifter

    matrix = np.eye(dimension, dtype=np.float32)
    matrix[1:CEPSTRA, 1:CEPSTRA] = (np.linalg.pinv(to_spectrum(bins)) @ to_spectrum(moved))[1:, 1:]
    return matrix


def best_warp(
    frames: np.ndarray, active: np.ndarray, band: tuple[int, int], space: FeatureSpace, speech: Mixtures
) -> tuple[float, np.ndarray]:
    """The warp under which the active ones of centred `frames` are likeliest as `speech`, and the frames under it."""
    spoken = np.flatnonzero(active)
    if len(spoken) < 2:
        return 1.0, frames
    matrices = np.array([warp_matrix(warp, band, frames.shape[1]) for warp in WARPS])
    # Each coefficient keeps its variance, or the warp that shrinks the frames most would win.
    scatter = frames[spoken].T @ frames[spoken] + np.eye(frames.shape[1], dtype=np.float32)
    matrices *= np.sqrt(scatter.diagonal() / (matrices @ scatter * matrices).sum(2))[:, :, None]
    judged = spoken[:: -(-len(spoken) // FRAMES_TO_JUDGE)]
    windows = (add_deltas(frames) if space.projection is None else splice(frames, space.context))[judged]
    warped = (windows.reshape(-1, frames.shape[1]) @ matrices.transpose(0, 2, 1)).reshape(-1, windows.shape[1])
    projected = warped if space.projection is None else warped @ space.projection.T.astype(np.float32)
    best = int(speech.log_likelihoods(projected).reshape(len(WARPS), -1).sum(1).argmax())
    return WARPS[best], frames @ matrices[best].T


def pitch_tracks(clips: Clips) -> list[np.ndarray]:
    """For each clip, (frames, 2): voicing, and log pitch less its local mean."""
    return clips.analysed("pitch", lambda audios, workspace: workspace.map(_track, audios, title="Tracking pitch"))


def _track(audio: Audio) -> np.ndarray:
    samples = audio.read(PITCH_RATE) * 32768
    samples = np.pad(samples, (0, max(0, round(SHORTEST_SECONDS * PITCH_RATE) - len(samples))))
    return np.nan_to_num(signal.pitch(samples, PITCH_RATE)[:, :2]).astype(np.float16)


def slopes(contours: np.ndarray) -> np.ndarray:
    """Of the straight line through each frame's neighbours, for each column."""
    times = np.arange(-SLOPE_REACH, SLOPE_REACH + 1, dtype=np.float32)
    return times / (times @ times) @ splice(contours, SLOPE_REACH).reshape(len(contours), len(times), -1)


def contours(clip: ClipFeatures, track: np.ndarray) -> np.ndarray:
    """(frames, 5): voicing, pitch, energy, and the slopes of those two."""
    rows = np.arange(clip.frame_count()).clip(max=len(track) - 1)
    levels = np.column_stack([track[rows], clip.cepstra[:, 0]]).astype(np.float32)
    return np.hstack([levels, slopes(levels[:, 1:])])


def prosodic_frames(clip: ClipFeatures, track: np.ndarray, string: PhoneString) -> np.ndarray:
    """`contours` standardised over the clip's speech, with the length of each frame's phone."""
    frames = contours(clip, track)
    frames[:, 3] = np.arcsinh(frames[:, 3] / USUAL_PITCH_SLOPE)  # or the tracker's jumps would take up the Gaussians
    if clip.active.any():
        frames -= frames[clip.active].mean(0)
    lengths = np.repeat(np.log(string.lengths / LONG_FRAMES), string.lengths)
    return np.column_stack([clip.with_unit_variance(frames), lengths]).astype(np.float32)


def prosodic_tokens(contour: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """A token for each run of frames with one broad class and one shape; it also tells a long run from a short one."""
    voicing, _, _, pitch_slope, energy_slope = contour.T
    kinds = classes * SHAPES + (voicing < VOICED) * (1 + 2 * (pitch_slope > 0) + (energy_slope > 0))
    starts = np.flatnonzero(np.diff(kinds, prepend=-1))
    return 2 * kinds[starts] + (np.diff(starts, append=len(kinds)) >= LONG_FRAMES)


def batches(items: Sequence[T], frames: Iterable[int]) -> list[Sequence[T]]:
    """Runs of `items` that don't depend on the workers."""
    numbers = np.cumsum(list(frames)) // BATCH_FRAMES
    return [items[start:end] for start, end in pairwise([*np.flatnonzero(np.diff(numbers, prepend=-1)), len(items)])]


def analysed_further(
    clips: Clips,
    key: Hashable,
    earlier: Sequence[T],
    analyse: Callable[[Sequence[T]], list[R]],
    size: Callable[[T], int],
) -> list[R]:
    """As `Clips.analysed`, from an `earlier` analysis of each clip, whose `size` is in frames."""
    by_audio = {each.audio: item for each, item in zip(clips.utterances, earlier, strict=True)}

    def in_batches(audios: Sequence[Audio], workspace: Workspace) -> Iterable[R]:
        items = [by_audio[audio] for audio in audios]
        return chain.from_iterable(workspace.map(analyse, batches(items, map(size, items))))

    return clips.analysed(key, in_batches)


def once_for(clips: Clips, key: Hashable, make: Callable[[], R]) -> R:
    """What `make` gives for all these clips together. It is kept as an analysis of the first."""
    return clips.subset([0]).analysed((key, *clips.utterances), lambda *_: [make()])[0]
