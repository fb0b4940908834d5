import numpy as np
import pytest


@pytest.fixture
def model(toy_recognizer):
    return toy_recognizer.acoustic_model


@pytest.fixture
def noisy(toy, altered):
    """From light noise to heavy, so that any sound model makes some errors and not all."""
    random, corpus = np.random.default_rng(0), toy.corpus("test")
    levels = iter(np.geomspace(0.002, 0.06, len(corpus)))
    return altered(corpus, lambda samples: samples + random.normal(0, next(levels), len(samples)))
