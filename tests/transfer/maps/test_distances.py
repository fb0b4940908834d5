import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from xlkaldi.transfer.maps import phone_models

GRID = np.linspace(-40, 40, 40001)
GAUSSIANS = st.lists(st.tuples(st.floats(-3, 3), st.floats(0.2, 5)), min_size=2, max_size=2).map(
    lambda dimensions: tuple(np.array(dimensions).T)
)
quick = settings(max_examples=20, deadline=None, derandomize=True)


def log_densities(gaussian):
    """One row a dimension. Diagonal Gaussians factorise, so integrals are taken a dimension at a time."""
    return norm.logpdf(GRID, gaussian[0][:, None], np.sqrt(gaussian[1])[:, None])


def integral(values):
    return values.sum(1) * (GRID[1] - GRID[0])


@quick
@given(GAUSSIANS, GAUSSIANS)
def test_distances_agree_with_numerical_integration(first, second):
    p, q = log_densities(first), log_densities(second)
    forward, backward = integral(np.exp(p) * (p - q)).sum(), integral(np.exp(q) * (q - p)).sum()
    overlap = integral(np.exp((p + q) / 2)).prod()
    assert phone_models.bhattacharyya(first, second) == pytest.approx(-np.log(overlap), abs=1e-6)
    assert phone_models.kullback_leibler(first, second) == pytest.approx(forward, abs=1e-6)
    assert phone_models.symmetric_kullback_leibler(first, second) == pytest.approx(forward + backward, abs=1e-6)


@quick
@given(GAUSSIANS, GAUSSIANS, st.floats(0, 1))
def test_distances_agree_with_their_matrix_forms(first, second, weight):
    gap, one, two = second[0] - first[0], np.diag(first[1]), np.diag(second[1])
    inverse, determinant, average = np.linalg.inv, np.linalg.det, (one + two) / 2
    mean_term = gap @ inverse(average) @ gap / 8
    variance_term = np.log(determinant(average) / np.sqrt(determinant(one) * determinant(two))) / 2
    weighted = 2 * (weight * mean_term + (1 - weight) * variance_term)
    assert phone_models.bhattacharyya(first, second, weight) == pytest.approx(weighted, abs=1e-9)
    assert phone_models.mahalanobis(first, second) == pytest.approx(gap @ inverse(np.sqrt(one @ two)) @ gap / 2)
    divergence = (
        np.trace(inverse(two) @ one) - 2 + gap @ inverse(two) @ gap + np.log(determinant(two) / determinant(one))
    )
    assert phone_models.kullback_leibler(first, second) == pytest.approx(divergence / 2, abs=1e-9)
