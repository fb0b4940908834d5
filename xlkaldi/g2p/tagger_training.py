"""Training the tagger, with dropout and Adam."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from xlkaldi.g2p.graphones import Graphones, letter_traits, sound_traits
from xlkaldi.g2p.letter_alignment import batches_by
from xlkaldi.g2p.tagger import Tagger
from xlkaldi.g2p.tagger_gradients import gradients
from xlkaldi.runtime.adam import Adam
from xlkaldi.runtime.progress import track

Weights = dict[str, np.ndarray]

_EMBEDDING = 32
_WARM_UP = 0.05
_NOISE = 1 << 19


@dataclass(frozen=True)
class TaggerSettings:
    units: int
    batch: int
    steps: int
    rate: float
    dropout: float
    decay: float
    smoothing: float = 0.1


def train_tagger(
    graphones: Graphones, words: Sequence[Sequence[int]], settings: TaggerSettings, random: np.random.Generator
) -> Tagger:
    of_sounds = sound_traits(graphones)
    traits = {"letters": letter_traits(graphones, words, of_sounds), "sounds": of_sounds, "outputs": of_sounds}
    own = initial_weights(graphones, settings.units, random)
    # The vector of a letter or a sound is its own plus those of its traits.
    shared = {}
    for name, table in traits.items():
        shape = (*own[name].shape[:-2], table.shape[1], own[name].shape[-1])
        shared[name] = 2 * own[name].std() * random.standard_normal(shape, np.float32)

    def summed() -> Weights:
        return own | {name: own[name] + table @ shared[name] for name, table in traits.items()}

    # Slices of one long mask cost far less than fresh random numbers.
    noise = (random.random(2 * _NOISE) >= settings.dropout) / np.float32(1 - settings.dropout)

    def mask(shape: tuple[int, ...]) -> np.ndarray:
        size, rest = math.prod(shape), noise[random.integers(_NOISE) :]
        return rest[:size].reshape(shape) if size <= len(rest) else np.resize(rest, shape)

    weights = [*own.values(), *shared.values()]
    optimizer = Adam(weights, [settings.decay] * len(weights), settings.steps, settings.rate, _WARM_UP, floor=1e-4)
    batches = islice(_batches(words, settings.batch, random), settings.steps)
    for batch in track(batches, "Learning the spelling", settings.steps):
        _, found = gradients(graphones, summed(), batch, mask, settings.smoothing)
        optimizer.step([found[name] for name in own] + [table.T @ found[name] for name, table in traits.items()])
    return Tagger(graphones, summed())


def initial_weights(graphones: Graphones, units: int, random: np.random.Generator) -> Weights:
    def normal(scale: float, *shape: int) -> np.ndarray:
        return scale * random.standard_normal(shape, np.float32)

    weights = {
        "letters": normal(0.3, len(graphones.letter_ids), _EMBEDDING),
        "sounds": normal(0.2, len(graphones.sounds), _EMBEDDING),
        "outputs": normal(0.02, 2, len(graphones.sounds), 3 * units),
    }
    for layer, inputs in (("encoder", _EMBEDDING), ("decoder", 2 * units + _EMBEDDING)):
        weights[layer] = normal(0.5 / units**0.5, 2, units, 4 * units)
        weights[f"{layer}_input"] = normal(0.7 / inputs**0.5, 2, inputs, 4 * units)
        weights[f"{layer}_bias"] = np.zeros((2, 1, 4 * units), np.float32)
    return weights


def _batches(words: Sequence[Sequence[int]], size: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        shuffled = [words[index] for index in random.permutation(len(words))]
        batches = list(batches_by(map(len, shuffled), size))
        for index in random.permutation(len(batches)):
            yield np.array([shuffled[row] for row in batches[index]])
