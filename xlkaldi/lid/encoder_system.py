"""A Gaussian for each language, with one covariance, over the pooled frames of an encoder."""

import json
from dataclasses import dataclass

import numpy as np

from xlkaldi.features.encoders.checkpoint import locate
from xlkaldi.features.encoders.store import top_layer
from xlkaldi.features.front_end import FrontEnd, restore_front_end
from xlkaldi.features.request import DEFAULT_FEATURES, FeatureRequest
from xlkaldi.lid.clips import Clips
from xlkaldi.lid.gaussians import Gaussians
from xlkaldi.lid.pooling import pooled_vectors
from xlkaldi.lid.system import Arrays, Setup, System


@dataclass(frozen=True, eq=False)
class EncoderScorer:
    front_end: FrontEnd
    weights: np.ndarray  # (dimensions, languages)
    offsets: np.ndarray

    def scores(self, clips: Clips) -> np.ndarray:
        return pooled_vectors(clips, self.front_end) @ self.weights + self.offsets

    def arrays(self) -> Arrays:
        settings = np.array(json.dumps(self.front_end.settings()))
        return {"front_end": settings, "weights": self.weights, "offsets": self.offsets}


def choose_front_end(clips: Clips, setup: Setup) -> FrontEnd:
    """By default an encoder's top layer, which knows most of language and least of the voice."""
    layer, name = setup.layer, str(setup.features or DEFAULT_FEATURES)
    if layer is None and name.lower() not in ("mfcc", "plp") and (place := locate(name) if setup.features else name):
        layer = top_layer(place)
    return FeatureRequest(setup.features, layer).resolve(clips.utterances)


def _train(clips: Clips, labels: np.ndarray, setup: Setup) -> EncoderScorer:
    front_end = choose_front_end(clips, setup)
    return EncoderScorer(front_end, *Gaussians.fit(pooled_vectors(clips, front_end), labels).discriminants())


def _restore(arrays: Arrays) -> EncoderScorer:
    return EncoderScorer(restore_front_end(json.loads(str(arrays["front_end"]))), arrays["weights"], arrays["offsets"])


ENCODER = System(_train, _restore, cheap=True)
