"""The ways to learn G2P. Each is a few models, with a weight for each."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from xlkaldi.g2p.graphones import Graphones
from xlkaldi.g2p.joint_sequence import JointSequence
from xlkaldi.g2p.search import Model

Words = Sequence[Sequence[int]]
Models = list[tuple[float, Model]]


def _joint_sequence(graphones: Graphones, words: Words, random: np.random.Generator) -> Models:
    return [(1.0, JointSequence.train(graphones, words))]


METHODS: Mapping[str, Callable[[Graphones, Words, np.random.Generator], Models]] = {
    "best": _joint_sequence,
    "quick": _joint_sequence,
    "joint-sequence": _joint_sequence,
}
MODELS: Mapping[str, Callable[[Graphones, Mapping[str, np.ndarray]], Model]] = {
    kind.__name__: kind for kind in (JointSequence,)
}
