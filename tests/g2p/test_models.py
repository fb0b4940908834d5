from itertools import product

import numpy as np
import pytest

from xlkaldi import lm
from xlkaldi.g2p.graphones import Graphones, search
from xlkaldi.g2p.methods import JointSequence, Trees
from xlkaldi.g2p.tagger import Tagger
from xlkaldi.g2p.tagger_gradients import gradients
from xlkaldi.g2p.tagger_training import initial_weights

GRAPHONES = Graphones([("a", ()), ("a", ("a",)), ("a", ("e", "j")), ("b", ("b",)), ("b", ("p",)), ("c", ("k",))])
LETTERS = np.array([[0, 1, 2, 0], [1, 1, 0, 2]])
EVERY_WAY = [
    (row, way) for row, word in enumerate(LETTERS) for way in product(*([[0, 1, 2], [3, 4], [5]][n] for n in word))
]


def searched(model):
    words, chosen, scores = search([(1.0, model)], GRAPHONES, LETTERS, 100)
    return {(word, tuple(way)): score for word, way, score in zip(words, chosen.tolist(), scores, strict=True)}


@pytest.fixture
def weights():
    random = np.random.default_rng(0)
    return {name: random.normal(0, 0.3, each.shape) for name, each in initial_weights(GRAPHONES, 3, random).items()}


def test_the_taggers_gradients_agree_with_differences(weights):
    def measure(values):
        masks = np.random.default_rng(1)
        return gradients(GRAPHONES, values, np.array([[0, 3, 5, 2], [4, 4, 1, 5]]), masks.random, 0.25)

    _, found = measure(weights)
    for name, weight in weights.items():
        nudge = np.random.default_rng(2).normal(0, 1e-6, weight.shape)
        higher, lower = (measure(weights | {name: weight + sign * nudge})[0] for sign in (1, -1))
        assert np.vdot(found[name], nudge) == pytest.approx((higher - lower) / 2, rel=1e-4), name


def test_the_tagger_scores_in_the_search_as_in_training(weights):
    expected = {key: -gradients(GRAPHONES, weights, np.array([key[1]]), np.ones, 0)[0] / 2 for key in EVERY_WAY}
    assert searched(Tagger(GRAPHONES, weights)) == pytest.approx(expected)


def test_joint_sequence_scores_are_those_of_two_language_models():
    words = np.random.default_rng(0).integers(6, size=(200, 4)).tolist()
    expected = dict.fromkeys(EVERY_WAY, 0)
    for step in (1, -1):
        model = lm.train([list(map(str, word[::step])) for word in words], 6)
        for key in EVERY_WAY:
            expected[key] += model.log10_probability(list(map(str, key[1][::step]))) * np.log(10) / 2
    assert searched(JointSequence.train(GRAPHONES, words)) == pytest.approx(expected)


def test_pruning_keeps_a_rule_and_drops_most_noise(monkeypatch):
    """b is p at the end of a word, but a tenth of all are the other way round, at random."""
    random = np.random.default_rng(0)
    graphones = Graphones([("b", ("b",)), ("b", ("p",)), *((letter, (letter,)) for letter in "cdefghij")])
    words = random.integers(2, 10, (3000, 5))
    places = random.integers(2, 5, len(words))
    words[np.arange(len(words)), places] = (places == 4) ^ (random.random(len(words)) < 0.1)

    def error():
        trees = Trees.train(graphones, words[:2000].tolist(), random)
        _, chosen, _ = search([(1.0, trees)], graphones, graphones.letter_of[words[2000:]], 1)
        return np.mean(chosen[np.arange(1000), places[2000:]] != (places[2000:] == 4))

    pruned = error()
    monkeypatch.setattr("xlkaldi.g2p.methods._HELD_OUT", 0)
    assert pruned < min(0.05, error() / 2)
