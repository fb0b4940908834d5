import numpy as np
import pytest

from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.gmm.transforms import Scatter
from xlkaldi.transfer.source_files import pack_mixtures, pack_scatter, unpack_mixtures, unpack_scatter


@pytest.mark.parametrize("outlier", [0, 1e4])
def test_stored_gaussians_move_by_a_small_part_of_their_width(outlier):
    random = np.random.default_rng(0)
    means, variances = random.normal(0, 3, (50, 6)), random.uniform(0.5, 2, (50, 6))
    means[0] += outlier
    stored = unpack_mixtures("m", pack_mixtures("m", Mixtures(np.ones(50, int), np.ones(50), means, variances)))
    np.testing.assert_allclose(stored.means, means, atol=0.13)
    np.testing.assert_allclose(stored.variances, variances, rtol=0.01)


def test_both_scatter_matrices_survive_on_any_scale():
    random, scale = np.random.default_rng(0), np.geomspace(1e-3, 1e3, 5)
    within, between = (np.cov(random.normal(size=(5, 20)) * scale[:, None]) for _ in range(2))
    stored = unpack_scatter(pack_scatter(Scatter(within, between, 20)))
    for ours, original in ((stored.within, within), (stored.between, between)):
        np.testing.assert_allclose(ours / np.outer(scale, scale), original / np.outer(scale, scale), atol=2e-3)
