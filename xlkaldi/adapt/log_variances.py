"""The least-squares transform of log variances (Nieuwoudt and Botha)."""

from dataclasses import replace

import numpy as np
from scipy.special import digamma

from xlkaldi.acoustic.mixtures import Mixtures
from xlkaldi.acoustic.statistics import VARIANCE_FLOOR, Moments
from xlkaldi.adapt.classes import Levels
from xlkaldi.adapt.regression import FRAMES_TO_BE_HEARD, Regression, Solver, least_squares

LARGEST_FACTOR = 10  # digital silence, for one, has no variance to learn


def log_variance_regression(prior: Mixtures, moments: Moments) -> Regression:
    """Towards the spread of the frames about the means of `prior`, which should be adapted first."""
    occupancy = np.where(moments.occupancy >= FRAMES_TO_BE_HEARD, moments.occupancy, 0)
    frames = np.maximum(occupancy, 1)[:, None]
    observed = np.maximum(moments.scatter / frames + (moments.means - prior.means) ** 2, VARIANCE_FLOOR)
    bias = digamma(frames / 2) - np.log(frames / 2)  # the log of a variance from few frames is too low
    inputs = np.log(prior.variances)
    return Regression(prior.leaf_of, occupancy, inputs, _near(inputs, np.log(observed) - bias), np.ones_like(inputs))


def transformed_variances(prior: Mixtures, moments: Moments, levels: Levels, solve: Solver = least_squares) -> Mixtures:
    problem = log_variance_regression(prior, moments)
    logs = _near(problem.inputs, problem.fit(levels, solve).apply(problem.inputs, prior.leaf_of))
    return replace(prior, variances=np.maximum(np.exp(logs), VARIANCE_FLOOR))


def _near(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    return new.clip(old - np.log(LARGEST_FACTOR), old + np.log(LARGEST_FACTOR))
