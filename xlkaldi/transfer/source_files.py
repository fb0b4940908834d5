"""A source's parameters as arrays of low precision, small enough to ship."""

from collections.abc import Mapping

import numpy as np

from xlkaldi.acoustic.lda import Scatter
from xlkaldi.acoustic.mixtures import Mixtures
from xlkaldi.acoustic.statistics import VARIANCE_FLOOR, Moments
from xlkaldi.transfer.language_statistics import LanguageStatistics

COARSEST_STEP = 0.25  # in standard deviations; rounding to it adds half a percent to a variance

Arrays = Mapping[str, np.ndarray]


def _pack_gaussians(name: str, weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> Arrays:
    """A byte a number, on a grid for each dimension; more where far-off Gaussians would make that grid coarse."""
    values = np.hstack([means, np.log(np.maximum(variances, VARIANCE_FLOOR))])
    widest = (np.ptp(means, axis=0) / np.sqrt(np.median(variances, 0) + VARIANCE_FLOOR)).max()
    kind = np.min_scalar_type(int(widest / COARSEST_STEP))
    low, step = values.min(0), np.ptp(values, axis=0) / np.iinfo(kind).max + 1e-12
    levels = np.round((values - low) / step).astype(kind)
    return {
        f"{name}_weights": weights.astype(np.float32),
        f"{name}_levels": levels,
        f"{name}_grid": np.array([low, step]),
    }


def _unpack_gaussians(name: str, arrays: Arrays) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    low, step = arrays[f"{name}_grid"]
    means, log_variances = np.hsplit(low + step * arrays[f"{name}_levels"], 2)
    return arrays[f"{name}_weights"].astype(float), means, np.exp(log_variances)


def pack_mixtures(name: str, mixtures: Mixtures | None) -> Arrays:
    if mixtures is None:
        return {}
    return {"sizes": mixtures.sizes, **_pack_gaussians(name, mixtures.weights, mixtures.means, mixtures.variances)}


def unpack_mixtures(name: str, arrays: Arrays) -> Mixtures:
    return Mixtures(arrays["sizes"], *_unpack_gaussians(name, arrays))


def pack_scatter(scatter: Scatter) -> Arrays:
    """Both matrices are symmetric, so one square holds them, scaled to fit half precision."""
    diagonals = np.array([np.diag(scatter.within), np.diag(scatter.between)])
    scale = np.sqrt(np.outer(diagonals.sum(0), diagonals.sum(0))) + 1e-20
    square = ((np.triu(scatter.within, 1) + np.tril(scatter.between, -1)) / scale).astype(np.float16)
    return {"scatter": square, "scatter_diagonals": diagonals, "scatter_count": np.array(scatter.count)}


def unpack_scatter(arrays: Arrays) -> Scatter:
    diagonals = arrays["scatter_diagonals"]
    square = arrays["scatter"] * np.sqrt(np.outer(diagonals.sum(0), diagonals.sum(0)))
    halves = zip((np.triu(square), np.tril(square)), diagonals, strict=True)
    within, between = (half + half.T + np.diag(diagonal) for half, diagonal in halves)
    return Scatter(within, between, float(arrays["scatter_count"]))


def pack_statistics(statistics: LanguageStatistics) -> Arrays:
    moments = statistics.monophones
    return {
        "triphone_states": np.ascontiguousarray(statistics.triphone_states.T),  # columns compress better
        "triphone_frames": statistics.triphone_frames.astype(np.int32),
        "monophone_states": statistics.monophone_states,
        **_pack_gaussians("monophone", moments.occupancy, moments.means, moments.variances(moments.pooled_variance, 1)),
    }


def unpack_statistics(arrays: Arrays) -> LanguageStatistics:
    monophones = Moments.of_gaussians(*_unpack_gaussians("monophone", arrays))
    return LanguageStatistics(
        arrays["triphone_states"].T, arrays["triphone_frames"], arrays["monophone_states"], monophones
    )
