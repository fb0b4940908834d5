"""Telling speech from silence and noise, by loudness and pitch."""

import numpy as np

MARGIN_SECONDS = 0.1
WIDEST_RANGE_DB = 50  # anything further below the speech is digital silence, not the room
DIGITAL_SILENCE_DB = -110
FLAT_DB = 2.5
PITCH_HERTZ = 60, 500
HARMONICS_HERTZ = 150, 2000
PERIODIC = 0.28  # of the autocorrelation: noise reaches about 0.2, and speech in loud noise 0.35 or more
PERIODIC_FRAMES = 3  # in a row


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


def has_pitch(samples: np.ndarray, rate: int) -> bool:
    """Knocks, rustling and wind have none. In speech the loudest moment nearly always settles it."""
    loudest = int(np.abs(samples).argmax())
    return _is_periodic(samples[max(loudest - rate // 8, 0) : loudest + rate // 8], rate) or _is_periodic(samples, rate)


def _is_periodic(samples: np.ndarray, rate: int) -> bool:
    width = rate // 20
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, width), width)[:: rate // 50]
    magnitudes = np.abs(np.fft.rfft(frames * np.hanning(width).astype(np.float32), 2 * width))
    hertz = np.fft.rfftfreq(2 * width, 1 / rate)
    # Magnitudes, not powers: the few strong frequencies of a rumble would pass for a pitch.
    correlations = np.fft.irfft(magnitudes * ((HARMONICS_HERTZ[0] <= hertz) & (hertz <= HARMONICS_HERTZ[1])))
    peaks = correlations[:, rate // PITCH_HERTZ[1] : rate // PITCH_HERTZ[0]].max(axis=1)
    periodic = peaks > PERIODIC * correlations[:, 0]
    return bool((np.convolve(periodic, np.ones(PERIODIC_FRAMES, int)) == PERIODIC_FRAMES).any())


def _count_within(marks: np.ndarray, reach: int) -> np.ndarray:
    return np.convolve(marks, np.ones(2 * reach + 1, int), "valid")
