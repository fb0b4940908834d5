"""Linear regression by classes of pdfs: MLLR (Leggetter and Woodland), MAPLR, and Nieuwoudt and Botha's transforms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import digamma

from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.gmm.statistics import VARIANCE_FLOOR, Moments
from xlkaldi.acoustic.gmm.transforms import RowStatistics
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.phonology import Phone

Levels = Sequence[np.ndarray]  # a class number for every leaf; each level divides the classes of the one before

MOST_CLASSES = 256
LEAVES_PER_CLASS = 3  # at least, on average
FRAMES_PER_COEFFICIENT = 10.0
GAUSSIANS_PER_COEFFICIENT = 2
FRAMES_TO_BE_HEARD = 3
PRIOR_FRAMES = 25.0
LARGEST_FACTOR = 10  # digital silence, for one, has no variance to learn


def regression_tree(model: AcousticModel) -> Levels:
    """All leaves, then speech and silence, then twice as many clusters of like means at each level."""
    from scipy.cluster.hierarchy import fcluster, linkage

    mixtures, is_speech = model.mixtures, model.spoken_leaves
    by_pdf = Moments(
        mixtures.sum_by_pdf(Moments.of_gaussians(mixtures.weights, mixtures.means, mixtures.variances).rows)
    )
    merges = linkage(by_pdf.means / np.sqrt(by_pdf.pooled_variance), "ward")
    depth = min(len(is_speech) // LEAVES_PER_CLASS, MOST_CLASSES).bit_length()
    return _nested([is_speech, *(fcluster(merges, 2**n, "maxclust") * is_speech for n in range(1, depth))])


def phonetic_classes(model: AcousticModel) -> Levels:
    """All leaves, then speech and silence, vowels and consonants, kinds of each, and phones."""
    phones = [model.inventory.unit(unit).phone for unit in model.leaf_units]
    is_speech = model.spoken_leaves
    kinds = [_kind(phone) if spoken else ("", "") for phone, spoken in zip(phones, is_speech, strict=True)]
    return _nested([is_speech, *np.array(kinds).T, np.array(phones)])


def _kind(phone: str) -> tuple[str, str]:
    segments = Phone(phone).features
    if not segments:
        return "", ""
    if vowels := [segment for segment in segments if segment.is_vowel]:
        return "vowel", "front" if vowels[0].backness < 0.5 else "back"
    return "consonant", segments[-1].manner


def _nested(labels: Sequence[np.ndarray]) -> Levels:
    levels = [np.zeros(len(labels[0]), int)]
    for label in labels:
        numbers = np.unique(label, return_inverse=True)[1]
        levels.append(np.unique(levels[-1] * len(label) + numbers, return_inverse=True)[1])
    return levels


@dataclass(frozen=True, eq=False)
class LeafTransforms:
    """Leaf n has the transform [A b] in `matrices[classes[n]]`, of shape (D, D + 1)."""

    classes: np.ndarray
    matrices: np.ndarray

    def apply(self, vectors: np.ndarray, leaves: np.ndarray) -> np.ndarray:
        """Each row of `vectors` through the transform of its leaf."""
        result, classes = np.empty_like(vectors), self.classes[leaves]
        for number in np.unique(classes):
            rows, matrix = classes == number, self.matrices[number]
            result[rows] = vectors[rows] @ matrix[:, :-1].T + matrix[:, -1]
        return result


@dataclass(frozen=True, eq=False)
class Regression:
    """A row for each Gaussian. The error is the sum of `occupancy · precisions · (targets - transformed inputs)²`."""

    leaves: np.ndarray
    occupancy: np.ndarray
    inputs: np.ndarray
    targets: np.ndarray
    precisions: np.ndarray

    @property
    def weights(self) -> np.ndarray:
        return self.occupancy[:, None] * self.precisions

    def error(self, outputs: np.ndarray) -> float:
        return float((self.weights * (self.targets - outputs) ** 2).sum())

    def fit(self, levels: Levels, solve: "Solver") -> LeafTransforms:
        """From the identity down, each class corrects its parent's transform as far as `solve` trusts its data."""
        dimension = self.inputs.shape[1]
        found = LeafTransforms(np.zeros_like(levels[0]), np.eye(dimension, dimension + 1)[None])
        for depth, level in enumerate(levels):
            residuals = self.targets - found.apply(self.inputs, self.leaves)
            parents = found.classes[np.unique(level, return_index=True)[1]]
            matrices = found.matrices[parents]
            # An only child has its parent's data, which must not count twice.
            for number in np.flatnonzero((np.bincount(parents)[parents] > 1) | (depth == 0)):
                rows = np.flatnonzero((level[self.leaves] == number) & (self.occupancy > 0))
                if len(rows):
                    matrices[number] += self._correction(rows, residuals, solve)
            found = LeafTransforms(level, matrices)
        return found

    def _correction(self, rows: np.ndarray, residuals: np.ndarray, solve: "Solver") -> np.ndarray:
        """Inputs are centred on the class and scaled by the whole model's spread, so that solvers need no units."""
        occupancy = self.occupancy[rows]
        centre, spread = occupancy @ self.inputs[rows] / occupancy.sum(), self.inputs.std(0) + 1e-6
        inputs = (self.inputs[rows] - centre) / spread
        matrix = solve(Regression(self.leaves[rows], occupancy, inputs, residuals[rows], self.precisions[rows]))
        slopes = matrix[:, :-1] / spread
        return np.column_stack([slopes, matrix[:, -1] - slopes @ centre])

    def full(self, prior_frames: np.ndarray | float = 0.0) -> np.ndarray:
        """(D, D + 1). `prior_frames`, for each coefficient or for all, pull it towards zero."""
        extended = np.pad(self.inputs, ((0, 0), (0, 1)), constant_values=1)
        statistics = RowStatistics.of_vectors(0, extended, self.weights, self.weights * self.targets)
        ridge = (prior_frames + 1e-6) * self._mean_precisions[:, None] * np.ones(extended.shape[1])
        quadratic = statistics.quadratic + ridge[:, :, None] * np.eye(extended.shape[1])
        return np.linalg.solve(quadratic, statistics.linear[..., None])[..., 0]

    def diagonal(self, prior_frames: float = 0.0) -> np.ndarray:
        """As `full`, with a slope on its own input alone for each output."""
        weights, inputs, ridge = self.weights, self.inputs, (prior_frames + 1e-6) * self._mean_precisions
        count, linear, square = ((weights * inputs**power).sum(0) for power in range(3))
        count, square = count + ridge, square + ridge
        total, product = (weights * self.targets).sum(0), (weights * self.targets * inputs).sum(0)
        slopes = (count * product - linear * total) / (count * square - linear**2)
        return np.column_stack([np.diag(slopes), (total - slopes * linear) / count])

    def offset(self) -> np.ndarray:
        """As `full`, with no slopes."""
        offsets = np.average(self.targets, 0, self.weights)
        return np.column_stack([np.zeros((len(offsets), len(offsets))), offsets])

    def supports(self, coefficients: int, frames_each: float) -> bool:
        """Whether there are frames enough, in Gaussians enough, to fit so many coefficients for each output."""
        seen = np.minimum(self.occupancy / FRAMES_TO_BE_HEARD, 1).sum()
        enough_gaussians = coefficients == 1 or seen >= GAUSSIANS_PER_COEFFICIENT * (coefficients + 3)
        return bool(enough_gaussians and self.occupancy.sum() >= frames_each * coefficients)

    @property
    def _mean_precisions(self) -> np.ndarray:
        return self.weights.sum(0) / self.occupancy.sum()


Solver = Callable[[Regression], np.ndarray]


def least_squares(problem: Regression, frames_per_coefficient: float = FRAMES_PER_COEFFICIENT) -> np.ndarray:
    """The richest that the data supports of a full matrix, a diagonal one, an offset and nothing."""
    dimension = problem.inputs.shape[1]
    for coefficients, solve in ((dimension + 1, problem.full), (2, problem.diagonal), (1, problem.offset)):
        if problem.supports(coefficients, frames_per_coefficient):
            return solve()
    return np.zeros((dimension, dimension + 1))


def mean_regression(prior: Mixtures, moments: Moments) -> Regression:
    """Its error is twice the log likelihood that the means lose."""
    return Regression(prior.pdf_of, moments.occupancy, prior.means, moments.means, 1 / prior.variances)


def transformed_means(prior: Mixtures, moments: Moments, levels: Levels, solve: Solver = least_squares) -> Mixtures:
    transforms = mean_regression(prior, moments).fit(levels, solve)
    return replace(prior, means=transforms.apply(prior.means, prior.pdf_of))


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


def log_variance_regression(prior: Mixtures, moments: Moments) -> Regression:
    """Towards the spread of the frames about the means of `prior`, which should be adapted first."""
    occupancy = np.where(moments.occupancy >= FRAMES_TO_BE_HEARD, moments.occupancy, 0)
    frames = np.maximum(occupancy, 1)[:, None]
    observed = np.maximum(moments.scatter / frames + (moments.means - prior.means) ** 2, VARIANCE_FLOOR)
    bias = digamma(frames / 2) - np.log(frames / 2)  # the log of a variance from few frames is too low
    inputs = np.log(prior.variances)
    return Regression(prior.pdf_of, occupancy, inputs, _near(inputs, np.log(observed) - bias), np.ones_like(inputs))


def transformed_variances(prior: Mixtures, moments: Moments, levels: Levels, solve: Solver = least_squares) -> Mixtures:
    problem = log_variance_regression(prior, moments)
    logs = _near(problem.inputs, problem.fit(levels, solve).apply(problem.inputs, prior.pdf_of))
    return replace(prior, variances=np.maximum(np.exp(logs), VARIANCE_FLOOR))


def _near(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    return new.clip(old - np.log(LARGEST_FACTOR), old + np.log(LARGEST_FACTOR))


def towards_target(source: AcousticModel, target_moments: Moments) -> LeafTransforms:
    """For frames in the space of `source`, by their leaf. `target_moments` are of its Gaussians on target speech.

    The transforms are those of the means, by kind of phone. Their prior keeps them from flattening the frames in
    directions along which the means hardly differ, as plain MLLR's would.
    """
    return mean_regression(source.mixtures, target_moments).fit(phonetic_classes(source)[:-1], most_probable)
