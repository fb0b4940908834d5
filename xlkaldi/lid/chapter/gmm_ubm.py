"""GMM-UBM: a universal background model, MAP-adapted to each language, with nuisance attribute projection."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from itertools import pairwise
from operator import add
from typing import TypeVar

import numpy as np
from scipy import sparse
from scipy.linalg import eigh

from xlkaldi.acoustic.gmm.estimation import maximum_likelihood, single_gaussians, split_gaussians
from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.gmm.statistics import Moments, sum_by
from xlkaldi.adapt.map import PriorWeights, maximum_a_posteriori
from xlkaldi.features.space import splice
from xlkaldi.kaldi.objects import Portable
from xlkaldi.lid.chapter.front_end import ClipFeatures, SharedFrontEnd, batches, front_end_of, source_of
from xlkaldi.lid.chapter.recognisers import places_within
from xlkaldi.lid.system import Arrays, Clips, Setup, mixture_arrays, nested, part, restore_mixtures
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.workspace import Workspace

VARIANCE_SMOOTHING = 10  # frames
PASSES_A_DOUBLING, FINAL_PASSES = 2, 2
SAMPLE_A_GAUSSIAN = 100  # frames; small mixtures need no more, so the early passes cost little
FEWEST_SAMPLED = 20_000

MOST_DIRECTIONS = 30
CLIPS_A_DIRECTION = 40
CLIP_PRIOR = 4  # frames

T = TypeVar("T")

TOP = 5
WIDEST_LOG_RATIO = 30  # keeps the exponentials finite

MOST_GAUSSIANS = 256
NUISANCE_CLIPS = 2000
FRAMES_A_GAUSSIAN = 20  # of a language
BACKGROUND_FRAMES = 120_000
STRENGTH = PriorWeights(means=16, weights=1000)
STRIDE = 2  # neighbouring frames say nearly the same
CEPSTRA = 7  # the later ones tell more of the speaker
DELTA_REACH, DELTA_SHIFT = 7, 3  # five deltas, three frames apart


def check_has_speech(amounts: Sequence[int]) -> None:
    """`amounts` are each training clip's frames or tokens of speech."""
    if not any(amounts):
        raise InputError("the training clips", "no speech was heard in them", "Give recordings of speech")


def sample_of_clips(frames: Sequence[int], most: int, random: np.random.Generator) -> np.ndarray:
    """The numbers of clips that have about `most` of `frames` among them."""
    check_has_speech(frames)
    order = random.permutation(len(frames))
    return np.sort(order[: np.searchsorted(np.cumsum(np.array(frames)[order]), most) + 1])


def moments_under(posteriors: sparse.csr_array, frames: np.ndarray) -> Moments:
    return Moments(posteriors.T @ Moments.of_frames(frames).rows)


def leaf_gaussians(frames: np.ndarray, leaves: np.ndarray, pdf_count: int) -> Mixtures:
    return single_gaussians(Moments.of_frames(frames).grouped(leaves, pdf_count), VARIANCE_SMOOTHING)


def train_background(
    frames: np.ndarray, leaves: np.ndarray, pdf_count: int, gaussians: int, random: np.random.Generator
) -> Mixtures:
    """Train a UBM of up to `gaussians` by splitting. A leaf with no frames keeps the Gaussian of all frames."""
    order = random.permutation(len(frames))
    frames, leaves = frames[order], leaves[order]
    mixtures, occupancy = leaf_gaussians(frames, leaves, pdf_count), np.bincount(leaves, minlength=pdf_count)
    doublings = int(np.ceil(np.log2(max(gaussians / pdf_count, 1)))) + (pdf_count > 1)
    for growing in [n % PASSES_A_DOUBLING == 0 for n in range(doublings * PASSES_A_DOUBLING)] + [False] * FINAL_PASSES:
        if growing:
            mixtures = split_gaussians(mixtures, occupancy, gaussians, random)
        used = slice(max(SAMPLE_A_GAUSSIAN * len(mixtures.weights), FEWEST_SAMPLED))
        moments = moments_under(mixtures.posteriors(frames[used], leaves[used]), frames[used])
        mixtures = maximum_likelihood(mixtures, moments, VARIANCE_SMOOTHING, prune=False)
    return mixtures


@dataclass(frozen=True, eq=False)
class Nuisance:
    """Nuisance attribute projection (NAP): the ways in which clips of one language differ, such as by speaker.

    `directions` are orthonormal rows in the space of supervectors, which are the means times `scale` (Gaussians, D).
    """

    directions: np.ndarray
    scale: np.ndarray

    @classmethod
    def estimate(cls, background: Mixtures, by_clip: Iterable[Moments], languages: np.ndarray) -> "Nuisance":
        scale = np.sqrt(background.weights[:, None] / background.variances)
        count = min(len(languages) // CLIPS_A_DIRECTION, MOST_DIRECTIONS)
        if not count:
            return cls(np.zeros((0, scale.size)), scale)
        shifts = np.empty((len(languages), scale.size), np.float32)
        for row, moments in zip(shifts, by_clip, strict=True):
            frames = moments.occupancy[:, None]
            row[:] = (scale * (moments.sums - frames * background.means) / (frames + CLIP_PRIOR)).ravel()
        sizes = np.bincount(languages).clip(1).astype(np.float32)
        shifts -= (sum_by(languages, shifts, len(sizes)) / sizes[:, None])[languages]
        # There are far fewer clips than dimensions, so the clips' products are the smaller problem.
        spreads, mixes = eigh(shifts @ shifts.T, subset_by_index=(len(shifts) - count, len(shifts) - 1))
        real = spreads > 1e-4 * max(spreads.max(), 1e-4)
        return cls((mixes[:, real] / np.sqrt(spreads[real])).T @ shifts, scale)

    def removed_from(self, shift: np.ndarray) -> np.ndarray:
        """`shift` is (Gaussians, D), from the background's means."""
        along = self.directions @ (shift * self.scale).ravel()
        return shift - (along @ self.directions).reshape(shift.shape) / self.scale


def top_posteriors(background: Mixtures, frames: np.ndarray, leaves: np.ndarray) -> sparse.csr_array:
    """As `Mixtures.posteriors`, shared among each frame's `TOP` likeliest Gaussians at most."""
    shares = background.posteriors(frames, leaves)
    counts = np.diff(shares.indptr)
    rows = np.repeat(np.arange(len(frames)), counts)
    shares.data[np.argsort(2 * rows - shares.data.astype(float))[places_within(counts) >= TOP]] = 0
    shares.data /= np.bincount(rows, shares.data)[rows]
    shares.eliminate_zeros()
    return shares


@dataclass(frozen=True, eq=False)
class AdaptedMixtures(Portable):
    """A Gaussian's log ratio of a language to the background is (1, x) times `slopes` (Gaussians, 1 + D, languages).

    That holds because only weights and means are adapted.
    """

    background: Mixtures
    slopes: np.ndarray

    @cached_property
    def _slopes(self) -> np.ndarray:
        return self.slopes.astype(np.float32)

    def log_ratios(self, frames: np.ndarray, leaves: np.ndarray) -> np.ndarray:
        """(frames, languages)."""
        shares = top_posteriors(self.background, frames, leaves).tocsc()
        extended = np.hstack([np.ones((len(frames), 1)), frames], dtype=np.float32)[shares.indices]
        ratios = np.empty((shares.nnz, self.slopes.shape[2]), np.float32)
        for slopes, (start, end) in zip(self._slopes, pairwise(shares.indptr.tolist()), strict=True):
            if end > start:
                np.dot(extended[start:end], slopes, out=ratios[start:end])
        np.exp(ratios.clip(-WIDEST_LOG_RATIO, WIDEST_LOG_RATIO, out=ratios), out=ratios)
        columns = (shares.data.astype(np.float32), shares.indices, np.arange(shares.nnz + 1))
        return np.log(sparse.csc_array(columns, (len(frames), shares.nnz)) @ ratios)

    def arrays(self) -> Arrays:
        return {"slopes": self.slopes, **mixture_arrays(self.background)}

    @classmethod
    def restore(cls, arrays: Arrays) -> "AdaptedMixtures":
        return cls(restore_mixtures(arrays), arrays["slopes"])


def adapt(
    background: Mixtures,
    items: Sequence[T],
    sizes: Sequence[int],
    languages: np.ndarray,
    observe: Callable[[Sequence[T]], Sequence[np.ndarray]],
    strength: PriorWeights,
    workspace: Workspace,
    nuisance: Nuisance | None = None,
) -> AdaptedMixtures:
    """MAP-adapt the UBM to each language. `observe` gives some `items`' frames and pdf ids; `sizes` count frames."""
    members = (np.flatnonzero(languages == language).tolist() for language in range(languages.max() + 1))
    speech = [batches([items[n] for n in own], (sizes[n] for n in own)) for own in members]
    slopes = partial(_slopes, background=background, observe=observe, strength=strength, nuisance=nuisance)
    return AdaptedMixtures(background, np.stack(list(workspace.map(slopes, speech)), axis=2))


def _slopes(
    speech: Sequence[Sequence[T]],
    background: Mixtures,
    observe: Callable[[Sequence[T]], Sequence[np.ndarray]],
    strength: PriorWeights,
    nuisance: Nuisance | None,
) -> np.ndarray:
    def moments(batch: Sequence[T]) -> Moments:
        frames, leaves, *_ = observe(batch)
        return moments_under(top_posteriors(background, frames, leaves), frames)

    adapted = maximum_a_posteriori(background, reduce(add, map(moments, speech)), strength)
    means = background.means + nuisance.removed_from(adapted.means - background.means) if nuisance else adapted.means
    change = replace(adapted, means=means, variances=background.variances).coefficients - background.coefficients
    largest = np.finfo(np.float16).max
    return change[:, : 1 + background.means.shape[1]].clip(-largest, largest).astype(np.float16)


@dataclass(frozen=True, eq=False)
class GmmUbm:
    front_end: SharedFrontEnd
    mixtures: AdaptedMixtures

    @classmethod
    def train(cls, clips: Clips, languages: np.ndarray, setup: Setup) -> "GmmUbm":
        front_end, random = front_end_of(source_of(setup)), np.random.default_rng(setup.seed)
        features = front_end.features(clips)
        sizes = [int(clip.active.sum()) for clip in features]
        frames, leaves, _ = _observe([features[n] for n in sample_of_clips(sizes, BACKGROUND_FRAMES, random)])
        gaussians = min(sum(sizes) // (int(languages.max()) + 1) // FRAMES_A_GAUSSIAN, MOST_GAUSSIANS)
        background = train_background(frames, leaves, 1, gaussians, random)
        sample = random.permutation(np.flatnonzero(sizes))[:NUISANCE_CLIPS]
        nuisance = Nuisance.estimate(background, (_moments(features[n], background) for n in sample), languages[sample])
        return cls(
            front_end, adapt(background, features, sizes, languages, _observe, STRENGTH, clips.workspace, nuisance)
        )

    def scores(self, clips: Clips) -> np.ndarray:
        features = self.front_end.features(clips)
        score = partial(_scores, mixtures=self.mixtures)
        parts = clips.workspace.map(score, batches(features, map(ClipFeatures.frame_count, features)))
        return np.vstack([np.empty((0, self.mixtures.slopes.shape[2])), *parts])

    def arrays(self) -> Arrays:
        return nested(listener=self.front_end.arrays(), mixtures=self.mixtures.arrays())

    @classmethod
    def restore(cls, arrays: Arrays) -> "GmmUbm":
        return cls(SharedFrontEnd.restore(part(arrays, "listener")), AdaptedMixtures.restore(part(arrays, "mixtures")))


def _shifted_delta_cepstra(clip: ClipFeatures) -> np.ndarray:
    """Of the speech alone: cepstra, and their shifted deltas."""
    cepstra = clip.cepstra[:, :CEPSTRA].astype(np.float32)
    around = splice(cepstra, DELTA_REACH).reshape(len(cepstra), -1, CEPSTRA)
    deltas = around[:, 2::DELTA_SHIFT] - around[:, :-2:DELTA_SHIFT]
    frames = np.hstack([cepstra, deltas.reshape(len(cepstra), -1)])
    return clip.with_unit_variance(frames)[clip.active][::STRIDE]


def _observe(features: Sequence[ClipFeatures]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Frames of speech, their one leaf, and how many each clip has."""
    parts = [_shifted_delta_cepstra(clip) for clip in features]
    counts = np.array([len(each) for each in parts])
    return np.vstack(parts), np.zeros(counts.sum(), int), counts


def _moments(clip: ClipFeatures, background: Mixtures) -> Moments:
    frames, leaves, _ = _observe([clip])
    return moments_under(top_posteriors(background, frames, leaves), frames)


def _scores(features: Sequence[ClipFeatures], mixtures: AdaptedMixtures) -> np.ndarray:
    frames, leaves, counts = _observe(features)
    totals = sum_by(np.repeat(np.arange(len(features)), counts), mixtures.log_ratios(frames, leaves), len(features))
    return totals / np.maximum(counts, 1)[:, None]
