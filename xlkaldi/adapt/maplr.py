"""Maximum a posteriori linear regression (MAPLR), with each class's prior centred on its parent's transform."""

from functools import partial

import numpy as np

from xlkaldi.acoustic.mixtures import Mixtures
from xlkaldi.acoustic.statistics import Moments
from xlkaldi.adapt.classes import Levels
from xlkaldi.adapt.log_variances import transformed_variances
from xlkaldi.adapt.mllr import transformed_means
from xlkaldi.adapt.regression import Regression

PRIOR_FRAMES = 25.0


def most_probable(problem: Regression, prior_frames: float = PRIOR_FRAMES) -> np.ndarray:
    """The prior expects an output's offset, its own slope and all its other slopes together to move it equally far.

    So the other slopes hardly move before there are `prior_frames` for each, and are left out until then.
    """
    dimension = problem.inputs.shape[1]
    if problem.occupancy.sum() < prior_frames * dimension:
        return problem.diagonal(prior_frames)
    frames = np.full((dimension, dimension + 1), prior_frames * dimension)
    frames[np.arange(dimension), np.arange(dimension)] = frames[:, -1] = prior_frames
    return problem.full(frames)


def most_probable_regression(
    prior: Mixtures, moments: Moments, levels: Levels, prior_frames: float = PRIOR_FRAMES
) -> Mixtures:
    """Of the means, and then of the log variances."""
    solve = partial(most_probable, prior_frames=prior_frames)
    return transformed_variances(transformed_means(prior, moments, levels, solve), moments, levels, solve)
