"""Whisper's input: a log mel spectrogram, 100 frames a second."""

from functools import cache

import numpy as np
import scipy.fft

SAMPLE_RATE, WINDOW, HOP = 16000, 400, 160
RANGE_BELS = 8


def log_mel(samples: np.ndarray, bins: int) -> np.ndarray:
    """(len(samples) // HOP, bins)."""
    padded = np.pad(samples.astype(np.float32), WINDOW // 2, "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, WINDOW)[::HOP][:-1]
    spectrum = scipy.fft.rfft(frames * np.hanning(WINDOW + 1)[:-1].astype(np.float32))
    levels = np.log10(np.maximum((spectrum.real**2 + spectrum.imag**2) @ _filters(bins), 1e-10))
    return (np.maximum(levels, levels.max() - RANGE_BELS) + 4) / 4


@cache
def _filters(bins: int) -> np.ndarray:
    """Triangles of equal area on Slaney's mel scale, which is linear up to 15 mels at 1 kHz."""
    log_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / log_step, bins + 2)
    corners = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * log_step))
    hertz = np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE)
    triangles = [np.interp(hertz, corners[n : n + 3], [0, 2 / (corners[n + 2] - corners[n]), 0]) for n in range(bins)]
    return np.array(triangles, np.float32).T
