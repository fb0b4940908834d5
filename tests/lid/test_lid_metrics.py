import numpy as np
import pytest
from scipy.special import log_softmax
from scipy.stats import norm

from xlkaldi.lid import metrics


def planted(clips, languages, separation, seed=0):
    """Exact posteriors: a clip's own language has a higher mean, and all have unit variance."""
    random = np.random.default_rng(seed)
    labels = random.integers(languages, size=clips)
    seen = random.normal(size=(clips, languages)) + separation * np.eye(languages)[labels]
    return log_softmax(separation * seen, axis=1), labels


def ratio(row, language):
    return np.exp(row[language]) / np.mean([np.exp(each) for n, each in enumerate(row) if n != language])


def test_two_gaussian_languages_give_the_closed_form():
    scores, labels = planted(40_000, 2, 1.5)
    error = pytest.approx(norm.cdf(-1.5 / np.sqrt(2)), abs=0.005)
    assert 1 - metrics.accuracy(scores, labels) == error
    assert metrics.equal_error_rate(scores, labels) == error
    assert metrics.average_cost(scores, labels) == error


@pytest.mark.parametrize("seed", range(3))
def test_det_points_and_the_equal_error_rate_match_counting(seed):
    scores, labels = planted(30, 4, 1, seed)
    scores[:5] = scores[5:10]
    targets = np.array([ratio(row, label) for row, label in zip(scores, labels, strict=True)])
    others = np.array(
        [ratio(row, n) for row, label in zip(scores, labels, strict=True) for n in range(4) if n != label]
    )
    counted = np.array([(np.mean(others > at), np.mean(targets <= at)) for at in sorted({0, *targets, *others})])
    np.testing.assert_allclose(np.transpose(metrics.det_points(scores, labels)), counted, atol=1e-12)
    assert counted.min(axis=1).max() - 1e-9 <= metrics.equal_error_rate(scores, labels) <= counted.max(1).min() + 1e-9


@pytest.mark.parametrize("heard", [(0, 1, 2, 3, 4), (0, 2, 3)])
def test_the_average_cost_is_nists_sum_over_pairs(heard):
    scores, labels = planted(80, 5, 1)
    scores, labels = scores[np.isin(labels, heard)], labels[np.isin(labels, heard)]

    def accepted(target, spoken):
        return np.mean([ratio(row, target) > 1 for row in scores[labels == spoken]])

    costs = [
        0.5 * (1 - accepted(target, target))
        + sum(0.5 / (len(heard) - 1) * accepted(target, other) for other in heard if other != target)
        for target in heard
    ]
    assert metrics.average_cost(scores, labels) == pytest.approx(np.mean(costs))


@pytest.mark.parametrize(("weight", "expected"), [(2000, 0), (0, 0.5), (-2000, 1)])
def test_certain_useless_and_wrong_systems(weight, expected):
    labels = np.array([0, 1, 1, 0, 1])
    scores = log_softmax(weight * np.eye(2)[labels], axis=1)
    assert metrics.equal_error_rate(scores, labels) == expected
    assert metrics.average_cost(scores, labels) == expected


def test_one_language_has_no_average_cost():
    assert np.isnan(metrics.average_cost(np.log([[0.9, 0.1]]), np.array([0])))


def test_confusions_have_the_truth_in_rows():
    found = metrics.confusion_matrix(np.array([1, 1, 0]), np.array([0, 0, 2]), 3)
    assert found.tolist() == [[0, 2, 0], [0, 0, 0], [1, 0, 0]]


def test_exact_posteriors_are_calibrated_and_certain_ones_are_off_by_their_errors():
    scores, labels = planted(20_000, 5, 1.5)
    assert metrics.calibration_error(scores, labels) < 0.015
    errors = 1 - metrics.accuracy(scores, labels)
    assert metrics.calibration_error(1e6 * scores, labels) == pytest.approx(errors, abs=1e-3)


def test_a_tie_is_an_error():
    assert metrics.accuracy(np.log([[0.5, 0.5], [0.5, 0.5], [0.6, 0.4], [0.6, 0.4]]), np.array([0, 1, 0, 1])) == 0.25
