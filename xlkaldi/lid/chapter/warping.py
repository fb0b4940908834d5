"""Vocal tract length normalisation (VTLN) as a linear map of cepstra, so that no warp needs the audio again."""

from functools import lru_cache

import numpy as np

from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.features.space import FeatureSpace, add_deltas, splice

WARPS = tuple(np.exp(np.linspace(-0.16, 0.16, 9)).tolist())
FRAMES_TO_JUDGE = 150
# Kaldi's defaults.
CEPSTRA, MEL_BINS, LIFTER = 13, 23, 22


@lru_cache(maxsize=64)
def warp_matrix(warp: float, band: tuple[int, int], dimension: int) -> np.ndarray:
    """It moves what lay at `warp` times a frequency to that frequency. Dimensions after the cepstra stay."""
    low, high = np.log1p(np.array(band) / 700)
    step, bins, orders = (high - low) / (MEL_BINS + 1), np.arange(MEL_BINS), np.arange(CEPSTRA)
    moved = (np.log1p(warp * np.expm1(low + step * (bins + 1))) - low) / step - 1
    lifter = 1 + LIFTER / 2 * np.sin(np.pi * orders / LIFTER)

    def to_spectrum(places: np.ndarray) -> np.ndarray:
        return np.cos(np.pi * np.outer(places.clip(-0.5, MEL_BINS - 0.5) + 0.5, orders) / MEL_BINS) / lifter

    matrix = np.eye(dimension, dtype=np.float32)
    matrix[1:CEPSTRA, 1:CEPSTRA] = (np.linalg.pinv(to_spectrum(bins)) @ to_spectrum(moved))[1:, 1:]
    return matrix


def best_warp(
    frames: np.ndarray, active: np.ndarray, band: tuple[int, int], space: FeatureSpace, speech: Mixtures
) -> tuple[float, np.ndarray]:
    """The warp under which the active ones of centred `frames` are likeliest as `speech`, and the frames under it."""
    spoken = np.flatnonzero(active)
    if len(spoken) < 2:
        return 1.0, frames
    matrices = np.array([warp_matrix(warp, band, frames.shape[1]) for warp in WARPS])
    # Each coefficient keeps its variance, or the warp that shrinks the frames most would win.
    scatter = frames[spoken].T @ frames[spoken] + np.eye(frames.shape[1], dtype=np.float32)
    matrices *= np.sqrt(scatter.diagonal() / (matrices @ scatter * matrices).sum(2))[:, :, None]
    judged = spoken[:: -(-len(spoken) // FRAMES_TO_JUDGE)]
    windows = (add_deltas(frames) if space.projection is None else splice(frames, space.context))[judged]
    warped = (windows.reshape(-1, frames.shape[1]) @ matrices.transpose(0, 2, 1)).reshape(-1, windows.shape[1])
    projected = warped if space.projection is None else warped @ space.projection.T.astype(np.float32)
    best = int(speech.log_likelihoods(projected).reshape(len(WARPS), -1).sum(1).argmax())
    return WARPS[best], frames @ matrices[best].T
