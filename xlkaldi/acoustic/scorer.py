"""The contract for whatever scores frames. The aligner, the decoder and the confidences take any scorer.

To add a scorer, write a class with `scores`, and list it in `tests/acoustic/test_scorers.py`, which holds it to the
contract. `Decoder` and `align` take it as `scorer`. To store it with a model, see `AcousticModel.scorer`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Protocol

import numpy as np

from xlkaldi.features.speech import Frames


class Scorer(Protocol):
    """Kaldi's "decodable". It can be sent to a cluster's workers, and threads may share it."""

    def scores(self, frames: Frames) -> np.ndarray:
        """(frames, pdfs) finite float32 log likelihoods of one utterance, which may have a single frame.

        They may be off by a constant in each frame, since no search depends on that. They depend on nothing but
        `frames`, which are left as they are.
        """


@dataclass(frozen=True, eq=False)
class Mix:
    """A weighted sum of other scorers' log likelihoods."""

    scorers: Sequence[Scorer]
    weights: Sequence[float]

    def scores(self, frames: Frames) -> np.ndarray:
        parts = zip(self.scorers, self.weights, strict=True)
        return reduce(add, (np.float32(weight) * scorer.scores(frames) for scorer, weight in parts))


def shortfalls(scores: np.ndarray, pdfs: np.ndarray) -> np.ndarray:
    """How far the score of each frame's pdf lies below that of the frame's best pdf."""
    return scores.max(axis=1) - scores[np.arange(len(scores)), pdfs]
