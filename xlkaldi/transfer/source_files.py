"""What a source stores: each language's statistics, and parameters of low precision that are small enough to ship."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.gmm.statistics import VARIANCE_FLOOR, Moments
from xlkaldi.acoustic.gmm.transforms import Scatter
from xlkaldi.acoustic.hmm.alignment import Alignment
from xlkaldi.acoustic.hmm.inventory import Inventory

COARSEST_STEP = 0.25  # in standard deviations; rounding to it adds half a percent to a variance
Arrays = Mapping[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class LanguageStatistics:
    """Languages count from 0. Phones count from 1 in the order of `Inventory.by_phone`; 0 is an utterance's edge."""

    triphone_states: np.ndarray  # rows of (language, left, centre, right, state)
    triphone_frames: np.ndarray
    monophone_states: np.ndarray  # rows of (language, phone, state)
    monophones: Moments  # a Gaussian for each, in the model's space

    @classmethod
    def of_shard(
        cls, frames: np.ndarray, alignment: Alignment, languages: np.ndarray, inventory: Inventory
    ) -> "LanguageStatistics":
        """`languages` has the language of each utterance."""
        events, rows = alignment.events
        by_frame = np.column_stack([inventory.phone_numbers[events[:, :3]], events[:, 3]])[rows]
        states = np.column_stack([np.repeat(languages, np.diff(alignment.offsets)), by_frame])[alignment.aligned]
        moments = Moments.of_frames(frames[alignment.aligned])
        return cls.merge([cls(states, np.ones(len(states)), states[:, [0, 2, 4]], moments)])

    @classmethod
    def merge(cls, parts: Sequence["LanguageStatistics"]) -> "LanguageStatistics":
        triphones, rows = _distinct([part.triphone_states for part in parts])
        frames = np.bincount(rows, np.concatenate([part.triphone_frames for part in parts]))
        monophones, rows = _distinct([part.monophone_states for part in parts])
        moments = Moments(np.vstack([part.monophones.rows for part in parts])).grouped(rows, len(monophones))
        return cls(triphones, frames, monophones, moments)

    def of_languages(self, languages: Sequence[int]) -> "LanguageStatistics":
        """Those languages alone, numbered in the order given."""
        triphones, triphone_rows = _renumbered(self.triphone_states, languages)
        monophones, monophone_rows = _renumbered(self.monophone_states, languages)
        moments = Moments(self.monophones.rows[monophone_rows])
        return LanguageStatistics(triphones, self.triphone_frames[triphone_rows], monophones, moments)

    def phone_frames(self, language_count: int, phone_count: int) -> np.ndarray:
        """(languages, phones), with the first phone in column 0."""
        frames = np.zeros((language_count, phone_count + 1))
        np.add.at(frames, tuple(self.monophone_states[:, :2].T), self.monophones.occupancy)
        return frames[:, 1:]


def _renumbered(table: np.ndarray, languages: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """The rows of `languages`, each with its language's place among them, and where in `table` they were."""
    rows, places = np.nonzero(table[:, :1] == np.array(languages))
    return np.column_stack([places.astype(table.dtype), table[rows, 1:]]), rows


def _distinct(tables: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """As `np.unique` over rows, which is slow."""
    table = np.vstack(tables).astype(np.int16)
    codes = np.ravel_multi_index(tuple(table.T), table.max(0, initial=0).astype(int) + 1)
    _, first, rows = np.unique(codes, return_index=True, return_inverse=True)
    return table[first], rows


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
