"""Telling speech from silence by loudness alone."""

import numpy as np

MARGIN_SECONDS = 0.1
WIDEST_RANGE_DB = 50  # anything further below the speech is digital silence, not the room
DIGITAL_SILENCE_DB = -110
FLAT_DB = 2.5


def frame_levels(samples: np.ndarray, frames: int) -> np.ndarray:
    """The level in decibels of each of `frames` equal stretches."""
    step = len(samples) // frames
    starts = np.arange(frames) * len(samples) // frames
    return 20 * np.log10(np.lib.stride_tricks.sliding_window_view(samples, step)[starts].std(axis=1) + 1e-6)


def is_flat(levels: np.ndarray, frame_rate: int) -> bool:
    """Whether there is only silence or steady noise."""
    span = min(round(MARGIN_SECONDS * frame_rate), len(levels))
    smooth = np.convolve(levels, np.ones(span) / span, "valid")
    return bool(smooth.max() - np.percentile(smooth, 5) < FLAT_DB)


def find_speech(levels: np.ndarray, frame_rate: int) -> np.ndarray:
    """True for the frames that are loud for their recording, or lie in a short gap between such frames."""
    top = np.percentile(levels, 95)
    if top < DIGITAL_SILENCE_DB < levels.max():
        top = np.percentile(levels[levels > DIGITAL_SILENCE_DB], 95)
    floor = np.percentile(levels[levels >= top - WIDEST_RANGE_DB], 5)
    loud = levels >= floor + 0.45 * (top - floor)
    reach = round(MARGIN_SECONDS * frame_rate)
    near_loud = _count_within(np.pad(loud, 2 * reach), reach) > 0
    return _count_within(near_loud, reach) == 2 * reach + 1


def _count_within(marks: np.ndarray, reach: int) -> np.ndarray:
    return np.convolve(marks, np.ones(2 * reach + 1, int), "valid")
