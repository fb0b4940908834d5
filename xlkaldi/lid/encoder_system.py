"""The default system: Gaussians over an encoder's mean-pooled frames, and detection of out-of-set languages."""

import json
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np
from scipy.optimize import nnls
from scipy.spatial.distance import cdist

from xlkaldi.corpus import Audio
from xlkaldi.features.extraction import cached_arrays, fresh_features
from xlkaldi.features.front_end import FrontEnd, restore_front_end, store_front_end
from xlkaldi.features.request import LID_FEATURES, FeatureRequest
from xlkaldi.lid.backend import Fusion, Gaussians
from xlkaldi.lid.pieces import even_parts
from xlkaldi.lid.system import Arrays, Clips, Setup, System, group_means, longer_clips
from xlkaldi.runtime.workspace import Workspace

POOLING = "normalised mean"

LANGUAGE_GROUPS = 3  # each is left out in turn
# An archive may hold nearer relatives than the languages left out, so those move by these shares towards a known one.
PULLS = (0.0, 0.2, 0.4)


def pooled_vectors(clips: Clips, front_end: FrontEnd) -> np.ndarray:
    """An embedding for each clip, the mean of its normalised frames of speech: (clips, dimensions)."""

    def pool(audios: Sequence[Audio], workspace: Workspace) -> Iterator[np.ndarray]:
        return workspace.map(partial(_cached, front_end), audios, title="Listening")

    return np.array(clips.analysed((POOLING, json.dumps(front_end.settings())), pool), float)


def _cached(front_end: FrontEnd, audio: Audio) -> np.ndarray:
    return cached_arrays(audio, front_end, ["vector"], lambda: [_pooled(front_end, audio)], POOLING)[0]


def _pooled(front_end: FrontEnd, audio: Audio) -> np.ndarray:
    # An encoder's frames change with the length of its input, so long clips are encoded in parts, like short ones.
    means, weights = [], []
    for part in even_parts(audio):
        frames, active = fresh_features(part, front_end)
        speech = (frames[active] if active.any() else frames).astype(np.float32)
        speech -= speech.mean(axis=1, keepdims=True)
        means.append((speech / (speech.std(axis=1, keepdims=True) + 1e-6)).mean(axis=0))
        weights.append(active.sum() + 1e-6)
    return np.average(means, axis=0, weights=weights).astype(np.float32)


@dataclass(frozen=True, eq=False)
class EncoderScorer:
    front_end: FrontEnd
    weights: np.ndarray  # (dimensions, languages)
    offsets: np.ndarray

    def scores(self, clips: Clips) -> np.ndarray:
        return pooled_vectors(clips, self.front_end) @ self.weights + self.offsets

    def arrays(self) -> Arrays:
        settings = np.array(json.dumps(store_front_end(self.front_end)))
        return {"front_end": settings, "weights": self.weights, "offsets": self.offsets}


def _train(clips: Clips, labels: np.ndarray, setup: Setup) -> EncoderScorer:
    front_end = FeatureRequest(setup.features or LID_FEATURES, setup.layer).resolve(clips.utterances)
    return EncoderScorer(front_end, *Gaussians.fit(pooled_vectors(clips, front_end), labels).discriminants())


def _restore(arrays: Arrays) -> EncoderScorer:
    return EncoderScorer(restore_front_end(json.loads(str(arrays["front_end"]))), arrays["weights"], arrays["offsets"])


ENCODER = System(_train, _restore, cheap=True)


@dataclass(frozen=True, eq=False)
class Novelty:
    """Detects out-of-set speech, which is in none of the languages.

    `fusion` weighs two cues: the distance to the nearest mean, and the angle to it from the means' centre.
    A known language's squared distance is about `usual[0] + usual[1] / seconds`. `middles` lie halfway between the
    cues of known and of unknown languages.
    """

    gaussians: Gaussians
    usual: np.ndarray
    middles: np.ndarray
    fusion: Fusion

    @classmethod
    def fit(
        cls,
        vectors: np.ndarray,
        labels: np.ndarray,
        seconds: np.ndarray,
        speakers: Sequence[Hashable],
        folds: np.ndarray,
    ) -> "Novelty":
        """Languages that are left out of training stand in for out-of-set ones."""
        groups = longer_clips(list(zip(labels, folds, speakers, strict=True)))
        trials, lengths = group_means(vectors, seconds, groups), np.array([seconds[group].sum() for group in groups])
        firsts = [group[0] for group in groups]
        gaussians, languages = Gaussians.fit(vectors, labels), labels[firsts]
        means = gaussians.means

        def measured(known: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            measures = np.zeros((len(points), 2))
            for fold in range(folds.max() + 1):
                training, tested = known[labels] & (folds != fold), folds[firsts] == fold
                measures[tested] = _measures(Gaussians.fit(vectors[training], labels[training]), points[tested])
            return measures, _usual_distance(measures[known[languages], 0], lengths[known[languages]])

        rounds, novel = [], []
        for left_out in range(min(LANGUAGE_GROUPS, len(means))):
            known = np.arange(len(means)) % LANGUAGE_GROUPS != left_out
            nearest = means[known][cdist(means, means[known]).argmin(axis=1)]
            pulls = np.resize(PULLS, len(trials))[:, None] * (nearest - means)[languages]
            measures, usual = measured(known, trials + pulls)
            rounds.append(_cues(measures, lengths, usual))
            novel.append(~known[languages])
        cues, is_novel = np.concatenate(rounds), np.concatenate(novel)
        middles = (cues[is_novel].mean(axis=0) + cues[~is_novel].mean(axis=0)) / 2
        fusion = Fusion.fit(_as_scores(cues - middles), is_novel.astype(int), np.tile(lengths, len(rounds)))
        _, usual = measured(np.ones(len(means), bool), trials)
        return cls(gaussians, usual, middles, fusion)

    def log_odds(self, vectors: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        """For each vector, the log likelihood of an unknown language less that of a known one."""
        cues = _cues(_measures(self.gaussians, vectors), seconds, self.usual)
        return np.diff(self.fusion.log_likelihoods(_as_scores(cues - self.middles), seconds))[:, 0]

    def arrays(self) -> Arrays:
        return {**asdict(self.gaussians), "usual": self.usual, "middles": self.middles, **asdict(self.fusion)}

    @classmethod
    def restore(cls, arrays: Arrays) -> "Novelty":
        fusion = Fusion(arrays["weights"], arrays["offsets"], arrays["half_seconds"])
        return cls(Gaussians(arrays["means"], arrays["root"]), arrays["usual"], arrays["middles"], fusion)


def _measures(gaussians: Gaussians, vectors: np.ndarray) -> np.ndarray:
    """(vectors, 2): the squared distance to the nearest mean, and the cosine. One mean alone gives a cosine of 0."""
    points, means = gaussians.whitened(vectors), gaussians.whitened(gaussians.means)
    products, of_points, of_means = points @ means.T, np.square(points).sum(axis=1), np.square(means).sum(axis=1)
    nearest = (of_means - 2 * products).argmin(axis=1)
    product = products[np.arange(len(points)), nearest]
    distances = np.maximum(of_points - 2 * product + of_means[nearest], 1e-6)
    return np.c_[distances, product / np.sqrt(of_points * of_means[nearest] + 1e-12)]


def _usual_distance(distances: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """By least squares of the relative error, so that a few far clips count for little."""
    return nnls(np.c_[np.ones(len(seconds)), 1 / seconds] / distances[:, None], np.ones(len(seconds)))[0]


def _cues(measures: np.ndarray, seconds: np.ndarray, usual: np.ndarray) -> np.ndarray:
    return np.c_[np.log(measures[:, 0] / (usual[0] + usual[1] / seconds)), -measures[:, 1]]


def _as_scores(cues: np.ndarray) -> list[np.ndarray]:
    return [np.c_[np.zeros(len(cue)), cue] for cue in cues.T]
