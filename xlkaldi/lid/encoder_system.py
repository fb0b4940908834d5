"""A Gaussian for each language, with one covariance, over the pooled frames of an encoder."""

import json
from dataclasses import dataclass

import numpy as np

from xlkaldi.features.front_end import FrontEnd, restore_front_end
from xlkaldi.features.request import FeatureRequest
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


def _train(clips: Clips, labels: np.ndarray, setup: Setup) -> EncoderScorer:
    front_end = FeatureRequest(setup.features, setup.layer).resolve(clips.utterances)
    return EncoderScorer(front_end, *Gaussians.fit(pooled_vectors(clips, front_end), labels).discriminants())


def _restore(arrays: Arrays) -> EncoderScorer:
    return EncoderScorer(restore_front_end(json.loads(str(arrays["front_end"]))), arrays["weights"], arrays["offsets"])


ENCODER = System(_train, _restore, cheap=True)
