"""A clip as one vector: the mean of a front end's frames of speech."""

import json
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from xlkaldi.corpus import Audio
from xlkaldi.features.extraction import cached_arrays, fresh_features
from xlkaldi.features.front_end import FrontEnd
from xlkaldi.lid.clips import Clips
from xlkaldi.lid.pieces import even_parts
from xlkaldi.runtime.workspace import Workspace

POOLING = "normalised mean"


def pooled_vectors(clips: Clips, front_end: FrontEnd) -> np.ndarray:
    """(clips, dimensions)."""

    def pool(audios: Sequence[Audio], workspace: Workspace) -> Iterator[np.ndarray]:
        return workspace.map(partial(_cached, front_end), audios, title="Listening")

    return np.array(clips.analysed((POOLING, json.dumps(front_end.settings())), pool), float)


def _cached(front_end: FrontEnd, audio: Audio) -> np.ndarray:
    return cached_arrays(audio, front_end, ["vector"], lambda: [_pooled(front_end, audio)], POOLING)[0]


def _pooled(front_end: FrontEnd, audio: Audio) -> np.ndarray:
    # An encoder's frames change with the length that it hears, so long clips are heard in parts like the short ones.
    means, weights = [], []
    for part in even_parts(audio):
        frames, active = fresh_features(part, front_end)
        speech = (frames[active] if active.any() else frames).astype(np.float32)
        speech -= speech.mean(axis=1, keepdims=True)
        means.append((speech / (speech.std(axis=1, keepdims=True) + 1e-6)).mean(axis=0))
        weights.append(active.sum() + 1e-6)
    return np.average(means, axis=0, weights=weights).astype(np.float32)
