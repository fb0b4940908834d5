"""The ways to learn G2P. Each is a few models, with a weight for each."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from xlkaldi.g2p.graphones import Graphones
from xlkaldi.g2p.joint_sequence import JointSequence
from xlkaldi.g2p.search import Model
from xlkaldi.g2p.tagger import Tagger
from xlkaldi.g2p.tagger_training import TaggerSettings, train_tagger
from xlkaldi.g2p.trees import Trees

Words = Sequence[Sequence[int]]
Models = list[tuple[float, Model]]

_JOINT_SEQUENCE_WEIGHT = 0.3  # beside 1 for the taggers together
_EPOCHS = 20
_FEWEST_STEPS = 150
_SMALL, _MIDDLING = 1500, 3000  # words


def _best(graphones: Graphones, words: Words, random: np.random.Generator) -> Models:
    """A small lexicon does better with several small taggers, and a large one with a single large one."""
    if len(words) > _MIDDLING:
        return _combined(graphones, words, [_settings(words, units=80, batch=32, most_steps=5000, rate=0.01)], random)
    small = _settings(words, units=48, batch=16, most_steps=2500, rate=0.02)
    return _combined(graphones, words, [small] * (3 if len(words) <= _SMALL else 2), random)


def _quick(graphones: Graphones, words: Words, random: np.random.Generator) -> Models:
    batch = 16 if len(words) <= _SMALL else 32
    return _combined(graphones, words, [_settings(words, units=48, batch=batch, most_steps=700, rate=0.02)], random)


def _settings(words: Words, units: int, batch: int, most_steps: int, rate: float) -> TaggerSettings:
    steps = min(max(_EPOCHS * len(words) // batch, _FEWEST_STEPS), most_steps)
    # A tagger that sees each word only a few times has no chance to learn it by heart.
    dropout, decay = (0.3, 0.25) if steps * batch > 6 * len(words) else (0.1, 0.1)
    return TaggerSettings(units, batch, steps, rate, dropout, decay)


def _combined(graphones: Graphones, words: Words, each: list[TaggerSettings], random: np.random.Generator) -> Models:
    taggers: Models = [(1 / len(each), train_tagger(graphones, words, settings, random)) for settings in each]
    return [*taggers, (_JOINT_SEQUENCE_WEIGHT, JointSequence.train(graphones, words))]


METHODS: Mapping[str, Callable[[Graphones, Words, np.random.Generator], Models]] = {
    "best": _best,
    "quick": _quick,
    "joint-sequence": lambda graphones, words, _: [(1.0, JointSequence.train(graphones, words))],
    "trees": lambda graphones, words, random: [(1.0, Trees.train(graphones, words, random))],
}
MODELS: Mapping[str, Callable[[Graphones, Mapping[str, np.ndarray]], Model]] = {
    "JointSequence": JointSequence,
    "Tagger": Tagger,
    "Trees": Trees,
}
