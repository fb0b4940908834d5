"""Maximum likelihood linear regression (MLLR) of the means (Leggetter and Woodland, 1995)."""

from dataclasses import replace

from xlkaldi.acoustic.mixtures import Mixtures
from xlkaldi.acoustic.statistics import Moments
from xlkaldi.adapt.classes import Levels
from xlkaldi.adapt.regression import Regression, Solver, least_squares


def mean_regression(prior: Mixtures, moments: Moments) -> Regression:
    """Its error is twice the log likelihood that the means lose."""
    return Regression(prior.leaf_of, moments.occupancy, prior.means, moments.means, 1 / prior.variances)


def transformed_means(prior: Mixtures, moments: Moments, levels: Levels, solve: Solver = least_squares) -> Mixtures:
    transforms = mean_regression(prior, moments).fit(levels, solve)
    return replace(prior, means=transforms.apply(prior.means, prior.leaf_of))
