import numpy as np
import pytest

from xlkaldi.acoustic.gmm.mixtures import Mixtures


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def prior(random):
    """Eight leaves of 25 Gaussians in four dimensions."""
    shape = (200, 4)
    return Mixtures(np.full(8, 25), np.full(200, 0.04), random.normal(1, 2, shape), random.uniform(0.5, 2, shape))


@pytest.fixture
def levels():
    return [np.zeros(8, int), np.arange(8) // 4]


@pytest.fixture
def planted(prior, random):
    """Puts each half of the Gaussians' vectors through an affine transform of its own."""
    matrices, offsets = np.eye(4) + random.normal(0, 0.15, (2, 4, 4)), random.normal(0, 0.3, (2, 4))
    halves = prior.pdf_of // 4
    return lambda vectors: np.einsum("gij,gj->gi", matrices[halves], vectors) + offsets[halves]
