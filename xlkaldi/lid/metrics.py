"""How well languages are told apart, as in NIST's language recognition evaluations.

`log_probabilities` is (clips, languages) under equal priors, and `labels` holds each clip's column.
"""

import numpy as np
from scipy.special import logsumexp, softmax

_CONFIDENCE_BINS = 10


def correct(log_probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Whether each clip's own language beats all others. A tie is an error, so the languages' order plays no part."""
    own = np.take_along_axis(log_probabilities, labels[:, None], axis=1)
    return (log_probabilities >= own).sum(axis=1) == 1


def accuracy(log_probabilities: np.ndarray, labels: np.ndarray) -> float:
    return float(correct(log_probabilities, labels).mean())


def confusion_matrix(answers: np.ndarray, labels: np.ndarray, size: int) -> np.ndarray:
    """Counts, with a row for each label and a column for each answer."""
    return np.bincount(labels * size + answers, minlength=size * size).reshape(size, size)


def log_likelihood_ratios(log_probabilities: np.ndarray) -> np.ndarray:
    """Each language against the mean of the others."""
    count = log_probabilities.shape[1]
    others = [logsumexp(np.delete(log_probabilities, n, axis=1), axis=1) for n in range(count)]
    return log_probabilities - np.stack(others, axis=1) + np.log(count - 1)


def det_points(log_probabilities: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rates of false alarms and of misses as one threshold rises. Every clip is a trial of every language."""
    ratios = log_likelihood_ratios(log_probabilities)
    is_target = (np.arange(ratios.shape[1]) == labels[:, None]).ravel()
    distinct, ranks = np.unique(ratios.ravel(), return_inverse=True)

    def rejected(trials: np.ndarray) -> np.ndarray:
        return np.append(0, np.bincount(trials, minlength=len(distinct)).cumsum()) / len(trials)

    return 1 - rejected(ranks[~is_target]), rejected(ranks[is_target])


def equal_error_rate(log_probabilities: np.ndarray, labels: np.ndarray) -> float:
    """Where the straight lines between the DET points have as many misses as false alarms."""
    false_alarms, misses = det_points(log_probabilities, labels)
    return float(np.interp(0, misses - false_alarms, misses))


def average_cost(log_probabilities: np.ndarray, labels: np.ndarray) -> float:
    """Closed-set Cavg, with unit costs and a target prior of 0.5, so a ratio over 1 accepts.

    Each language that has clips weighs the same. With only one there is no false alarm to count, and the cost is NaN.
    """
    present = np.unique(labels)
    if len(present) < 2:
        return float("nan")
    accepted = log_likelihood_ratios(log_probabilities)[:, present] > 0
    rates = np.array([accepted[labels == language].mean(axis=0) for language in present])
    same = np.eye(len(present), dtype=bool)
    return float((1 - rates[same].mean() + rates[~same].mean()) / 2)


def calibration_error(log_probabilities: np.ndarray, labels: np.ndarray) -> float:
    """The mean gap between the best language's probability and how often it is right, over ten bins of the first."""
    confidence = softmax(log_probabilities, axis=1).max(axis=1)
    bins = np.minimum((confidence * _CONFIDENCE_BINS).astype(int), _CONFIDENCE_BINS - 1)
    gaps = np.bincount(bins, confidence - correct(log_probabilities, labels))
    return float(np.abs(gaps).sum() / len(labels))
